"""The logistic and multinomial likelihoods, compiled, in single precision."""

import numpy as np

from kinreg import Design
from kinreg.numerics import kernel, read_only, single_exp, single_log
from kinreg_native.hierarchical.likelihood import Likelihood, exact_log_likelihood

_CLAMPED = -70.0  # log likelihoods that the exponential's limit may have touched


def likelihood_of(design: Design) -> Likelihood:
    """The quickest way to evaluate a design's likelihood, given all its effects."""
    is_compiled = design.family.is_softmax and not design.family_parameters
    return Softmax(design) if is_compiled else Likelihood(design)


class Softmax(Likelihood):
    cost = 1.0

    def pointwise(self, eta: np.ndarray, free: np.ndarray) -> np.ndarray:
        return self._by_galaxy(self._differentiate(eta, free)[2])

    def slopes(self, eta: np.ndarray, free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._differentiate(eta, free, with_values=False)[:2]

    def _differentiate(
        self, eta: np.ndarray, free: np.ndarray, *, with_values: bool = True
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        by_eta = np.empty_like(eta)
        values = np.empty((self.design.galaxies, eta.shape[2]), eta.dtype)
        outcomes = read_only(self.design.y), self._copy_weights
        if len(eta) == 1 and self.design.starts is None:
            _logistic(eta[0], *outcomes, by_eta[0], values, with_values)
            return by_eta, free, values
        _softmax(eta, *outcomes, self._starts, by_eta, values)
        if with_values and values.min() < _CLAMPED:
            far = values.min(axis=1) < _CLAMPED
            rows = self._outcomes.each_row(far)
            values[far] = exact_log_likelihood(self._outcomes.take(far), eta[:, rows], free)
        return by_eta, free, values


@kernel
def _logistic(
    eta: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    slopes: np.ndarray,
    own: np.ndarray,
    with_values: bool,
) -> None:
    """`_softmax` for two classes and one row a galaxy, in a single pass."""
    zero, one = np.float32(0), np.float32(1)
    for i in range(len(y)):
        sign = one if y[i] else -one
        weight = np.float32(weights[i]) * sign
        if with_values:
            for c in range(eta.shape[1]):
                margin = sign * eta[i, c]
                odds = single_exp(-abs(margin))
                own[i, c] = (margin if margin < zero else zero) - single_log(one + odds)
                slopes[i, c] = weight * (one if margin < zero else odds) / (one + odds)
        else:
            for c in range(eta.shape[1]):
                slopes[i, c] = weight / (one + single_exp(sign * eta[i, c]))


@kernel
def _softmax(
    eta: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    starts: np.ndarray,
    slopes: np.ndarray,
    own: np.ndarray,
) -> None:
    """The log of each galaxy's mean likelihood over its rows, and its weighted slopes."""
    predictors, _, chains = eta.shape
    odds = np.empty((predictors + 1, chains), np.float32)
    scale = np.empty(chains, np.float32)
    for i in range(len(y)):
        for c in range(chains):
            own[i, c] = 0
        for row in range(starts[i], starts[i + 1]):
            for c in range(chains):
                scale[c] = 0
            for k in range(predictors):
                for c in range(chains):
                    scale[c] = eta[k, row, c] if eta[k, row, c] > scale[c] else scale[c]
            for c in range(chains):
                odds[0, c] = single_exp(-scale[c])
            for k in range(predictors):
                for c in range(chains):
                    odds[k + 1, c] = single_exp(eta[k, row, c] - scale[c])
            for c in range(chains):
                scale[c] = odds[0, c]
            for k in range(predictors):
                for c in range(chains):
                    scale[c] += odds[k + 1, c]
            for c in range(chains):
                scale[c] = np.float32(1) / scale[c]
                own[i, c] += odds[y[i], c] * scale[c]
            for k in range(predictors):
                hit = np.float32(y[i] == k + 1)
                for c in range(chains):
                    residual = hit - odds[k + 1, c] * scale[c]
                    slopes[k, row, c] = odds[y[i], c] * scale[c] * residual
        for c in range(chains):
            scale[c] = np.float32(weights[i]) / own[i, c]
            own[i, c] = single_log(own[i, c] / np.float32(starts[i + 1] - starts[i]))
        for row in range(starts[i], starts[i + 1]):
            for k in range(predictors):
                for c in range(chains):
                    slopes[k, row, c] *= scale[c]
