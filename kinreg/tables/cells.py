"""From the text in a file's cells to integers, floats, truth values or text."""

from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

MISSING = (
    *("", "-", "--", "---", "...", "…", "–", "—", "?", "nan", "NaN", "NAN", "-nan", "NA", "N/A"),
    *("n/a", "#N/A", "<NA>", "null", "NULL", "Null", "None", "\\N", "INDEF"),
    *("#NUM!", "#DIV/0!", "#VALUE!"),
)
# How text starts if a spreadsheet would run it. It is written behind one more apostrophe.
FORMULA = r"'*[=+\-@\t\r]"

Kind = Literal["blank", "integer", "float", "typeset", "truth", "text"]
_WIDER: dict[Kind, tuple[Kind, ...]] = {
    "blank": ("integer", "float", "typeset", "truth"),
    "integer": ("integer", "float", "typeset"),
    "float": ("float", "typeset"),
    "typeset": ("typeset",),
    "truth": ("truth",),
    "text": (),
}
# Digits that a number would not keep: leading zeros, or more than a float holds.
_IDENTIFIER = r"^(0\d+|\d{16,})$"


def widen(kind: Kind, cells: pa.ChunkedArray, decimal_comma: bool) -> Kind:
    """The narrowest kind that holds both `cells` and a column's earlier ones, of `kind`."""
    if cells.null_count == len(cells):
        return kind
    for wider in _WIDER[kind]:
        # A failing cast is slow, so try a few cells first.
        if all(_holds(wider, part, decimal_comma) for part in (cells[:50], cells)):
            return wider
    return "text"


def typed(kind: Kind, cells: pa.ChunkedArray, decimal_comma: bool) -> pa.ChunkedArray:
    """`cells` as values of `kind`."""
    if kind == "text":
        return undefused(cells)
    if kind == "truth":
        return pc.equal(pc.ascii_lower(cells), "true")
    if kind == "typeset":
        cells = plain_numerals(cells, decimal_comma)
    return cells.cast(pa.int64() if kind == "integer" else pa.float64())


def undefused(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text without the apostrophe that kept a spreadsheet from running it."""
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    return pc.replace_substring_regex(cells, f"^'({FORMULA})", r"\1")


def plain_numerals(cells: pa.ChunkedArray, decimal_comma: bool = False) -> pa.ChunkedArray:
    """Numbers as typeset, or as Fortran and spreadsheets print them, in Python's spelling.

    A lone comma before three digits could be either mark, and stays unless `decimal_comma`.
    """
    cells = pc.replace_substring_regex(cells, "[−–]", "-")
    cells = pc.replace_substring_regex(cells, r"([.,]\d*)[dD]([+-]?\d+)$", r"\1e\2")
    mark, point = (r"\.", ",") if decimal_comma else (",", r"\.")
    groups = rf"[ '’\x{{a0}}\x{{202f}}\x{{2009}}{mark}]"
    grouped = rf"^[+-]?[1-9]\d{{0,2}}(({groups}\d{{3}})+{point}\d+|({groups}\d{{3}}){{2,}})$"
    ungrouped = pc.replace_substring_regex(cells, groups, "")
    cells = pc.if_else(pc.match_substring_regex(cells, grouped), ungrouped, cells)
    return pc.replace_substring(cells, ",", ".") if decimal_comma else cells


def _holds(kind: Kind, cells: pa.ChunkedArray, decimal_comma: bool) -> bool:
    if kind == "truth":
        return _all(pc.is_in(pc.ascii_lower(cells.drop_null()), pa.array(["true", "false"])))
    try:
        values = typed(kind, cells, decimal_comma)
    except pa.ArrowInvalid:
        return False
    if kind == "integer":
        short = pc.less(pc.binary_length(cells), 16)
        return _all(pc.and_(short, pc.equal(values.cast(pa.string()), cells)))
    whole = cells.filter(pc.equal(pc.floor(values), values))
    return not pc.any(pc.match_substring_regex(whole, _IDENTIFIER)).as_py()


def _all(truths: pa.ChunkedArray) -> bool:
    return bool(pc.all(truths, min_count=0).as_py())
