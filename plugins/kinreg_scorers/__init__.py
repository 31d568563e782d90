"""The built-in scorers: leave-one-out and K-fold cross-validation, AIC and BIC."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from kinreg import Score, Scorer, hookimpl, stratified_folds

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
        return Score(float(loo.pointwise.sum()), loo.pointwise, loo.mcse, loo.diagnostics)


class KFold(Scorer):
    """Expected log predictive density by stratified K-fold cross-validation."""

    name = "kfold"
    to_log_weight = 1.0

    folds: int = Field(10, ge=2)
    """The number of folds. The fit's seed deals them, so all models of a search share them."""

    def score(self, fit: Fit) -> Score:
        folds = stratified_folds(fit.design.y, self.folds, fit.seed)
        pointwise, errors = np.empty(len(folds)), np.empty(self.folds)
        for fold in range(self.folds):
            rows = np.flatnonzero(folds == fold)
            pointwise[rows], errors[fold] = fit.held_out(rows)
        return Score(float(pointwise.sum()), pointwise, math.hypot(*errors))


class Aic(Scorer):
    """Akaike's information criterion, from the maximised likelihood."""

    name = "aic"
    to_log_weight = -0.5
    higher_is_better = False
    uses_backend = False
    citations = ("Akaike 1974, IEEE Transactions on Automatic Control, 19, 716 (AIC)",)

    def score(self, fit: Fit) -> Score:
        return _penalised_deviance(fit, 2.0)


class Bic(Scorer):
    """The Bayesian information criterion, from the maximised likelihood."""

    name = "bic"
    to_log_weight = -0.5
    higher_is_better = False
    uses_backend = False
    citations = ("Schwarz 1978, Annals of Statistics, 6, 461 (BIC)",)

    def score(self, fit: Fit) -> Score:
        return _penalised_deviance(fit, math.log(len(fit.design.y)))


def _penalised_deviance(fit: Fit, per_parameter: float) -> Score:
    maximum = fit.max_likelihood
    return Score(per_parameter * maximum.n_parameters - 2 * maximum.log_likelihood)


@hookimpl
def register_plugins(register: Callable[[type[Scorer]], object]) -> None:
    for scorer in (ElpdLoo, KFold, Aic, Bic):
        register(scorer)
