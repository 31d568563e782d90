"""The gradient of the beta density, in single precision and to about three digits."""

import numpy as np

from kinreg.numerics import helper, kernel, single_exp, single_log

_ONE, _SHIFT, _SERIES = np.float32(1), np.float32(1.5), np.float32(1 / 24)
# Within these limits, neither shape leaves the range of a float32.
_REACH = np.float32(30)
_PRECISIONS = 1e-10, 1e15


def gradient(y: np.ndarray, eta: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """(2, rows, draws): by the logit of the mean, and by the log of the precision.

    From outcomes (rows,), the logits (rows, draws) and precisions (draws,).
    """
    arrays = np.log(y), np.log1p(-y), eta, precision.clip(*_PRECISIONS)
    out = np.empty((2, *eta.shape), np.float32)
    _fill(*(np.require(each, np.float32, ["C", "W"]) for each in arrays), *out)
    return out


@kernel
def _fill(
    log_y: np.ndarray,
    log_rest: np.ndarray,
    eta: np.ndarray,
    precision: np.ndarray,
    by_eta: np.ndarray,
    by_precision: np.ndarray,
) -> None:
    growth, poles = np.empty_like(precision), np.empty_like(precision)
    for s in range(len(precision)):
        growth[s], poles[s] = _digamma(precision[s])
    for i in range(len(eta)):
        own, rest = log_y[i], log_rest[i]
        for s in range(len(precision)):
            logit = eta[i, s] if eta[i, s] < _REACH else _REACH
            odds = single_exp(logit if logit > -_REACH else -_REACH)
            complement = _ONE / (_ONE + odds)
            b = precision[s] * complement
            a = odds * b
            (growth_a, poles_a), (growth_b, poles_b) = _digamma(a), _digamma(b)
            by_a = own + single_log(growth[s] / growth_a) + (poles_a - poles[s])
            by_b = rest + single_log(growth[s] / growth_b) + (poles_b - poles[s])
            by_eta[i, s] = a * complement * (by_a - by_b)
            by_precision[i, s] = a * by_a + b * by_b


@helper
def _digamma(x: np.float32) -> tuple[np.float32, np.float32]:
    """g and p such that ψ(x) = log g - p, to 0.001 at worst.

    Two steps of ψ(x) = ψ(x + 1) - 1 / x, and then exp ψ(t + ½) ≈ t + 1 / (24 t).
    """
    t = x + _SHIFT
    return t + _SERIES / t, (x + x + _ONE) / (x * (x + _ONE))
