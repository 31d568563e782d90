"""Probability against one predictor, for a typical galaxy."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from kinreg.analyses.evidence import ALPHA
from kinreg.catalogue import measurements
from kinreg.model.factors import categories
from kinreg.model.fit import Fit
from kinreg.model.problem import Problem
from kinreg.model.terms import design_matrix

_POINTS = 61


def typical_galaxy(problem: Problem, column: str) -> dict[str, Any]:
    """Median inputs but `column`, outside the reference class: a typical slow rotator's.

    A typical galaxy of the whole sample may be one, such as a flat one, that is never slow.
    """
    table = problem.sample.table[problem.design.y > 0]
    typical: dict[str, Any] = {}
    for factor in (f for term in problem.terms for f in term.factors if f.column != column):
        if factor.kind == "C":
            typical[factor.column] = categories(table, factor.column).mode().iloc[0]
        else:
            values = measurements(table, factor.column)
            typical[factor.column] = float(np.quantile(values, 0.5, method="higher"))
    return typical


def probability_curve(fit: Fit, column: str, held_at: Mapping[str, Any]) -> pd.DataFrame:
    """Each class's probability over the range of `column`; a binary model's slow class only."""
    grid = np.linspace(*fit.card.ranges[column], _POINTS)
    x = design_matrix(fit.problem.terms, pd.DataFrame({**held_at, column: grid}))
    first = int(fit.card.family == "logistic")
    p = np.exp(fit.family.log_probabilities(x @ fit.posterior.flat.transpose(1, 2, 0)))[first:]
    band = np.quantile(p, [ALPHA / 2, 1 - ALPHA / 2], axis=-1).reshape(2, -1)
    low, high = band if fit.has_intervals else band * np.nan
    index = pd.MultiIndex.from_product([fit.classes[first:], grid], names=["class", "value"])
    return pd.DataFrame(
        {"p": p.mean(axis=-1).ravel(), "low": low, "high": high}, index
    ).reset_index()
