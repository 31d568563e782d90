"""How a table of results is shown, on the page and in LaTeX alike: headings, digits, captions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kinreg import wording as say
from kinreg.interfaces.analysis import Table
from kinreg.report.contents import SCORE_PARTS, Sheet

BLANK = "–"
_SCORES = say.SCORES | {"elpd_loo": "ELPD"}
_SCORE_HEADINGS = {
    name + part: form.format(label)
    for name, label in _SCORES.items()
    for part, form in SCORE_PARTS.items()
} | {"elpd": "ELPD", "gain": "Gain", "gain_se": "SE(gain)", "score": "Score"}
# For the columns that many tables have.
_HEADINGS = (
    _SCORE_HEADINGS
    | {f"q{p}": f"{p}%" for p in (2.5, 16, 50, 84, 97.5)}
    | {"n": "N", "sd": "SD", "systematic_sd": "Systematic SD", "p_value": "p", "one-se": "One-SE"}
    | {"low": "2.5%", "high": "97.5%", "ess": "ESS", "r_hat": "R-hat", "pareto_k": "Pareto k"}
    | {"ess_bulk": "Bulk ESS", "ess_tail": "Tail ESS", "mcse_mean": "MCSE", "mcse_sd": "MCSE(SD)"}
)
_DECIMALS = (
    dict.fromkeys([*_SCORE_HEADINGS, "prior_sensitivity"], 2)
    | dict.fromkeys(("ess", "ess_bulk", "ess_tail", "galaxies"), 0)
    | dict.fromkeys(("weight", "share", "r_hat"), 3)
)
_TERMS = {"coefficient", "predictor", "predictors", "column", "best", "chosen", "one-se"}


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[str]
    values: list[float] | None
    """The unrounded numbers, if the column holds numbers."""
    names_terms: bool = False


@dataclass(frozen=True)
class ShownTable:
    """A table ready to be typeset."""

    name: str
    title: str
    caption: str
    columns: list[Column]
    rows: int
    simulated: bool


def lay_out(name: str, sheet: Sheet, most: int) -> ShownTable:
    """One of a study's tables, cut to its first `most` rows."""
    table, analysis = sheet.table, sheet.analysis
    title = table.title or say.capital(sheet.name.replace("_", " "))
    notes = ["Simulated data"] if sheet.simulated else []
    if analysis is not None and analysis.entry:
        notes.append(f"{say.capital(analysis.name)}: {say.proper(analysis.entry)}")
    notes.append(table.caption.rstrip(".") or title)
    if analysis is not None and analysis.entry:
        title = f"{say.proper(analysis.entry)}: {title[0].lower()}{title[1:]}"
    if (rows := len(table.frame)) > most:
        notes.append(f"Only the first {most:,} of {rows:,} rows are shown; see {name}.csv")
    columns = [
        _column(str(label), values, table)
        for label, values in table.frame.head(most).items()
        if label not in table.hidden and not _is_empty_text(values)
    ]
    return ShownTable(
        name, title, ". ".join(notes) + ".", columns, min(rows, most), sheet.simulated
    )


def _is_empty_text(values: pd.Series) -> bool:
    is_text = len(values) and pd.api.types.is_string_dtype(values.dropna())
    return bool(is_text and not values.fillna("").any())


def _column(label: str, values: pd.Series, table: Table) -> Column:
    heading = (
        table.headings.get(label) or _HEADINGS.get(label) or say.capital(label.replace("_", " "))
    )
    numbers = None
    if not pd.api.types.is_numeric_dtype(values) or pd.api.types.is_bool_dtype(values):
        cells = [text_of(value) for value in values]
    else:
        numbers = values.to_numpy(dtype=float, na_value=np.nan)
        # A column that the table names for itself may be a user's, in any units.
        usual = None if label in table.headings else _DECIMALS.get(label)
        fixed = 0 if pd.api.types.is_integer_dtype(values) else table.decimals.get(label, usual)
        largest = np.abs(numbers[np.isfinite(numbers)]).max(initial=0)
        decimals = 2 + int(largest < 1) + int(largest < 0.1) if fixed is None else fixed
        cells = [_number(value, decimals, small=fixed is None) for value in numbers]
    cells = [table.cells.get((row, label), cell) for row, cell in enumerate(cells)]
    return Column(heading, cells, None if numbers is None else numbers.tolist(), label in _TERMS)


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
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return BLANK
    if isinstance(value, float | np.floating):
        value = float(value)
        return _number(value, 0 if abs(value) >= 100 or value % 1 == 0 else 3)
    return str(value)
