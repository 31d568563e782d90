"""Derivatives of any family's likelihood, by central differences.

A row's likelihood depends on only a few *inputs*: its linear predictors, and then the free values
of the family's parameters. So a few evaluations give every derivative, however many columns there
are, and the chain rule does the rest. The softmax has its exact derivatives.
"""

from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate, combinations, pairwise

import numpy as np

from kinreg.interfaces.design import Design
from kinreg.numerics.normalising import softmax

_STEP = 1e-3  # errors of 1e-7 from truncation, and of 1e-10 from rounding in a second derivative


@dataclass(frozen=True, eq=False)
class Derivatives:
    """A log likelihood and its derivatives by each row's inputs, all before the design's weights.

    Attributes
    ----------
    log_likelihood
        (galaxies, draws).
    shares
        (rows, draws): each row's part of its galaxy's likelihood, which is 1 if it is the only row.
    first, second
        Of each row's own log likelihood: (inputs, rows, draws), and (inputs, inputs, rows, draws)
        if asked for. A galaxy's gradient is the sum over its rows of `shares * first`.
    """

    log_likelihood: np.ndarray
    shares: np.ndarray
    first: np.ndarray
    second: np.ndarray


def free_priors(design: Design) -> np.ndarray:
    """The means and scales (2, free values) of the normal priors on the family's parameters."""
    priors = [
        (p.prior_mean, p.prior_scale) for p in design.family_parameters for _ in range(p.size)
    ]
    return np.array(priors, dtype=float).reshape(-1, 2).T


def priors(design: Design) -> np.ndarray:
    """The prior means and precisions (2, dimensions): flattened coefficients, then free values."""
    table = np.array([design.prior_mean, design.prior_scale], dtype=float)
    if design.shape[0] > 1 or design.family_parameters:
        table = np.hstack([np.tile(table, design.shape[0]), free_priors(design)])
    table[1] **= -2
    return np.ascontiguousarray(table)


def constrain(design: Design, free: np.ndarray) -> dict[str, np.ndarray]:
    """The family's parameters (..., size) by name, from their free values (..., free values)."""
    parameters, start = {}, 0
    for parameter in design.family_parameters:
        parameters[parameter.name] = parameter.constrain(free[..., start : start + parameter.size])
        start += parameter.size
    return parameters


def with_certain_labels(design: Design) -> tuple[Design, np.ndarray]:
    """The same posterior without probabilistic labels, and the galaxy behind each of its own.

    A galaxy appears once for each class that it may have, weighted by that class's probability.
    """
    if design.label_probabilities is None:
        return design, np.arange(design.galaxies)
    galaxies, labels = np.nonzero(design.label_probabilities)
    weights = design.label_probabilities[galaxies, labels]
    if design.weights is not None:
        weights = weights * design.weights[galaxies]
    copies = replace(design.take(galaxies), y=labels, weights=weights, label_probabilities=None)
    return copies, galaxies


def row_log_likelihood(design: Design, eta: np.ndarray, free: np.ndarray) -> np.ndarray:
    """Each row's log likelihood (rows, draws), from `eta` and free values (draws, free values).

    Where a family's arithmetic overflows, the likelihood is taken to be zero.
    """
    with np.errstate(all="ignore"):
        keywords = design.family.keywords(design.classes, constrain(design, free))
        values = design.family.log_likelihood(design.each_row(design.y)[:, None], eta, **keywords)
    return np.fmax(values, -1e100)


def differentiate(
    design: Design, eta: np.ndarray, free: np.ndarray, *, second: bool = False
) -> Derivatives:
    """The derivatives of any family's log likelihood.

    Parameters
    ----------
    design
        One with certain labels: see `with_certain_labels`.
    eta
        Linear predictors (linear predictors, rows, draws).
    free
        Free values of the family's parameters (draws, free values).
    second
        Whether to find second derivatives too.

    Returns
    -------
    Derivatives
    """
    if design.family.is_softmax:
        by_row, first, bends = _of_softmax(design, eta, second)
    else:
        by_row, first, bends = _by_differences(design, eta, free, second)
    if design.starts is None:
        return Derivatives(by_row, np.ones_like(by_row), first, bends)
    log_likelihood = design.log_mean(by_row)
    totals = log_likelihood + np.log(np.diff(design.starts))[:, None]
    return Derivatives(log_likelihood, np.exp(by_row - design.each_row(totals)), first, bends)


