"""Scorer: a Fit in, a score with a direction out."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from kinreg.display import Readable
from kinreg.interfaces.design import Design
from kinreg.interfaces.plugin import Plugin


@dataclass(frozen=True, eq=False, repr=False)
class Score(Readable):
    """How well one model predicts.

    Examples
    --------
    >>> Score(-3.0, np.array([-1.0, -2.0]))
    Score -3.00 ± 1.00
    """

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

    def describe(self) -> list[str]:
        error = "" if self.pointwise is None else f" ± {self.se:.2f}"
        noise = f" (Monte Carlo error {self.mcse:.2g})" if self.mcse else ""
        facts = ", ".join(
            f"{name} {value if isinstance(value, str) else format(value, '.4g')}"
            for name, value in self.diagnostics.items()
        )
        return [f"Score {self.value:.2f}{error}{noise}", *filter(None, [facts])]


def standard_error(pointwise: np.ndarray) -> np.ndarray:
    """Standard error of a sum over the last axis (Vehtari, Gelman & Gabry 2017)."""
    n = pointwise.shape[-1]
    centred = pointwise - np.add.reduce(pointwise, axis=-1, dtype=float, keepdims=True) / n
    return np.sqrt(np.vecdot(centred, centred) * (n / max(n - 1, 1)))


class Scorer(Plugin):
    """Ranks models that were fitted to the same galaxies.

    Examples
    --------
    >>> class Deviance(Scorer):
    ...     name = "deviance"
    ...     higher_is_better = False
    ...
    ...     def score(self, fit):
    ...         return Score(-2 * fit.max_likelihood.log_likelihood)
    """

    kind = "scorer"
    higher_is_better: ClassVar[bool] = True
    needs_posterior: ClassVar[bool] = False
    """True if it makes sense only with a Bayesian backend."""
    uses_backend: ClassVar[bool] = True
    """False if it never needs draws, so that a search can skip starting worker processes."""
    needs_maximum: ClassVar[bool] = False
    """True if it reads `fit.max_likelihood`, which a model with groups or smooths lacks."""
    to_log_weight: ClassVar[float | None] = None
    """Set it to opt in to model averaging: a model's weight is then exp(this × its score)."""

    def penalty(self, design: Design) -> float | None:
        """If the score is the least deviance plus so much for each parameter, that much.

        Branch and bound can then prove which models are best by it.
        """
        return None

    @abstractmethod
    def score(self, fit: Any) -> Score:
        """The score of a `kinreg.Fit`, which in a search computes only what this asks of it."""
