"""The built-in scorers: leave-one-out and K-fold cross-validation, AIC and BIC."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from kinreg import Design, Score, Scorer, grouped_folds, hookimpl, stratified_folds

if TYPE_CHECKING:
    from kinreg import Fit


class ElpdLoo(Scorer):
    """Expected log predictive density by leave-one-out cross-validation."""

    name = "elpd_loo"
    needs_posterior = True
    to_log_weight = 1.0
    citations = ("Vehtari, Gelman & Gabry 2017, Statistics and Computing, 27, 1413 (PSIS-LOO)",)

    def score(self, fit: Fit) -> Score:
        loo = fit.loo
        pointwise = _weighted(fit.design, loo.pointwise)
        return Score(float(pointwise.sum()), pointwise, loo.mcse, loo.diagnostics)


class KFold(Scorer):
    """Expected log predictive density by K-fold cross-validation."""

    name = "kfold"
    to_log_weight = 1.0

    folds: int = Field(10, ge=2)
    """The number of folds. The fit's seed deals them, so all models of a search share them."""
    groups: str | None = None
    """A column, such as "host", whose groups are held out whole: the score is then for galaxies
    in new groups. By default every fold gets its share of each class."""

    def score(self, fit: Fit) -> Score:
        if self.groups is None:
            folds = stratified_folds(fit.design.y, self.folds, fit.seed)
        else:
            folds = grouped_folds(fit.problem.sample.table, self.groups, self.folds, fit.seed)
        pointwise, errors = np.empty(len(folds)), np.empty(folds.max() + 1)
        for fold in range(len(errors)):
            rows = np.flatnonzero(folds == fold)
            pointwise[rows], errors[fold] = fit.held_out(rows)
        pointwise = _weighted(fit.design, pointwise)
        return Score(float(pointwise.sum()), pointwise, math.hypot(*errors))


class InformationCriterion(Scorer):
    """The least deviance, plus a `penalty` for each parameter."""

    higher_is_better = False
    uses_backend = False
    needs_maximum = True
    to_log_weight = -0.5

    @abstractmethod
    def penalty(self, design: Design) -> float: ...

    def score(self, fit: Fit) -> Score:
        maximum = fit.max_likelihood
        return Score(self.penalty(fit.design) * maximum.n_parameters - 2 * maximum.log_likelihood)


class Aic(InformationCriterion):
    """Akaike's information criterion, from the maximised likelihood."""

    name = "aic"
    citations = ("Akaike 1974, IEEE Transactions on Automatic Control, 19, 716 (AIC)",)

    def penalty(self, design: Design) -> float:
        return 2.0


class Bic(InformationCriterion):
    """The Bayesian information criterion, from the maximised likelihood."""

    name = "bic"
    citations = ("Schwarz 1978, Annals of Statistics, 6, 461 (BIC)",)

    def penalty(self, design: Design) -> float:
        # Weights add up to the effective number of galaxies.
        return math.log(design.galaxies if design.weights is None else design.weights.sum())


def _weighted(design: Design, pointwise: np.ndarray) -> np.ndarray:
    return pointwise if design.weights is None else design.weights * pointwise


@hookimpl
def register_plugins(register: Callable[[type[Scorer]], object]) -> None:
    for scorer in (ElpdLoo, KFold, Aic, Bic):
        register(scorer)
