"""Simulating the classes of a set of galaxies, once for each draw of the coefficients."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from kinreg.cores import available_cores, map_threads
from kinreg.numerics.lanes import padded, padded_zeros
from kinreg.prediction import kernels
from kinreg.prediction.predictor import Galaxies, Predictor

_GROUPS = 63  # tallied at a time: one for each bit of a positive int64
_CELLS = 32  # the most that one task holds sums for


@dataclass(frozen=True, eq=False)
class Tally:
    """Weighted sums over some galaxies. Each method gives (classes, draws)."""

    sums: np.ndarray
    """Σwp and the simulated Σwy, as (2, classes - 1, draws). The reference class has the rest."""
    weight: float

    def expected(self) -> np.ndarray:
        """The mean probability, which is uncertain through the coefficients and the inputs."""
        return self._all_classes(0) / self.weight

    def realised(self) -> np.ndarray:
        """The fraction after each galaxy has fallen into a class."""
        return self._all_classes(1) / self.weight

    def counts(self) -> np.ndarray:
        """The number that fell into each class, if the galaxies are not weighted."""
        return self._all_classes(1).round().astype(np.int64)

    def _all_classes(self, kind: int) -> np.ndarray:
        others = self.sums[kind]
        return np.vstack([self.weight - others.sum(axis=0), others]).clip(0, self.weight)


class Simulation:
    """One set of simulated surveys. Tallies of any subsets of its galaxies are consistent."""

    def __init__(
        self, predictor: Predictor, source: Galaxies, seed: int, weights: np.ndarray | None = None
    ) -> None:
        self.predictor, self.source, galaxies = predictor, source, source.galaxies
        # At most 1, so that neither their sums nor their squares can overflow.
        self.weights = np.ones(galaxies) if weights is None else weights / weights.max()
        self.rng = np.random.default_rng(seed)
        self.draw_keys = self.rng.integers(2**32, size=predictor.count, dtype=np.uint32)
        self.keys = self.rng.integers(2**32, size=galaxies, dtype=np.uint32)
        self._means = np.full((galaxies, predictor.outputs - 1), np.nan)

    def mean_probabilities(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """(classes, galaxies), of galaxies that have been tallied."""
        others = self._means[rows].T
        return np.vstack([1 - others.sum(axis=0), others]).clip(0, 1)

    def tally(self) -> Tally:
        """Of all the galaxies."""
        return next(self.tallies([np.arange(self.source.galaxies)]))

    def tallies(self, groups: Sequence[np.ndarray]) -> Iterator[Tally]:
        """One for each group of positions.

        The galaxies that belong to the same groups form a cell, and are simulated once.
        """
        for first in range(0, len(groups), _GROUPS):
            some = groups[first : first + _GROUPS]
            sums = np.zeros((len(some), 2, self.predictor.outputs - 1, self.predictor.count))
            tasks, batch = _tasks(some, self.predictor.task_size), 4 * available_cores()
            for start in range(0, len(tasks), batch):
                for cells, found in map_threads(self._sums, tasks[start : start + batch]):
                    members = cells >> np.arange(len(some))[:, None] & 1
                    for group, cell in zip(*members.nonzero(), strict=True):
                        sums[group] += found[cell]
            yield from map(Tally, sums, (self.weights[rows].sum() for rows in some))

    def _sums(self, task: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        (galaxies, memberships), predictor = task, self.predictor
        rows, keys = self.source.take(galaxies), self.keys[galaxies]
        cells, places = np.unique(memberships, return_inverse=True)
        sums = padded_zeros((len(cells), 2, predictor.outputs - 1, predictor.count), float)
        totals = np.zeros((len(galaxies), predictor.outputs - 1))
        census = kernels.Census(self.weights[galaxies], keys, self.draw_keys, places, sums, totals)
        remaining = np.arange(len(galaxies))
        if softmax := predictor.softmax(rows, keys):
            kernels.count_expansion(softmax.expansion, census)
            remaining = remaining[softmax.left_out]
        for some, p in predictor.each_chunk(rows, remaining, keys):
            kernels.count_probabilities(padded(p.transpose(1, 0, 2)), some, census)
        self._means[galaxies] = totals / predictor.count
        return cells, sums[..., : predictor.count]


def _tasks(groups: Sequence[np.ndarray], size: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Runs of the galaxies in order of cell, each with a bit set for every group that it is in."""
    bits = np.zeros(max(rows.max() for rows in groups) + 1, dtype=np.int64)
    for number, rows in enumerate(groups):
        bits[rows] |= 1 << number
    galaxies = np.flatnonzero(bits)
    galaxies = galaxies[np.argsort(bits[galaxies], kind="stable")]
    bits = bits[galaxies]
    new_cell = np.flatnonzero(np.diff(bits, prepend=0))
    cuts = np.union1d(new_cell[::_CELLS], [*range(0, len(galaxies), size), len(galaxies)])
    return [(galaxies[start:stop], bits[start:stop]) for start, stop in pairwise(cuts)]
