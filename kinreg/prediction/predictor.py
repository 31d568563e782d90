"""From galaxies' rows to their class probabilities, or mean outcome, over a model's draws.

A galaxy with several possible rows shares the draws among them, so that it costs no more than an
exact one. Its spread over the draws then includes the uncertainty of its inputs.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Protocol

import numpy as np

from kinreg.cores import map_threads
from kinreg.interfaces.family import ContinuousFamily, Family
from kinreg.interfaces.rows import Parameters, Rows
from kinreg.prediction import kernels
from kinreg.prediction.softmax import Coefficients, Softmax
from kinreg.regression.inputs import Inputs
from kinreg.regression.trained import Trained

_CHUNK_CELLS = 2**18  # classes × galaxies × draws that a thread holds in double precision
_TASK_CELLS = 2**27
# Group effects are held for every galaxy and draw of a task, and a family's own code is slow.
_SMALL_TASK_CELLS = 2**23
_DRAWS_TO_SHARE = 2048  # so that every possible row gets some


class Galaxies(Protocol):
    """Rows, or anything that makes some galaxies' rows when asked."""

    @property
    def galaxies(self) -> int: ...

    def take(self, galaxies: np.ndarray | slice) -> Rows: ...


@dataclass(frozen=True, eq=False)
class Selection:
    """Some of a table's galaxies, whose rows are made a few at a time."""

    inputs: Inputs
    positions: np.ndarray

    @property
    def galaxies(self) -> int:
        return len(self.positions)

    def take(self, galaxies: np.ndarray | slice) -> Rows:
        return self.inputs.rows(self.positions[galaxies])


