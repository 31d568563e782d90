"""The kinds of evidence for terms: their intervals, a joint test, and their gain in score."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from kinreg import wording as say
from kinreg.interfaces.backend import Backend
from kinreg.interfaces.posterior import Posterior
from kinreg.interfaces.scorer import Score, Scorer, standard_error
from kinreg.model.fit import Fit
from kinreg.regression.trained import Trained
from kinreg.selection.scoring import choose_scorers

ALPHA = 0.05
MOST_INFLUENTIAL = 20
"""How many galaxies are left out, at most, to see what a verdict leans on."""
# Differences below these count for little whatever their standard error, which is unreliable for
# models that predict almost alike (Sivula et al. 2020; Burnham & Anderson 2002).
SMALL_DIFFERENCE = {"elpd_loo": 4.0, "kfold": 4.0, "aic": 2.0, "bic": 2.0}


def interval(posterior: Posterior, alpha: float) -> np.ndarray:
    """The lower end, median and upper end (3, linear predictors, columns) of central intervals."""
    levels = [alpha / 2, 0.5, 1 - alpha / 2]
    if posterior.estimate is None or posterior.standard_error is None:
        return np.quantile(posterior.flat, levels, axis=0)
    steps = np.array([NormalDist().inv_cdf(level) for level in levels])
    return posterior.estimate + steps[:, None, None] * posterior.standard_error


def some_draws(posterior: Posterior, which: slice) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """These draws of the coefficients, and of the other parameters."""
    parameters = posterior.flat_parameters
    return posterior.flat[which], {name: values[which] for name, values in parameters.items()}


def coefficient_classes(classes: Sequence[str], linear_predictors: int) -> tuple[str, ...]:
    """The class of each row of coefficients. A single row that all share has an empty name."""
    if len(classes) - 1 == linear_predictors:
        return tuple(classes[1:])
    return ("",) if linear_predictors == 1 else tuple(map(str, range(1, linear_predictors + 1)))


def coefficient_rows(model: Trained) -> pd.DataFrame:
    """The summary, with the columns `class`, `coefficient`, `low` and `high`, `bound` and `limit`.

    Where the prior sets a coefficient, `bound` says which `limit` the data give: "lower",
    "upper" or "none". Otherwise it is empty.
    """
    summary, bounds = model.summary(), model.bounds
    rows = summary.reset_index().rename(columns={"q2.5": "low", "q97.5": "high"})
    if "class" not in rows:
        rows.insert(0, "class", coefficient_classes(model.classes, 1)[0])
    found = [bounds.get(name) for name in summary.index]
    return rows.assign(
        bound=["" if each is None else each.side or "none" for each in found],
        limit=[np.nan if each is None or each.side is None else each.value for each in found],
    )


def term_intervals(fit: Fit, *terms: str) -> pd.DataFrame:
    """A row for each coefficient and scale of these terms, in each class that has its own.

    `low` and `high` bound each 95% interval. `joint_low` and `joint_high` are widened by
    Bonferroni's rule so that all hold at once, and `excludes_zero` is judged by them. A scale is
    always positive, so it never counts as excluding zero.
    """
    design, chosen = fit.design, [term for term in fit.problem.terms if term.name in terms]
    columns = list(dict.fromkeys(column for term in chosen for column in term.columns))
    rows = coefficient_rows(fit)[
        ["class", "coefficient", "mean", "sd", "low", "high", "bound", "limit"]
    ]
    classes = coefficient_classes(design.classes, design.shape[0])
    index = pd.MultiIndex.from_product([classes, columns], names=["class", "coefficient"])
    table = rows.set_index(["class", "coefficient"]).loc[index].reset_index()
    span = [design.columns.index(column) for column in columns]
    low, _, high = interval(fit.posterior, ALPHA / max(len(table), 1))[..., span].reshape(3, -1)
    table = table.assign(joint_low=low, joint_high=high, excludes_zero=(low > 0) | (high < 0))
    blocks = {block for term in chosen for block in term.blocks}
    scales = rows[
        rows["coefficient"].isin([b.scale_name for b in design.blocks if b.name in blocks])
    ]
    if scales.empty:
        return table
    scales = scales.assign(joint_low=scales["low"], joint_high=scales["high"], excludes_zero=False)
    return pd.concat([table, scales], ignore_index=True)


def wald_statistic(posterior: Posterior, span: Sequence[int]) -> tuple[float, int]:
    """How far these columns' coefficients lie from zero, as a χ², and its degrees of freedom."""
    draws = posterior.flat[..., span].reshape(len(posterior.flat), -1)
    mean = draws.mean(axis=0) if posterior.estimate is None else posterior.estimate[:, span].ravel()
    if np.isnan(mean).any():
        return np.nan, len(mean)
    standardised = mean / draws.std(axis=0)
    correlation = np.atleast_2d(np.corrcoef(draws.T))
    return float(standardised @ np.linalg.solve(correlation, standardised)), len(mean)


def describe_coefficient(row: Any, interval_name: str = "95% interval", ends: str = "") -> str:
    """A row of `coefficient_rows` as an estimate or, if the prior sets it, as a bound."""
    if row["bound"]:
        return f"{describe_bound(row)} (the prior sets its size)"
    return say.estimate(row["mean"], row[f"{ends}low"], row[f"{ends}high"], interval_name)


def describe_bound(row: Any, words: tuple[str, str] = ("above", "below")) -> str:
    if row["bound"] == "none":
        return "unconstrained"
    return f"{words[row['bound'] == 'upper']} {say.signed(row['limit'])}"


def bound_cells(rows: pd.DataFrame, value: str, *blanked: str) -> dict[tuple[int, str], str]:
    """For a Table: the bound in the column `value` of each row that the prior sets."""
    cells: dict[tuple[int, str], str] = {}
    for position, row in enumerate(rows.to_dict("records")):
        if isinstance(row["bound"], str) and row["bound"]:
            cells |= {(position, column): "–" for column in blanked}
            cells[position, value] = describe_bound(row, (">", "<"))
    return cells


def gain_scorer(backend: Backend) -> Scorer:
    """ELPD by leave-one-out, or AIC for a backend without a posterior."""
    return choose_scorers(None, backend)[0]


def paired_gain(score: Score, baseline: Score, scorer: Scorer) -> dict[str, float]:
    """How much better `score` is, with the paired standard error if there is one."""
    gain = score.value - baseline.value if scorer.higher_is_better else baseline.value - score.value
    if score.pointwise is None or baseline.pointwise is None:
        return {"gain": gain, "gain_se": np.nan}
    return {"gain": gain, "gain_se": float(standard_error(score.pointwise - baseline.pointwise))}


def is_clear(gain: float, error: float, scorer: str) -> bool:
    """Whether a gain exceeds both two standard errors and what is small for its score."""
    return bool(gain > np.nanmax([2 * error, SMALL_DIFFERENCE.get(scorer, 0.0)]))
