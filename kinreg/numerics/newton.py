"""Newton's method for softmax regression with independent normal priors, or none.

Predictors arrive as (columns, galaxies). Coefficients are flat: class by class, without the
reference class.
"""

import math

import numpy as np

from kinreg.numerics.compilation import kernel
from kinreg.numerics.exponential import precise_exp

_CHUNK = 512  # galaxies at a time, so that they stay in the fastest cache
TOLERANCE = 1e-9  # on the gain in log density that is still to be had
_MOST_STEPS = 1000


@kernel
def dot(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@kernel
def _softmax(eta: np.ndarray, y: np.ndarray, top: np.ndarray, total: np.ndarray) -> float:
    """Overwrite linear predictors with probabilities, and return the log likelihood."""
    size = len(y)
    value = 0.0
    for i in range(size):
        top[i] = 0.0
    for k in range(len(eta)):
        for i in range(size):
            top[i] = eta[k, i] if eta[k, i] > top[i] else top[i]
            value += eta[k, i] if y[i] == k + 1 else 0.0
    for i in range(size):
        total[i] = precise_exp(-top[i])
        value -= top[i]
    for k in range(len(eta)):
        for i in range(size):
            eta[k, i] = precise_exp(eta[k, i] - top[i])
            total[i] += eta[k, i]
    for k in range(len(eta)):
        for i in range(size):
            eta[k, i] /= total[i]
    # Each total lies between 1 and the number of classes, so one logarithm serves many.
    for start in range(0, size, 64):
        factors = total[start:size]
        product = 1.0
        for i in range(min(64, len(factors))):
            product *= factors[i]
        value -= math.log(product)
    return value


@kernel
def _add_likelihood(
    x: np.ndarray, y: np.ndarray, beta: np.ndarray, gradient: np.ndarray, curvature: np.ndarray
) -> float:
    """Return the log likelihood; add its gradient and the lower half of its curvature."""
    columns = len(x)
    rivals = len(beta) // columns
    scratch = np.empty((rivals + 2, _CHUNK))
    p, weight, work = scratch[:rivals], scratch[rivals], scratch[rivals + 1]
    value = 0.0
    for start in range(0, len(y), _CHUNK):
        labels = y[start : start + _CHUNK]
        size = len(labels)
        for k in range(rivals):
            for i in range(size):
                p[k, i] = 0.0
            for j in range(columns):
                column, slope = x[j, start:], beta[k * columns + j]
                for i in range(size):
                    p[k, i] += slope * column[i]
        value += _softmax(p, labels, weight, work)
        for k in range(rivals):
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


@kernel
def _solve(curvature: np.ndarray, gradient: np.ndarray, step: np.ndarray) -> None:
    """Cholesky solution that stays put along directions whose curvature is lost in rounding."""
    size = len(step)
    root = np.empty((size, size))
    for j in range(size):
        for m in range(j):
            root[j, m] = (curvature[j, m] - dot(root[j, :m], root[m])) / root[m, m]
        pivot = curvature[j, j] - dot(root[j, :j], root[j])
        root[j, j] = math.sqrt(pivot) if pivot > 1e-14 * curvature[j, j] else math.inf
        step[j] = (gradient[j] - dot(root[j, :j], step)) / root[j, j]
    for j in range(size - 1, -1, -1):
        step[j] /= root[j, j]
        for m in range(j):
            step[m] -= root[j, m] * step[j]


@kernel
def climb(
    x: np.ndarray, y: np.ndarray, prior: np.ndarray, beta: np.ndarray, curvature: np.ndarray
) -> float:
    """Move `beta` to the maximum and return the log density there, or NaN on failure.

    `prior` holds each column's mean and precision. `curvature` receives the lower half of the
    negative Hessian.
    """
    size = len(beta)
    scratch = np.empty((2, size))
    gradient, step = scratch[0], scratch[1]
    best, promised, length = -math.inf, math.inf, 0.0
    for _ in range(_MOST_STEPS):
        value = 0.0
        for j in range(size):
            offset, precision = beta[j] - prior[0, j % len(x)], prior[1, j % len(x)]
            value -= 0.5 * precision * offset * offset
            gradient[j] = -precision * offset
            for m in range(size):
                curvature[j, m] = precision if m == j else 0.0
        value += _add_likelihood(x, y, beta, gradient, curvature)
        if value >= best - 1e-12 * abs(best):
            # Under separation the likelihood nears its limit exponentially, and each step gains
            # 1.26 times its promise. Longer strides then save most of the steps.
            separating = length == 1.0 and 1.2 * promised < value - best < 1.0
            _solve(curvature, gradient, step)
            best, promised = value, 0.5 * dot(gradient, step)
            if promised < TOLERANCE:
                return value
            move = length = 6.0 if separating else 1.0
        elif length == 0.0:
            break
        else:
            shorter = 1.0 if length > 1.0 else length / 4
            move, length = shorter - length, shorter
        for j in range(size):
            beta[j] += move * step[j]
    return math.nan


@kernel
def orthonormalise(x: np.ndarray, mixing: np.ndarray) -> int:
    """Gram-Schmidt in place, which skips dependent columns and returns the rank.

    The first `rank` rows of `x` end as `mixing @ x`, if `mixing` starts as the identity.
    """
    rank = 0
    for j in range(len(x)):
        before = dot(x[j], x[j])
        for m in range(rank):
            overlap = dot(x[j], x[m])
            for i in range(x.shape[1]):
                x[j, i] -= overlap * x[m, i]
            for i in range(len(x)):
                mixing[j, i] -= overlap * mixing[m, i]
        after = dot(x[j], x[j])
        if after > 1e-22 * before:
            scale = 1 / math.sqrt(after)
            for i in range(x.shape[1]):
                x[rank, i] = scale * x[j, i]
            for i in range(len(x)):
                mixing[rank, i] = scale * mixing[j, i]
            rank += 1
    return rank
