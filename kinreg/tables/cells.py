"""From the text in a file's cells to integers, floats, truth values or text."""

from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

MISSING = (
    *("", "-", "--", "---", "----", "-----", "...", "…", "–", "—", "?"),
    *("nan", "NaN", "NAN", "-nan", "NA", "N/A"),
    *("n/a", "#N/A", "<NA>", "null", "NULL", "Null", "None", "\\N", "INDEF"),
    *("#NUM!", "#DIV/0!", "#VALUE!"),
)
# How text starts if a spreadsheet would run it. It is written behind one more apostrophe.
FORMULA = r"'*[=+\-@\t\r]"

# A file's decimal mark, if its numbers show it.
Point = Literal[".", ","] | None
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


def widen(kind: Kind, cells: pa.ChunkedArray, point: Point) -> Kind:
    """The narrowest kind that holds both `cells` and a column's earlier ones, of `kind`."""
    if cells.null_count == len(cells):
        return kind
    for wider in _WIDER[kind]:
        # A failing cast is slow, so try a few cells first.
        if all(_holds(wider, part, point) for part in (cells[:50], cells)):
            return wider
    return "text"


def typed(kind: Kind, cells: pa.ChunkedArray, point: Point) -> pa.ChunkedArray:
    """`cells` as values of `kind`."""
    if kind == "text":
        return undefused(cells)
    if kind == "truth":
        return pc.equal(pc.ascii_lower(cells), "true")
    if kind == "typeset":
        cells = plain_numerals(cells, point)
    return cells.cast(pa.int64() if kind == "integer" else pa.float64())


def undefused(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text without the apostrophe that kept a spreadsheet from running it."""
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    return pc.replace_substring_regex(cells, f"^'({FORMULA})", r"\1")


def plain_numerals(cells: pa.ChunkedArray, point: Point = None) -> pa.ChunkedArray:
    """Numbers as typeset, or as Fortran and spreadsheets print them, in Python's spelling.

    1,250 could be either of two numbers, and stays as it is unless the file's `point` is known.
    """
    cells = pc.replace_substring_regex(cells, "[−–]", "-")
    cells = pc.replace_substring_regex(cells, r"([.,]\d*)[dD]([+-]?\d+)$", r"\1e\2")
    gap = rf"[ '’\x{{a0}}\x{{202f}}\x{{2009}}{'.' if point == ',' else ','}]"
    start, fraction = rf"^[+-]?[1-9]\d{{0,2}}({gap}\d{{3}})+", rf"[{point or '.'}]\d+"
    grouped = f"{start}({fraction})?$" if point else rf"{start}({fraction}|{gap}\d{{3}})$"
    ungrouped = pc.replace_substring_regex(cells, gap, "")
    cells = pc.if_else(pc.match_substring_regex(cells, grouped), ungrouped, cells)
    if point != ",":
        return cells
    # A point that is left over belongs to another locale. Keep such a column from being a number.
    return pc.replace_substring(pc.replace_substring(cells, ".", "?"), ",", ".")


def _holds(kind: Kind, cells: pa.ChunkedArray, point: Point) -> bool:
    if kind == "truth":
        return _all(pc.is_in(pc.ascii_lower(cells.drop_null()), pa.array(["true", "false"])))
    if kind == "float" and point == ",":
        return False
    try:
        values = typed(kind, cells, point)
    except pa.ArrowInvalid:
        return False
    if kind == "integer":
        short = pc.less(pc.binary_length(cells), 16)
        return _all(pc.and_(short, pc.equal(values.cast(pa.string()), cells)))
    whole = cells.filter(pc.equal(pc.floor(values), values))
    return not pc.any(pc.match_substring_regex(whole, _IDENTIFIER)).as_py()


def _all(truths: pa.ChunkedArray) -> bool:
    return bool(pc.all(truths, min_count=0).as_py())
