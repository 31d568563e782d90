"""The fast path for softmax families, whose kernels are in `contrasts`."""

import numpy as np

from kinreg.numerics import read_only
from kinreg.numerics.lanes import LANES
from kinreg_native.contrasts import Contrasts, evaluate, fill
from kinreg_native.likelihood import NO_GRADIENTS, Likelihood
from kinreg_native.sums import NO_SUMS

_FEW_COLUMNS = 12  # with no more, it is not worth counting a row's zeros
_NO_RATIOS, _NO_NUMBERS = np.empty((0, 0, LANES), np.float32), np.empty(0, np.float32)


class SoftmaxLikelihood(Likelihood):
    """The same likelihood in single precision, and tens of times sooner."""

    cost_per_row = 10
    cheap_gradient = True

    def add(
        self, moves: np.ndarray, values: np.ndarray, controls: np.ndarray, sums: np.ndarray
    ) -> None:
        if len(sums) and self._certain.weights is not None:
            super().add(moves, values, controls, sums)
        else:
            evaluate(self._contrasts, moves, values, controls, NO_GRADIENTS, _NO_RATIOS, sums)

    def add_with_gradients(
        self, moves: np.ndarray, values: np.ndarray, gradients: np.ndarray
    ) -> None:
        evaluate(self._contrasts, moves, values, values, gradients, _NO_RATIOS, NO_SUMS)

    def ratios(self, galaxies: np.ndarray, moves: np.ndarray) -> np.ndarray:
        if self._certain.weights is not None or self.design.starts is not None:
            return super().ratios(galaxies, moves)
        factors, positions, offsets, own, starts, *empty = self._contrasts
        others = len(factors) // len(own)
        terms = (others * galaxies[:, None] + range(others)).ravel() if others > 1 else galaxies
        few = factors[terms], positions[terms], offsets[terms], own[galaxies]
        contrasts, unused = (
            Contrasts(*few, starts[: len(galaxies) + 1], *empty),
            np.zeros(len(moves)),
        )
        ratios = np.empty((len(moves) // LANES, len(galaxies), LANES), np.float32)
        evaluate(contrasts, moves, unused, unused, NO_GRADIENTS, ratios, NO_SUMS)
        return ratios.transpose(1, 0, 2).reshape(len(galaxies), -1)

    def _prepare(self) -> np.ndarray:
        design = self._certain
        (rows, columns), others = design.x.shape, len(self._mode.coefficients)
        if columns > _FEW_COLUMNS:
            columns = np.count_nonzero(design.x, axis=1).max(initial=0)
        shape = rows * others, columns * min(others, 2)
        self._contrasts = Contrasts(
            factors=np.zeros(shape, np.float32),
            positions=np.zeros(shape, np.uint32),
            offsets=np.empty(rows * others, np.float32),
            own=np.empty(rows, np.float32),
            starts=np.arange(rows + 1) if design.starts is None else design.starts.astype(np.int64),
            shares=_NO_NUMBERS if design.starts is None else np.empty(rows, np.float32),
            weights=_NO_NUMBERS if design.weights is None else design.weights.astype(np.float32),
        )
        labels = read_only(design.each_row(design.y))
        by_row = fill(self._contrasts, read_only(design.x.T), labels, self._mode.coefficients)
        if design.starts is None:
            return self._by_galaxy(by_row)
        by_copy = design.log_mean(by_row[:, None])[:, 0]
        # Against its galaxy's likelihood, a row that is hopeless at the mode can still recover.
        reference = design.each_row(by_copy)
        self._contrasts.offsets[:] += np.repeat(reference - by_row, others)
        self._contrasts.own[:] = np.exp(reference)
        self._contrasts.shares[:] = design.each_row(1 / np.diff(design.starts))
        return self._by_galaxy(by_copy)

    def _add_with_controls(
        self, moves: np.ndarray, values: np.ndarray, controls: np.ndarray
    ) -> np.ndarray:
        copies = self._certain.galaxies
        ratios = np.empty((len(moves) // LANES, copies, LANES), np.float32)
        evaluate(self._contrasts, moves, values, controls, NO_GRADIENTS, ratios, NO_SUMS)
        return -self._by_galaxy(np.log(ratios.transpose(1, 0, 2).reshape(copies, -1)))

    def _changes(self, moves: np.ndarray) -> np.ndarray:
        return self._add_with_controls(moves, *np.zeros((2, len(moves))))

    def _by_galaxy(self, logs: np.ndarray) -> np.ndarray:
        """Each galaxy's mean over the labels that it may have."""
        if (probabilities := self.design.label_probabilities) is None:
            return logs
        possible = np.nonzero(probabilities)
        first = np.searchsorted(possible[0], np.arange(len(probabilities)))
        return np.add.reduceat((logs.T * probabilities[possible]).T, first)
