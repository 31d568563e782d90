"""Probability, or the mean outcome, against one predictor for a typical galaxy."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from kinreg.analyses.evidence import ALPHA, coefficient_classes, some_draws
from kinreg.catalogue import measurements
from kinreg.interfaces.family import ContinuousFamily
from kinreg.model.fit import Fit
from kinreg.regression.levels import categories
from kinreg.regression.problem import Problem
from kinreg.regression.terms import model_rows

_POINTS = 61


def continuous_inputs(fit: Fit) -> list[str]:
    """The columns that a curve can be drawn against."""
    factors = (factor for term in fit.problem.terms for factor in term.factors)
    return list(dict.fromkeys(f.column for f in factors if f.kind not in ("flag", "C")))


def typical_galaxy(problem: Problem, column: str) -> dict[str, Any]:
    """Median inputs but `column`, outside the reference class: a typical slow rotator's.

    A typical galaxy of the whole sample may be one, such as a flat one, that is never slow.
    """
    table = problem.sample.table
    table = table[problem.design.y > 0] if problem.design.classes else table
    terms = (term for term in problem.terms if term.kind != "groups")
    typical: dict[str, Any] = {}
    for factor in (f for term in terms for f in term.factors if f.column != column):
        if factor.kind == "C":
            typical[factor.column] = categories(table, factor.column).value_counts().idxmax()
        else:
            values = measurements(table, factor.column)
            typical[factor.column] = float(np.nanquantile(values, 0.5, method="higher"))
    return typical


def probability_curve(fits: Sequence[Fit], column: str, held_at: Mapping[str, Any]) -> pd.DataFrame:
    """Each class's probability over the range of `column`, from an equal mixture of `fits`."""
    grid = values_across(fits[0], column)
    return curve_through(fits, grid, {**held_at, column: grid})


def values_across(fit: Fit, column: str) -> np.ndarray:
    return np.linspace(*fit.card.ranges[column], _POINTS)


def curve_through(fits: Sequence[Fit], grid: np.ndarray, galaxies: Any) -> pd.DataFrame:
    """The probabilities of one galaxy for each value of `grid`, with their 95% band.

    Of two classes it gives the second only, and without classes the mean outcome.
    """
    fit = fits[0]
    parts = [_expected(each, galaxies, slice(None, None, len(fits))) for each in fits]
    first = int(len(fit.classes) == 2)
    p = np.concatenate(parts, axis=-1)[first:]
    band = np.quantile(p, [ALPHA / 2, 1 - ALPHA / 2], axis=-1).reshape(2, -1)
    low, high = band if all(each.has_intervals for each in fits) else band * np.nan
    index = pd.MultiIndex.from_product(
        [fit.classes[first:] or [""], grid], names=["class", "value"]
    )
    columns = {"p": p.mean(axis=-1).ravel(), "low": low, "high": high}
    return pd.DataFrame(columns, index).reset_index()


def slopes_around(fit: Fit, column: str, place: float, held_at: Mapping[str, Any]) -> pd.DataFrame:
    """The slope of each linear predictor on either side of a break."""
    low, high = fit.card.ranges[column]
    ends = np.array([low, place, high])
    slopes = np.diff(_eta(fit, {**held_at, column: ends}), axis=1) / np.diff(ends)[:, None]
    mean = slopes.mean(axis=-1).T
    sd = slopes.std(axis=-1).T if fit.has_intervals else mean * np.nan
    sides = {"below": mean[0], "below_sd": sd[0], "above": mean[1], "above_sd": sd[1]}
    return pd.DataFrame({"class": coefficient_classes(fit.classes, len(slopes))} | sides)


def _expected(fit: Fit, galaxies: Mapping[str, Any], draws: slice) -> np.ndarray:
    """(classes, or 1 for a mean; galaxies; draws)."""
    family, eta = fit.family, _eta(fit, galaxies, draws)
    keywords = family.keywords(fit.classes, some_draws(fit.posterior, draws)[1])
    if isinstance(family, ContinuousFamily):
        return family.mean(eta, **keywords)[None]
    return family.probabilities(eta, **keywords)


def _eta(fit: Fit, galaxies: Mapping[str, Any], draws: slice = slice(None)) -> np.ndarray:
    """(linear predictors, galaxies, draws), in a group whose effect is zero."""
    terms = [term for term in fit.problem.terms if term.kind != "groups"]
    rows = model_rows(terms, pd.DataFrame(galaxies))
    return rows.eta(*some_draws(fit.posterior, draws))
