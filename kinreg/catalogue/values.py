"""What a column holds: measurements with the junk blanked, and limits apart from them."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from kinreg.catalogue.companions import UPPER, flag_label, limit_sides
from kinreg.catalogue.numerals import parse_numbers
from kinreg.catalogue.placeholders import WITHOUT_FILLS, distant_fill_values, fill_values
from kinreg.catalogue.standard import STANDARD
from kinreg.catalogue.units import Unit
from kinreg.errors import KinregError
from kinreg.tables import find_column, origin

# The share of a column's values past which they are no longer a few bad cells.
_TOO_MANY = 0.15


def has(table: pd.DataFrame, *names: Hashable) -> bool:
    """Whether a table has all the named columns, in any letter case.

    Examples
    --------
    >>> has(pd.DataFrame({"RA": [10.0]}), "ra")
    True
    """
    return all(find_column(table, name, required=False) is not None for name in names)


def measurements(table: pd.DataFrame, name: Hashable) -> np.ndarray:
    """A column's numbers, with NaN wherever it holds no measurement.

    That is at blanks, infinities, fill values (-99, 9999, 1e20 and their kin), flagged limits and
    values that are impossible for a standard column.

    Parameters
    ----------
    table : pandas.DataFrame
    name : str
        The column, in any letter case. Text, or a standard column in other units, is an error.

    Returns
    -------
    numpy.ndarray
        A new array of floats.

    Examples
    --------
    >>> measurements(pd.DataFrame({"x": [1.5, -99, 2], "l_x": ["", "", "<"]}), "x").tolist()
    [1.5, nan, nan]
    """
    values, sides = values_and_sides(table, name)
    if sides is not None:
        values[sides != ""] = np.nan
    return values


def upper_limits(table: pd.DataFrame, name: Hashable) -> np.ndarray:
    """A column's upper limits, with NaN wherever it holds none.

    Parameters
    ----------
    table : pandas.DataFrame
    name : str
        The column. Its limits are the cells with "<" in the column `l_` + `name`.

    Returns
    -------
    numpy.ndarray
        A new array of floats.

    Examples
    --------
    >>> upper_limits(pd.DataFrame({"x": [1.5, 2], "l_x": ["", "<"]}), "x").tolist()
    [nan, 2.0]
    """
    if flag_label(table, find_column(table, name)) is None:
        return np.full(len(table), np.nan)
    values, sides = values_and_sides(table, name)
    return np.where(sides == UPPER, values, np.nan)


def values_and_sides(table: pd.DataFrame, name: Hashable) -> tuple[np.ndarray, np.ndarray | None]:
    """A column's measurements and limits together, and which are limits if any can be."""
    label, meaning = find_column(table, name), str(name).lower()
    subject = describe_column(table, label)
    _refuse_declared_unit(table.attrs.get("units", {}).get(label), meaning, subject)
    values = possible(numbers(table, label, meaning), meaning, subject)
    flags = flag_label(table, label)
    return values, None if flags is None else limit_sides(table[flags])


def numbers(
    table: pd.DataFrame,
    label: Hashable,
    meaning: str = "",
    *,
    real: bool = False,
    hours: bool = True,
) -> np.ndarray:
    """The finite numbers in a column, without its fill values unless they are `real`."""
    values = parse_numbers(table[label], meaning, describe_column(table, label), hours=hours)
    real = real or is_real(table, label)
    if not _within(values, *WITHOUT_FILLS):
        values[np.isinf(values) if real else np.isinf(values) | fill_values(values)] = np.nan
    if not real and (meaning not in STANDARD or meaning != str(label).lower()):
        values[distant_fill_values(values)] = np.nan
    return values


def possible(values: np.ndarray, name: str, subject: str) -> np.ndarray:
    """`values` without those that the standard column `name` cannot take."""
    if (standard := STANDARD.get(name)) is None:
        return values
    low, high = standard.possible
    if not standard.is_flag and _within(values, low, high):
        return values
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


def is_real(table: pd.DataFrame, label: Hashable) -> bool:
    """Whether a mapping has said that a column's values are all measurements."""
    return str(label).lower() in map(str.lower, table.attrs.get("kinreg", {}).get("real", ()))


def describe_column(table: pd.DataFrame, label: Hashable) -> str:
    return f"column {label!r} of {origin(table)}"


def blanking_notes(name: Hashable, given: pd.Series, values: Any) -> list[str]:
    """A note that counts the cells of `given` that have no value in `values`, if any have none."""
    blank = pd.isna(values)
    count = np.sum(blank & given.notna().to_numpy()) if blank.any() else 0
    note = f"Blanked {count:,} of {name}'s values: sentinels, impossible or not convertible."
    return [note] if count else []


def _within(values: np.ndarray, low: float, high: float) -> bool:
    """Whether all the known values are. It is several times quicker than comparing each."""
    least, greatest = np.fmin.reduce(values, initial=high), np.fmax.reduce(values, initial=low)
    return bool(least >= low and greatest <= high)


def _in_other_units(values: np.ndarray, name: str) -> bool:
    """Junk is rare or repeats one code. Another unit makes many different values impossible."""
    known, standard = values[~np.isnan(values)], STANDARD[name]
    if name == "log_mass" and np.mean(known > 1e5) > 0.5:
        return True
    probe = known[:: max(len(known) // 200, 1)]
    low, high = standard.possible
    impossible = (probe < low) | (probe > high)
    if len(np.unique(probe[impossible])) >= max(8, _TOO_MANY * len(probe)):
        return True
    if standard.usual is None:
        return False
    # A short column of linear values has few that are impossible, among many that are unusual.
    linear = (probe > 0) & ~np.isin(probe, (99, 999))
    unusual = np.unique(probe[linear & ((probe < standard.usual[0]) | (probe > standard.usual[1]))])
    enough = max(min(len(probe), 2), _TOO_MANY * len(probe))
    return bool((linear & impossible).any() and len(unusual) >= enough)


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
