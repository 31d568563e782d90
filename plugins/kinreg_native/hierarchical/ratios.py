"""Importance ratios that leave out one galaxy, from running chains or from kept draws."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kinreg.numerics import fast_exp, kernel, pareto_smooth


class RatioSums:
    """Each galaxy's sums in each chain, so that no table of galaxies × points is kept.

    Chains are independent, so their scatter gives errors that allow for correlation along them.
    """

    def __init__(self, pointwise: np.ndarray, weights: np.ndarray, teams: int) -> None:
        """`pointwise` holds typical log likelihoods (galaxies, chains of one team)."""
        self._weights = weights.astype(np.float32)
        self._typical = pointwise.mean(axis=1).astype(np.float32)
        self._sums = np.zeros((teams, 2, *pointwise.shape), np.float32)
        self._sums[:, 1, self._weights == 1] = 1  # their products never vary, and are not added
        self._squares, self._counts = np.zeros((teams, len(pointwise))), np.zeros(teams)

    def add(self, team: int, pointwise: np.ndarray) -> None:
        """Take in log likelihoods (galaxies, chains). Teams can do so at the same time."""
        single = pointwise.astype(np.float32, copy=False)
        _add(single, self._typical, self._weights, self._sums[team], self._squares[team])
        self._counts[team] += pointwise.shape[1]

    def estimates(self) -> Estimates:
        """What the points so far give."""
        count, shares = self._counts.sum(), np.concatenate(self._sums, axis=2)
        totals = np.einsum("kic->ki", shares).astype(float)
        shares /= totals[:, :, None].astype(np.float32)  # each chain's share of each sum
        influence = shares[1] - shares[0]
        # Less the bias that noise gives the log of a mean.
        shares -= np.float32(1 / shares.shape[2])
        logs = np.log(totals) + _scatter(shares) ** 2 / 2
        logs[1, self._weights == 1] = np.log(count)
        squares = self._squares.sum(axis=0) * count / totals[0] ** 2
        variation = np.sqrt((squares - 1).clip(min=0))
        densities = self._typical + logs[1] - logs[0]
        return Estimates(densities, _scatter(influence), variation, influence, self._weights)


@dataclass(frozen=True, eq=False)
class Estimates:
    """Every galaxy's log density by plain importance sampling."""

    densities: np.ndarray
    noise: np.ndarray
    """The Monte Carlo error of each."""
    variation: np.ndarray
    """Its ratios' standard deviation over their mean."""
    influence: np.ndarray
    """(galaxies, chains): each chain's part in each error."""
    weights: np.ndarray

    def error_of_sum(self, galaxies: np.ndarray) -> float:
        """The Monte Carlo error of the weighted sum over those under a mask."""
        return float(_scatter((self.weights * galaxies) @ self.influence))


def _scatter(influence: np.ndarray) -> np.ndarray:
    batches = influence.shape[-1]
    return np.sqrt(np.einsum("...b,...b", influence, influence) * (batches / (batches - 1.0)))


@kernel
def _add(
    pointwise: np.ndarray,
    typical: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
    squares: np.ndarray,
) -> None:
    """Add each ratio to `sums[0]`, and the ratio times the likelihood to `sums[1]`."""
    for i in range(len(pointwise)):
        weight, total = weights[i], np.float32(0)
        for c in range(pointwise.shape[1]):
            ratio = fast_exp(weight * (typical[i] - pointwise[i, c]))
            sums[0, i, c] += ratio
            total += ratio * ratio
        squares[i] += total
        if weight != 1:
            for c in range(pointwise.shape[1]):
                power = (weight - np.float32(1)) * (typical[i] - pointwise[i, c])
                sums[1, i, c] += fast_exp(power)


@dataclass(frozen=True, eq=False)
class Smoothed:
    """Some galaxies' log densities by Pareto-smoothed importance sampling."""

    densities: np.ndarray
    pareto_k: np.ndarray
    influence: np.ndarray
    """(galaxies, draws): each draw's part in the error of each density."""

    @classmethod
    def of(cls, log_ratios: np.ndarray, log_densities: np.ndarray) -> Smoothed:
        """From two arrays (galaxies, draws)."""
        weights = np.exp(log_ratios - log_ratios.max(axis=1, keepdims=True), dtype=float)
        k = pareto_smooth(weights)
        weights /= weights.sum(axis=1, keepdims=True)
        peak = log_densities.max(axis=1)
        terms = weights * np.exp(log_densities - peak[:, None], dtype=float).clip(min=1e-300)
        means = terms.sum(axis=1)
        return cls(peak + np.log(means), k, terms / means[:, None] - weights)

    @property
    def noise(self) -> np.ndarray:
        return _scatter(self.influence)
