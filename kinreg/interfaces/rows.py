"""Galaxies as a model sees them: columns, blocks with a learned scale, and possible rows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np

_LEAST = np.finfo(float).min

Parameters = Mapping[str, np.ndarray]
"""Draws of all but the coefficients, by name: a family's parameters and a block's scale as
(draws, size), and a block's effects as (draws, linear predictors, size)."""


@dataclass(frozen=True, eq=False)
class Block:
    """Effects that are each Normal(0, scale), where the scale is HalfNormal(`prior_scale`).

    Each linear predictor has its own effects, and all share the scale. Group intercepts have an
    `index`, and smooth surfaces a `basis`.

    Examples
    --------
    >>> hosts = Block("host", size=2, index=np.array([0, 1, 1]))
    >>> hosts.scale_name
    'sd(host)'
    >>> hosts.eta(np.array([[[-0.5, 0.5]]])).ravel()
    array([-0.5,  0.5,  0.5])
    """

    name: str
    """The name of its effects among the parameters."""
    size: int
    prior_scale: float = 1.0
    index: np.ndarray | None = None
    """Each row's group, as int64. In a prediction a negative number is a group that the model
    never saw, and rows with the same number share it."""
    basis: np.ndarray | None = None
    """Finite float64 (rows, size)."""

    @property
    def scale_name(self) -> str:
        """The name of its scale among the parameters."""
        return f"sd({self.name})"

    def take(self, rows: np.ndarray | slice) -> Block:
        """The same effects, for these rows."""
        return replace(self, index=_at(self.index, rows), basis=_at(self.basis, rows))

    def eta(self, effects: np.ndarray) -> np.ndarray:
        """What it adds to (linear predictors, rows, draws). An unseen group adds nothing."""
        by_draw = effects.transpose(1, 2, 0)
        if self.index is None:
            return self.basis @ by_draw
        return np.where(self.index[:, None] < 0, 0.0, by_draw[:, np.maximum(self.index, 0)])


@dataclass(frozen=True, eq=False)
class Rows:
    """The predictors of some galaxies. One whose inputs are uncertain has several possible rows."""

    x: np.ndarray
    """Float64 (rows, columns), column-major. Column 0 is all ones."""
    _: KW_ONLY
    blocks: tuple[Block, ...] = ()
    starts: np.ndarray | None = None
    """Galaxy i has the equally likely rows starts[i]:starts[i + 1]. None if each has one."""

    def __post_init__(self) -> None:
        # One memory layout, so that compiled kernels need one signature.
        object.__setattr__(self, "x", np.asfortranarray(self.x, dtype=np.float64))

    @property
    def galaxies(self) -> int:
        """How many there are."""
        return len(self.x) if self.starts is None else len(self.starts) - 1

    def take(self, galaxies: np.ndarray | slice) -> Self:
        """The galaxies at these positions, or under this mask, each with all that it has."""
        return replace(self, **self._taken(galaxies))

    def _taken(self, galaxies: np.ndarray | slice) -> dict[str, Any]:
        rows, starts = galaxies, None
        if self.starts is not None:
            counts = np.diff(self.starts)[galaxies]
            starts = np.append(0, counts.cumsum())
            shifts = self.starts[:-1][galaxies] - starts[:-1]
            rows = np.repeat(shifts, counts) + np.arange(starts[-1])
        blocks = tuple(block.take(rows) for block in self.blocks)
        return {"x": self.x[rows], "blocks": blocks, "starts": starts}

    def eta(self, draws: np.ndarray, parameters: Parameters) -> np.ndarray:
        """(linear predictors, rows, draws), from coefficients (draws, predictors, columns)."""
        eta = self.x @ draws.transpose(1, 2, 0)
        for block in self.blocks:
            eta += block.eta(parameters[block.name])
        return eta

    def each_row(self, values: np.ndarray) -> np.ndarray:
        """Values of the galaxies, repeated for each of their rows."""
        return values if self.starts is None else np.repeat(values, np.diff(self.starts), axis=0)

    def log_mean(self, log_values: np.ndarray) -> np.ndarray:
        """From (..., rows, draws) to (..., galaxies, draws): the log of each galaxy's mean."""
        if self.starts is None:
            return log_values
        first, counts = self.starts[:-1], np.diff(self.starts)
        if len(counts) and (counts == counts[0]).all():  # twice as quick
            by_galaxy = log_values.reshape(*log_values.shape[:-2], len(counts), counts[0], -1)
            peak = by_galaxy.max(axis=-2).clip(min=_LEAST)
            sums = np.exp(by_galaxy - peak[..., None, :]).sum(axis=-2)
        else:
            peak = np.maximum.reduceat(log_values, first, axis=-2).clip(min=_LEAST)
            scaled = np.exp(log_values - np.repeat(peak, counts, axis=-2))
            sums = np.add.reduceat(scaled, first, axis=-2)
        with np.errstate(divide="ignore"):
            return peak + np.log(sums / counts[:, None])


def _at(values: np.ndarray | None, rows: np.ndarray | slice) -> np.ndarray | None:
    return None if values is None else values[rows]
