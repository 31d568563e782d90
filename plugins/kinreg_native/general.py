"""Any family's likelihood at many points, with weights, possible rows and uncertain labels."""

from collections.abc import Iterator

import numpy as np

from kinreg import Design
from kinreg.numerics import constrain, differentiate, with_certain_labels

_CELLS = 2**17  # rows × points held at a time
_LARGEST_LOG = 40.0  # of a ratio


class GeneralLikelihood:
    """Evaluated by the family's own code. A point stands for the values `mode + axes @ point`."""

    def __init__(self, design: Design, mode: np.ndarray, axes: np.ndarray) -> None:
        self._design, self._mode, self._axes = design, mode, axes
        self._certain = with_certain_labels(design)[0]
        self._weights = np.ones(design.galaxies) if design.weights is None else design.weights
        self.log_p = self._evaluate(design, np.zeros((1, len(mode))))[:, 0]
        self.cost = 30 * design.x.size
        galaxies = np.arange(design.galaxies)
        self.owners, self._powers, self.signs = galaxies, self._weights, np.ones(design.galaxies)
        if design.weights is not None:
            self.owners = np.tile(galaxies, 2)
            self._powers = np.append(self._weights, self._weights - 1)
            self.signs = np.append(self.signs, -self.signs)

    def weigh(
        self, points: np.ndarray, log_weights: np.ndarray, controls: np.ndarray, sums: np.ndarray
    ) -> None:
        controls[:] = 0
        for run, batch in self._runs(len(points), max(1, len(sums))):
            changes = self._evaluate(self._design, points[run]) - self.log_p[:, None]
            log_weights[run] += self._weights @ changes
            if len(sums):
                excess = _ratios(changes[self.owners], self._powers) - 1
                excess *= np.exp(log_weights[run])
                sums[batch, 0] += excess.sum(axis=1)
                sums[batch, 1] += np.einsum("is,is->i", excess, excess)

    def new_sums(self, batches: int) -> np.ndarray:
        return np.zeros((batches, 3, len(self.owners)))

    def ratios(self, terms: np.ndarray, points: np.ndarray) -> np.ndarray:
        galaxies = self.owners[terms]
        part = self._design.take(galaxies)
        runs = self._runs(len(points), 1, len(part.x))
        changes = np.hstack([self._evaluate(part, points[run]) for run, _ in runs])
        return _ratios(changes - self.log_p[galaxies, None], self._powers[terms])

    def differentiate(self, points: np.ndarray, values: np.ndarray, gradients: np.ndarray) -> None:
        design = self._certain
        weights = np.ones(design.galaxies) if design.weights is None else design.weights
        predictors = design.shape[0]
        for run, _ in self._runs(len(points), 1, 4 * len(design.x)):
            coefficients, free = self._values(points[run])
            found = differentiate(design, design.eta(coefficients, {}), free)
            first = found.first * (found.shares * design.each_row(weights)[:, None])
            by_value = np.vstack([*(design.x.T @ first[:predictors]), first[predictors:].sum(1)])
            values[run] += weights @ found.log_likelihood - self._weights @ self.log_p
            gradients[run] += by_value.T @ self._axes

    def widest(self) -> float:
        by_predictor = self._axes[: np.prod(self._design.shape)].reshape(*self._design.shape, -1)
        return float(np.sqrt(np.square(self._design.x @ by_predictor).sum(axis=2).max(initial=0)))

    def _values(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values, shape = self._mode + points @ self._axes.T, self._design.shape
        size = shape[0] * shape[1]
        return values[:, :size].reshape(-1, *shape), values[:, size:]

    def _evaluate(self, design: Design, points: np.ndarray) -> np.ndarray:
        coefficients, free = self._values(points)
        with np.errstate(all="ignore"):
            return np.fmax(design.log_likelihood(coefficients, constrain(design, free)), -1e100)

    def _runs(self, size: int, batches: int, rows: int = 0) -> Iterator[tuple[slice, int]]:
        step = max(1, _CELLS // max(1, rows or len(self._design.x)))
        for batch in range(batches):
            stop = (batch + 1) * size // batches
            for start in range(batch * size // batches, stop, step):
                yield slice(start, min(start + step, stop)), batch


def _ratios(changes: np.ndarray, powers: np.ndarray) -> np.ndarray:
    return np.exp(np.minimum(-powers[:, None] * changes, _LARGEST_LOG))
