"""The loops over galaxies and draws.

A galaxy's linear predictor under each draw is its mean, in double precision, plus a deviation,
`loadings[galaxy] @ scores[:, draw]`, in single precision. Each galaxy goes through the same
instructions whatever its neighbours, so its answer never depends on the batch.
"""

import numpy as np

from kinreg.numerics import fast_exp, in_order, kernel

FUSED = 5
"""Columns multiplied in one pass over the draws. The kernels need a multiple of this."""

_GALAXIES, _DRAWS = 64, 1024  # a tile whose scores stay in the fastest cache
_ROUNDER = np.float32(1.5 * 2**23)  # adding it leaves the nearest integer in the low bits
_PADE_EVEN, _PADE_ODD = np.float32(12 / np.log(2) ** 2), np.float32(6 / np.log(2))


@in_order
def _deviations(x: np.ndarray, z: np.ndarray, draws: slice, out: np.ndarray) -> np.ndarray:
    """`x @ z[:, draws]`, in the first part of `out`."""
    out = out[: len(z[0, draws])]
    for j in range(0, len(x), FUSED):
        xa, xb, xc, xd, xe = x[j], x[j + 1], x[j + 2], x[j + 3], x[j + 4]
        za, zb, zc = z[j, draws], z[j + 1, draws], z[j + 2, draws]
        zd, ze = z[j + 3, draws], z[j + 4, draws]
        for s in range(len(out)):
            total = xa * za[s] + xb * zb[s] + xc * zc[s] + xd * zd[s] + xe * ze[s]
            out[s] = out[s] + total if j else total
    return out


@in_order
def _power_of_two(x: np.float32) -> tuple:
    """2^x as a numerator and a denominator, so that the logistic's one division serves both.

    The fraction of x goes through the [2/2] Padé approximant, which is within 7 parts in 10⁶ at
    worst. Its error is odd, so in a mean over draws it nearly cancels. |x| must be below 100.
    """
    rounded = np.float32(x + _ROUNDER)
    r = x - (rounded - _ROUNDER)
    over = np.float32(r * r + _PADE_EVEN + r * _PADE_ODD)
    bits = over.view(np.int32) + (rounded.view(np.int32) << 23)
    return np.int32(bits).view(np.float32), over + r * np.float32(-2 * _PADE_ODD)


@kernel
def logistic_sums(odds: np.ndarray, x: np.ndarray, z: np.ndarray, out: np.ndarray) -> None:
    """Add up q - q₀ and its square over the draws, where q = 1 / (2^deviation + odds).

    q is the rarer class's probability over its `odds`, and q₀ its value with no deviation. It is
    of order one however small the probability, so single precision loses nothing.
    """
    scratch = np.empty(_DRAWS, np.float32)
    for first in range(0, len(x), _GALAXIES):
        for start in range(0, z.shape[1], _DRAWS):
            for i in range(first, min(first + _GALAXIES, len(x))):
                deviations = _deviations(x[i], z, slice(start, start + _DRAWS), scratch)
                offset = odds[i]
                central = np.float32(1) / (np.float32(1) + offset)
                total = squares = np.float32(0)
                for s in range(len(deviations)):
                    over, under = _power_of_two(deviations[s])
                    change = under / (over + offset * under) - central
                    total += change
                    squares += change * change
                out[0, i] += total
                out[1, i] += squares


@kernel
def softmax(central: np.ndarray, x: np.ndarray, z: np.ndarray, out: np.ndarray) -> None:
    """Probabilities (classes, galaxies, draws) from each class's `central` ones, up to a factor."""
    classes, galaxies, count = out.shape
    scratch = np.empty(count, np.float32)
    for i in range(galaxies):
        total, reference = out[0, i], central[0, i]
        for s in range(count):
            total[s] = reference
        for k in range(1, classes):
            deviations = _deviations(x[k - 1, i], z[k - 1], slice(0, count), scratch)
            share, scale = out[k, i], central[k, i]
            for s in range(count):
                share[s] = scale * fast_exp(deviations[s])
                total[s] += share[s]
        for s in range(count):
            total[s] = 1 / total[s]
        for k in range(1, classes):
            share = out[k, i]
            for s in range(count):
                share[s] *= total[s]
        for s in range(count):
            total[s] *= reference


@in_order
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
