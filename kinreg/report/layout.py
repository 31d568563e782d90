"""How a table of results is shown, on the page and in LaTeX alike: headings, digits, captions."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kinreg.model.fit import Fit
from kinreg.study.result import Study

BLANK = "–"
_CHECKED = "Fractions observed, and predicted by simulating the classes from the model"
_CAPTIONS = {
    "cuts": "Each cut, with the galaxies that it removed and left",
    "coefficients": "Coefficients of the adopted model, in log odds, with their percentiles",
    "search": "Every model of the search, best first. Δ is the difference from the best, and its "
    "standard error (SE) is paired",
    "wider_search": "Every model of the wider search, best first",
    "lasso": "The LASSO path and its cross-validated deviance",
    "overall": _CHECKED,
    "binned": f"{_CHECKED}, in bins",
    "calibration": "Observed fractions in bins of predicted probability",
    "added_value": "The tested predictor's coefficient, its 95% interval and the gain in score: "
    "given nothing, mass or the adopted model, on the study's rows and on all usable rows",
    "detectable_effect": "The smallest coefficients that the sample would detect, by simulation",
    "attrition": "Galaxies lost at each cut against those kept. The difference is standardised",
    "selection_scores": "Held-out ELPD of the search's choice. A naive choice saw the galaxies "
    "that it predicts, and an honest one did not",
    "selection_frequencies": "Share of the folds in which each predictor is chosen",
    "selection_folds": "The models chosen in each fold",
    "model_weights": "Each model's weight, and its share of the averaged model",
    "inclusion_weights": "Summed weight of the models that hold each predictor",
    "robustness": "The study repeated under other choices. Mean and interval are the tested "
    "predictor's, and b is a coefficient of the baseline's model",
    "critical_mass": "Other shapes against a straight line in the log odds. The choice of its "
    "break flatters the broken line",
    "break_scan": "Twice the log likelihood ratio of each break against a straight line",
    "fraction": "The predicted fraction. Expected: uncertain through the coefficients. Realised: "
    "also through each galaxy's class. Population: also through which galaxies were drawn",
    "groups": "The predicted fraction in each group",
}
_TITLES = {"lasso": "LASSO path", "overall": "Overall check", "binned": "Binned checks"}
_SCORES = {"elpd_loo": "ELPD", "kfold": "K-fold ELPD", "aic": "AIC", "bic": "BIC"}
_SCORE_PARTS = {"": "{}", "_diff": "Δ{}", "_diff_se": "SE(Δ{})", "_se": "SE({})"}
_SCORE_HEADINGS = {
    name + part: form.format(label)
    for name, label in _SCORES.items()
    for part, form in _SCORE_PARTS.items()
} | {"elpd": "ELPD", "gain": "Gain", "gain_se": "SE(gain)", "score": "Score"}
_HEADINGS = (
    _SCORE_HEADINGS
    | {f"q{p}": f"{p}%" for p in (2.5, 16, 50, 84, 97.5)}
    | {f"observed_q{p}": f"Obs. {p}%" for p in (16, 84)}
    | {f"simulated_q{p}": f"Pred. {p}%" for p in (16, 84)}
    | {"n": "N", "n_lost": "N lost", "n_kept": "N kept", "sd": "SD", "z": "z", "p_value": "p"}
    | {"low": "2.5%", "high": "97.5%", "ess": "ESS", "r_hat": "R-hat", "one-se": "One-SE"}
    | {"ess_bulk": "Bulk ESS", "ess_tail": "Tail ESS", "mcse_mean": "MCSE", "mcse_sd": "MCSE(SD)"}
    | {"lambda": "λ", "cv_deviance": "Deviance", "cv_se": "SE", "pareto_k": "Pareto k"}
    | {"above_mcse": "MCSE(above)", "below_mcse": "MCSE(below)"}
)
_DECIMALS = dict.fromkeys(_SCORE_HEADINGS, 2) | dict.fromkeys(
    ("ess", "ess_bulk", "ess_tail", "galaxies", "size"), 0
)
_DECIMALS |= dict.fromkeys(("observed_q16", "observed_q84", "simulated_q16", "simulated_q84"), 3)
_DECIMALS |= dict.fromkeys(("observed", "predicted", "weight", "share", "r_hat"), 3)
_DECIMALS |= {"difference": 2, "z": 1}
_TERMS = {"coefficient", "predictor", "predictors", "column", "best", "chosen", "one-se"}
# The CSV files keep what a reader can do without.
_UNSHOWN = {"predicted_sd", "simulated_min", "simulated_q50", "simulated_max", "centre"}


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[str]
    values: list[float] | None
    """The unrounded numbers, if the column holds numbers."""
    names_terms: bool = False


@dataclass(frozen=True)
class Layout:
    """A table ready to be typeset."""

    name: str
    title: str
    caption: str
    columns: list[Column]
    rows: int
    simulated: bool


def is_simulated(study: Study, name: str) -> bool:
    """Whether the table `name` rests on simulated galaxies."""
    target, _ = _origin(study, name)
    return study.simulated or (target is not None and study.targets[target].simulated)


def _origin(study: Study, name: str) -> tuple[str | None, str]:
    """The other survey that `name` is about, if any, and its kind."""
    for target in sorted(study.targets, key=len, reverse=True):
        stem = f"{target.replace('.', '_', 1)}_"
        if name.startswith(stem):
            return target, name.removeprefix(stem)
    return None, name


def lay_out(study: Study, name: str, table: pd.DataFrame, most: int) -> Layout:
    """One of `study.tables()`, cut to its first `most` rows."""
    target, kind = _origin(study, name)
    caption = _CAPTIONS.get(kind, kind.replace("_", " ").capitalize())
    simulated = is_simulated(study, name)
    notes = ["Simulated data"] * simulated
    if target is not None:
        purpose, _, survey = target.partition(".")
        notes.append(f"{purpose.capitalize()}: {survey}")
    notes.append(caption)
    if kind == "coefficients":
        notes += _how_to_read(study.fit)
    if len(table) > most:
        notes.append(f"Only the first {most:,} of {len(table):,} rows are shown; see {name}.csv")
    shown = table.head(most)
    hidden = _hidden(study, kind, shown)
    columns = [
        _column(str(label), values, kind) for label, values in shown.items() if label not in hidden
    ]
    title = _TITLES.get(kind) or kind.replace("_", " ").capitalize()
    title = title if target is None else f"{target.partition('.')[2]}: {title.lower()}"
    return Layout(name, title, ". ".join(notes) + ".", columns, len(shown), simulated)


def _how_to_read(fit: Fit) -> Iterator[str]:
    """Without the centres, nobody could use the intercept."""
    yield f"The reference class is {fit.classes[0]}"
    factors = (factor for term in fit.card.terms for factor in term.factors)
    if centres := {f.column: f.centre for f in factors if f.kind == "continuous"}:
        listed = (f"{name} at " + f"{at:.5g}".replace("-", "−") for name, at in centres.items())
        yield f"Predictors are centred: {', '.join(listed)}"
    if not fit.has_intervals:
        yield "A dash marks a coefficient with no finite estimate"


def _hidden(study: Study, kind: str, table: pd.DataFrame) -> set[Any]:
    if kind.endswith("search") and study.search is not None:
        scores = (scorer.name + part for scorer in study.search.scorers for part in _SCORE_PARTS)
        return set(table) - {"predictors", "size", "error", *scores}
    if kind == "lasso":
        return set()
    hidden = set(_UNSHOWN) | ({"lower", "upper"} if "bin" in table else set())
    if "joint_low" in table and np.allclose(table["joint_low"], table["low"], equal_nan=True):
        hidden |= {"joint_low", "joint_high"}
    if "note" in table and not table["note"].fillna("").any():
        hidden.add("note")
    if "class" in table and set(table["class"]) == {"slow"} and kind == "added_value":
        hidden.add("class")
    return hidden


def _column(label: str, values: pd.Series, kind: str) -> Column:
    heading = _heading(label, kind)
    if not pd.api.types.is_numeric_dtype(values) or pd.api.types.is_bool_dtype(values):
        return Column(heading, [text_of(value) for value in values], None, label in _TERMS)
    numbers = values.to_numpy(dtype=float, na_value=np.nan)
    fixed = 0 if pd.api.types.is_integer_dtype(values) else _DECIMALS.get(label)
    if fixed is None or kind == "lasso":
        largest = np.abs(numbers[np.isfinite(numbers)]).max(initial=0)
        cells = [_number(value, 2 + int(largest < 1) + int(largest < 0.1)) for value in numbers]
    else:
        cells = [_number(value, fixed, small=False) for value in numbers]
    return Column(heading, cells, numbers.tolist())


def _heading(label: str, kind: str) -> str:
    if kind == "lasso" and label not in ("lambda", "cv_deviance", "cv_se"):
        return label
    if kind == "robustness" and label[:2] in ("b_", "n_"):
        return f"{'b' if label[0] == 'b' else 'N'}({label[2:]})"
    return _HEADINGS.get(label) or label.replace("_", " ").capitalize()


def _number(value: float, decimals: int, small: bool = True) -> str:
    """With `small`, a value that would round away keeps two digits: its units may be tiny."""
    if np.isnan(value):
        return BLANK
    if abs(value) >= 1e9 or (small and 0 < abs(value) < 10**-decimals):
        text = f"{value:.2g}".replace("inf", "∞")
    else:
        text = f"{value:z,.{decimals}f}"
    return text.replace("-", "−", int(value < 0))


def text_of(value: Any) -> str:
    """Any one value as a cell."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if pd.isna(value):
        return BLANK
    if isinstance(value, float | np.floating):
        value = float(value)
        return _number(value, 0 if abs(value) >= 100 or value % 1 == 0 else 3)
    return str(value)
