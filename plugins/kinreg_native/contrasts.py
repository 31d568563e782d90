"""Kernels for the softmax likelihood, which take LANES points at a time.

A row's likelihood at the mode, over its likelihood after a move, is

    ratio = own + Σ exp(offset + contrast · move)

Here `own` is the probability of its class at the mode. The sum runs over the other classes, each
with its log probability there as the offset, and its linear predictor less the row's own as the
contrast. Ratios stay near 1, so single precision is enough, and the likelihood comes from their
running product, with no logarithm for each galaxy.
"""

from typing import NamedTuple

import numpy as np

from kinreg.numerics import (
    helper,
    kernel,
    precise_exp,
    precise_log,
    single_exp,
    single_log,
    softmax,
)
from kinreg.numerics.lanes import LANES, Lanes, all_between, load, spread, store
from kinreg_native.sums import add_to_sums

_ROWS = 48  # at a time, so that the steps between loops stay in the fastest cache
_SMALLEST, _LARGEST = 1e-30, 1e30  # a product of ratios that single precision has followed


class Contrasts(NamedTuple):
    """A design's rows. Only a contrast's nonzero terms are kept, so a category costs little."""

    factors: np.ndarray
    positions: np.ndarray
    """(rows × other classes, terms): each term's factor, and the coefficient that it multiplies."""
    offsets: np.ndarray
    own: np.ndarray
    starts: np.ndarray
    """Each galaxy's first row, and then the number of rows."""
    shares: np.ndarray
    """Each row's probability of being the true one. Empty if galaxies have one row. Otherwise
    `own` and `offsets` are scaled so that a ratio has its galaxy's likelihood above the line."""
    weights: np.ndarray
    """Of the galaxies. Empty if all are 1."""


@kernel
def fill(
    contrasts: Contrasts, x: np.ndarray, labels: np.ndarray, coefficients: np.ndarray
) -> np.ndarray:
    """Write the rows' part of `contrasts`, and return their log likelihoods at the mode."""
    factors, positions, offsets, own = contrasts[:4]
    (others, columns), rows = coefficients.shape, len(labels)
    work, by_row = np.empty((2 * others + 2, rows)), np.empty(rows)
    eta, normaliser = work[: others + 1], work[-1]
    for k in range(others):
        for i in range(rows):
            eta[0, i] = eta[k + 1, i] = 0.0
        for j in range(columns):
            for i in range(rows):
                eta[k + 1, i] += coefficients[k, j] * x[j, i]
        for i in range(rows):
            work[others + 1 + k, i] = eta[k + 1, i]
    softmax(work[others + 1 : -1], normaliser, by_row)
    for i in range(rows):
        normaliser[i] += precise_log(by_row[i])
    dense = factors.shape[1] == columns * min(others, 2)
    for i in range(rows):
        label = np.uintp(labels[i])
        by_row[i] = eta[label, i] - normaliser[i]
        for other in range(others):
            k, at, used = other + (other >= labels[i]), np.uintp(i * others + other), np.uintp(0)
            offsets[at] = eta[np.uintp(k), i] - normaliser[i]
            for sign, chosen in ((1.0, k), (-1.0, labels[i])):
                for j in range(columns if chosen else 0):
                    if dense or x[j, i]:
                        factors[at, used] = sign * x[j, i]
                        positions[at, used] = (chosen - 1) * columns + j
                        used += np.uintp(1)
    for i in range(rows):
        own[i] = precise_exp(by_row[i])
    return by_row


