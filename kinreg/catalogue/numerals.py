"""Numbers from a column of text: numerals, truth values and sexagesimal angles."""

import numpy as np
import pandas as pd
import pyarrow as pa

from kinreg.errors import KinregError
from kinreg.tables.cells import MISSING, plain_numerals

_SIXTIETHS = r"[0-5]?\d(?:\.\d*)?|60(?:\.0*)?"
_SEXAGESIMAL = (
    rf"^(?P<sign>[+-]?)\s*(?P<whole>\d{{1,3}})(?P<mark>[:\shd°])\s*(?P<minutes>{_SIXTIETHS})"
    rf"(?:[:\sm'′]\s*(?P<seconds>{_SIXTIETHS})(?:[s\"″]|'')?|[m'′])?$"
)
_TRUTH = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}


def parse_numbers(column: pd.Series, meaning: str, subject: str, *, hours: bool) -> np.ndarray:
    """The numbers in a column of any type, NaN at blanks. Other text is an error.

    If its `meaning` is "ra" or "dec", sexagesimal cells come out in degrees. `hours` says whether
    a right ascension is in hours where neither its marks nor its size tell.
    """
    if column.dtype.kind in "biuf":
        return column.to_numpy(dtype=float, na_value=np.nan, copy=True)
    text = column.astype("str").str.strip()
    text = text.mask(text.isin(MISSING))
    numerals = plain_numerals(pa.array(text, pa.large_string())).to_pandas()
    values = pd.to_numeric(numerals, errors="coerce").to_numpy(float, na_value=np.nan, copy=True)
    rows = np.flatnonzero(np.isnan(values) & text.notna().to_numpy())
    rest = numerals.iloc[rows]
    if meaning in ("ra", "dec"):
        values[rows] = _degrees(rest, hours and meaning == "ra")
    else:
        values[rows] = rest.str.lower().map(_TRUTH).to_numpy(float, na_value=np.nan)
    if (unread := rows[np.isnan(values[rows])]).size:
        # Pieces of a long file are indexed by their rows' places in it.
        start = column.index.start if isinstance(column.index, pd.RangeIndex) else 0
        raise KinregError(
            f"{subject} should hold numbers, but row {start + unread[0] + 1:,} has the text "
            f"{text.iloc[unread[0]]!r:.60} ({unread.size:,} such in all). Correct it, or leave the "
            "cell empty if the value is unknown."
        )
    return values


def _degrees(text: pd.Series, hours: bool) -> np.ndarray:
    parts = text.str.extract(_SEXAGESIMAL).fillna({"seconds": "0"})
    fields = parts[["whole", "minutes", "seconds"]].to_numpy(float, na_value=np.nan)
    size = fields @ [1, 1 / 60, 1 / 3600]
    unmarked = ~parts["mark"].isin(["h", "d", "°"]).to_numpy()
    hours = hours and not (size[unmarked] > 24).any()
    in_hours = (parts["mark"] == "h").to_numpy() | (unmarked & hours)
    return np.where(parts["sign"] == "-", -size, size) * np.where(in_hours, 15, 1)
