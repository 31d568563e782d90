"""Leave-one-out from any backend's draws, by Pareto-smoothed importance sampling.

The method is that of Vehtari, Gelman & Gabry (2017, Statistics and Computing 27, 1413).
"""

import math
from collections.abc import Iterator

import numpy as np

from kinreg.cores import map_threads
from kinreg.interfaces.design import Design
from kinreg.interfaces.posterior import Loo
from kinreg.numerics.compilation import kernel, read_only
from kinreg.numerics.exponential import precise_exp
from kinreg.numerics.pareto import pareto_smooth

_CELLS = 2**17  # galaxies × draws held at a time
_TASK = 512  # galaxies that a thread takes at a time


def psis_loo(design: Design, draws: np.ndarray, r_eff: float = 1.0) -> Loo:
    """Leave-one-out densities from draws (draws, classes - 1, columns).

    `r_eff` is the draws' effective sample size over their number. Galaxies whose Pareto k is
    too high for this many draws are listed as `unreliable`.
    """
    pointwise, k = np.empty((2, len(design.y)))
    influence = np.zeros(len(draws))
    for rows, probabilities in _probabilities(design, draws):
        own, weights, k[rows] = _weigh(design.y[rows], probabilities, r_eff)
        own *= weights
        density = own.sum(axis=1)
        pointwise[rows] = np.log(density)
        # All galaxies share the draws, so their errors are added draw by draw, then squared.
        influence += np.einsum("is,i->s", own, 1 / density) - weights.sum(axis=0)
    threshold = min(0.7, 1 - 1 / math.log10(max(len(draws), 2)))
    unreliable = np.flatnonzero(k > threshold)
    return Loo(
        pointwise,
        mcse=math.sqrt(np.square(influence).sum() / r_eff),
        diagnostics={"pareto_k": float(k[k > -np.inf].max(initial=0)), "n_high_k": len(unreliable)},
        unreliable=unreliable,
    )


def loo_probabilities(design: Design, draws: np.ndarray) -> np.ndarray:
    """Each galaxy's class probabilities (galaxies, classes) under the fit without it."""

    def of(galaxies: np.ndarray) -> np.ndarray:
        part = design.take(galaxies)
        result = np.empty((len(galaxies), len(design.classes)))
        for rows, probabilities in _probabilities(part, draws):
            _, weights, _ = _weigh(part.y[rows], probabilities, 1.0)
            result[rows] = np.einsum("kis,is->ik", probabilities, weights)
        return result

    galaxies = np.arange(len(design.y))
    return np.concatenate(map_threads(of, np.split(galaxies, galaxies[_TASK::_TASK])))


def _weigh(
    y: np.ndarray, probabilities: np.ndarray, r_eff: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Probabilities of the observed classes, the draws' normalised weights, and Pareto k."""
    own = probabilities[y, np.arange(len(y))]
    weights = 1 / own
    k = pareto_smooth(weights, r_eff)
    weights *= 1 / weights.sum(axis=1, keepdims=True)
    return own, weights, k


def _probabilities(design: Design, draws: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """Class probabilities (classes, galaxies, draws), never zero, a few galaxies at a time."""
    coefficients = np.array(draws.transpose(1, 2, 0), dtype=np.float64, order="C")
    step = max(1, _CELLS // len(draws))
    for start in range(0, len(design.y), step):
        rows = slice(start, start + step)
        if design.family.is_softmax:
            x = read_only(np.ascontiguousarray(design.x[rows]))
            probabilities = np.empty((len(design.classes), len(x), len(draws)))
            _softmax(x, coefficients, probabilities)
        else:
            probabilities = np.exp(np.maximum(design.take(rows).log_probabilities(draws), -300))
        yield rows, probabilities


@kernel
def _softmax(x: np.ndarray, coefficients: np.ndarray, out: np.ndarray) -> None:
    classes, galaxies, draws = out.shape
    top, total = np.empty(draws), np.empty(draws)
    for i in range(galaxies):
        for s in range(draws):
            out[0, i, s] = top[s] = total[s] = 0.0
        for k in range(1, classes):
            eta = out[k, i]
            for s in range(draws):
                eta[s] = 0.0
            for j in range(x.shape[1]):
                value, slope = x[i, j], coefficients[k - 1, j]
                for s in range(draws):
                    eta[s] += value * slope[s]
            for s in range(draws):
                top[s] = eta[s] if eta[s] > top[s] else top[s]
        for k in range(classes):
            for s in range(draws):
                out[k, i, s] = precise_exp(out[k, i, s] - top[s])
                total[s] += out[k, i, s]
        for k in range(classes):
            for s in range(draws):
                out[k, i, s] /= total[s]
