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

    @property
    def densities(self) -> np.ndarray:
        """Log densities, less the bias that noise gives the log of a mean."""
        shares = self._shares()
        logs = np.log(self._totals()) + _scatter(shares - 1 / shares.shape[2]) ** 2 / 2
        logs[1, self._weights == 1] = np.log(self._counts.sum())
        return self._typical + logs[1] - logs[0]

    @property
    def variation(self) -> np.ndarray:
        """The ratios' standard deviation over their mean."""
        squares = self._squares.sum(axis=0) * self._counts.sum() / self._totals()[0] ** 2
        return np.sqrt((squares - 1).clip(min=0))

    def errors(self) -> Errors:
        ratios, products = self._shares()
        return Errors(products - ratios, self._weights)

    def _totals(self) -> np.ndarray:
        return self._sums.sum(axis=3).sum(axis=0, dtype=float)

    def _shares(self) -> np.ndarray:
        """Each chain's share of each sum: (2, galaxies, chains)."""
        return np.concatenate(self._sums, axis=2) / self._totals()[:, :, None].astype(np.float32)


class Errors:
    """Monte Carlo errors, from the part (galaxies, batches) that each independent batch has."""

    def __init__(self, influence: np.ndarray, weights: np.ndarray) -> None:
        self._influence, self._weights = influence, weights
        self.each = _scatter(influence)
        """Of each log density."""

    def of_sum(self, galaxies: np.ndarray) -> float:
        """Of the weighted sum over those under a mask."""
        return float(_scatter((self._weights * galaxies) @ self._influence))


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
