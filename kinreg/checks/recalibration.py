"""How labels differ from a model's predictions: an offset and a slope in log odds (Cox 1958)."""

import numpy as np

from kinreg import numerics
from kinreg.checks.observed import Observed
from kinreg.interfaces.design import Design
from kinreg.prediction.predictor import Galaxies, Predictor
from kinreg.prediction.sampling import representative
from kinreg.regression.weights import to_effective_size

_PRIOR_SCALE = 5.0  # keeps both finite when a class is never seen
_FIXED = 1e-6  # a prior this narrow holds the slope at 1
_GALAXIES, _DRAWS = 2000, 1000  # enough to tell how the model's own error moves them
_SMALLEST = 1e-15


def offset_and_slope(
    predictor: Predictor,
    source: Galaxies,
    p: np.ndarray,
    observed: Observed,
    rng: np.random.Generator,
) -> np.ndarray:
    """Draws (2, classes, draws) for each class against the rest, from its probabilities `p`.

    The offset is `a` in: true log odds = a + predicted. The slope is `b` in: a + b × predicted.
    The draws hold the labels' sampling error and, to first order, the model's own.
    """
    weights = to_effective_size(observed.weights)
    chosen, shares = representative(weights, _GALAXIES)
    keys = rng.integers(2**32, size=len(chosen), dtype=np.uint32)
    chunks = predictor.resampled(_DRAWS).each_chunk(source.take(chosen), np.arange(len(keys)), keys)
    drawn = _log_odds(np.concatenate([values for _, values in chunks], axis=1))
    drawn -= drawn.mean(axis=2, keepdims=True)
    result = np.empty((2, len(p), _DRAWS))
    for k, (log_odds, members) in enumerate(zip(_log_odds(p), observed.members, strict=True)):
        if k == 1 and len(p) == 2:
            result[:, 1] = -result[0, 0], result[1, 0]
            break
        x = np.column_stack([np.ones_like(log_odds), log_odds])
        for which, scale in enumerate((_FIXED, _PRIOR_SCALE)):
            prior_scale = np.array([_PRIOR_SCALE, scale])
            estimate, inverse, variance = _regress(x, members, weights, prior_scale)
            # A sandwich, which is the plain covariance if the weights are equal.
            meat = (x.T * (weights**2 * variance)) @ x + np.diag(prior_scale**-2.0)
            noise = inverse @ np.linalg.cholesky(meat) @ rng.standard_normal((2, _DRAWS))
            pull = x[chosen].T * (variance[chosen] * shares * weights.sum() / shares.sum())
            own_error = -estimate[1] * inverse @ pull @ drawn[k]
            deviations = (noise + own_error)[which]
            result[which, k] = estimate[which] + deviations - deviations.mean()
    return result


def _regress(
    x: np.ndarray, members: np.ndarray, weights: np.ndarray, prior_scale: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The peak, the inverse of its curvature, and each label's variance there."""
    is_certain = members.dtype == bool
    design = Design(
        x,
        members > 0.5,
        ("offset", "slope"),
        np.array([0.0, 1.0]),
        prior_scale,
        weights=weights if np.ptp(weights) else None,
        label_probabilities=None if is_certain else np.column_stack([1 - members, members]),
    )
    mode = numerics.find_mode(design)
    variance = design.family.probabilities(mode.coefficients @ x.T).prod(axis=0)
    return mode.coefficients[0], np.linalg.inv(mode.curvature), variance


def _log_odds(p: np.ndarray) -> np.ndarray:
    p = p.clip(_SMALLEST, 1 - _SMALLEST)
    return np.log(p / (1 - p))
