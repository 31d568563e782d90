"""The loops over rows and draws, which take LANES draws at a time.

Each row has a window: its galaxy, and the first and last of the draws that it stands for. Every
row goes through the same instructions whatever its neighbours, so its answer never depends on
the batch. Arrays of draws are `padded`, since a window may end within a run of lanes.
"""

from typing import NamedTuple

import numpy as np

from kinreg.numerics import helper, kernel, power_of_two
from kinreg.numerics.lanes import LANES, accumulate, across, is_positive, load, spread, store

FUSED = 5
"""Axes multiplied in one pass over the draws. The kernels need a multiple of this."""
REACH = 100.0
"""The largest deviation that the kernels can raise two to."""

_ROWS, _DRAWS = 64, 672  # a tile whose scores stay in the fastest cache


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


@helper
def _in_tile(windows: np.ndarray, i: int, start: int) -> tuple[int, int]:
    """The first of a row's draws in the tile that begins at `start`, and how many there are."""
    first = max(windows[i, 1], start)
    return first, min(windows[i, 2], start + _DRAWS) - first


@helper
def _deviate(model: Expansion, i: int, first: int, draws: int, out: np.ndarray) -> None:
    """Write a row's deviations to all but the first class of `out` (classes, draws)."""
    _, loadings, scores, group_effects, windows = model
    row, axes = np.uintp(i), loadings.shape[2]
    for k in range(len(loadings)):
        for j in range(0, axes, FUSED):
            a, b, c = loadings[k, row, j], loadings[k, row, j + 1], loadings[k, row, j + 2]
            d, e = loadings[k, row, j + 3], loadings[k, row, j + 4]
            for s in range(0, draws, LANES):
                at = first + s
                total = a * load(scores, (k, j, at)) + b * load(scores, (k, j + 1, at))
                total += c * load(scores, (k, j + 2, at))
                total += d * load(scores, (k, j + 3, at))
                total += e * load(scores, (k, j + 4, at))
                store(out, (k + 1, s), total + load(out, (k + 1, s)) if j else total)
        for s in range(0, draws if group_effects.shape[1] else 0, LANES):
            effects = load(group_effects, (k, windows[row, 0], first + s))
            store(out, (k + 1, s), load(out, (k + 1, s)) + effects)


@helper
def _normalise(central: np.ndarray, i: int, draws: int, out: np.ndarray) -> None:
    """Turn deviations into each class's probability over its central one.

    That ratio is of order one however rare the class is. Short loops let their steps overlap.
    """
    last, runs, row = len(out) - 1, range(0, draws, LANES), np.uintp(i)
    reference = spread(central[row, 0])
    for k in range(1, last):
        share = central[row, k]
        for s in runs:
            over, under = power_of_two(load(out, (k, s)), True)
            odds = over / under
            store(out, (k, s), odds)
            store(out, (0, s), (load(out, (0, s)) if k > 1 else reference) + share * odds)
    share = central[row, last]
    for s in runs:
        over, under = power_of_two(load(out, (last, s)), True)
        inverse = 1 / ((load(out, (0, s)) if last > 1 else reference) * under + share * over)
        store(out, (0, s), under * inverse)
        store(out, (last, s), over * inverse)
    for k in range(1, last):
        for s in runs:
            store(out, (k, s), load(out, (k, s)) * load(out, (0, s)))


@kernel
def ratio_sums(model: Expansion, out: np.ndarray) -> None:
    """Add each ratio less one, and the square of that, to (2, classes, rows)."""
    central, windows, classes = model.central, model.windows, out.shape[1]
    ratios = np.empty((classes, _DRAWS + LANES), np.float32)
    for top in range(0, len(windows), _ROWS):
        for start in range(0, model.scores.shape[2], _DRAWS):
            for i in range(top, min(top + _ROWS, len(windows))):
                first, draws = _in_tile(windows, i, start)
                if draws <= 0:
                    continue
                _deviate(model, i, first, draws, ratios)
                if classes == 2:
                    _add_two_classes(central, i, draws, ratios, out)
                    continue
                _normalise(central, i, draws, ratios)
                for k in range(classes):
                    store(ratios, (k, draws), spread(1))
                    total = squares = spread(0)
                    for s in range(0, draws, LANES):
                        change = load(ratios, (k, s)) - 1
                        total += change
                        squares += change * change
                    out[0, k, i] += across(total)
                    out[1, k, i] += across(squares)


@helper
def _add_two_classes(
    central: np.ndarray, i: int, draws: int, deviations: np.ndarray, out: np.ndarray
) -> None:
    """The commonest job in one pass: each class's ratio less one is a multiple of the other's."""
    first, second = central[i, 0], central[i, 1]
    total = squares = np.float32(0)
    for s in range(draws):
        over, under = power_of_two(deviations[1, s], False)
        change = (over - under) / (first * under + second * over)
        total += change
        squares += change * change
    for k, factor in enumerate((-second, first)):
        out[0, k, i] += factor * np.float64(total)
        out[1, k, i] += factor * np.float64(squares) * factor


@helper
def _uniform(key: np.uint32) -> np.float32:
    """A number in (0, 1] from MurmurHash3's finaliser, which maps 32 bits one to one."""
    key = np.uint32(np.uint32(key ^ (key >> 16)) * np.uint32(0x85EBCA6B))
    key = np.uint32(np.uint32(key ^ (key >> 13)) * np.uint32(0xC2B2AE35))
    return (np.float32(np.int32(key >> 1)) + np.float32(0.5)) * np.float32(2.0**-31)


@helper
def _count(
    census: Census, galaxy: int, first: int, draws: int, factors: np.ndarray, ratios: np.ndarray
) -> None:
    """Simulate a galaxy whose probabilities are `factors × ratios`. `ratios[0]` is overwritten."""
    weights, keys, draw_keys, cells, sums, totals = census
    weight, key, cell = weights[galaxy], keys[galaxy], cells[galaxy]
    for s in range(draws):
        ratios[0, s] = _uniform(np.uint32(key ^ draw_keys[np.uintp(first + s)]))
    for k in range(len(ratios) - 1):
        factor, total = factors[k + 1], spread(0)
        store(ratios, (k + 1, draws), spread(0))
        for s in range(0, draws, LANES):
            chance, left = factor * load(ratios, (k + 1, s)), load(ratios, (0, s))
            total += chance
            store(ratios, (0, s), left - chance)
            falls = is_positive(left) - is_positive(left - chance)
            accumulate(sums, (cell, 0, k, first + s), weight, chance)
            accumulate(sums, (cell, 1, k, first + s), weight, falls)
        totals[galaxy, k] += across(total)


@kernel
def count_expansion(model: Expansion, census: Census) -> None:
    """Simulate each row within its window."""
    central, windows = model.central, model.windows
    ratios = np.empty((central.shape[1], _DRAWS + LANES), np.float32)
    for top in range(0, len(windows), _ROWS):
        for start in range(0, model.scores.shape[2], _DRAWS):
            for i in range(top, min(top + _ROWS, len(windows))):
                first, draws = _in_tile(windows, i, start)
                if draws > 0:
                    _deviate(model, i, first, draws, ratios)
                    _normalise(central, i, draws, ratios)
                    _count(census, windows[i, 0], first, draws, central[i], ratios)


@kernel
def count_probabilities(p: np.ndarray, galaxies: np.ndarray, census: Census) -> None:
    """Simulate these galaxies from their probabilities (galaxies, classes, draws)."""
    ones = np.ones(p.shape[1], np.float32)
    for i, galaxy in enumerate(galaxies):
        _count(census, galaxy, 0, len(census.draw_keys), ones, p[i])
