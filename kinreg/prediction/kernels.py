"""The loops over galaxies and draws.

A galaxy's linear predictor under each draw is its mean, in double precision, plus a deviation,
`loadings[galaxy] @ scores[:, draw]`, in single precision. Each galaxy goes through the same
instructions whatever its neighbours, so its answer never depends on the batch.
"""

import numba
import numpy as np

from kinreg.numerics import fast_exp, kernel

FUSED = 5
"""Columns multiplied in one pass over the draws. The kernels need a multiple of this."""

_GALAXIES, _DRAWS = 64, 1024  # a tile whose scores stay in the fastest cache
_ROUNDER = np.float32(1.5 * 2**23)  # adding it leaves the nearest integer in the low bits
_PADE_EVEN, _PADE_ODD = np.float32(12 / np.log(2) ** 2), np.float32(6 / np.log(2))

# Reordering would cancel _ROUNDER, so these helpers allow fused multiply-adds alone.
_inline = numba.njit(fastmath={"contract"}, forceinline=True)


@_inline
def _five(x: np.ndarray, j: int) -> tuple:
    return x[j], x[j + 1], x[j + 2], x[j + 3], x[j + 4]


@_inline
def _add(total: np.float32, x: tuple, z: tuple, s: int) -> np.float32:
    total = total + x[0] * z[0][s] + x[1] * z[1][s] + x[2] * z[2][s]
    return total + x[3] * z[3][s] + x[4] * z[4][s]


@_inline
def _rows(z: np.ndarray, j: int, draws: slice) -> tuple:
    return z[j, draws], z[j + 1, draws], z[j + 2, draws], z[j + 3, draws], z[j + 4, draws]


@_inline
def _leading_columns(x: np.ndarray, z: np.ndarray, draws: slice, out: np.ndarray) -> None:
    """All but the last pass of a deviation. `out` is left alone if there is only one pass."""
    for j in range(0, len(x) - FUSED, FUSED):
        loadings, scores = _five(x, j), _rows(z, j, draws)
        for s in range(len(scores[0])):
            out[s] = _add(out[s] if j else np.float32(0), loadings, scores, s)


@_inline
def _power_of_two(x: np.float32) -> tuple:
    """2^x as a numerator and a denominator, so that the logistic's one division serves both.

    The fraction of x goes through the [2/2] Padé approximant, which is within 7 parts in 10⁶ at
    worst. Its error is odd, so in a mean over draws it nearly cancels. |x| must be below 100.
    """
    rounded = np.float32(x + _ROUNDER)
    r = x - (rounded - _ROUNDER)
    even = r * r + _PADE_EVEN
    bits = np.float32(even + r * _PADE_ODD).view(np.int32) + (rounded.view(np.int32) << 23)
    return np.int32(bits).view(np.float32), even + r * -_PADE_ODD


@kernel
def logistic_sums(odds: np.ndarray, x: np.ndarray, z: np.ndarray, out: np.ndarray) -> None:
    """Add up q - q₀ and its square over the draws, where q = 1 / (2^deviation + odds).

    q is the rarer class's probability over its `odds`, and q₀ its value with no deviation. It is
    of order one however small the probability, so single precision loses nothing.
    """
    leading, last = np.zeros(_DRAWS, np.float32), x.shape[1] - FUSED
    for first in range(0, len(x), _GALAXIES):
        for start in range(0, z.shape[1], _DRAWS):
            draws = slice(start, start + _DRAWS)
            scores = _rows(z, last, draws)
            for i in range(first, min(first + _GALAXIES, len(x))):
                _leading_columns(x[i], z, draws, leading)
                loadings, offset = _five(x[i], last), odds[i]
                central = np.float32(1) / (np.float32(1) + offset)
                total = squares = np.float32(0)
                for s in range(len(scores[0])):
                    over, under = _power_of_two(_add(leading[s], loadings, scores, s))
                    change = under / (over + offset * under) - central
                    total += change
                    squares += change * change
                out[0, i] += total
                out[1, i] += squares


@kernel
def softmax(central: np.ndarray, x: np.ndarray, z: np.ndarray, out: np.ndarray) -> None:
    """Probabilities (classes, galaxies, draws) from each class's `central` ones, up to a factor."""
    classes, galaxies, count = out.shape
    leading, last = np.zeros(count, np.float32), x.shape[2] - FUSED
    draws = slice(0, count)
    for i in range(galaxies):
        total, reference = out[0, i], central[0, i]
        for s in range(count):
            total[s] = reference
        for k in range(1, classes):
            _leading_columns(x[k - 1, i], z[k - 1], draws, leading)
            loadings, scores = _five(x[k - 1, i], last), _rows(z[k - 1], last, draws)
            share, scale = out[k, i], central[k, i]
            for s in range(count):
                share[s] = scale * fast_exp(_add(leading[s], loadings, scores, s))
            for s in range(count):
                total[s] += share[s]
        for s in range(count):
            total[s] = 1 / total[s]
        for k in range(1, classes):
            share = out[k, i]
            for s in range(count):
                share[s] *= total[s]
        for s in range(count):
            total[s] *= reference


@_inline
def _uniform(key: np.uint32) -> float:
    """A number in (0, 1) from MurmurHash3's finaliser, which maps 32 bits one to one."""
    key = np.uint32(np.uint32(key ^ (key >> 16)) * np.uint32(0x85EBCA6B))
    key = np.uint32(np.uint32(key ^ (key >> 13)) * np.uint32(0xC2B2AE35))
    return (np.int32(key ^ (key >> 16)) + (2.0**31 + 0.5)) * 2.0**-32


@kernel
def tally(
    p: np.ndarray, weights: np.ndarray, keys: np.ndarray, draw_keys: np.ndarray, out: np.ndarray
) -> None:
    """Add Σwp, Σw²p, Σw²p² and the weight that falls in each class to (4, classes, draws).

    A galaxy's class under a draw is decided by the two random keys, so that it is the same
    however the galaxies are grouped or shared among threads.
    """
    classes, galaxies, count = p.shape
    left = np.empty(count)
    for i in range(galaxies):
        weight, key = weights[i], keys[i]
        for s in range(count):
            left[s] = _uniform(np.uint32(key ^ draw_keys[s]))
        for k in range(classes):
            chance, first, cross = p[k, i], out[0, k], out[1, k]
            second, realised = out[2, k], out[3, k]
            for s in range(count):
                share = weight * chance[s]
                first[s] += share
                cross[s] += weight * share
                second[s] += share * share
            for s in range(count):
                realised[s] += weight * ((left[s] > 0) & (left[s] <= chance[s]))
                left[s] -= chance[s]