@kernel
def evaluate(
    contrasts: Contrasts,
    moves: np.ndarray,
    values: np.ndarray,
    controls: np.ndarray,
    gradients: np.ndarray,
    ratios: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add the log likelihood to `values`. Each of the others is done unless its array is empty.

    The first few points' gradients are added to `gradients`. The galaxies' ratios are written to
    `ratios` (runs of points, galaxies, LANES), or else added to `sums`. With either of those,
    move · gradient is added to `controls`.
    """
    factors, _, _, own, starts, shares, weights = contrasts
    points, dimensions = moves.shape
    galaxies, others = len(starts) - 1, len(factors) // max(1, len(own))
    step, most = max(1, _ROWS * galaxies // max(1, len(own))), 0
    for first in range(0, galaxies, step):
        most = max(most, starts[min(first + step, galaxies)] - starts[first])
    shifts, terms = _lanes(most * others), _lanes(most * others)
    by_row, by_galaxy = _lanes(most), _lanes(galaxies if len(sums) else step)
    move, gradient, totals = _lanes(dimensions), _lanes(dimensions), _lanes(2)
    wide = np.empty((2, LANES))
    with_controls = len(sums) + len(ratios) > 0
    simple = others == 1 and len(shares) + len(weights) == 0  # the commonest case

    for start in range(0, points, LANES):
        size = min(LANES, points - start)
        for j in range(dimensions):
            store(move, j, spread(0))
            store(gradient, j, spread(0))
            for s in range(size):
                move[j, s] = moves[start + s, j]
        out = ratios[start // LANES] if len(ratios) else by_galaxy
        for s in range(size):
            wide[0, s] = wide[1, s] = 0.0
        for first in range(0, galaxies, step):
            stop, place = min(first + step, galaxies), first if with_controls else 0
            begin, count = starts[first] * others, (starts[stop] - starts[first]) * others
            _exponentiate(contrasts, begin, count, move, shifts, terms)
            with_gradient, product, control = start < len(gradients), spread(0), spread(0)
            if simple:
                product, control = _multiply(own, begin, count, shifts, terms, out, place)
            if simple and all_between(product, _SMALLEST, _LARGEST):
                for n in range(count if with_gradient else 0):
                    store(terms, n, load(terms, n) / load(out, place + n))
            else:
                product = _normalise(contrasts, first, stop, others, terms, by_row, out, place)
                control = spread(0)
                for n in range(count):
                    control += load(terms, n) * load(shifts, n)
            total = spread(0)
            if not len(weights) and all_between(product, _SMALLEST, _LARGEST):
                total = single_log(product)
            else:
                for i in range(stop - first):
                    weight = weights[first + i] if len(weights) else np.float32(1)
                    total += weight * single_log(load(out, place + i))
            if with_gradient:
                _add_gradient(contrasts, begin, count, terms, gradient)
            # In double precision, since there may be a million galaxies.
            store(totals, 0, total)
            store(totals, 1, control)
            for s in range(size):
                wide[0, s] += totals[0, s]
                wide[1, s] += totals[1, s]
        for s in range(size):
            values[start + s] -= wide[0, s]
        for s in range(size if with_controls else 0):
            controls[start + s] -= wide[1, s]
        for s in range(min(size, len(gradients) - start)):
            for j in range(dimensions):
                gradients[start + s, j] -= gradient[j, s]
        if len(sums):
            add_to_sums(out, values[start:], controls[start:], sums[start * len(sums) // points])


@helper
def _lanes(rows: int) -> np.ndarray:
    return np.empty((rows, LANES), np.float32)


@helper
def _exponentiate(
    contrasts: Contrasts,
    begin: int,
    count: int,
    move: np.ndarray,
    shifts: np.ndarray,
    terms: np.ndarray,
) -> None:
    """Write contrast · move, and the terms of the ratios. Short loops let their steps overlap."""
    factors, positions, offsets = contrasts[:3]
    for n in range(count):
        shift, at = spread(0), np.uintp(begin + n)  # unsigned, so that it needs no check
        for term in range(factors.shape[1]):
            shift += factors[at, term] * load(move, positions[at, term])
        store(shifts, n, shift)
    for n in range(count):
        store(terms, n, single_exp(load(shifts, n) + offsets[np.uintp(begin + n)]))


@helper
def _multiply(
    own: np.ndarray,
    begin: int,
    count: int,
    shifts: np.ndarray,
    terms: np.ndarray,
    ratios: np.ndarray,
    place: int,
) -> tuple[Lanes, Lanes]:
    """Write the ratios of plain rows of two classes. Returns their product, and move · gradient.

    The second is Σ term × shift / ratio. Over a common denominator it takes only one division.
    """
    product, numerator = spread(1), spread(0)
    for n in range(count):
        ratio = load(terms, n) + own[np.uintp(begin + n)]
        store(ratios, place + n, ratio)
        numerator = numerator * ratio + load(terms, n) * load(shifts, n) * product
        product *= ratio
    return product, numerator / product


@helper
def _add_gradient(
    contrasts: Contrasts, begin: int, count: int, probabilities: np.ndarray, gradient: np.ndarray
) -> None:
    factors, positions, _, own = contrasts[:4]
    if len(factors) == len(own) and factors.shape[1] == len(gradient):  # term j is coefficient j
        for j in range(len(gradient)):
            total = load(gradient, j)
            for n in range(count):
                total += factors[np.uintp(begin + n), j] * load(probabilities, n)
            store(gradient, j, total)
        return
    for n in range(count):
        probability, at = load(probabilities, n), np.uintp(begin + n)
        for term in range(factors.shape[1]):
            j = positions[at, term]
            store(gradient, j, load(gradient, j) + factors[at, term] * probability)


@helper
def _normalise(
    contrasts: Contrasts,
    first: int,
    stop: int,
    others: int,
    terms: np.ndarray,
    by_row: np.ndarray,
    ratios: np.ndarray,
    place: int,
) -> Lanes:
    """Write some galaxies' ratios from `place` on, and return their product.

    Each term becomes its class's probability, times what its row counts for in the likelihood.
    """
    own, starts, shares, weights = contrasts[3:]
    product, base = spread(1), starts[first]
    for galaxy in range(first, stop):
        rows, likelihood = range(starts[galaxy] - base, starts[galaxy + 1] - base), spread(0)
        for r in rows:
            ratio = spread(own[base + r])
            for n in range(r * others, (r + 1) * others):
                ratio += load(terms, n)
            inverse = 1 / ratio
            store(by_row, r, inverse)
            likelihood += shares[base + r] * inverse if len(shares) else inverse
        ratio = 1 / likelihood
        store(ratios, place + galaxy - first, ratio)
        product *= ratio
        for r in rows:
            count = shares[base + r] if len(shares) else np.float32(1)
            count *= weights[galaxy] if len(weights) else np.float32(1)
            factor = count * (load(by_row, r) * ratio) * load(by_row, r)
            for n in range(r * others, (r + 1) * others):
                store(terms, n, load(terms, n) * factor)
    return product
