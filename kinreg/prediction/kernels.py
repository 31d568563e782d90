"""The loops over rows and draws.

Each row has a window: its galaxy, and the first and last of the draws that it stands for. Every
row goes through the same instructions whatever its neighbours, so its answer never depends on
the batch.
"""

from typing import NamedTuple

import numpy as np

from kinreg.numerics import in_order, kernel

FUSED = 5
"""Axes multiplied in one pass over the draws. The kernels need a multiple of this."""
REACH = 100.0
"""The largest deviation that the kernels can raise two to."""

_ROWS, _DRAWS = 64, 1024  # a tile whose scores stay in the fastest cache
_ROUNDER = np.float32(1.5 * 2**23)  # adding it leaves the nearest integer in the low bits
# The monic Padé numerators of 2^r, from the constant up.
_QUADRATIC = tuple((np.array([12, 6]) / np.log(2) ** np.array([2, 1])).astype(np.float32))
_CUBIC = tuple((np.array([120, 60, 12]) / np.log(2) ** np.array([3, 2, 1])).astype(np.float32))
_ZERO, _ONE = np.float32(0), np.float32(1)


class Expansion(NamedTuple):
    """A softmax about its mean linear predictors, so that single precision loses nothing.

    Under a draw, a row's linear predictors deviate from their means by `loadings @ scores`, plus
    its galaxy's `group_effects` if there are any. Deviations are logarithms to base 2.
    """

    central: np.ndarray
    """Probabilities (rows, classes) at the means."""
    loadings: np.ndarray
    """(linear predictors, rows, axes)."""
    scores: np.ndarray
    """(linear predictors, axes, draws)."""
    group_effects: np.ndarray
    """(linear predictors, galaxies, draws), or empty."""
    windows: np.ndarray


class Census(NamedTuple):
    """Some galaxies to simulate, and where the results go. The reference class is left out."""

    weights: np.ndarray
    keys: np.ndarray
    draw_keys: np.ndarray
    """A galaxy's class under a draw is decided by the two keys, so that it is the same however
    the galaxies are grouped or shared among threads."""
    cells: np.ndarray
    """The cell that each galaxy is counted in."""
    sums: np.ndarray
    """Σwp and the weight that falls in each class, as (cells, 2, classes - 1, draws)."""
    totals: np.ndarray
    """Each galaxy's probabilities summed over the draws, as (galaxies, classes - 1)."""


@kernel
def add_product(x: np.ndarray, matrices: np.ndarray, windows: np.ndarray, out: np.ndarray) -> None:
    """Add `x @ matrices` within each row's window. BLAS would round one row unlike many."""
    for k in range(len(matrices)):
        for i in range(len(x)):
            galaxy, draws = windows[i, 0], range(np.uint64(windows[i, 1]), np.uint64(windows[i, 2]))
            for j in range(x.shape[1]):
                value = x[i, j]
                for s in draws:
                    out[k, galaxy, s] += value * matrices[k, j, s]


@in_order
def _in_tile(windows: np.ndarray, i: int, start: int) -> slice:
    return slice(max(windows[i, 1], start), min(windows[i, 2], start + _DRAWS))


@in_order
def _product(x: np.ndarray, z: np.ndarray, draws: slice, out: np.ndarray) -> np.ndarray:
    """`x @ z[:, draws]`, in the first part of `out`."""
    out = out[: draws.stop - draws.start]
    for j in range(0, len(x), FUSED):
        xa, xb, xc, xd, xe = x[j], x[j + 1], x[j + 2], x[j + 3], x[j + 4]
        za, zb, zc = z[j, draws], z[j + 1, draws], z[j + 2, draws]
        zd, ze = z[j + 3, draws], z[j + 4, draws]
        for s in range(len(out)):
            total = xa * za[s] + xb * zb[s] + xc * zc[s] + xd * zd[s] + xe * ze[s]
            out[s] = out[s] + total if j else total
    return out


@in_order
def _power_of_two(x: np.float32, exact: bool) -> tuple:
    """2^x as a numerator and a denominator, so that the softmax's one division serves both.

    The fraction of x goes through a Padé approximant: [3/3], which is `exact` in single precision,
    or [2/2], which is within 7 parts in 10⁶. Its error is odd, and cancels in a mean over draws.
    """
    rounded = np.float32(x + _ROUNDER)
    r = x - (rounded - _ROUNDER)
    if exact:
        even, odd = r * r * _CUBIC[2] + _CUBIC[0], r * r + _CUBIC[1]
    else:
        even, odd = r * r + _QUADRATIC[0], _QUADRATIC[1]
    bits = np.float32(even + r * odd).view(np.int32) + (rounded.view(np.int32) << 23)
    return np.int32(bits).view(np.float32), even - r * odd


@in_order
def _deviations(model: Expansion, k: int, i: int, draws: slice, out: np.ndarray) -> np.ndarray:
    out = _product(model.loadings[k, i], model.scores[k], draws, out)
    if model.group_effects.shape[1]:
        effects = model.group_effects[k, model.windows[i, 0], draws]
        for s in range(len(out)):
            out[s] += effects[s]
    return out