class Predictor:
    """A model's draws, arranged for speed. Rows must be finite."""

    def __init__(
        self, family: Family, classes: tuple[str, ...], draws: np.ndarray, parameters: Parameters
    ) -> None:
        self.family, self.classes, self.draws, self.parameters = family, classes, draws, parameters
        self.count, self.outputs = len(draws), len(classes) or 1
        self.keywords = family.keywords(classes, parameters)
        self._arranged: dict[tuple[str, ...], Coefficients] = {}

    @classmethod
    def of(cls, model: Trained) -> Predictor:
        posterior = model.posterior
        return cls(model.family, model.classes, posterior.flat, posterior.flat_parameters)

    def resampled(self, count: int) -> Predictor:
        """With this many draws, spread evenly over those that there are."""
        chosen = np.arange(count) * self.count // count
        parameters = {name: values[chosen] for name, values in self.parameters.items()}
        return Predictor(self.family, self.classes, self.draws[chosen], parameters)

    @property
    def task_size(self) -> int:
        """Galaxies that a thread takes at a time. It does not depend on how many there are."""
        has_blocks = any(values.ndim == 3 for values in self.parameters.values())
        cells = _TASK_CELLS if self.family.is_softmax and not has_blocks else _SMALL_TASK_CELLS
        return max(1, cells // (max(self.outputs, 2) * max(self.count, 4000)))

    def tasks(self, galaxies: int) -> list[slice]:
        return pieces(galaxies, self.task_size)

    def chunks(self, galaxies: int) -> list[slice]:
        """Pieces small enough to ask `eta` or `values` for."""
        return pieces(galaxies, _CHUNK_CELLS // (self.outputs * self.count))

    def eta(self, rows: Rows, keys: np.ndarray | None = None) -> np.ndarray:
        """Linear predictors (predictors, galaxies, draws).

        With random `keys`, one a galaxy, what is unknown of galaxies is independent between them,
        as a sum over galaxies needs. Without, a galaxy's result depends on nothing but itself.
        """
        eta = np.zeros((self.draws.shape[1], rows.galaxies, self.count))
        if (effects := self._group_effects(rows, keys)).size:
            eta += effects
        coefficients = self._coefficients(rows).draws
        kernels.add_product(_dense(rows), coefficients, self._windows(rows, keys), eta)
        return eta

    def values(self, rows: Rows, keys: np.ndarray | None = None) -> np.ndarray:
        """Probabilities (classes, galaxies, draws), or the mean outcome (1, galaxies, draws)."""
        eta = self.eta(rows, keys)
        if isinstance(self.family, ContinuousFamily):
            return self.family.mean(eta, **self.keywords)[None]
        return np.ascontiguousarray(self.family.probabilities(eta, **self.keywords), dtype=float)

    def each_chunk(
        self, rows: Rows, chosen: np.ndarray, keys: np.ndarray | None = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The positions `chosen`, a few at a time, with their `values`."""
        for chunk in self.chunks(len(chosen)):
            some = chosen[chunk]
            yield some, self.values(rows.take(some), None if keys is None else keys[some])

    def moments(self, source: Galaxies) -> np.ndarray:
        """The mean and the sd of `values` over the draws, as (2, outputs, galaxies)."""
        result = np.empty((2, self.outputs, source.galaxies))

        def work(task: slice) -> None:
            rows = source.take(task)
            result[:, :, task] = self.for_sharing(rows)._moments(rows)

        map_threads(work, self.tasks(source.galaxies))
        return result

    def for_sharing(self, rows: Rows) -> Predictor:
        """Itself, unless it has too few draws to share among possible rows or unseen groups."""
        is_exact = rows.starts is None and all(block.index is None for block in rows.blocks)
        return self if is_exact or self.count >= _DRAWS_TO_SHARE else self._repeated

    @cached_property
    def _repeated(self) -> Predictor:
        return self.resampled(self.count * -(-_DRAWS_TO_SHARE // self.count))

    def _moments(self, rows: Rows) -> np.ndarray:
        result = np.empty((2, self.outputs, rows.galaxies))
        remaining = np.ones(rows.galaxies, dtype=bool)
        if softmax := self.softmax(rows):
            result[:] = softmax.moments(rows.starts)
            remaining = softmax.left_out | ~np.isfinite(result).all(axis=(0, 1))
        for some, values in self.each_chunk(rows, np.flatnonzero(remaining)):
            result[0][:, some] = mean = values.mean(axis=2)
            values -= mean[:, :, None]
            result[1][:, some] = np.sqrt(np.einsum("kis,kis->ki", values, values) / self.count)
        return result

    def softmax(self, rows: Rows, keys: np.ndarray | None = None) -> Softmax | None:
        """The rows ready for the fast kernels, if the family has them."""
        if not self.family.is_softmax:
            return None
        windows, effects = self._windows(rows, keys), self._group_effects(rows, keys)
        return Softmax.of(self.family, _dense(rows), self._coefficients(rows), windows, effects)

    def _coefficients(self, rows: Rows) -> Coefficients:
        smooths = tuple(block.name for block in rows.blocks if block.basis is not None)
        if smooths not in self._arranged:
            draws = np.concatenate([self.draws, *(self.parameters[n] for n in smooths)], axis=2)
            self._arranged[smooths] = Coefficients.of(draws)
        return self._arranged[smooths]

    def _windows(self, rows: Rows, keys: np.ndarray | None) -> np.ndarray:
        """Each row's galaxy, and the first and last of its draws."""
        owners = rows.each_row(np.arange(rows.galaxies))
        windows = np.zeros((len(owners), 3), dtype=np.int64)
        windows[:, 0], windows[:, 2] = owners, self.count
        if rows.starts is not None:
            shares = np.diff(rows.starts)[owners]
            place = np.arange(len(owners)) - rows.starts[owners]
            if keys is not None:
                place = (place + keys[owners]) % shares
            windows[:, 1] = place * self.count // shares
            windows[:, 2] = (place + 1) * self.count // shares
        return windows

    def _group_effects(self, rows: Rows, keys: np.ndarray | None) -> np.ndarray:
        """(predictors, galaxies, draws). An unseen group's come from the groups' distribution."""
        blocks = [block for block in rows.blocks if block.index is not None]
        predictors = self.draws.shape[1]
        total = np.zeros((predictors, rows.galaxies * bool(blocks), self.count), dtype=np.float32)
        first_rows = slice(None) if rows.starts is None else rows.starts[:-1]
        for number, block in enumerate(blocks):
            assert block.index is not None
            index = block.index[first_rows]
            groups, members = np.unique(index.clip(min=-1) if keys is None else index, False, True)
            effects = np.empty((predictors, len(groups), self.count), dtype=np.float32)
            seen = groups >= 0
            effects[:, seen] = self.parameters[block.name][:, :, groups[seen]].transpose(1, 2, 0)
            for k in range(predictors):
                deviates = self._deviates[(groups[~seen] + 997 * k + 1999 * number) % self.count]
                effects[k, ~seen] = deviates * self.parameters[block.scale_name][:, 0]
            total += effects[:, members]
        return total

    @cached_property
    def _deviates(self) -> np.ndarray:
        """Rows of stratified normal deviates, each the one before turned by a draw."""
        deviates = stratified_normals(self.count, np.random.default_rng(0)).astype(np.float32)
        return np.lib.stride_tricks.sliding_window_view(np.tile(deviates, 2), self.count)


def stratified_normals(count: int, rng: np.random.Generator) -> np.ndarray:
    """Evenly spaced quantiles of the standard normal, in a random order."""
    quantile = NormalDist().inv_cdf
    return rng.permutation([quantile((place + 0.5) / count) for place in range(count)])


def _dense(rows: Rows) -> np.ndarray:
    bases = (block.basis for block in rows.blocks if block.basis is not None)
    return np.array(np.concatenate([rows.x, *bases], axis=1), order="C", copy=None)


def pieces(length: int, size: int) -> list[slice]:
    size = max(size, 1)
    return [slice(start, start + size) for start in range(0, length, size)]
