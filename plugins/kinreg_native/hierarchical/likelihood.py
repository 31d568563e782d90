"""Any family's likelihood as a function of the linear predictors, for many chains at once."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kinreg import Design
from kinreg.numerics import differentiate, kernel, row_log_likelihood, with_certain_labels

_CELLS = 2**16  # values that a family's own code gets at a time
_STEP = 0.1  # in a linear predictor, over which a curvature is measured


class Evaluation(NamedTuple):
    """The last axis of each array is the chain."""

    total: np.ndarray
    """The weighted log likelihood, whose gradients follow."""
    by_eta: np.ndarray
    by_free: np.ndarray
    pointwise: np.ndarray
    """Each galaxy's log likelihood, before its weight."""


class Likelihood:
    """Evaluated by the family's own code.

    The arguments are float32 `eta` (linear predictors, rows, chains) and the family's `free` values
    (free values, chains). The rows are those of `design`, in which a galaxy whose label is
    uncertain has a copy for each class.
    """

    cost = 20.0
    """The work for one row's slopes, over that of a compiled logistic."""
    absorbed: tuple[int, ...] = ()
    """Blocks with effects that it integrates out. Their scales follow the free values."""

    def __init__(self, design: Design) -> None:
        self.given = design
        self.weights = _weights(design)
        self.design, self._galaxies = with_certain_labels(design)
        self._outcomes = replace(self.design, x=self.design.x[:, :1], blocks=())
        self._copy_weights, starts = _weights(self.design), self.design.starts
        self._starts = (
            np.arange(self.design.galaxies + 1) if starts is None else starts.astype(np.int64)
        )

    def without(self, galaxy: int) -> Likelihood:
        """The same, with no weight on one galaxy."""
        weights = np.where(np.arange(len(self.weights)) == galaxy, 0, self.weights)
        return type(self)(replace(self.given, weights=weights))

    def each_row(self, values: np.ndarray) -> np.ndarray:
        """Values of the galaxies, repeated for each row of `design`."""
        return self.design.each_row(values[self._galaxies])

    def pointwise(self, eta: np.ndarray, free: np.ndarray) -> np.ndarray:
        """Each galaxy's log likelihood (galaxies, chains), before its weight."""
        return self._by_galaxy(exact_log_likelihood(self._outcomes, eta, free))

    def slopes(self, eta: np.ndarray, free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gradient of the weighted log likelihood by `eta`, and by `free`."""
        return self._differentiate(eta, free)[:2]

    def evaluate(self, eta: np.ndarray, free: np.ndarray, rng: np.random.Generator) -> Evaluation:
        """Everything at once. `rng` draws the absorbed effects, on which `pointwise` depends."""
        by_eta, by_free, values = self._differentiate(eta, free)
        pointwise = self._by_galaxy(values)
        return Evaluation(weighted_sum(self.weights, pointwise), by_eta, by_free, pointwise)

    def all_effects(
        self,
        sampled: dict[str, np.ndarray],
        eta: np.ndarray,
        free: np.ndarray,
        rng: np.random.Generator,
    ) -> dict[str, np.ndarray]:
        """Each block's effects (predictors, size, chains), with draws of any absorbed ones."""
        return sampled

    def quadratic(self, eta: np.ndarray, free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's log likelihood as `pull * eta - curvature * eta**2 / 2`.

        Both are (linear predictors, rows), and give the mean slope and bend over these chains.
        """
        pull, curvature = np.empty((2, *eta.shape[:2]))
        for k, step in enumerate(np.eye(len(eta), dtype=eta.dtype)[:, :, None, None] * _STEP):
            below, above = (self.slopes(eta + h, free)[0][k].mean(axis=1) for h in (-step, step))
            # A galaxy's possible rows compete, so only their total curvature is meaningful.
            total = np.add.reduceat(below - above, self._starts[:-1]) / (2 * _STEP)
            curvature[k] = self.design.each_row(total.clip(min=0) / np.diff(self._starts))
            pull[k] = (below + above) / 2
        return pull + curvature * eta.mean(axis=2), curvature

    def _by_galaxy(self, values: np.ndarray) -> np.ndarray:
        if self.given.label_probabilities is None:
            return values
        shares = self.given.label_probabilities[self._galaxies, self.design.y, None]
        return np.add.reduceat(shares * values, np.flatnonzero(np.diff(self._galaxies, prepend=-1)))

    def _differentiate(
        self, eta: np.ndarray, free: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Both gradients, and the log likelihood of each galaxy of `design`."""
        by_eta, by_free = np.empty_like(eta), np.zeros_like(free)
        values = np.empty((self.design.galaxies, eta.shape[2]))
        weights = self.design.each_row(self._copy_weights)[:, None]
        stencil = 1 + 2 * (len(eta) + len(free))  # values behind each set of derivatives
        for part, galaxies, rows in _parts(self._outcomes, stencil * eta.shape[2]):
            with np.errstate(all="ignore"):
                found = differentiate(part, eta[:, rows], free.T)
                first = (found.first * (weights[rows] * found.shares)).clip(-1e15, 1e15)
            by_eta[:, rows], values[galaxies] = first[: len(eta)], found.log_likelihood
            by_free += first[len(eta) :].sum(axis=1)
        return by_eta, by_free, values


def exact_log_likelihood(design: Design, eta: np.ndarray, free: np.ndarray) -> np.ndarray:
    """(galaxies, chains), in double precision."""
    values = np.empty((design.galaxies, eta.shape[2]))
    for part, galaxies, rows in _parts(design, eta.shape[2]):
        by_row = row_log_likelihood(part, eta[:, rows].astype(float), free.T)
        values[galaxies] = part.log_mean(by_row)
    return values


def _parts(design: Design, per_row: int) -> Iterator[tuple[Design, slice, slice]]:
    """A few galaxies at a time, so that a family's temporary arrays stay in the cache.

    Each part comes with the positions of its galaxies, and of their rows.
    """
    step = max(1, _CELLS * design.galaxies // (len(design.x) * per_row))
    for start in range(0, design.galaxies, step):
        ends = [start, min(start + step, design.galaxies)]
        rows = slice(*(ends if design.starts is None else design.starts[ends]))
        yield design if step >= design.galaxies else design.take(slice(*ends)), slice(*ends), rows


def _weights(design: Design) -> np.ndarray:
    return np.ones(design.galaxies) if design.weights is None else design.weights.astype(float)


@kernel
def weighted_sum(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`weights @ values`, added in double precision without a copy."""
    total = np.zeros(values.shape[1])
    for i in range(len(values)):
        for c in range(len(total)):
            total[c] += weights[i] * values[i, c]
    return total
