"""Probability against one predictor, for a typical galaxy."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from kinreg.analyses.evidence import ALPHA
from kinreg.catalogue import measurements
from kinreg.model.fit import Fit
from kinreg.regression.factors import categories
from kinreg.regression.problem import Problem
from kinreg.regression.terms import design_matrix

_POINTS = 61


def typical_galaxy(problem: Problem, column: str) -> dict[str, Any]:
    """Median inputs but `column`, outside the reference class: a typical slow rotator's.

    A typical galaxy of the whole sample may be one, such as a flat one, that is never slow.
    """
    table = problem.sample.table[problem.design.y > 0]
    typical: dict[str, Any] = {}
    for factor in (f for term in problem.terms for f in term.factors if f.column != column):
        if factor.kind == "C":
            typical[factor.column] = categories(table, factor.column).value_counts().idxmax()
        else:
            values = measurements(table, factor.column)
            typical[factor.column] = float(np.quantile(values, 0.5, method="higher"))
    return typical


def probability_curve(fits: Sequence[Fit], column: str, held_at: Mapping[str, Any]) -> pd.DataFrame:
    """Each class's probability over the range of `column`, from an equal mixture of `fits`.

    A binary model gives its slow class only.
    """
    fit = fits[0]
    grid = np.linspace(*fit.card.ranges[column], _POINTS)
    eta = [_log_odds(f, {**held_at, column: grid})[..., :: len(fits)] for f in fits]
    first = int(fit.card.family == "logistic")
    p = np.exp(fit.family.log_probabilities(np.concatenate(eta, axis=-1)))[first:]
    band = np.quantile(p, [ALPHA / 2, 1 - ALPHA / 2], axis=-1).reshape(2, -1)
    low, high = band if all(f.has_intervals for f in fits) else band * np.nan
    index = pd.MultiIndex.from_product([fit.classes[first:], grid], names=["class", "value"])
    columns = {"p": p.mean(axis=-1).ravel(), "low": low, "high": high}
    return pd.DataFrame(columns, index).reset_index()


def slopes_around(fit: Fit, column: str, place: float, held_at: Mapping[str, Any]) -> pd.DataFrame:
    """The slope of each class's log odds on either side of a break."""
    low, high = fit.card.ranges[column]
    ends = np.array([low, place, high])
    slopes = np.diff(_log_odds(fit, {**held_at, column: ends}), axis=1) / np.diff(ends)[:, None]
    mean = slopes.mean(axis=-1).T
    sd = slopes.std(axis=-1).T if fit.has_intervals else mean * np.nan
    sides = {"below": mean[0], "below_sd": sd[0], "above": mean[1], "above_sd": sd[1]}
    return pd.DataFrame({"class": fit.classes[1:]} | sides)


def _log_odds(fit: Fit, galaxies: Mapping[str, Any]) -> np.ndarray:
    """(classes - 1, galaxies, draws)."""
    x = design_matrix(fit.problem.terms, pd.DataFrame(galaxies))
    return x @ fit.posterior.flat.transpose(1, 2, 0)
