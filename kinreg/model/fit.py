"""A model together with the galaxies that it was fitted to."""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kinreg import checks, numerics
from kinreg.errors import KinregError
from kinreg.interfaces.backend import Backend
from kinreg.interfaces.design import Design
from kinreg.interfaces.posterior import Loo
from kinreg.interfaces.scorer import Score, Scorer
from kinreg.model.model import Model
from kinreg.numerics.possible import with_enough_rows
from kinreg.numerics.refitting import final_posterior, held_out, leave_one_out, run_backend
from kinreg.prediction.bins import Bins, By
from kinreg.registry import Choice, create
from kinreg.regression.card import Card
from kinreg.regression.deferred import Deferred
from kinreg.regression.problem import Problem
from kinreg.tables import refuse_overwrite


class Fit(Model):
    """A Model that can also be scored and checked. Each part is computed when first asked for.

    `kinreg.fit` and a search make these.

    Parameters
    ----------
    problem
        The galaxies, terms and design.
    backend, seed
        What draws the posterior.

    Examples
    --------
    >>> import kinreg
    >>> table = kinreg.classify(kinreg.load_survey("simulated"))
    >>> fit = kinreg.fit(table, predictors=["log_mass"])
    >>> fit.score("aic").value < kinreg.fit(table, predictors=[]).score("aic").value
    True
    """

    problem: Problem
    backend: Backend
    seed: int
    _max_likelihood: Deferred[numerics.MaxLikelihood]
    _loo: Deferred[Loo]

    def __init__(self, problem: Problem, backend: Backend, seed: int) -> None:
        problem = with_enough_rows(problem)
        design = problem.design
        drawn = Deferred(partial(run_backend, backend, design, seed))
        card = partial(Card.describe, problem, backend, seed)
        super().__init__(card, partial(final_posterior, problem, drawn), design.family)
        vars(self).update(
            problem=problem,
            backend=backend,
            seed=seed,
            _max_likelihood=Deferred(partial(numerics.maximise_likelihood, design)),
            _loo=Deferred(partial(leave_one_out, backend, design, seed, drawn)),
        )

    @property
    def design(self) -> Design:
        """The arrays that the backend was given."""
        return self.problem.design

    @property
    def cuts(self) -> pd.DataFrame:
        """Each cut on the way to this fit's rows, and the number it removed."""
        return self.problem.sample.cuts

    @property
    def max_likelihood(self) -> numerics.MaxLikelihood:
        """The likelihood's supremum, which is finite even under separation."""
        return self._max_likelihood()

    @property
    def loo(self) -> Loo:
        """Leave-one-out densities: the backend's own, or by Pareto-smoothed importance sampling."""
        return self._loo()

    def held_out(self, rows: np.ndarray) -> tuple[np.ndarray, float]:
        """Refit without some galaxies, and predict them.

        Parameters
        ----------
        rows
            Their positions in the design, or a mask.

        Returns
        -------
        pointwise : numpy.ndarray
            The log predictive density of each.
        mcse : float
            The Monte Carlo error of their sum.

        Examples
        --------
        >>> import kinreg, numpy as np
        >>> table = kinreg.classify(kinreg.load_survey("simulated"))
        >>> kinreg.fit(table, predictors=["log_mass"]).held_out(np.arange(5))[0].shape
        (5,)
        """
        return held_out(self.backend, self.design, self.seed, rows)

    def score(self, scorer: Choice[Scorer] = "elpd_loo", **options: Any) -> Score:
        """Score the model.

        Parameters
        ----------
        scorer
            "elpd_loo", "aic", "bic", "kfold" or any other Scorer.
        **options
            The scorer's settings.

        Returns
        -------
        Score

        Examples
        --------
        >>> import kinreg
        >>> table = kinreg.classify(kinreg.load_survey("simulated"))
        >>> kinreg.fit(table, predictors=["log_mass"]).score("kfold", folds=2).value < 0
        True
        """
        chosen = create(Scorer, scorer, **options)
        require_served(chosen, self.backend)
        return chosen.score(self)

    def check(
        self, by: By = None, *, bins: Bins = None, seed: int | None = None
    ) -> checks.Check | checks.Distribution:
        """Simulate the training galaxies' outcomes, and compare them overall and in bins.

        Parameters
        ----------
        by, bins, seed
            As for `fraction`. `by` names any columns, in the model or not. By default they are the
            model's inputs, and the measurements behind its flags.

        Returns
        -------
        kinreg.checks.Check or kinreg.checks.Distribution
            The second for a model of a measurement.

        Examples
        --------
        >>> import kinreg
        >>> table = kinreg.classify(kinreg.load_survey("simulated"))
        >>> list(kinreg.fit(table, predictors=["round"]).check().unbinned)
        ['round', 'ellipticity']
        """
        self.require_intervals()
        return checks.check(self, self.problem, self.loo, by, bins, self._seed(seed))

    def save(self, path: str | os.PathLike[str]) -> Path:
        """As `Model.save` does, but never over the files that the galaxies were read from."""
        refuse_overwrite(path, self.problem.sample.sources)
        return super().save(path)


def require_served(scorer: Scorer, backend: Backend) -> None:
    if scorer.needs_posterior and not backend.bayesian:
        raise KinregError(
            f"The scorer {scorer.name!r} needs a posterior, which the backend {backend.name!r} "
            'does not give. Score by "aic", "bic" or "kfold", or use a Bayesian backend.'
        )
