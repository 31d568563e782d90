"""Newton's method for softmax regression with independent normal priors, or none.

Predictors arrive as (columns, galaxies). Coefficients are flat: class by class, without the
reference class.
"""

import math

import numpy as np

from kinreg.numerics.compilation import helper, kernel
from kinreg.numerics.normalising import softmax

_CHUNK = 512  # galaxies at a time, so that they stay in the fastest cache
_FACTORS = 64
TOLERANCE = 1e-9  # on the gain in log density that is still to be had
NEAR_MAXIMUM = 1e-5  # a last step that promises less usually misses by about 1e-8
_MOST_STEPS = 1000
# Under separation the likelihood nears its limit exponentially, and each step gains 1.26 times its
# promise. Longer strides then save most of the steps.
SEPARATING, STRIDE = 1.2, 6.0
QUADRATIC = 0.02  # a fall in the promised gain which shows that convergence has turned quadratic


@helper
def dot(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@helper
def add_likelihood(
    x: np.ndarray, y: np.ndarray, beta: np.ndarray, gradient: np.ndarray, curvature: np.ndarray
) -> float:
    """Return the log likelihood; add its gradient and the lower half of its curvature."""
    columns = len(x)
    others = len(beta) // columns
    scratch = np.empty((others + 2, _CHUNK))
    p, weight, work = scratch[:others], scratch[others], scratch[others + 1]
    value = 0.0
    for start in range(0, len(y), _CHUNK):
        labels = y[start : start + _CHUNK]
        size = len(labels)
        for k in range(others):
            for i in range(size):
                p[k, i] = 0.0
            for j in range(columns):
                column, slope = x[j, start:], beta[k * columns + j]
                for i in range(size):
                    p[k, i] += slope * column[i]
            for i in range(size):
                value += p[k, i] if labels[i] == k + 1 else 0.0
        softmax(p, work[:size], weight)
        # Each total lies between 1 and the number of classes, so one logarithm serves many.
        for first in range(0, size, _FACTORS):
            tops, totals, product = work[first:size], weight[first:size], 1.0
            for i in range(min(_FACTORS, size - first)):
                value -= tops[i]
                product *= totals[i]
            value -= math.log(product)
        for k in range(others):
            for i in range(size):
                work[i] = (1.0 if labels[i] == k + 1 else 0.0) - p[k, i]
            for j in range(columns):
                gradient[k * columns + j] += dot(work[:size], x[j, start:])
            for other in range(k + 1):
                for i in range(size):
                    weight[i] = p[k, i] * ((1.0 if other == k else 0.0) - p[other, i])
                for j in range(columns):
                    column = x[j, start:]
                    for i in range(size):
                        work[i] = weight[i] * column[i]
                    for m in range(j + 1 if other == k else columns):
                        term = dot(work[:size], x[m, start:])
                        curvature[k * columns + j, other * columns + m] += term
    return value


@helper
def _solve(curvature: np.ndarray, gradient: np.ndarray, step: np.ndarray) -> None:
    """Cholesky solution that stays put along directions whose curvature is lost in rounding.

    It also mirrors the lower half of `curvature` into the upper.
    """
    size = len(step)
    root = np.empty((size, size))
    for j in range(size):
        for m in range(j):
            curvature[m, j] = curvature[j, m]
            root[j, m] = (curvature[j, m] - dot(root[j, :m], root[m])) / root[m, m]
        pivot = curvature[j, j] - dot(root[j, :j], root[j])
        root[j, j] = math.sqrt(pivot) if pivot > 1e-14 * curvature[j, j] else math.inf
        step[j] = (gradient[j] - dot(root[j, :j], step)) / root[j, j]
    for j in range(size - 1, -1, -1):
        step[j] /= root[j, j]
        for m in range(j):
            step[m] -= root[j, m] * step[j]


@helper
def _start(x: np.ndarray, y: np.ndarray, beta: np.ndarray) -> None:
    """Match the class shares, which the constant first column can do alone."""
    counts = np.empty(len(beta) // len(x) + 1)
    for k in range(len(counts)):
        counts[k] = 0.5
    for i in range(len(y)):
        counts[y[i]] += 1
    for j in range(len(beta)):
        first = j % len(x) == 0 and len(y) > 0
        beta[j] = math.log(counts[j // len(x) + 1] / counts[0]) / x[0, 0] if first else 0.0


@kernel
def climb(
    x: np.ndarray,
    y: np.ndarray,
    prior: np.ndarray,
    beta: np.ndarray,
    curvature: np.ndarray,
    near: float,
) -> float:
    """Move `beta` to the maximum and return the log density there, or NaN on failure.

    `prior` holds each column's mean and precision, and `curvature` receives the negative Hessian.
    If `beta` starts with NaN, the climb starts from the class shares. Once convergence is quadratic
    and less than `near` is to be gained, the last step is taken on trust, and the curvature is that
    of the point before.
    """
    size = len(beta)
    scratch = np.empty((2, size))
    gradient, step = scratch[0], scratch[1]
    if size and math.isnan(beta[0]):
        _start(x, y, beta)
    best, promised, length = -math.inf, math.inf, 0.0
    for _ in range(_MOST_STEPS):
        value = 0.0
        for j in range(size):
            offset, precision = beta[j] - prior[0, j % len(x)], prior[1, j % len(x)]
            value -= 0.5 * precision * offset * offset
            gradient[j] = -precision * offset
            for m in range(size):
                curvature[j, m] = precision if m == j else 0.0
        value += add_likelihood(x, y, beta, gradient, curvature)
        if value >= best - 1e-12 * abs(best):
            separating = length == 1.0 and SEPARATING * promised < value - best < 1.0
            _solve(curvature, gradient, step)
            best, before, promised = value, promised, 0.5 * dot(gradient, step)
            if promised < TOLERANCE:
                return value
            if length == 1.0 and promised < near and promised < QUADRATIC * before:
                for j in range(size):
                    beta[j] += step[j]
                return value + promised
            move = length = STRIDE if separating else 1.0
        elif length == 0.0:
            break
        else:
            shorter = 1.0 if length > 1.0 else length / 4
            move, length = shorter - length, shorter
        for j in range(size):
            beta[j] += move * step[j]
    return math.nan


@kernel
def orthonormalise(x: np.ndarray, basis: np.ndarray, mixing: np.ndarray) -> int:
    """Gram-Schmidt, which skips dependent columns and returns the rank.

    The first `rank` rows of `basis` end as `mixing @ x`.
    """
    rank = 0
    for j in range(len(x)):
        new, recipe = basis[rank], mixing[rank]
        for i in range(len(new)):
            new[i] = x[j, i]
        for i in range(len(x)):
            recipe[i] = 1.0 if i == j else 0.0
        before = dot(new, new)
        for m in range(rank):
            overlap = dot(new, basis[m])
            _add_multiple(new, -overlap, basis[m])
            _add_multiple(recipe, -overlap, mixing[m])
        after = dot(new, new)
        if after > 1e-22 * before:
            for i in range(len(new)):
                new[i] *= 1 / math.sqrt(after)
            for i in range(len(x)):
                recipe[i] *= 1 / math.sqrt(after)
            rank += 1
    return rank


@helper
def _add_multiple(total: np.ndarray, factor: float, values: np.ndarray) -> None:
    for i in range(len(total)):
        total[i] += factor * values[i]
