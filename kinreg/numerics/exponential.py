"""An exponential and a logarithm that vectorise in Numba kernels, which the C library's cannot.

Both split off a power of two, and take a polynomial of the rest (Cody & Waite 1980). Each is
written once, and made in single precision, for numbers or lanes, and in double precision.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.polynomial import Chebyshev, Polynomial

from kinreg.numerics.compilation import in_order

_LN2 = math.log(2)
_ROUNDER = np.float32(1.5 * 2**23)  # adding it leaves the nearest integer in the low bits
# The monic Padé numerators of 2^r, from the constant up.
_QUADRATIC = tuple(np.array([12 / _LN2**2, 6 / _LN2], np.float32))
_CUBIC = tuple(np.array([120 / _LN2**3, 60 / _LN2**2, 12 / _LN2], np.float32))


class _Bits:
    """How a float, or lanes of them, looks as integers."""

    def __init__(self, kind: Any) -> None:
        count = getattr(kind, "count", None)
        self.dtype = np.dtype(float if kind == ir.DoubleType() else np.float32)
        integer = ir.IntType(8 * self.dtype.itemsize)
        self.kind = ir.VectorType(integer, count) if count else integer
        self.mantissa = self.kind(52 if self.dtype == float else 23)

    def of(self, number: float) -> Any:
        return self.kind(int(np.array(number, self.dtype).view(f"i{self.dtype.itemsize}")))


@intrinsic
def _clamp(_: Any, x: Any, limit: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value, size = values[0], float(limit.literal_value)
        for test, end in (("<", value.type(size)), (">", value.type(-size))):
            value = builder.select(builder.fcmp_ordered(test, value, end), value, end)
        return value

    return (x(x, limit), lower) if isinstance(limit, types.IntegerLiteral) else None


@intrinsic
def _scale(_: Any, x: Any, rounded: Any) -> Any:
    """x × 2^k, where k is in the lowest bits of `rounded`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = _Bits(values[0].type)
        value, power = (builder.bitcast(value, bits.kind) for value in values)
        scaled = builder.add(value, builder.shl(power, bits.mantissa))
        return builder.bitcast(scaled, values[0].type)

    return x(x, x), lower


@intrinsic
def _split(_: Any, x: Any) -> Any:
    """m and k such that x = m × 2^k, with m between √½ and √2."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind, bits = values[0].type, _Bits(values[0].type)
        value = builder.bitcast(values[0], bits.kind)
        power = builder.ashr(builder.sub(value, bits.of(math.sqrt(0.5))), bits.mantissa)
        rest = builder.bitcast(builder.sub(value, builder.shl(power, bits.mantissa)), kind)
        if bits.dtype == float:
            power = builder.trunc(power, ir.IntType(32))  # AVX2 converts no wider integer
        parts = [rest, builder.sitofp(power, kind)]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(x, 2)(x), lower


def _exponential(dtype: Any, degree: int, limit: int) -> Any:
    slope = Chebyshev.interpolate(
        lambda r: np.expm1(r + 1e-300) / (r + 1e-300), degree - 1, (-_LN2 / 2, _LN2 / 2)
    )
    # Near-minimax, highest power first, and exact at zero.
    series = np.append(slope.convert(kind=Polynomial).coef[::-1], 1.0).astype(dtype)
    ln2, per_ln2 = dtype(_LN2), dtype(1 / _LN2)
    rounder = dtype(1.5 * 2 ** np.finfo(dtype).nmant)  # adding it leaves no fraction

    @in_order
    def exp(x: Any) -> Any:
        x = _clamp(x, limit)
        rounded = x * per_ln2 + rounder
        r = x - (rounded - rounder) * ln2
        value = series[0] * r + series[1]
        for power in range(2, degree + 1):
            value = value * r + series[power]
        return _scale(value, rounded)

    return exp


def _logarithm(dtype: Any, terms: int) -> Any:
    series = (2 / np.arange(2 * terms - 1, 0, -2)).astype(dtype)  # of 2 artanh(s) / s, in s²
    ln2, one = dtype(_LN2), dtype(1)

    @in_order
    def log(x: Any) -> Any:
        m, k = _split(x)
        s = (m - one) / (m + one)
        value = series[0] * (s * s) + series[1]
        for power in range(2, terms):
            value = value * (s * s) + series[power]
        return k * ln2 + s * value

    return log


single_exp = _exponential(np.float32, 5, 80)
"""Of a float32 or lanes, to a few parts in 10⁷, with the argument clamped to ±80."""
precise_exp = _exponential(np.float64, 11, 300)
"""Of a float64, with the argument clamped to ±300."""
single_log = _logarithm(np.float32, 4)
"""Of a float32 or lanes, which must be positive, finite and not subnormal."""
precise_log = _logarithm(np.float64, 9)
"""Of a float64, likewise."""


@in_order
def power_of_two(x: Any, exact: bool) -> Any:
    """2^x as a numerator and a denominator, for a caller that divides anyway.

    x is a float32 or lanes, within ±110. Its fraction goes through a Padé approximant: [3/3], which
    is `exact` in single precision, or [2/2], which is within 7 parts in 10⁶. That error is odd, and
    cancels in a mean over draws.
    """
    rounded = x + _ROUNDER
    r = x - (rounded - _ROUNDER)
    if exact:
        even, odd = r * r * _CUBIC[2] + _CUBIC[0], r * (r * r + _CUBIC[1])
    else:
        even, odd = r * r + _QUADRATIC[0], r * _QUADRATIC[1]
    return _scale(even + odd, rounded), even - odd


@in_order
def fast_exp(x: float) -> np.float32:
    """Single-precision exp of any number, to a few parts in 10⁷, for use in Numba kernels.

    The argument is clamped to ±80, so the result is never zero, subnormal or infinite,
    and thousands of results can be added.
    """
    return single_exp(np.float32(x))
