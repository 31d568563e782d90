"""Quick slopes for a family whose own code is slow to differentiate.

Slopes only steer a trajectory. The family's own values decide whether it is accepted, so the
posterior stays exact however rough the slopes are.
"""

from dataclasses import replace

import numpy as np

from kinreg import Design
from kinreg.numerics import constrain, differentiate, kernel, read_only, row_log_likelihood
from kinreg_native.hierarchical.likelihood import Evaluation, Likelihood, weighted_sum

_REACH = 20  # of the linear predictor
_FINE, _COARSE = 1281, 81  # knots, in a table that is made once or at every step
_STEEPEST = 1e6


def can_tabulate(design: Design) -> bool:
    """Whether a galaxy's likelihood depends on just its class and one number, and tables pay."""
    if not design.classes or design.shape[0] > 1 or design.starts is not None:
        return False
    return not design.family_parameters or design.galaxies > 2 * _COARSE * len(design.classes)


class _Steered(Likelihood):
    def evaluate(self, eta: np.ndarray, free: np.ndarray, rng: np.random.Generator) -> Evaluation:
        pointwise = self.pointwise(eta, free)
        return Evaluation(weighted_sum(self.weights, pointwise), *self.slopes(eta, free), pointwise)


class OwnGradient(_Steered):
    """Slopes from the family's `log_likelihood_gradient`."""

    cost = 6.0

    def slopes(self, eta: np.ndarray, free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        design = self._outcomes
        with np.errstate(all="ignore"):
            keywords = design.family.keywords(design.classes, constrain(design, free.T))
            y = design.each_row(design.y)[:, None]
            first = design.family.log_likelihood_gradient(y, eta, **keywords).astype(np.float32)
            if design.weights is not None:
                first *= design.each_row(design.weights)[:, None].astype(np.float32)
            if design.starts is not None:  # each row has its share of the galaxy's likelihood
                rows = row_log_likelihood(design, eta.astype(float), free.T)
                totals = design.log_mean(rows) + np.log(np.diff(design.starts))[:, None]
                first *= np.exp(rows - design.each_row(totals), dtype=np.float32)
        return first[: len(eta)], first[len(eta) :].sum(axis=1, dtype=float)


class Tabulated(_Steered):
    """Slopes interpolated from a table for each class."""

    cost = 4.0

    def __init__(self, design: Design) -> None:
        super().__init__(design)
        knots = _COARSE if design.family_parameters else _FINE
        classes = np.arange(len(design.classes)).repeat(knots)
        self._knots = np.resize(np.linspace(-_REACH, _REACH, knots), (1, len(classes)))[:, :, None]
        self._cells = replace(self._outcomes.take(np.zeros_like(classes)), y=classes)
        self._fixed = None if design.family_parameters else self._table(np.empty((0, 1)))

    def slopes(self, eta: np.ndarray, free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        table = self._table(free) if self._fixed is None else self._fixed
        by_eta, by_free = np.empty_like(eta), np.zeros(free.shape)
        _look_up(table, read_only(self.design.y), self._copy_weights, eta[0], by_eta[0], by_free)
        return by_eta, by_free

    def _table(self, free: np.ndarray) -> np.ndarray:
        """The slopes by eta and each free value, as (inputs, classes, knots, chains)."""
        with np.errstate(all="ignore"):
            first = differentiate(self._cells, self._knots.repeat(free.shape[1], 2), free.T).first
        shape = len(first), len(self.design.classes), -1, free.shape[1]
        return first.clip(-_STEEPEST, _STEEPEST).astype(np.float32).reshape(shape)


@kernel
def _look_up(
    table: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    eta: np.ndarray,
    by_eta: np.ndarray,
    by_free: np.ndarray,
) -> None:
    """Linear interpolation, level beyond the table's ends. A table of one chain serves all."""
    inputs, _, knots, own_chains = table.shape
    last, per_unit = np.float32(knots - 1.01), np.float32((knots - 1) / (2 * _REACH))
    for i in range(len(y)):
        for c in range(eta.shape[1]):
            position = (eta[i, c] + np.float32(_REACH)) * per_unit
            # A diverging chain's NaN fails the first test too.
            position = position if position > 0 else np.float32(0)
            position = position if position < last else last
            knot, own = np.uint32(position), np.uint32(y[i])
            share, column = position - np.float32(knot), np.uint32(c if own_chains > 1 else 0)
            for j in range(inputs):
                below = table[j, own, knot, column]
                above = table[j, own, knot + np.uint32(1), column]
                slope = np.float32(weights[i]) * (below + share * (above - below))
                if j:
                    by_free[j - 1, c] += slope
                else:
                    by_eta[i, c] = slope
