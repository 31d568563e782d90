"""Importance ratios that leave out one galaxy, from running chains or from kept draws."""

from dataclasses import dataclass

import numpy as np

from kinreg.numerics import fast_exp, kernel, pareto_smooth


class RatioSums:
    """Each galaxy's sums in each chain, so that no table of galaxies × points is kept.

    Chains are independent, so their scatter gives errors that allow for correlation along them.
    """

    def __init__(self, pointwise: np.ndarray, weights: np.ndarray) -> None:
        self._weights, self._typical = (
            weights.astype(np.float32),
            pointwise.mean(axis=1).astype(np.float32),
        )
        self._sums = np.zeros((2, *pointwise.shape), np.float32)
        self._squares, self._count = np.zeros(len(pointwise)), 0

    def add(self, pointwise: np.ndarray) -> None:
        """Take in log likelihoods (galaxies, chains)."""
        single = pointwise.astype(np.float32, copy=False)
        _add(single, self._typical, self._weights, self._sums, self._squares)
        self._count += pointwise.shape[1]

    @property
    def densities(self) -> np.ndarray:
        """Log densities, less the bias that noise gives the log of a mean."""
        totals = self._sums.sum(axis=2, dtype=float)
        variances = (self._sums / totals[:, :, None]).var(axis=2, ddof=1) * self._sums.shape[2]
        logs = np.log(totals) + variances / 2
        return self._typical + logs[1] - logs[0]

    @property
    def variation(self) -> np.ndarray:
        """The ratios' standard deviation over their mean."""
        squares = self._squares * self._count / self._sums[0].sum(axis=1, dtype=float) ** 2
        return np.sqrt((squares - 1).clip(min=0))

    @property
    def noise(self) -> np.ndarray:
        """The Monte Carlo error of each log density."""
        return _scatter(self._influence())

    def error(self, galaxies: np.ndarray) -> float:
        """The same for the weighted sum over those under a mask."""
        return float(_scatter((self._weights * galaxies) @ self._influence()))

    def _influence(self) -> np.ndarray:
        shares = self._sums / self._sums.sum(axis=2, keepdims=True)
        return shares[1] - shares[0]


def _scatter(influence: np.ndarray) -> np.ndarray:
    chains = influence.shape[-1]
    return np.sqrt(np.square(influence).sum(axis=-1, dtype=float) * chains / (chains - 1))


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
            ratio = fast_exp(min(weight * (typical[i] - pointwise[i, c]), np.float32(40)))
            sums[0, i, c] += ratio
            total += ratio * ratio
        squares[i] += total
        if weight == 1:
            for c in range(pointwise.shape[1]):
                sums[1, i, c] += 1
        else:
            for c in range(pointwise.shape[1]):
                power = (weight - np.float32(1)) * (typical[i] - pointwise[i, c])
                sums[1, i, c] += fast_exp(min(power, np.float32(40)))


@dataclass(frozen=True, eq=False)
class Smoothed:
    """Some galaxies' log densities by Pareto-smoothed importance sampling."""

    densities: np.ndarray
    pareto_k: np.ndarray
    influence: np.ndarray
    """(galaxies, draws): each draw's part in the error of each density."""

    @classmethod
    def of(cls, log_ratios: np.ndarray, log_densities: np.ndarray) -> "Smoothed":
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
