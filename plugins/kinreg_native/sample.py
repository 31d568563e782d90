"""Weighted points from a posterior, however they were made."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinreg.numerics import pareto_smooth
from kinreg_native.surface import BATCHES, Sums


@dataclass(frozen=True, eq=False)
class Sample:
    """Points on a surface, in batches that are close to independent of each other."""

    method: str
    points: np.ndarray
    log_proposal: np.ndarray
    """The unnormalised log density that the points were drawn from."""
    log_weights: np.ndarray
    sums: Sums | None = None
    efficiency: float = 1.0
    """The share of the effective sample size that correlation between the points leaves."""

    @cached_property
    def weights(self) -> np.ndarray:
        """They add up to 1."""
        weights = np.exp(self.log_weights - self.log_weights.max())
        return weights / weights.sum()

    @cached_property
    def ess(self) -> float:
        """Effective sample size (Kong 1992)."""
        return float(self.efficiency / np.square(self.weights).sum())

    @cached_property
    def pareto_k(self) -> float:
        """The shape of the weights' upper tail."""
        return float(pareto_smooth(self.weights[None].copy())[0])

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Mean and covariance."""
        mean = np.einsum("s,sj->j", self.weights, self.points)
        centred = self.points - mean
        return mean, (centred.T * self.weights) @ centred

    def log_mean(self, log_values: np.ndarray) -> tuple[float, float]:
        """The log of the posterior mean of exp(`log_values`), and its Monte Carlo error."""
        top = (log_values + self.log_weights).max()
        terms = np.exp(log_values + self.log_weights - top)
        shares = terms / terms.sum() - self.weights
        value = top + np.log(terms.sum()) - np.logaddexp.reduce(self.log_weights)
        return float(value), batch_error(shares.reshape(BATCHES, -1).sum(axis=1))


def batch_error(deviations: np.ndarray) -> float:
    """The error of a sum, from each batch's departure from its fair share of it."""
    return float(np.sqrt(deviations @ deviations * BATCHES / (BATCHES - 1)))
