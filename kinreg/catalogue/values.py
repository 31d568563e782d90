"""What a column holds: measurements with the junk blanked, or identifiers kept exact."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
import pyarrow as pa

from kinreg.catalogue.standard import STANDARD
from kinreg.catalogue.units import Unit
from kinreg.errors import KinregError
from kinreg.tables.cells import MISSING, plain_numerals
from kinreg.tables.columns import find_column, origin

_SENTINELS = [-(10**digits - gap) for digits in range(2, 10) for gap in (1, 0.1, 0.01)]
_SEXAGESIMAL = r"^([+-]?)(\d{1,3})[:\shd°]\s*(\d{1,2})[:\sm'′]\s*(\d{1,2}(?:\.\d*)?)[s\"″]?$"


def measurements(table: pd.DataFrame, name: Hashable) -> np.ndarray:
    """Column `name` as a new float array, with NaN wherever it holds no measurement.

    That is at blanks, infinities, sentinels (-99, -999, -9999 and their kin) and values that are
    impossible for a standard column. Text, or a standard column in other units, is an error.
    """
    label, meaning = find_column(table, name), str(name).lower()
    subject = f"column {label!r} of {origin(table)}"
    _refuse_declared_unit(table.attrs.get("units", {}).get(label), meaning, subject)
    return possible(numbers(table, label, meaning), meaning, subject)


def numbers(table: pd.DataFrame, label: Hashable, meaning: str = "") -> np.ndarray:
    """The finite numbers in a column that are not sentinels, and NaN for the rest."""
    column = table[label]
    if column.dtype.kind in "biuf":
        values = column.to_numpy(dtype=float, na_value=np.nan, copy=True)
    else:
        values = _parse(column, meaning, f"column {label!r} of {origin(table)}")
    values[np.isinf(values)] = np.nan
    low = np.flatnonzero(values <= -99)
    # Single precision turns -99.9 into -99.90000153.
    values[low[np.isin(values[low].clip(-1e30).astype("f4"), np.array(_SENTINELS, "f4"))]] = np.nan
    return values


def possible(values: np.ndarray, name: str, subject: str) -> np.ndarray:
    """`values` without those that the standard column `name` cannot take."""
    if (standard := STANDARD.get(name)) is None:
        return values
    low, high = standard.possible
    impossible = (values < low) | (values > high)
    if standard.is_flag:
        impossible |= (values > 0) & (values < 1)
    if not impossible.any():
        return values
    if _in_other_units(values, name):
        remedy = 'scale = "linear" or "log"' if name.startswith("log_") else 'unit = "..."'
        raise KinregError(
            f"{subject} gives {name} values such as {values[impossible][0]:.6g}, but {name} lies "
            f"between {low:g} and {high:g} ({standard.description}). Convert the column, or say "
            f"what it holds in a column mapping: {name} = {{ from = ..., {remedy} }}."
        )
    return np.where(impossible, np.nan, values)


def identifiers(column: pd.Series) -> pd.Series:
    """A column as exact text without padding. Blanks stay missing, and 12.0 is "12"."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    if column.dtype.kind in "iu":
        return column.convert_dtypes(dtype_backend="pyarrow").astype("string").astype("str")
    if column.dtype.kind == "f":
        exact_below = 2.0**24 if column.dtype.itemsize == 4 else 2.0**53
        _refuse_rounded(column.name, column.abs().max(), exact_below)
    if not isinstance(column.dtype, pd.StringDtype):
        cells = [None if pd.isna(cell) else _text(cell, column.name) for cell in column]
        column = pd.Series(cells, column.index, "str", column.name)
    text = column.astype("str").str.strip()
    return text.mask(text == "")


def _text(cell: object, name: Hashable) -> str:
    if isinstance(cell, float | np.floating) and cell.is_integer():
        _refuse_rounded(name, abs(float(cell)), 2.0**53)
        return str(int(cell))
    return cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)


def _refuse_rounded(name: Hashable, largest: float, exact_below: float) -> None:
    if pd.notna(largest) and largest >= exact_below:
        raise KinregError(
            f"the identifiers in column {name!r}, such as {largest:.6g}, are floating-point "
            "numbers and have lost their last digits. Read the original file with "
            "kinreg.read_table, or export the column as text."
        )


def _parse(column: pd.Series, meaning: str, subject: str) -> np.ndarray:
    text = column.astype("str").str.strip()
    text = text.mask(text.isin(MISSING))
    numerals = plain_numerals(pa.array(text, pa.large_string())).to_pandas()
    values = pd.to_numeric(numerals, errors="coerce").to_numpy(float, na_value=np.nan, copy=True)
    rows = np.flatnonzero(np.isnan(values) & text.notna().to_numpy())
    rest = numerals.iloc[rows]
    if meaning in ("ra", "dec"):
        parts = rest.str.extract(_SEXAGESIMAL)
        size = parts[[1, 2, 3]].to_numpy(float, na_value=np.nan) @ [1, 1 / 60, 1 / 3600]
        values[rows] = np.where(parts[0] == "-", -size, size) * (15 if meaning == "ra" else 1)
    else:
        truth = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
        values[rows] = rest.str.lower().map(truth).to_numpy(float, na_value=np.nan)
    if (unread := rows[np.isnan(values[rows])]).size:
        # Pieces of a long file are indexed by their rows' places in it.
        start = column.index.start if isinstance(column.index, pd.RangeIndex) else 0
        raise KinregError(
            f"{subject} should hold numbers, but row {start + unread[0] + 1:,} has the text "
            f"{text.iloc[unread[0]]!r:.60} ({unread.size:,} such in all). Correct it, or leave the "
            "cell empty if the value is unknown."
        )
    return values


def _in_other_units(values: np.ndarray, name: str) -> bool:
    """Junk is rare or repeats one code. Another unit makes many different values impossible."""
    known = values[~np.isnan(values)]
    if name == "log_mass" and np.mean(known > 1e5) > 0.5:
        return True
    probe = known[:: max(len(known) // 200, 1)]
    low, high = STANDARD[name].possible
    return len(np.unique(probe[(probe < low) | (probe > high)])) >= max(8, 0.15 * len(probe))


def _refuse_declared_unit(declared: str | None, name: str, subject: str) -> None:
    if not (declared and name in STANDARD and (wanted := STANDARD[name].unit)):
        return
    unit = Unit.parse(declared)
    angular_size = name == "log_re" and unit.factor("arcsec") is not None
    if angular_size or unit.h_power or unit.factor(wanted) not in (None, 1.0):
        raise KinregError(
            f"{subject} is declared in {declared}, but {name} is the {STANDARD[name].description}. "
            'Load it with kinreg.load_survey("table", path=...), which converts declared units '
            "(an angular size needs a redshift column)."
        )
