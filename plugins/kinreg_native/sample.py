"""Weighted points from a posterior, however they were made."""

import math

import numpy as np

from kinreg.numerics import kernel, pareto_k
from kinreg_native.sums import BATCHES, NO_SUMS


class Sample:
    """Points of a target, in batches that are close to independent of each other.

    `log_proposal` is the unnormalised log density that the points were drawn from. `controls` and
    `sums` are what `Target.weigh` gave, if leave-one-out is wanted. `efficiency` is the share of
    the effective sample size that correlation between the points leaves.
    """

    def __init__(
        self,
        method: str,
        points: np.ndarray,
        log_proposal: np.ndarray,
        log_weights: np.ndarray,
        controls: np.ndarray | None = None,
        sums: np.ndarray = NO_SUMS,
        efficiency: float = 1.0,
    ) -> None:
        self.method, self.points, self.efficiency = method, points, efficiency
        self.log_proposal, self.log_weights = log_proposal, log_weights
        self.controls, self.sums = controls, sums
        self.weights = np.empty(len(points))
        """They add up to 1."""
        self.total, self.largest, squares = _normalise(log_weights, self.weights)
        """What the weights added up to at first, and the largest of them now."""
        self.ess = efficiency / squares
        """Effective sample size (Kong 1992)."""

    @property
    def pareto_k(self) -> float:
        """The shape of the weights' upper tail."""
        return float(pareto_k(self.weights[None].copy())[0])

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Mean and covariance."""
        mean = np.einsum("s,sj->j", self.weights, self.points)
        centred = self.points - mean
        return mean, (centred.T * self.weights) @ centred

    def spread(self, terms: np.ndarray) -> tuple[np.ndarray, float]:
        """For a sum of weighted terms, each batch's relative departure and the effective points."""
        shares = terms / terms.sum()
        departures = (shares - self.weights).reshape(BATCHES, -1).sum(axis=1)
        return departures, self.efficiency / float(shares.dot(shares))


@kernel
def _normalise(log_weights: np.ndarray, weights: np.ndarray) -> tuple[float, float, float]:
    """Write weights that add up to 1. Returns their first sum, and their largest and squares."""
    peak, total, squares = -math.inf, 0.0, 0.0
    for s in range(len(weights)):
        peak = log_weights[s] if log_weights[s] > peak else peak
    for s in range(len(weights)):
        weights[s] = math.exp(log_weights[s] - peak)
        total += weights[s]
    for s in range(len(weights)):
        weights[s] /= total
        squares += weights[s] * weights[s]
    return total * math.exp(peak), 1 / total, squares
