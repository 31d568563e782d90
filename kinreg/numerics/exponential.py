"""Exponentials that vectorise inside Numba loops, which the C library's cannot.

Both write exp(x) as 2^k exp(r) with |r| ≤ ln 2 / 2 (Cody & Waite 1980). Adding a large constant
rounds k into the low bits of a float, from where a shift moves it into the result's exponent.
"""

import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from kinreg.numerics.compilation import in_order

_LN2 = math.log(2)


def _series(degree: int) -> np.ndarray:
    """Coefficients of a near-minimax polynomial for exp(r), highest first and exact at zero."""
    slope = Chebyshev.interpolate(
        lambda r: np.expm1(r + 1e-300) / (r + 1e-300), degree - 1, (-_LN2 / 2, _LN2 / 2)
    )
    return np.append(slope.convert(kind=Polynomial).coef[::-1], 1.0)


_SINGLE = _series(5).astype(np.float32)
_DOUBLE = _series(11)


@in_order
def fast_exp(x: np.float32) -> np.float32:
    """Single-precision exp, to a few parts in 10⁷, for use in Numba kernels.

    The argument is clamped to ±80, so the result is never zero, subnormal or infinite,
    and thousands of results can be added.
    """
    x = np.float32(x)
    x = np.copysign(abs(x) if abs(x) < np.float32(80) else np.float32(80), x)
    rounded = np.float32(x * np.float32(1 / _LN2) + np.float32(1.5 * 2**23))
    r = x - (rounded - np.float32(1.5 * 2**23)) * np.float32(_LN2)
    value = _SINGLE[0]
    for power in range(1, 6):
        value = value * r + _SINGLE[power]
    bits = np.float32(value).view(np.int32) + (rounded.view(np.int32) << 23)
    return np.int32(bits).view(np.float32)


@in_order
def precise_exp(x: float) -> np.float64:
    """Double-precision exp, with the argument clamped to ±300."""
    x = math.copysign(abs(x) if abs(x) < 300.0 else 300.0, x)
    rounded = np.float64(x * (1 / _LN2) + 1.5 * 2**52)
    r = x - (rounded - 1.5 * 2**52) * _LN2
    value = _DOUBLE[0]
    for power in range(1, 12):
        value = value * r + _DOUBLE[power]
    bits = np.float64(value).view(np.int64) + (rounded.view(np.int64) << 52)
    return np.int64(bits).view(np.float64)
