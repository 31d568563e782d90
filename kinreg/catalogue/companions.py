"""The columns that go with a measurement: its error, and the flag that makes it a limit."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from kinreg.tables import find_column

UPPER, LOWER = "<", ">"
_SIDES = {"<": UPPER, "<=": UPPER, "<<": UPPER, "≤": UPPER}
_SIDES |= {">": LOWER, ">=": LOWER, ">>": LOWER, "≥": LOWER}


def error_column(name: Hashable) -> str:
    """What the column of a column's errors, one standard deviation each, is called.

    Examples
    --------
    >>> error_column("log_sfr")
    'log_sfr_err'
    """
    return f"{name}_err"


def limit_column(name: Hashable) -> str:
    """What the column that marks a column's limits with "<" or ">" is called, as in VizieR.

    Examples
    --------
    >>> limit_column("log_sfr")
    'l_log_sfr'
    """
    return f"l_{name}"


def with_companions(table: pd.DataFrame, names: Iterable[Hashable]) -> list[Hashable]:
    """Columns to keep when taking part of a table, so that no limit becomes a measurement.

    Parameters
    ----------
    table : pandas.DataFrame
    names : iterable of str
        The columns wanted. One that the table lacks is left out.

    Returns
    -------
    list
        The table's labels for them, each followed by those of its errors and limit flags.

    Examples
    --------
    >>> with_companions(pd.DataFrame({"x": [1], "l_x": ["<"], "y": [2]}), ["x"])
    ['x', 'l_x']
    """
    found = []
    for name in names:
        if (label := find_column(table, name, required=False)) is not None:
            errors = find_column(table, error_column(label), required=False)
            found += [label, errors, flag_label(table, label)]
    return [label for label in dict.fromkeys(found) if label is not None]


def flag_label(table: pd.DataFrame, label: Hashable) -> Hashable | None:
    """The column of `label`'s limit flags. A luminosity L_X beside a position X is not one."""
    flags = find_column(table, limit_column(label), required=False)
    if flags is None or (table[flags].dtype.kind in "iuf" and table[flags].notna().any()):
        return None
    return flags


def limit_sides(flags: pd.Series) -> np.ndarray:
    """UPPER or LOWER at each limit, and empty text elsewhere. True, 1 and yes mean upper."""
    codes, marks = pd.factorize(flags)
    spelled = (str(mark).strip().lower() for mark in marks)
    truth = ("true", "1", "1.0", "yes")
    return np.array([*(UPPER if m in truth else _SIDES.get(m, "") for m in spelled), ""])[codes]


def as_flags(sides: np.ndarray) -> pd.api.extensions.ExtensionArray:
    """`limit_sides` as a table's column, which is blank at a measurement."""
    return pd.Series(sides, dtype="str").mask(sides == "").array
