"""Checks for a Scorer, on fits by the built-in backends."""

import numpy as np
import pandas as pd

import kinreg
from kinreg.interfaces.logistic import Logistic
from kinreg.interfaces.scorer import Score, Scorer
from kinreg.testing.problems import simulated_design
from kinreg.testing.requirement import must_work, require

_GALAXIES = 300


def _score(scorer: Scorer, predictor: str = "signal", backend: str = "native") -> Score:
    design = simulated_design(Logistic(), _GALAXIES)
    signal = design.x[:, 1] - 0.05 * design.x[:, 2]
    table = pd.DataFrame({"slow": design.y, "signal": signal, "noise": signal[::-1]})
    return scorer.score(kinreg.fit(table, predictors=[predictor], backend=backend, seed=1))


def check_score_form(scorer: Scorer) -> None:
    """The result is a Score with a finite value and Monte Carlo error."""
    score = _score(scorer)
    require(isinstance(score, Score), "score must return a kinreg.Score")
    require(np.isfinite(score.value), f"the value is {score.value}")
    require(0 <= score.mcse < np.inf, f"mcse is {score.mcse}")


def check_pointwise(scorer: Scorer) -> None:
    """Pointwise values, if given, are one a galaxy and sum to the score."""
    score = _score(scorer)
    if score.pointwise is not None:
        require(score.pointwise.shape == (_GALAXIES,), "pointwise must have one value a galaxy")
        require(np.isclose(score.pointwise.sum(), score.value), "pointwise must sum to the value")


def check_direction(scorer: Scorer) -> None:
    """The true predictor beats noise, in the direction that `higher_is_better` states."""
    true, noise = _score(scorer).value, _score(scorer, "noise").value
    require(
        true > noise if scorer.higher_is_better else true < noise,
        f"the true model scores {true:.4g} and noise {noise:.4g}, with higher_is_better = "
        f"{scorer.higher_is_better}",
    )


def check_repeatable(scorer: Scorer) -> None:
    """Equal fits get equal scores."""
    require(_score(scorer).value == _score(scorer).value, "take any random seed from the fit")


def check_needs_posterior(scorer: Scorer) -> None:
    """A scorer that does not declare `needs_posterior` works on a maximum-likelihood fit."""
    if not scorer.needs_posterior:
        with must_work("declare needs_posterior = True"):
            _score(scorer, backend="statsmodels")


CHECKS = (
    check_score_form,
    check_pointwise,
    check_direction,
    check_repeatable,
    check_needs_posterior,
)
