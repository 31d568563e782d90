"""The two kinds of evidence for a term: its coefficients' intervals, and its gain in score."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from kinreg.interfaces.backend import Backend
from kinreg.interfaces.posterior import Posterior
from kinreg.interfaces.scorer import Score, Scorer, standard_error
from kinreg.model.fit import Fit
from kinreg.selection.exhaustive import choose_scorers

ALPHA = 0.05


def interval(posterior: Posterior, alpha: float) -> np.ndarray:
    """The lower end, median and upper end (3, classes - 1, columns) of central intervals."""
    levels = [alpha / 2, 0.5, 1 - alpha / 2]
    if posterior.estimate is None or posterior.standard_error is None:
        return np.quantile(posterior.flat, levels, axis=0)
    steps = np.array([NormalDist().inv_cdf(level) for level in levels])
    return posterior.estimate + steps[:, None, None] * posterior.standard_error


def term_intervals(fit: Fit, term: str) -> pd.DataFrame:
    """A row for each of a term's coefficients, in each class but the reference.

    `low` and `high` bound each 95% interval. `joint_low` and `joint_high` are widened by
    Bonferroni's rule so that all hold at once, and `excludes_zero` is judged by them.
    """
    design, span = fit.design, fit.problem.positions[term]
    index = pd.MultiIndex.from_product(
        [design.classes[1:], [design.columns[j] for j in span]], names=["class", "coefficient"]
    )
    summary = fit.summary()
    own = summary.loc[index if summary.index.nlevels > 1 else index.droplevel("class")]
    table = own.set_axis(index)[["mean", "sd", "q2.5", "q97.5"]]
    table = table.rename(columns={"q2.5": "low", "q97.5": "high"})
    low, _, high = interval(fit.posterior, ALPHA / len(index))[..., span].reshape(3, -1)
    joint = table.assign(joint_low=low, joint_high=high, excludes_zero=(low > 0) | (high < 0))
    return joint.reset_index()


def gain_scorer(backend: Backend) -> Scorer:
    """ELPD by leave-one-out, or AIC for a backend without a posterior."""
    return choose_scorers(None, backend)[0]


def paired_gain(score: Score, baseline: Score, scorer: Scorer) -> dict[str, float]:
    """How much better `score` is, with the paired standard error if there is one."""
    gain = score.value - baseline.value if scorer.higher_is_better else baseline.value - score.value
    if score.pointwise is None or baseline.pointwise is None:
        return {"gain": gain, "gain_se": np.nan}
    return {"gain": gain, "gain_se": float(standard_error(score.pointwise - baseline.pointwise))}


def with_error(value: float, error: float) -> str:
    return f"{value:+.1f}" + (f" ± {error:.1f}" if np.isfinite(error) else "")
