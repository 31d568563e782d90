"""The levels of a category, which are the same however a column's type or file spells them."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

import numpy as np
import pandas as pd

from kinreg.catalogue import STANDARD, fill_values, identifiers, measurements
from kinreg.tables import find_column
from kinreg.tables.cells import MISSING

_NUMERAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?|[+-]?inf", re.ASCII)
_EXACT = 2**24  # past which a float may be taken for an identifier that has lost digits
_TRUTH = {"true": "1", "false": "0"}


def categories(table: pd.DataFrame, column: str) -> pd.Categorical:
    """A column as text labels, with blanks and sentinels missing.

    The categories are the labels present: in a categorical column's own order, otherwise sorted.
    """
    codes, spellings = _spellings(table, column)
    labels = pd.Series([_label(spelling) for spelling in spellings], dtype="str")
    values = pd.to_numeric(labels.where(labels.str.fullmatch(_NUMERAL.pattern))).astype(float)
    labels = labels.mask(labels.isin(MISSING) | _is_sentinel(values))
    if not isinstance(table[find_column(table, column)].dtype, pd.CategoricalDtype):
        labels = labels[pd.DataFrame({0: values, 1: labels}).sort_values([0, 1]).index]
    merged, _ = pd.factorize(labels.map(level_key, na_action="ignore"))
    positions = np.append(merged[labels.index.argsort()], -1)
    codes_present, first = np.unique(merged, return_index=True)
    first = first[codes_present >= 0]
    return pd.Categorical.from_codes(positions[codes], labels.iloc[first].array)


def level_codes(table: pd.DataFrame, column: str, levels: Sequence[str]) -> np.ndarray:
    """Each row's position among `levels`, or -1 if it has none of them."""
    codes, spellings = _spellings(table, column)
    exact = {level: position for position, level in enumerate(levels)}
    loose = {level_key(level): position for level, position in exact.items()}
    positions = [exact.get(text, loose.get(level_key(text), -1)) for text in spellings]
    return np.array([*positions, -1], dtype=np.int64)[codes]


def level_labels(values: Iterable[object]) -> tuple[str, ...]:
    """The labels that `categories` would give these values, each once."""
    texts = (str(int(value) if isinstance(value, bool) else value).strip() for value in values)
    return tuple({level_key(text): _label(text) for text in texts}.values())


def level_key(text: str) -> str:
    """The same for every spelling of one value, such as 1, 1.0, "01" and true."""
    if not _NUMERAL.fullmatch(text):
        return _TRUTH.get(text.lower(), text)
    exact, value = Decimal(text), float(text)
    if exact.is_finite() and exact == int(exact):
        return str(int(exact))
    # Single precision turns 0.1 into 0.10000000149.
    single = np.float32(value)
    return str(single) if abs(float(single) - value) <= 1e-14 * abs(value) else f"{value:.15g}"


def holds_labels(table: pd.DataFrame, column: str) -> bool:
    """Whether a column is categorical or mostly words. Numbers with a stray word are not."""
    name = find_column(table, column, required=False)
    if name is None or table[name].dtype.kind not in "OSU":
        return False
    if (standard := STANDARD.get(column.lower())) and standard.is_predictor:
        return False
    counts = categories(table, column).value_counts()
    keys = counts.index.astype("str").map(level_key).str.lower()
    if keys.isin(["0", "1", "yes", "no"]).all():
        return False
    if isinstance(table[name].dtype, pd.CategoricalDtype):
        return True
    # Typeset numbers, limits and values with errors are measurements too.
    words = ~keys.str.fullmatch(r"[<>≤≥]?\s*[+−-]?[\d.,]+([ed][+−-]?\d+)?(\s*(±|\+/?-).*)?")
    return bool(counts[words].sum() > counts[~words].sum())


def _spellings(table: pd.DataFrame, column: str) -> tuple[np.ndarray, list[str]]:
    """Each row's position among the column's distinct values (-1 if blank), and their text."""
    values = table[find_column(table, column)]
    standard = STANDARD.get(column.lower())
    if standard and standard.is_predictor and pd.api.types.is_numeric_dtype(values):
        values = pd.Series(measurements(table, column))
    codes, distinct = pd.factorize(values, sort=isinstance(values.dtype, pd.CategoricalDtype))
    cells = pd.Series(distinct, name=column)
    if cells.dtype.kind == "b":
        cells = cells.astype(int)
    if cells.dtype.kind == "f":
        cells = cells.mask(_is_sentinel(cells.astype(float)) & (cells.abs() > _EXACT))
    return codes, identifiers(cells).fillna("").tolist()


def _label(text: str) -> str:
    return level_key(text) if _NUMERAL.fullmatch(text) and not text.isdigit() else text


def _is_sentinel(values: pd.Series) -> np.ndarray:
    """Fill values, but not 9999 among groups that are numbered about that far."""
    numbers = values.to_numpy(float, na_value=np.nan)
    is_fill = fill_values(numbers) | np.isinf(numbers)
    highest = np.nanmax(numbers[~is_fill], initial=0)
    return is_fill & ((numbers < 0) | (numbers > 2 * highest))
