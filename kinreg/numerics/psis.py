"""Leave-one-out from any backend's draws, by Pareto-smoothed importance sampling.

The method is that of Vehtari, Gelman & Gabry (2017, Statistics and Computing 27, 1413).
"""

import math
from collections.abc import Iterator

import numpy as np

from kinreg.cores import map_threads
from kinreg.interfaces.design import Design
from kinreg.interfaces.posterior import Loo
from kinreg.interfaces.rows import Parameters
from kinreg.numerics.normalising import softmax
from kinreg.numerics.pareto import pareto_smooth

_CELLS = 2**17  # rows × draws held at a time
_TASK = 512  # galaxies that a thread takes at a time
_LEAST_LOG = -300.0  # so that no likelihood is zero, and its inverse can be added up


def psis_loo(
    design: Design, draws: np.ndarray, r_eff: float = 1.0, *, parameters: Parameters | None = None
) -> Loo:
    """Leave-one-out densities from a posterior's draws.

    Parameters
    ----------
    design
        What was fitted.
    draws
        (draws, linear predictors, columns).
    r_eff
        The draws' effective sample size over their number.
    parameters
        The same draws of all else, as `Posterior.flat_parameters` gives them.

    Returns
    -------
    Loo
        Galaxies whose Pareto k is too high for this many draws are listed as `unreliable`. Under
        weights, `mcse` is the error of the weighted sum.

    Examples
    --------
    >>> design = Design(np.ones((4, 1)), [0, 0, 0, 1], ("intercept",), np.zeros(1), np.ones(1))
    >>> draws = np.random.default_rng(0).normal(-0.5, 0.1, (1000, 1, 1))
    >>> psis_loo(design, draws).pointwise.round(1)
    array([-0.5, -0.5, -0.5, -1. ])
    """
    pointwise, k = np.empty((2, design.galaxies))
    influence = np.zeros(len(draws))
    for galaxies, part in _parts(design, len(draws)):
        own, peak = _likelihood(part, draws, parameters)
        weights, k[galaxies] = _leaving_out(part, own, r_eff)
        own *= weights
        density = own.sum(axis=1)
        pointwise[galaxies] = np.log(density) + peak
        # All galaxies share the draws, so their errors are added draw by draw, then squared.
        counts = np.ones(len(own)) if part.weights is None else part.weights
        influence += np.einsum("is,i->s", own, counts / density)
        influence -= np.einsum("is,i->s", weights, counts)
    threshold = min(0.7, 1 - 1 / math.log10(max(len(draws), 2)))
    unreliable = np.flatnonzero(k > threshold)
    return Loo(
        pointwise,
        mcse=math.sqrt(np.square(influence).sum() / r_eff),
        diagnostics={"pareto_k": float(k[k > -np.inf].max(initial=0)), "n_high_k": len(unreliable)},
        unreliable=unreliable,
    )


def loo_weights(
    design: Design, draws: np.ndarray, *, parameters: Parameters | None = None
) -> np.ndarray:
    """Weights (galaxies, draws) that turn the draws into those of the fit without each galaxy.

    The arguments are those of `psis_loo`.
    """
    return _leaving_out(design, _likelihood(design, draws, parameters)[0], 1.0)[0]


def loo_probabilities(
    design: Design, draws: np.ndarray, *, parameters: Parameters | None = None
) -> np.ndarray:
    """Each galaxy's class probabilities (galaxies, classes) under the fit without it.

    The arguments are those of `psis_loo`.
    """

    def of(start: int) -> np.ndarray:
        found = []
        for _, part in _parts(design.take(slice(start, start + _TASK)), len(draws)):
            probabilities = _probabilities(part, draws, parameters)
            weights, _ = _leaving_out(part, _own(part, probabilities), 1.0)
            found.append(np.einsum("kis,is->ik", probabilities, weights))
        return np.concatenate(found)

    return np.concatenate(map_threads(of, range(0, design.galaxies, _TASK)))


def _parts(design: Design, draws: int) -> Iterator[tuple[slice, Design]]:
    step = max(1, _CELLS * design.galaxies // (draws * max(1, len(design.x))))
    for start in range(0, design.galaxies, step):
        galaxies = slice(start, start + step)
        yield galaxies, design.take(galaxies)


def _leaving_out(
    design: Design, likelihood: np.ndarray, r_eff: float
) -> tuple[np.ndarray, np.ndarray]:
    """The draws' normalised weights (galaxies, draws), and Pareto k."""
    weights = likelihood.min(axis=1, keepdims=True) / likelihood
    if design.weights is not None:
        weights **= design.weights[:, None]
    k = pareto_smooth(weights, r_eff)
    weights *= 1 / weights.sum(axis=1, keepdims=True)
    return weights, k


def _likelihood(
    design: Design, draws: np.ndarray, parameters: Parameters | None
) -> tuple[np.ndarray, np.ndarray | float]:
    """Likelihoods (galaxies, draws), and the log of the factor that each galaxy's have lost."""
    if design.classes:
        return _own(design, _probabilities(design, draws, parameters)), 0.0
    values = design.log_likelihood(draws, parameters)
    peak = values.max(axis=1)
    return np.exp(np.maximum(values - peak[:, None], _LEAST_LOG)), peak


def _own(design: Design, probabilities: np.ndarray) -> np.ndarray:
    if design.label_probabilities is None:
        return probabilities[design.y, np.arange(design.galaxies)]
    return np.exp(np.einsum("ik,kis->is", design.label_probabilities, np.log(probabilities)))


def _probabilities(design: Design, draws: np.ndarray, parameters: Parameters | None) -> np.ndarray:
    """Class probabilities (classes, galaxies, draws), never zero."""
    if not design.family.is_softmax:
        return np.exp(np.maximum(design.log_probabilities(draws, parameters), _LEAST_LOG))
    eta = design.eta(draws, parameters or {})
    probabilities = np.ascontiguousarray(np.concatenate([eta[:1], eta]), dtype=float)
    flat = probabilities.reshape(len(probabilities), -1)
    softmax(flat[1:], flat[0], total := np.empty(flat.shape[1]))
    flat[0] = np.exp(np.maximum(-flat[0], _LEAST_LOG)) / total
    if design.starts is None:
        return probabilities
    sums = np.add.reduceat(probabilities, design.starts[:-1], axis=1)
    return sums / np.diff(design.starts)[:, None]
