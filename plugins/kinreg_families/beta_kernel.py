"""The beta density for a whole table of rows and draws, in loops that vectorise."""

import math

import numpy as np

from kinreg.numerics import helper, kernel, precise_exp, precise_log, read_only

_CELLS = 512  # at a time, so that they stay in the fastest cache
_SHIFT = 4.0  # steps of Γ(x + 1) = x Γ(x), after which Stirling's series is good to 5e-10


def log_density(y: np.ndarray, eta: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """(rows, draws), from outcomes (rows,), the logits of the means, and precisions (draws,)."""
    arrays = (read_only(np.ascontiguousarray(v, float).ravel()) for v in (y, eta, precision))
    _fill(*arrays, (out := np.empty(eta.shape)).ravel())
    return out


@kernel
def _fill(y: np.ndarray, eta: np.ndarray, precision: np.ndarray, out: np.ndarray) -> None:
    rows, draws = len(y), len(precision)
    step = max(1, _CELLS // draws)
    by_cell, by_row = np.empty((4, step * draws)), np.empty((2, rows))
    for s in range(draws):
        normaliser = math.lgamma(precision[s])
        for i in range(step):
            by_cell[0, i * draws + s], by_cell[1, i * draws + s] = precision[s], normaliser
    for i in range(rows):
        by_row[0, i] = precise_log(y[i])
    for i in range(rows):
        by_row[1, i] = precise_log(1 - y[i])
    for first in range(0, rows, step):
        cells = slice(first * draws, (first + step) * draws)
        logits, values = eta[cells], out[cells]
        a, b = by_cell[2, : len(values)], by_cell[3, : len(values)]
        for n in range(len(values)):
            a[n] = precise_exp(logits[n])
        for n in range(len(values)):
            b[n] = by_cell[0, n] / (1 + a[n])
            a[n] *= b[n]
            values[n] = _rising(a[n]) * _rising(b[n])
        for n in range(len(values)):
            values[n] = by_cell[1, n] + precise_log(values[n])
        _subtract_stirling(a, values)
        _subtract_stirling(b, values)
        for i in range(len(values) // draws):
            log_y, log_rest = by_row[0, first + i], by_row[1, first + i]
            row, shapes = values[i * draws :], a[i * draws :]
            for s in range(draws):
                row[s] += (shapes[s] - 1) * log_y + (precision[s] - shapes[s] - 1) * log_rest


@helper
def _rising(x: float) -> float:
    return x * (x + 1) * ((x + 2) * (x + 3))


@helper
def _subtract_stirling(shapes: np.ndarray, values: np.ndarray) -> None:
    """Subtract log Γ of each shifted shape (Abramowitz & Stegun 1964, 6.1.40)."""
    for n in range(len(values)):
        x = shapes[n] + _SHIFT
        values[n] -= (x - 0.5) * precise_log(x) - x + 0.5 * math.log(2 * math.pi)
    for n in range(len(values)):
        inverse = 1 / (shapes[n] + _SHIFT)
        t = inverse * inverse
        series = 1 / 12 - t * (1 / 360 - t * (1 / 1260 - t * (1 / 1680 - t * (1 / 1188))))
        values[n] -= inverse * series
