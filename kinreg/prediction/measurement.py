"""Predicting a measurement, such as λ: its mean, and the range of a single galaxy's."""

from __future__ import annotations

import numpy as np

from kinreg.cores import map_threads
from kinreg.errors import KinregError
from kinreg.interfaces.family import ContinuousFamily
from kinreg.prediction.predictor import Galaxies, Predictor, pieces
from kinreg.regression.trained import Trained

RANGE = (2.5, 16, 84, 97.5)
"""The percentiles of a single galaxy's value that a prediction gives."""

_DRAWS = 1024  # of each galaxy's linear predictor
_NODES = 16  # that stand for them; the outcome's own scatter smooths over the gaps
_TASK = 1024
_TOLERANCE = 1e-5  # in cumulative probability
_NEWTON_STEPS = 5


def require_classes(model: Trained, what: str) -> None:
    """Refuse a question about classes to a model of a measurement."""
    if not model.classes:
        raise KinregError(
            f"{what} needs each galaxy's probability of being slow, and a {model.card.family} "
            f"model of {model.card.labels.outcome} never gives one: it describes the bulk of the "
            "distribution, and its tail holds far too few slow rotators. Fit the classes for "
            'that, with outcome="slow".'
        )


def single_galaxy_range(predictor: Predictor, source: Galaxies) -> np.ndarray:
    """The `RANGE` percentiles of each galaxy's predictive distribution: (percentiles, galaxies)."""
    family, predictor = predictor.family, predictor.resampled(_DRAWS)
    assert isinstance(family, ContinuousFamily)
    # Each parameter's nodes in a scrambled order, so that they are independent of eta's.
    scrambled = np.arange(_NODES) * 7 % _NODES
    keywords = {name: _nodes(values)[..., scrambled] for name, values in predictor.keywords.items()}

    def work(task: slice) -> np.ndarray:
        return _percentiles(family, _nodes(predictor.eta(source.take(task))), keywords)

    found = map_threads(work, pieces(source.galaxies, _TASK))
    return np.concatenate([np.empty((len(RANGE), 0)), *found], axis=1)


def _nodes(draws: np.ndarray) -> np.ndarray:
    """The means of equal slices of the sorted draws, on the last axis."""
    return np.sort(draws).reshape(*draws.shape[:-1], _NODES, -1).mean(axis=-1)


def _percentiles(
    family: ContinuousFamily, eta: np.ndarray, keywords: dict[str, np.ndarray]
) -> np.ndarray:
    """By Newton's method from those of the mean node, which takes a third of a search's work."""
    shares, eta = np.repeat(RANGE, eta.shape[1]) / 100, np.tile(eta, (len(RANGE), 1))
    typical = {name: values.mean(axis=-1, keepdims=True) for name, values in keywords.items()}
    y = _search(family, eta.mean(axis=-1, keepdims=True), typical, shares)
    left, (low, high) = np.arange(len(y)), family.support
    for _ in range(_NEWTON_STEPS):
        excess = family.cdf(y[left, None], eta[:, left], **keywords).mean(axis=1) - shares[left]
        is_off = ~(np.abs(excess) <= _TOLERANCE)
        left, excess = left[is_off], excess[is_off]
        if not len(left):
            break
        with np.errstate(all="ignore"):
            density = np.exp(family.log_likelihood(y[left, None], eta[:, left], **keywords))
            moved = y[left] - excess / density.mean(axis=1)
        y[left] = np.where((low < moved) & (moved < high), moved, y[left])
    else:
        y[left] = _search(family, eta[:, left], keywords, shares[left])
    return y.reshape(len(RANGE), -1)


def _search(
    family: ContinuousFamily, eta: np.ndarray, keywords: dict[str, np.ndarray], shares: np.ndarray
) -> np.ndarray:
    """The outcome that each row of `eta` has its share below, by bracketing, which cannot fail."""
    from scipy.optimize.elementwise import bracket_root, find_root

    def excess(y: np.ndarray, row: np.ndarray) -> np.ndarray:
        rows = row.ravel().astype(int)
        below = family.cdf(y.reshape(-1, 1), eta[:, rows], **keywords).mean(axis=1)
        return (below - shares[rows]).reshape(y.shape)

    arguments, bracket = (np.arange(len(shares)),), family.support
    if not np.isfinite(bracket).all():
        mean, (low, high) = family.mean(eta, **keywords).mean(axis=1), bracket
        bracket = bracket_root(excess, mean, xmin=low, xmax=high, args=arguments).bracket
    return find_root(excess, bracket, args=arguments, tolerances={"fatol": _TOLERANCE}).x
