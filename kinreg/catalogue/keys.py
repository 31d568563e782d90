"""Identifiers: kept exact, matched however they were written, refused if digits are lost."""

from collections.abc import Hashable
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa

from kinreg.errors import KinregError
from kinreg.tables.arrow import all_text

# A whole number as a program prints a float: 12.0, 1e+05 or 1.23457E+11, but not the name 2E12.
_AS_FLOAT = r"\d+\.0+|\d(?:\.\d+[eE]\+?|[eE]\+)\d\d?"
_EXACT_BELOW = 2**53
# A spreadsheet shows a number of 12 digits or more to 6 of them, and keeps 15 at most.
_SPREADSHEET_ROUNDED = (r"\d{6}0{6,}", r"\d{15}0{2,}")
_NO_IDENTIFIER = r"-9{2,}"
_SPACES = b" \t\n\v\f\r\x1c\x1d\x1e\x1f"


def identifiers(column: pd.Series) -> pd.Series:
    """A column as exact text without padding. Blanks stay missing, and 12.0 is "12".

    Parameters
    ----------
    column : pandas.Series
        Identifiers of any type. Long ones that were rounded on their way here are an error.

    Returns
    -------
    pandas.Series
        Text, on the same index.

    Examples
    --------
    >>> identifiers(pd.Series([12.0, " 0017 "])).tolist()
    ['12', '0017']
    """
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    if column.dtype.kind == "f":
        largest = column.abs().max()
        if pd.notna(largest) and largest >= (2**24 if column.dtype.itemsize == 4 else _EXACT_BELOW):
            raise _lost_digits(column.name, f"{largest:.6g}")
    if column.dtype.kind in "iu":
        text = column.convert_dtypes(dtype_backend="pyarrow").astype("string").astype("str")
    else:
        if not isinstance(column.dtype, pd.StringDtype):
            cells = [None if pd.isna(cell) else _text(cell) for cell in column]
            column = pd.Series(cells, column.index, "str", column.name)
        text = _tidied(column.astype("str"))
    _refuse_spreadsheet_rounding(text)
    return text


def identifier_keys(*columns: pd.Series) -> list[pd.Series]:
    """Columns of identifiers as text that is equal wherever they name the same galaxy.

    17, 17.0, "+17" and "0017" are one identifier, unless a column tells two of them apart.
    Blanks and fill values such as -99 are missing.

    Parameters
    ----------
    *columns : pandas.Series
        The identifiers of each table to be matched.

    Returns
    -------
    list of pandas.Series
        The keys of each.

    Examples
    --------
    >>> [keys.tolist() for keys in identifier_keys(pd.Series([17]), pd.Series(["0017"]))]
    [['17'], ['17']]
    """
    exact = [text.mask(text.str.fullmatch(_NO_IDENTIFIER)) for text in map(identifiers, columns)]
    bare = [text.str.replace(r"^\+?0*(\d+)$", r"\1", regex=True) for text in exact]
    apart = any(a.nunique() != b.nunique() for a, b in zip(exact, bare, strict=True))
    return exact if apart else bare


def _tidied(text: pd.Series) -> pd.Series:
    """Without padding, and with whole numbers as such. Most columns plainly need neither."""
    characters = all_text(pa.array(text))
    if not characters.isascii() or any(space in characters for space in _SPACES):
        text = text.str.strip()
    if (empty := text == "").any():
        text = text.mask(empty)
    if b"." in characters or b"+" in characters:
        printed = text.str.fullmatch(_AS_FLOAT).to_numpy()
        if printed.any():
            text[printed] = text[printed].map(lambda cell: _whole(cell, text.name))
    return text


def _text(cell: object) -> str:
    if isinstance(cell, float | np.floating) and cell.is_integer():
        return f"{cell:.1f}"
    return cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)


def _whole(printed: str, name: Hashable) -> str:
    number = Decimal(printed)
    if number != int(number):
        return printed
    unprinted_digits = int(number.as_tuple().exponent) > 0
    if number >= (10**11 if unprinted_digits else _EXACT_BELOW):
        raise _lost_digits(name, printed)
    return str(int(number))


def _refuse_spreadsheet_rounding(text: pd.Series) -> None:
    # The first rows are enough: three different identifiers do not end in zeros by chance.
    first = text.iloc[:100].dropna().drop_duplicates()
    if len(first) >= 3 and any(first.str.fullmatch(form).all() for form in _SPREADSHEET_ROUNDED):
        raise _lost_digits(text.name, first.iloc[0])


def _lost_digits(name: Hashable, example: str) -> KinregError:
    return KinregError(
        f"the identifiers in column {name!r}, such as {example}, have been floating-point "
        "numbers and have lost their last digits. Read the original file with "
        "kinreg.read_table, or export the column as text."
    )