def _of_softmax(design: Design, eta: np.ndarray, second: bool) -> tuple[np.ndarray, ...]:
    own = design.each_row(design.y)[:, None] == np.arange(1, len(eta) + 1)[:, None, None]
    p, (top, total) = np.array(eta, float, order="C"), np.empty((2, *eta.shape[1:]))
    softmax(p.reshape(len(p), -1), top.ravel(), total.ravel())
    bends = (p[: len(p) * second, None] - np.eye(len(p))[: len(p) * second, :, None, None]) * p
    return (own * eta).sum(axis=0) - top - np.log(total), own - p, bends


def _by_differences(
    design: Design, eta: np.ndarray, free: np.ndarray, second: bool
) -> tuple[np.ndarray, ...]:
    predictors, rows, draws = eta.shape
    inputs = predictors + free.shape[1]
    steps, to_first, to_second = _stencil(inputs, second)
    moved_eta = np.concatenate([eta + step[:predictors, None, None] for step in steps], axis=2)
    moved_free = (steps[:, None, predictors:] + free).reshape(len(steps) * draws, -1)
    values = row_log_likelihood(design, moved_eta, moved_free).reshape(rows, len(steps), draws)
    values = np.ascontiguousarray(values.transpose(1, 0, 2))
    changes = (values - values[0]).reshape(len(steps), -1)
    first = (to_first @ changes).reshape(inputs, rows, draws)
    return values[0], first, (to_second @ changes).reshape(inputs * second, inputs, rows, draws)


@cache
def _stencil(inputs: int, second: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Steps (steps, inputs), and the maps from changes in value to each order of derivative."""
    units = np.eye(inputs)
    pairs = list(combinations(range(inputs), 2)) if second else []
    directions = np.array([*units, *(units[j] + units[k] for j, k in pairs)])
    each = np.eye(len(directions), 2 * len(directions) + 1, k=1)
    forward, backward = each, np.roll(each, len(directions), axis=1)
    bends = (forward + backward) / _STEP**2
    to_second = np.zeros((inputs * second, inputs, each.shape[1]))
    for j in range(len(to_second)):
        to_second[j, j] = bends[j]
    for bend, (j, k) in zip(bends[inputs:], pairs, strict=True):
        to_second[j, k] = to_second[k, j] = (bend - bends[j] - bends[k]) / 2
    steps = _STEP * np.concatenate([np.zeros((1, inputs)), directions, -directions])
    return steps, (forward - backward)[:inputs] / (2 * _STEP), to_second.reshape(-1, len(steps))


def scores_and_information(
    design: Design, coefficients: np.ndarray, free: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The likelihood at one point, over the flattened coefficients and then the free values.

    Parameters
    ----------
    design
        One with certain labels and no blocks.
    coefficients, free
        (linear predictors, columns) and (free values,).

    Returns
    -------
    log_likelihood, scores
        Each galaxy's value (galaxies,) and gradient (dimensions, galaxies), before weights.
    information
        The negative Hessian of the weighted sum.
    """
    x = design.x.T
    found = differentiate(design, (coefficients @ x)[..., None], free[None], second=True)
    first, second, shares = found.first[..., 0], found.second[..., 0], found.shares[:, 0]
    weights = np.ones(design.galaxies) if design.weights is None else design.weights
    row_weights = design.each_row(weights) * shares
    # How each input moves with the dimensions that it depends on.
    slopes = [x] * len(coefficients) + [np.ones((1, x.shape[1]))] * len(free)
    edges = [0, *accumulate(map(len, slopes))]
    spans = [slice(*pair) for pair in pairwise(edges)]
    scores, information = np.empty((edges[-1], x.shape[1])), np.empty((edges[-1], edges[-1]))
    for j, slope in enumerate(slopes):
        np.multiply(slope, first[j], out=scores[spans[j]])
        for k in range(j + 1):
            block = (slope * (-row_weights * second[j, k])) @ slopes[k].T
            information[spans[j], spans[k]], information[spans[k], spans[j]] = block, block.T
    if design.starts is not None:
        # Less the information that is missing: the scatter of the rows' scores (Louis 1982).
        information -= (scores * row_weights) @ scores.T
        scores = np.add.reduceat(scores * shares, design.starts[:-1], axis=1)
        information += (scores * weights) @ scores.T
    return found.log_likelihood[:, 0], scores, information
