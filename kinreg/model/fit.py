"""A model together with the galaxies that it was fitted to."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kinreg import numerics
from kinreg.errors import KinregError
from kinreg.interfaces.backend import Backend
from kinreg.interfaces.design import Design
from kinreg.interfaces.posterior import Loo, Posterior
from kinreg.interfaces.scorer import Score, Scorer
from kinreg.model.model import Model
from kinreg.numerics.refitting import held_out, refit_unreliable, sample_posterior
from kinreg.registry import Choice, create
from kinreg.regression.card import Card
from kinreg.regression.problem import Problem
from kinreg.tables import refuse_overwrite

if TYPE_CHECKING:
    from functools import cached_property

    from kinreg.checks import Check
    from kinreg.prediction.bins import Bins, By
else:

    class cached_property:
        """functools' own holds one lock for all instances in Python 3.11, stalling a search."""

        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self.compute, self.__doc__ = compute, compute.__doc__

        def __get__(self, instance: Any, owner: type) -> Any:
            if instance is None:
                return self
            return vars(instance).setdefault(self.compute.__name__, self.compute(instance))


class Fit(Model):
    """A Model that can also be scored and checked. Each part is computed when first asked for."""

    problem: Problem
    backend: Backend
    seed: int

    def __init__(self, problem: Problem, backend: Backend, seed: int) -> None:
        vars(self).update(problem=problem, backend=backend, seed=seed)

    @property
    def design(self) -> Design:
        return self.problem.design

    @property
    def cuts(self) -> pd.DataFrame:
        """Each cut on the way to this fit's rows, and the number it removed."""
        return self.problem.sample.cuts

    @cached_property
    def card(self) -> Card:  # type: ignore[override]
        return Card.describe(self.problem, self.backend, self.seed)

    @cached_property
    def posterior(self) -> Posterior:  # type: ignore[override]
        return sample_posterior(self.backend, self.design, self.seed)

    @cached_property
    def max_likelihood(self) -> numerics.MaxLikelihood:
        """The likelihood's supremum, which is finite even under separation."""
        return numerics.maximise_likelihood(self.design)

    @cached_property
    def loo(self) -> Loo:
        """Leave-one-out densities: the backend's own, or by Pareto-smoothed importance sampling."""
        drawn = vars(self).get("posterior")
        own = (drawn and drawn.loo) or self.backend.loo(self.design, self.seed)
        if loo := own or self.posterior.loo:
            return loo
        loo = numerics.psis_loo(self.design, self.posterior.flat)
        loo = refit_unreliable(loo, self.backend, self.design, self.seed)
        return replace(loo, diagnostics={**self.posterior.diagnostics, **loo.diagnostics})

    def held_out(self, rows: np.ndarray) -> tuple[np.ndarray, float]:
        """Refit without `rows`: their log predictive densities, and the sum's Monte Carlo error."""
        return held_out(self.backend, self.design, self.seed, rows)

    def score(self, scorer: Choice[Scorer] = "elpd_loo", **options: Any) -> Score:
        """Score the model by "elpd_loo", "aic", "bic", "kfold" or any other Scorer."""
        chosen = create(Scorer, scorer, **options)
        require_served(chosen, self.backend)
        return chosen.score(self)

    def check(self, by: By = None, *, bins: Bins = None, seed: int | None = None) -> Check:
        """Simulate the training galaxies' classes, and compare counts overall and in bins.

        `by` names any columns, in the model or not, and defaults to the model's inputs.
        """
        from kinreg.checks.comparing import check

        return check(self, by, bins, self._seed(seed))

    def save(self, path: str | os.PathLike[str]) -> Path:
        """As a Model is saved: without the training galaxies, and never over their files."""
        refuse_overwrite(path, self.problem.sample.sources)
        return super().save(path)


def require_served(scorer: Scorer, backend: Backend) -> None:
    if scorer.needs_posterior and not backend.bayesian:
        raise KinregError(
            f"The scorer {scorer.name!r} needs a posterior, which the backend {backend.name!r} "
            'does not give. Score by "aic", "bic" or "kfold", or use a Bayesian backend.'
        )
