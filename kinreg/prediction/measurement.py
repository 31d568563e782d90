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
    from scipy.optimize.elementwise import bracket_root, find_root

    def excess(y: np.ndarray, galaxy: np.ndarray, share: np.ndarray) -> np.ndarray:
        below = family.cdf(y.reshape(-1, 1), eta[:, galaxy.ravel().astype(int)], **keywords)
        return below.mean(axis=1).reshape(y.shape) - share

    arguments = np.broadcast_arrays(np.arange(eta.shape[1]), np.array(RANGE)[:, None] / 100)
    bracket = family.support
    if not np.isfinite(bracket).all():
        mean = family.mean(eta, **keywords).mean(axis=1)
        bracket = bracket_root(
            excess, mean, xmin=bracket[0], xmax=bracket[1], args=arguments
        ).bracket
    return find_root(excess, bracket, args=arguments, tolerances={"fatol": _TOLERANCE}).x
