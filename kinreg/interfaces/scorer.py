"""Scorer: a Fit in, a score with a direction out."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from kinreg.interfaces.plugin import Plugin

if TYPE_CHECKING:
    from kinreg.model.fit import Fit


@dataclass(frozen=True, eq=False)
class Score:
    """How well one model predicts."""

    value: float
    pointwise: np.ndarray | None = field(default=None, repr=False)
    """Each galaxy's share of `value`, which allows paired standard errors."""
    mcse: float = 0.0
    """Monte Carlo error of `value`; differences within it are ties."""
    diagnostics: Mapping[str, float | str] = field(default_factory=dict)

    @property
    def se(self) -> float:
        """Standard error of `value` over samples of galaxies; NaN without `pointwise`."""
        return np.nan if self.pointwise is None else float(standard_error(self.pointwise))


def standard_error(pointwise: np.ndarray) -> np.ndarray:
    """Standard error of a sum over the last axis (Vehtari, Gelman & Gabry 2017)."""
    return np.sqrt(pointwise.shape[-1] * pointwise.var(axis=-1, ddof=1, dtype=float))


class Scorer(Plugin):
    """Ranks models that were fitted to the same galaxies."""

    kind = "scorer"
    higher_is_better: ClassVar[bool] = True
    needs_posterior: ClassVar[bool] = False
    """True if it makes sense only with a Bayesian backend."""
    uses_backend: ClassVar[bool] = True
    """False if it never needs draws, so that a search can skip starting worker processes."""
    to_log_weight: ClassVar[float | None] = None
    """Set it to opt in to model averaging: a model's weight is then exp(this × its score)."""

    @abstractmethod
    def score(self, fit: Fit) -> Score:
        """The score. In a search a Fit computes only what this method asks of it."""
