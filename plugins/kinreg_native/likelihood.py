"""Any family's likelihood at many points, by the family's own code."""

from collections.abc import Iterator

import numpy as np

from kinreg import Design
from kinreg.numerics import Mode, constrain, differentiate, with_certain_labels
from kinreg.numerics.lanes import LANES
from kinreg_native.sums import NO_SUMS, add_to_sums

NO_GRADIENTS = np.empty((0, 0))
_CELLS = 2**17  # rows × points held at a time
_ROWS = 2048
_LARGEST_LOG_RATIO = 40.0  # so that a square fits in single precision
_IMPOSSIBLE = -1e100  # the log likelihood where a family's arithmetic overflows


class Likelihood:
    """A design's weighted log likelihood, measured from its value at the mode.

    A *move* is a point's departure from the mode: in the flattened coefficients, and then in the
    free values of the family's parameters.

    Leaving out a galaxy of weight w takes its ratio to the power w, and its density then needs
    the power w - 1 as well. So a weighted design has two ratios for each galaxy, in two halves.
    """

    cost_per_row = 100
    """The rough work of one row at one point, in multiplications."""
    cheap_gradient = False
    """Whether `add` finds move · gradient, which a family's own code would take as long again."""

    def __init__(self, design: Design, mode: Mode) -> None:
        self.design, self._mode = design, mode
        self._certain = (
            design if design.label_probabilities is None else with_certain_labels(design)[0]
        )
        self.size = design.galaxies * (1 if design.weights is None else 2)
        """The number of ratios."""
        self.at_mode = self._prepare()
        """Each galaxy's log likelihood there."""

    def add(
        self, moves: np.ndarray, values: np.ndarray, controls: np.ndarray, sums: np.ndarray
    ) -> None:
        """Add the log likelihood to `values` and, if `sums` has any batches, do the rest.

        The rest is to finish `controls`, and then, with `values` as log weights, to add equal runs
        of the points to the batches. With a `cheap_gradient`, move · gradient is added to the
        controls. Otherwise they arrive multiplied by the weights, which are divided out.
        """
        if not len(sums):
            values += self._totals(moves)
            return
        for start in range(0, len(moves), LANES):
            run = slice(start, start + LANES)
            changes = self._add_with_controls(moves[run], values[run], controls[run])
            batch = sums[start * len(sums) // len(moves)]
            add_to_sums(self._powers(changes), values[run], controls[run], batch)

    def add_with_gradients(
        self, moves: np.ndarray, values: np.ndarray, gradients: np.ndarray
    ) -> None:
        """Add the log likelihood to `values`, and its gradient at the first few to `gradients`."""
        self.add(moves, values, values, NO_SUMS)
        design, predictors = self._certain, self.design.shape[0]
        weights = np.ones(design.galaxies) if design.weights is None else design.weights
        for run in _runs(len(gradients), 5 * len(design.x)):
            coefficients, free = self._split(moves[run])
            found = differentiate(design, design.eta(coefficients, {}), free)
            first = found.first * (found.shares * design.each_row(weights)[:, None])
            by_value = [*(design.x.T @ first[:predictors]), first[predictors:].sum(axis=1)]
            gradients[run] += np.concatenate(by_value).T

    def ratios(self, galaxies: np.ndarray, moves: np.ndarray) -> np.ndarray:
        """The ratios (galaxies, points) that leave out each of a few galaxies."""
        few = type(self)(self.design.take(galaxies), self._mode)
        return few._powers(few._changes(moves))[: len(galaxies)]

    def _prepare(self) -> np.ndarray:
        # Few rows by many points is the shape that matrix products and sums over rows like.
        step = max(1, _ROWS * self.design.galaxies // max(1, len(self.design.x)))
        starts = range(0, self.design.galaxies, step)
        self._pieces = [(part := slice(n, n + step), self.design.take(part)) for n in starts]
        self.at_mode = np.zeros(self.design.galaxies)
        return self._changes(np.zeros((1, len(self._mode.curvature))))[:, 0]

    def _totals(self, moves: np.ndarray) -> np.ndarray:
        totals = np.zeros(len(moves))
        for galaxies, run, values in self._evaluate(moves):
            totals[run] += self._total(values, galaxies)
        return totals - self._total(self.at_mode)

    def _add_with_controls(
        self, moves: np.ndarray, values: np.ndarray, controls: np.ndarray
    ) -> np.ndarray:
        """Add to `values` and `controls`, and return what `_changes` would."""
        changes = self._changes(moves)
        values += self._total(changes)
        controls *= np.exp(-values.clip(-_LARGEST_LOG_RATIO))
        return changes

    def _changes(self, moves: np.ndarray) -> np.ndarray:
        """Each galaxy's log likelihood (galaxies, points), less its value at the mode."""
        changes = np.empty((self.design.galaxies, len(moves)))
        for galaxies, run, values in self._evaluate(moves):
            np.subtract(values, self.at_mode[galaxies, None], out=changes[galaxies, run])
        return changes

    def _powers(self, changes: np.ndarray) -> np.ndarray:
        """The ratios (ratios, points) for these changes in log likelihood."""
        if (weights := self.design.weights) is not None:
            scaled = weights[:, None] * changes
            changes = np.concatenate([scaled, scaled - changes])
        logs = changes.clip(-_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO).astype(np.float32, order="C")
        return np.exp(np.negative(logs, out=logs), out=logs)

    def _evaluate(self, moves: np.ndarray) -> Iterator[tuple[slice, slice, np.ndarray]]:
        """The log likelihood of some galaxies at some points, until all are done."""
        for run in _runs(len(moves), min(_ROWS, len(self.design.x))):
            coefficients, free = self._split(moves[run])
            for galaxies, piece in self._pieces:
                with np.errstate(all="ignore"):
                    values = piece.log_likelihood(coefficients, constrain(piece, free))
                is_possible = values.min(initial=0) > _IMPOSSIBLE
                yield galaxies, run, values if is_possible else np.fmax(values, _IMPOSSIBLE)

    def _total(self, values: np.ndarray, galaxies: slice = slice(None)) -> np.ndarray:
        weights = self.design.weights
        return (np.ones(len(values)) if weights is None else weights[galaxies]) @ values

    def _split(self, moves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        at, size = self._mode.coefficients, self._mode.coefficients.size
        return at + moves[:, :size].reshape(-1, *at.shape), self._mode.free + moves[:, size:]


def _runs(points: int, rows: int) -> Iterator[slice]:
    step = max(1, _CELLS // max(1, rows))
    return (slice(start, min(start + step, points)) for start in range(0, points, step))