@in_order
def _ratios(model: Expansion, i: int, draws: slice, out: np.ndarray) -> None:
    """Each class's probability over its central one, which is of order one however rare it is."""
    reference, first, last = out[0], model.central[i, 0], len(out) - 1
    for k in range(1, last):
        ratio, central = _deviations(model, k - 1, i, draws, out[k]), model.central[i, k]
        for s in range(len(ratio)):
            over, under = _power_of_two(ratio[s], True)
            ratio[s] = odds = over / under
            reference[s] = (first if k == 1 else reference[s]) + central * odds
    ratio, central = _deviations(model, last - 1, i, draws, out[last]), model.central[i, last]
    for s in range(len(ratio)):
        over, under = _power_of_two(ratio[s], True)
        inverse = _ONE / ((first if last == 1 else reference[s]) * under + central * over)
        reference[s], ratio[s] = under * inverse, over * inverse
    for k in range(1, last):
        for s in range(len(ratio)):
            out[k, s] *= reference[s]


@kernel
def ratio_sums(model: Expansion, out: np.ndarray) -> None:
    """Add each ratio less one, and the square of that, to (2, classes, rows)."""
    ratios = np.empty((out.shape[1], _DRAWS), np.float32)
    for top in range(0, out.shape[2], _ROWS):
        for start in range(0, model.scores.shape[2], _DRAWS):
            for i in range(top, min(top + _ROWS, out.shape[2])):
                draws = _in_tile(model.windows, i, start)
                if draws.start >= draws.stop:
                    continue
                _ratios(model, i, draws, ratios)
                for k in range(len(ratios)):
                    total = squares = _ZERO
                    for s in range(draws.stop - draws.start):
                        change = ratios[k, s] - _ONE
                        total += change
                        squares += change * change
                    out[0, k, i] += total
                    out[1, k, i] += squares


@kernel
def logistic_sums(
    odds: np.ndarray, x: np.ndarray, z: np.ndarray, windows: np.ndarray, out: np.ndarray
) -> None:
    """Add up q - q₀ and its square, where q = 1 / (2^deviation + odds), in one pass.

    q is the rarer of two classes' probability over its `odds`, and q₀ its value with no deviation.
    This takes a third less time than `ratio_sums`, on the commonest job.
    """
    scratch = np.empty(_DRAWS, np.float32)
    for top in range(0, len(x), _ROWS):
        for start in range(0, z.shape[1], _DRAWS):
            for i in range(top, min(top + _ROWS, len(x))):
                draws = _in_tile(windows, i, start)
                if draws.start >= draws.stop:
                    continue
                deviations, offset = _product(x[i], z, draws, scratch), odds[i]
                central, total, squares = _ONE / (_ONE + offset), _ZERO, _ZERO
                for s in range(len(deviations)):
                    over, under = _power_of_two(deviations[s], False)
                    change = under / (over + offset * under) - central
                    total += change
                    squares += change * change
                out[0, i] += total
                out[1, i] += squares


@in_order
def _uniform(key: np.uint32) -> np.float32:
    """A number in (0, 1] from MurmurHash3's finaliser, which maps 32 bits one to one."""
    key = np.uint32(np.uint32(key ^ (key >> 16)) * np.uint32(0x85EBCA6B))
    key = np.uint32(np.uint32(key ^ (key >> 13)) * np.uint32(0xC2B2AE35))
    return (np.float32(np.int32(key >> 1)) + np.float32(0.5)) * np.float32(2.0**-31)


@kernel
def _count(
    census: Census, galaxy: int, factors: np.ndarray, ratios: np.ndarray, draws: slice
) -> None:
    """Simulate a galaxy whose probabilities are `factors × ratios`. `ratios[0]` is overwritten."""
    weight, key, draw_keys = census.weights[galaxy], census.keys[galaxy], census.draw_keys[draws]
    cell = census.cells[galaxy]
    for k in range(1, len(ratios)):
        factor, total = factors[k], _ZERO
        expected, realised = census.sums[cell, 0, k - 1, draws], census.sums[cell, 1, k - 1, draws]
        for s in range(len(draw_keys)):
            left = _uniform(np.uint32(key ^ draw_keys[s])) if k == 1 else ratios[0, s]
            chance = factor * ratios[k, s]
            total += chance
            expected[s] += weight * chance
            realised[s] += weight if (left > 0) & (left <= chance) else 0.0
            ratios[0, s] = left - chance
        census.totals[galaxy, k - 1] += total


@kernel
def count_expansion(model: Expansion, census: Census) -> None:
    """Simulate each row within its window."""
    ratios, rows = np.empty((model.central.shape[1], _DRAWS), np.float32), len(model.windows)
    for top in range(0, rows, _ROWS):
        for start in range(0, model.scores.shape[2], _DRAWS):
            for i in range(top, min(top + _ROWS, rows)):
                draws = _in_tile(model.windows, i, start)
                if draws.start < draws.stop:
                    _ratios(model, i, draws, ratios)
                    _count(census, model.windows[i, 0], model.central[i], ratios, draws)


@kernel
def count_probabilities(p: np.ndarray, galaxies: np.ndarray, census: Census) -> None:
    """Simulate these galaxies from their probabilities (galaxies, classes, draws)."""
    ones = np.ones(p.shape[1], np.float32)
    for i, galaxy in enumerate(galaxies):
        _count(census, galaxy, ones, p[i], slice(0, p.shape[2]))
