"""Simulating the classes of a set of galaxies, once for each draw of the coefficients."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kinreg.cores import available_cores, map_threads
from kinreg.prediction import kernels
from kinreg.prediction.predictor import Predictor

_GROUPS = 63  # tallied at a time: one for each bit of a positive int64


@dataclass(frozen=True, eq=False)
class Tally:
    """Weighted sums over some galaxies. Each method gives (classes, draws)."""

    sums: np.ndarray
    """Σwp, Σw²p, Σw²p² and the simulated Σwy, as (4, classes, draws)."""
    galaxies: int
    weight: float
    squared_weight: float

    def expected(self) -> np.ndarray:
        """The mean probability, which is uncertain through the coefficients alone."""
        return self.sums[0] / self.weight

    def realised(self) -> np.ndarray:
        """The fraction after each galaxy has fallen into a class."""
        return self.sums[3] / self.weight

    def counts(self) -> np.ndarray:
        """The number that fell into each class, if the galaxies are not weighted."""
        return self.sums[3].astype(np.int64)

    def population(self, rng: np.random.Generator) -> np.ndarray:
        """The fraction among all galaxies of which these are a random sample.

        Under each draw it is a Beta variate about the expected fraction, with the sampling
        variance of a weighted mean. One galaxy says nothing of that variance, so it gives NaN.
        """
        mean = self.expected()
        if self.galaxies < 2:
            return np.full_like(mean, np.nan)
        scatter = self.sums[2] - 2 * mean * self.sums[1] + mean**2 * self.squared_weight
        variance = scatter / self.weight**2 * self.galaxies / (self.galaxies - 1)
        varies = (variance > 0) & (mean > 0) & (mean < 1)
        centre, result = mean[varies], mean.copy()
        size = np.maximum(centre * (1 - centre) / variance[varies] - 1, 1e-3)
        result[varies] = rng.beta(centre * size, (1 - centre) * size)
        return result


class Simulation:
    """One set of simulated surveys. Tallies of any subsets of its galaxies are consistent."""

    def __init__(
        self, predictor: Predictor, x: np.ndarray, seed: int, weights: np.ndarray | None = None
    ) -> None:
        self.predictor, self.x = predictor, x
        self.weights = np.ones(len(x)) if weights is None else weights
        self.rng = np.random.default_rng(seed)
        self.draw_keys = self.rng.integers(2**32, size=predictor.count, dtype=np.uint32)
        self.keys = self.rng.integers(2**32, size=len(x), dtype=np.uint32)

    def tally(self, rows: np.ndarray | None = None) -> Tally:
        """Of the galaxies at these positions, or of all."""
        return next(self.tallies([np.arange(len(self.x)) if rows is None else rows]))

    def tallies(self, groups: Sequence[np.ndarray]) -> Iterator[Tally]:
        """One for each group of positions. A galaxy in several groups is simulated once."""
        for first in range(0, len(groups), _GROUPS):
            some = groups[first : first + _GROUPS]
            sums = np.zeros((len(some), 4, self.predictor.classes, self.predictor.count))
            tasks = [
                (rows[task], owners)
                for rows, owners in _cells(some)
                for task in self.predictor.tasks(len(rows))
            ]
            batch = 16 * available_cores()
            for start in range(0, len(tasks), batch):
                pieces, shares = zip(*tasks[start : start + batch], strict=True)
                for found, owners in zip(map_threads(self._sums, pieces), shares, strict=True):
                    for owner in owners:
                        sums[owner] += found
            for rows, own in zip(some, sums, strict=True):
                weights = self.weights[rows]
                yield Tally(own, len(rows), weights.sum(), np.square(weights).sum())

    def _sums(self, rows: np.ndarray) -> np.ndarray:
        sums = np.zeros((4, self.predictor.classes, self.predictor.count))
        for chunk in self.predictor.chunks(len(rows)):
            some = rows[chunk]
            p = self.predictor.probabilities(self.x[some])
            kernels.tally(p, self.weights[some], self.keys[some], self.draw_keys, sums)
        return sums


def _cells(groups: Sequence[np.ndarray]) -> Iterator[tuple[np.ndarray, list[int]]]:
    """Each set of galaxies that belong to the same groups, and those groups."""
    galaxies = np.unique(np.concatenate(groups))
    membership = np.zeros(len(galaxies), dtype=np.int64)
    for number, rows in enumerate(groups):
        membership[np.searchsorted(galaxies, rows)] |= 1 << number
    for bits, places in pd.Series(galaxies).groupby(membership).indices.items():
        yield galaxies[places], [number for number in range(len(groups)) if bits >> number & 1]
