"""What a backend is asked to fit: plain arrays, priors and class order."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from kinreg.interfaces.family import Family
from kinreg.model.logistic import Logistic


@dataclass(frozen=True, eq=False)
class Design:
    """A regression problem. Each class but the reference has its own row of coefficients."""

    x: np.ndarray
    """Finite float64 (galaxies, columns), column-major. Column 0 is all ones."""
    y: np.ndarray
    """Each galaxy's position in `classes`, as int64."""
    columns: tuple[str, ...]
    prior_mean: np.ndarray
    prior_scale: np.ndarray
    """Mean and sd of each column's independent normal prior, shared by the classes."""
    classes: tuple[str, ...] = ("fast", "slow")
    """The reference class comes first."""
    family: Family = field(default_factory=Logistic)

    def __post_init__(self) -> None:
        # One memory layout, so that compiled kernels need one signature.
        object.__setattr__(self, "x", np.asfortranarray(self.x, dtype=np.float64))
        object.__setattr__(self, "y", np.ascontiguousarray(self.y, dtype=np.int64))

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of one draw of the coefficients: (classes - 1, columns)."""
        return len(self.classes) - 1, len(self.columns)

    def with_columns(self, positions: Sequence[int]) -> Design:
        keep = np.asarray(positions)
        return replace(
            self,
            x=self.x.T[keep].T,
            columns=tuple(self.columns[position] for position in positions),
            prior_mean=self.prior_mean[keep],
            prior_scale=self.prior_scale[keep],
        )

    def with_rows(self, rows: np.ndarray) -> Design:
        return replace(self, x=self.x[rows], y=self.y[rows])

    def log_probabilities(self, draws: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        """Log probabilities (classes, galaxies, draws) from draws (draws, *shape)."""
        return self.family.log_probabilities(self.x[rows] @ draws.transpose(1, 2, 0))

    def log_likelihood(self, draws: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        """Log probability (galaxies, draws) of each galaxy's own class."""
        y = self.y[rows]
        return self.log_probabilities(draws, rows)[y, np.arange(len(y))]

    def digest(self) -> str:
        """A checksum of everything that decides a fit."""
        digest = hashlib.sha256(repr((self.columns, self.classes, self.family)).encode())
        for array in (self.x.T, self.y, self.prior_mean, self.prior_scale):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()
