"""Comparing fits galaxy by galaxy."""

from typing import Any

import numpy as np
import pandas as pd

from kinreg.errors import KinregError
from kinreg.interfaces.scorer import Scorer, standard_error
from kinreg.model.fit import Fit
from kinreg.registry import Choice, create

_ROUNDING = 1e-6


def is_tie(difference: Any, mcse: Any, other_mcse: float) -> Any:
    """Whether a difference is within twice its Monte Carlo error."""
    return np.abs(difference) <= 2 * np.hypot(mcse, other_mcse) + _ROUNDING


def compare(*fits: Fit, scorer: Choice[Scorer] = "elpd_loo") -> pd.DataFrame:
    """Rank fits of the same galaxies, best first.

    Parameters
    ----------
    *fits
        Two or more results of `kinreg.fit`.
    scorer
        A name, a dict of its name and settings, or an instance.

    Returns
    -------
    pandas.DataFrame
        Indexed by position in the call. `diff` is each score less the best, `diff_se` its paired
        standard error, and `tie` marks the models that Monte Carlo error cannot tell from the best.

    Examples
    --------
    >>> import kinreg
    >>> table = kinreg.classify(kinreg.load_survey("simulated"))
    >>> fits = (kinreg.fit(table, predictors=[name]) for name in ("log_sigma5", "log_mass"))
    >>> compare(*fits).index.tolist()
    [1, 0]
    """
    if len(fits) < 2 or not all(isinstance(fit, Fit) for fit in fits):
        raise KinregError("compare needs two or more results of kinreg.fit, not loaded models.")
    _require_same_rows(fits)
    chosen = create(Scorer, scorer)
    scores = [fit.score(chosen) for fit in fits]
    best = (max if chosen.higher_is_better else min)(scores, key=lambda score: score.value)
    table = pd.DataFrame(
        {
            "predictors": fit.problem.predictors,
            chosen.name: score.value,
            "se": score.se,
            "diff": score.value - best.value,
            "diff_se": np.nan
            if score.pointwise is None
            else float(standard_error(score.pointwise - best.pointwise)),
            "tie": score is not best and is_tie(score.value - best.value, score.mcse, best.mcse),
        }
        for fit, score in zip(fits, scores, strict=True)
    )
    return table.sort_values(chosen.name, ascending=not chosen.higher_is_better, kind="stable")


def _require_same_rows(fits: tuple[Fit, ...]) -> None:
    # Without identifiers, two catalogues can share an index and labels but not their values.
    first, *others = (fit.problem for fit in fits)
    for other in others:
        weights: list[Any] = [first.design.weights, other.design.weights]
        if not np.array_equal(*weights):
            raise KinregError("These fits differ in their weights, so their scores do not compare.")
        if first.fingerprint() != other.fingerprint() or not _same_values(first, other):
            raise KinregError(
                "These fits differ in their rows, row order or labels "
                f"({len(first.sample):,} and {len(other.sample):,} galaxies), so their scores do "
                "not compare. Fit both to one table that has every predictor, or use search."
            )


def _same_values(first: Any, other: Any) -> bool:
    """Whether the columns that two designs share are the same, up to their units."""
    for column in set(first.design.columns[1:]) & set(other.design.columns[1:]):
        a, b = (p.design.x[:, p.design.columns.index(column)] for p in (first, other))
        if first.design.starts is not None or other.design.starts is not None:
            continue  # possible rows differ with the errors assumed and the other inputs
        if not np.allclose(a / a.std(), b / b.std(), atol=1e-4):
            return False
    return True
