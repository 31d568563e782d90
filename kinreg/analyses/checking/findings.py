"""What a check or a validation shows, as sentences, tables and a figure."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from kinreg import wording as say
from kinreg.analyses.checking.figures import predictive_checks
from kinreg.analyses.evidence import ALPHA
from kinreg.checks import Agreement, Distribution
from kinreg.interfaces.analysis import Plot, Table

SECTION = "Checks and validation"

_FRACTIONS = "Fractions observed, and predicted by simulating the classes from the model"
_STATISTICS = "Statistics of the outcome as observed, and in surveys simulated from the model"
_TITLES = {"overall": "Overall check", "binned": "Binned checks"}
_HIDDEN = {"predicted_sd", "simulated_min", "simulated_q50", "simulated_max", "centre"}
_POINTS = (2.5, 16, 84, 97.5)
_HEADINGS = {f"observed_q{p}": f"Obs. {p}%" for p in _POINTS}
_HEADINGS |= {f"simulated_q{p}": f"Pred. {p}%" for p in _POINTS}


def tables(result: Agreement | Distribution) -> dict[str, Table]:
    compared = _STATISTICS if isinstance(result, Distribution) else _FRACTIONS
    captions = {
        "overall": compared,
        "binned": f"{compared}, in bins",
        "calibration": "Observed fractions in bins of predicted probability",
        "histogram": "The share of galaxies in each bin of the outcome, observed and simulated",
    }
    return {
        name: Table(
            frame,
            captions.get(name, ""),
            title=_TITLES.get(name, ""),
            headings=_HEADINGS,
            decimals=dict.fromkeys([*_HEADINGS, "observed", "predicted"], 3),
            hidden=_HIDDEN | ({"lower", "upper"} if "bin" in frame else set()),
        )
        for name, frame in result.tables().items()
    }


def plot(result: Agreement | Distribution, title: str, galaxies: str) -> Plot:
    if isinstance(result, Distribution):
        caption = (
            f"{say.capital(say.noun(result.outcome))} simulated from the model, for {galaxies}. "
            "First its distribution, then its mean and spread in bins. Bands hold 68% and 95% of "
            "the simulations."
        )
    else:
        caption = (
            f"Classes simulated from the model, for {galaxies}. First the total number, then "
            "fractions in bins. Points are observed, with 68% binomial intervals. Boxes hold 68% "
            "of the simulations, and whiskers all of them."
        )
    return Plot(partial(predictive_checks, result), title, caption, panels=0, section=SECTION)


def skill(result: Agreement | Distribution, has_predictors: bool) -> dict[str, Any]:
    """Its scores, for the report's diagnostics."""
    if isinstance(result, Distribution):
        return {"Log score per galaxy": result.log_score}
    scores = {
        "Log score per galaxy": result.skill.log_score,
        "Log score with no predictors": result.skill.baseline_log_score,
        "Brier score": result.skill.brier,
        "Brier score with no predictors": result.skill.baseline_brier,
    }
    return scores | ({"Area under the ROC curve": result.skill.auc} if has_predictors else {})


def misses(result: Distribution) -> str:
    """How the whole distribution of a measured outcome compares, as a clause."""
    overall, outcome = result.overall, say.noun(result.outcome)
    off = overall[overall["p_value"] < ALPHA / len(overall)]
    if off.empty:
        return f"the model reproduces the overall distribution of {outcome}"
    parts = []
    for row in off.to_dict("records"):
        name = {"sd": "spread"}.get(row["statistic"], row["statistic"])
        seen, expected = row["observed"], row["simulated_q50"]
        if name in ("mean", "spread"):
            parts.append(f"its {name} ({seen:.3g} seen, {expected:.3g} predicted)")
        else:
            parts.append(
                f"the share {name} ({say.percent(seen)} seen, {say.percent(expected)} predicted)"
            )
    return f"the model misses the distribution of {outcome} in {say.listed(parts)}"


def bins(result: Agreement | Distribution) -> Iterator[str]:
    if len(binned := result.binned):
        off = binned[binned["p_value"] < ALPHA]
        where = f" (in {say.model(off['column'].unique())})" if len(off) else ""
        what = "binned statistic" if isinstance(result, Distribution) else "binned count"
        yield (
            f"Of {say.count(len(binned), what)}, {len(off) or 'none'} "
            f"{'lie' if len(off) > 1 else 'lies'} outside the model's 95% range{where}; chance "
            f"would put up to {ALPHA * len(binned):.1f} there."
        )
