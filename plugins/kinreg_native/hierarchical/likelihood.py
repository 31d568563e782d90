"""Any family's likelihood as a function of the linear predictors, for many chains at once."""

from dataclasses import dataclass, replace

import numpy as np

from kinreg import Design
from kinreg.numerics import (
    differentiate,
    fast_exp,
    kernel,
    read_only,
    row_log_likelihood,
    with_certain_labels,
)

_CELLS = 2**15  # rows × chains that a family's own code gets at a time
_CLAMPED = -79.0  # log likelihoods that `fast_exp` may have cut off
_STEP = 0.1  # in a linear predictor, over which a curvature is measured


@dataclass(frozen=True, eq=False)
class Quadratic:
    """Log likelihoods (predictors, rows) as `pull * eta - curvature * eta**2 / 2`."""

    pull: np.ndarray
    curvature: np.ndarray


class Likelihood:
    """Its arguments are float32 `eta` (linear predictors, rows, chains) and the family's free
    values (free values, chains). A galaxy whose label is uncertain has a copy for each class."""

    def __init__(self, design: Design) -> None:
        self.design, galaxies = with_certain_labels(design)
        self._firsts = np.flatnonzero(np.diff(galaxies, prepend=-1))
        self._shares = None
        if design.label_probabilities is not None:
            self._shares = design.label_probabilities[galaxies, self.design.y, None]
        self.weights = np.ones(design.galaxies) if design.weights is None else design.weights
        own, copies = self.design, len(galaxies)
        self._weights = np.ones(copies) if own.weights is None else own.weights.astype(float)
        self._starts = np.arange(copies + 1) if own.starts is None else own.starts.astype(np.int64)
        self._outcomes = replace(own, x=own.x[:, :1], blocks=())
        self.is_compiled = design.family.is_softmax and not design.family_parameters
        self.value_cost = 1 if self.is_compiled else 8
        """The work for a row's likelihood, in units of a logistic one."""
        self._galaxies = galaxies

    def each_row(self, values: np.ndarray) -> np.ndarray:
        """Values of the galaxies, repeated for each row of `design`."""
        return self.design.each_row(values[self._galaxies])

    def pointwise(self, eta: np.ndarray, free: np.ndarray) -> np.ndarray:
        """Each galaxy's log likelihood (galaxies, chains), before its weight."""
        if self.is_compiled:
            return self.slopes(eta, free, with_values=True)[2]
        return self._by_galaxy(_exact(self._outcomes, eta, free))

    def slopes(
        self, eta: np.ndarray, free: np.ndarray, *, with_values: bool = False
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The weighted gradient by `eta` and by `free`, and each galaxy's own log likelihood."""
        if not self.is_compiled:
            by_eta, by_free, values = self._by_family(eta, free)
            return by_eta, by_free, self._by_galaxy(values)
        by_eta, values = np.empty_like(eta), np.empty((len(self._weights), eta.shape[2]), eta.dtype)
        outcomes = read_only(self.design.y), read_only(self._weights)
        if len(eta) == 1 and self.design.starts is None:
            _logistic(eta[0], *outcomes, by_eta[0], values)
        else:
            _softmax(eta, *outcomes, self._starts, by_eta, values)
        if not with_values:
            return by_eta, free, values[:0]
        np.log(values, out=values)
        if values.min() < _CLAMPED:
            far = values.min(axis=1) < _CLAMPED
            values[far] = _exact(
                self._outcomes.take(far), eta[:, self._outcomes.each_row(far)], free
            )
        return by_eta, free, self._by_galaxy(values)

    def quadratic(self, eta: np.ndarray, free: np.ndarray) -> Quadratic:
        """The parabolas with the mean slope and curvature over these chains."""
        curvature = np.empty(eta.shape[:2])
        for k, step in enumerate(np.eye(len(eta), dtype=eta.dtype)[:, :, None, None] * _STEP):
            change = self.slopes(eta - step, free)[0][k] - self.slopes(eta + step, free)[0][k]
            # A galaxy's possible rows compete, so only their total curvature is meaningful.
            total = np.add.reduceat(change.mean(axis=1), self._starts[:-1]) / (2 * _STEP)
            curvature[k] = self.design.each_row(total.clip(min=0) / np.diff(self._starts))
        pull = self.slopes(eta, free)[0].mean(axis=2) + curvature * eta.mean(axis=2)
        return Quadratic(pull, curvature)

    def _by_galaxy(self, values: np.ndarray) -> np.ndarray:
        if self._shares is None:
            return values
        return np.add.reduceat(self._shares * values, self._firsts)

    def _by_family(self, eta: np.ndarray, free: np.ndarray) -> tuple[np.ndarray, ...]:
        by_eta, by_free = np.empty_like(eta), np.empty_like(free)
        values = np.empty((len(self._weights), eta.shape[2]))
        weights = self.design.each_row(self._weights)[:, None]
        step = max(1, _CELLS // eta.shape[1])
        for chains in (slice(start, start + step) for start in range(0, eta.shape[2], step)):
            with np.errstate(all="ignore"):
                found = differentiate(self._outcomes, eta[..., chains], free.T[chains])
                first = (found.first * (weights * found.shares)).clip(-1e15, 1e15)
            by_eta[..., chains], by_free[:, chains] = first[: len(eta)], first[len(eta) :].sum(1)
            values[:, chains] = found.log_likelihood
        return by_eta, by_free, values


def _exact(design: Design, eta: np.ndarray, free: np.ndarray) -> np.ndarray:
    return design.log_mean(row_log_likelihood(design, eta.astype(float), free.T))


@kernel
def _logistic(
    eta: np.ndarray, y: np.ndarray, weights: np.ndarray, slopes: np.ndarray, own: np.ndarray
) -> None:
    """`_softmax` for two classes and one row a galaxy, in a single pass."""
    one = np.float32(1)
    for i in range(len(y)):
        sign = one if y[i] else -one
        weight = np.float32(weights[i]) * sign
        for c in range(eta.shape[1]):
            odds = fast_exp(-sign * eta[i, c])
            p = one / (one + odds)
            own[i, c] = p
            slopes[i, c] = weight * (odds * p)


@kernel
def _softmax(
    eta: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    starts: np.ndarray,
    slopes: np.ndarray,
    own: np.ndarray,
) -> None:
    """Each galaxy's likelihood, the mean over its rows, and the weighted slopes of its log."""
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
                odds[0, c] = fast_exp(-scale[c])
            for k in range(predictors):
                for c in range(chains):
                    odds[k + 1, c] = fast_exp(eta[k, row, c] - scale[c])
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
            own[i, c] /= np.float32(starts[i + 1] - starts[i])
        for row in range(starts[i], starts[i + 1]):
            for k in range(predictors):
                for c in range(chains):
                    slopes[k, row, c] *= scale[c]
