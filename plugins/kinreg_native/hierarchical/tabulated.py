"""Any link's slopes from a table, since a family's own code is slow to differentiate."""

from dataclasses import replace

import numpy as np

from kinreg import Design
from kinreg.numerics import differentiate, kernel, read_only
from kinreg_native.hierarchical.likelihood import Evaluation, Likelihood, weighted_sum

_REACH, _PER_UNIT = 32, 32  # of the linear predictor
_STEEPEST = 1e6


class Tabulated(Likelihood):
    """For classes with one linear predictor, no parameters, and one row a galaxy.

    Slopes only steer a trajectory. The family's own values decide whether it is accepted, so the
    posterior stays exact.
    """

    cost = 3.0

    def __init__(self, design: Design) -> None:
        super().__init__(design)
        count = len(design.classes)
        each = replace(self._outcomes.take(np.zeros(count, dtype=int)), y=np.arange(count))
        grid = np.linspace(-_REACH, _REACH, 2 * _REACH * _PER_UNIT + 1)
        with np.errstate(all="ignore"):
            found = differentiate(each, np.tile(grid, (1, count, 1)), np.empty((len(grid), 0)))
        self._table = found.first[0].clip(-_STEEPEST, _STEEPEST).astype(np.float32)

    def slopes(self, eta: np.ndarray, free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        by_eta = np.empty_like(eta)
        _look_up(self._table, read_only(self.design.y), self._copy_weights, eta[0], by_eta[0])
        return by_eta, free

    def evaluate(self, eta: np.ndarray, free: np.ndarray, rng: np.random.Generator) -> Evaluation:
        pointwise = self.pointwise(eta, free)
        return Evaluation(weighted_sum(self.weights, pointwise), *self.slopes(eta, free), pointwise)


@kernel
def _look_up(
    table: np.ndarray, y: np.ndarray, weights: np.ndarray, eta: np.ndarray, slopes: np.ndarray
) -> None:
    """Linear interpolation, level beyond the table's ends."""
    last = np.float32(table.shape[1] - 1.01)
    for i in range(len(y)):
        own, weight = table[y[i]], np.float32(weights[i])
        for c in range(eta.shape[1]):
            position = (eta[i, c] + np.float32(_REACH)) * np.float32(_PER_UNIT)
            # A diverging chain's NaN fails the first test too.
            position = position if position > 0 else np.float32(0)
            position = position if position < last else last
            below = np.uint32(position)
            rise = own[below + np.uint32(1)] - own[below]
            slopes[i, c] = weight * (own[below] + (position - np.float32(below)) * rise)
