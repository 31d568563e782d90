"""Kernels for normal distributions: the prior, and the one that matches a posterior's mode."""

import math

import numpy as np

from kinreg.numerics import kernel

_CHUNK = 256  # rows at a time, so that they stay in the fastest cache


@kernel
def whiten(curvature: np.ndarray, axes: np.ndarray) -> float:
    """Write into zeroed `axes` the triangular A with AᵀCA = I, by Gram-Schmidt under the metric C.

    Returns the largest variance inflation factor, which is NaN unless C is positive definite.
    """
    size, largest = len(axes), 0.0
    for j in range(size):
        axes[j, j], square = 1.0, curvature[j, j]
        for m in range(j):
            overlap = 0.0
            for k in range(m + 1):
                overlap += curvature[j, k] * axes[k, m]
            square -= overlap * overlap
            for k in range(m + 1):
                axes[k, j] -= overlap * axes[k, m]
        if not square > 0:
            return math.nan
        for k in range(j + 1):
            axes[k, j] /= math.sqrt(square)
    for j in range(size):
        inflation = 0.0
        for m in range(size):
            inflation += axes[j, m] * axes[j, m] * curvature[j, j]
        largest = inflation if inflation > largest else largest
    return largest


@kernel
def largest_sd(x: np.ndarray, axes: np.ndarray, predictors: int) -> float:
    """Of any linear predictor of `x` (columns, rows), for coefficients `axes` @ standard normal."""
    columns, rows = x.shape
    work, largest = np.empty((2, _CHUNK)), 0.0
    for start in range(0, rows, _CHUNK):
        size = min(_CHUNK, rows - start)
        for first in range(0, predictors * columns, columns):
            for i in range(size):
                work[0, i] = work[1, i] = 0.0
            for m in range(first, len(axes)):
                for j in range(min(columns, m + 1 - first)):
                    column, factor = x[j, start:], axes[first + j, m]
                    for i in range(size):
                        work[0, i] += factor * column[i]
                for i in range(size):
                    work[0, i], work[1, i] = 0.0, work[1, i] + work[0, i] * work[0, i]
            for i in range(size):
                largest = work[1, i] if work[1, i] > largest else largest
    return math.sqrt(largest)


@kernel
def add_normal(
    moves: np.ndarray,
    prior: np.ndarray,
    values: np.ndarray,
    controls: np.ndarray,
    gradients: np.ndarray,
) -> None:
    """For a `prior` of means and precisions, add each move's change in log density to `values`.

    `controls` receives move · gradient + dimensions, and `gradients` the first few gradients.
    """
    for s in range(len(moves)):
        controls[s] = prior.shape[1]
    for j in range(prior.shape[1]):
        mean, precision = prior[0, j], prior[1, j]
        for s in range(len(moves)):
            values[s] += precision * moves[s, j] * (mean - 0.5 * moves[s, j])
            controls[s] += precision * moves[s, j] * (mean - moves[s, j])
        for s in range(len(gradients)):
            gradients[s, j] = precision * (mean - moves[s, j])
