"""From the text in a file's cells to numbers, their errors and limits, truth values or text."""

from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

MISSING = (
    *("", "-", "--", "---", "----", "-----", "...", "…", "–", "—", "?"),
    *("nan", "NaN", "NAN", "-nan", "NA", "N/A"),
    *("n/a", "#N/A", "<NA>", "null", "NULL", "Null", "None", "\\N", "INDEF"),
    *("#NUM!", "#DIV/0!", "#VALUE!", "#REF!"),
)
_MISSING = pa.array(MISSING)
# Among words, None is a word: "None", "weak", "strong".
_MISSING_WORD = pa.array([mark for mark in MISSING if mark != "None"])
PLUS_MINUS = r"(?:±|\+/-|\+-)"
# How text starts if a spreadsheet might run it. It is written behind one more apostrophe.
FORMULA = r"'*[=+\-@\t\r]"

# A file's decimal mark, if its numbers show it.
Point = Literal[".", ","] | None
Kind = Literal["blank", "integer", "float", "typeset", "errors", "limits", "both", "truth", "text"]
ERROR, LIMIT = "{}_err", "l_{}"
BESIDE: dict[Kind, tuple[str, ...]] = {
    "errors": (ERROR,),
    "limits": (LIMIT,),
    "both": (ERROR, LIMIT),
}
"""The columns that cells such as "1.2 +/- 0.1" and "<-1.5" give beside their values."""
_NUMERIC: tuple[Kind, ...] = ("integer", "float", "typeset", *BESIDE)
_WIDER: dict[Kind, tuple[Kind, ...]] = {
    **{kind: _NUMERIC[i:] for i, kind in enumerate(_NUMERIC)},
    "blank": (*_NUMERIC, "truth"),
    "errors": ("errors", "both"),
    "truth": ("truth",),
    "text": (),
}
# Digits that a number would not keep: leading zeros, or more than a float holds.
_IDENTIFIER = r"^(0\d+|\d{16,})$"


def widen(kind: Kind, cells: pa.ChunkedArray, point: Point) -> Kind:
    """The narrowest kind that holds both the `blanked` cells and earlier ones, of `kind`."""
    if not len(cells := cells.drop_null()):
        return kind
    # A failing cast is slow, so try a few cells first.
    fitting = (k for k in _WIDER[kind] if _holds(k, cells[:50], point) and _holds(k, cells, point))
    return next(fitting, "text")


def typed(
    kind: Kind, cells: pa.ChunkedArray, point: Point, *, has_gaps: bool = True
) -> dict[str, pa.ChunkedArray]:
    """`cells` as values of `kind`, and any errors and limits, by the patterns of their names."""
    if kind == "text":
        return {"{}": _undefused(_without(cells, pc.is_in(cells, _MISSING_WORD)))}
    return _typed(kind, blanked(cells) if has_gaps else cells, point)


def untouched(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return _undefused(_without(cells, pc.equal(cells, "")))


def blanked(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return _without(cells, pc.is_in(cells, _MISSING))


def _without(cells: pa.ChunkedArray, blank: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(blank, None, cells) if pc.any(blank).as_py() else cells


def _undefused(cells: pa.ChunkedArray) -> pa.ChunkedArray:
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


def _typed(kind: Kind, cells: pa.ChunkedArray, point: Point) -> dict[str, pa.ChunkedArray]:
    if kind == "truth":
        return {"{}": pc.equal(pc.ascii_lower(cells), "true")}
    beside = {}
    if kind in ("errors", "both"):
        errors = pc.replace_substring_regex(cells, rf"^.*{PLUS_MINUS}\s*|^.*$", "")
        beside[ERROR] = plain_numerals(blanked(errors), point).cast(pa.float64())
        cells = blanked(pc.replace_substring_regex(cells, rf"\s*{PLUS_MINUS}.*", ""))
    if kind in ("limits", "both"):
        upper, lower = (pc.match_substring_regex(cells, sign) for sign in ("^[<≤≲]", "^[>≥≳]"))
        beside[LIMIT] = pc.if_else(upper, "<", pc.if_else(lower, ">", None))
        cells = pc.replace_substring_regex(cells, r"^[<≤≲>≥≳]=?\s*", "")
    if kind == "typeset" or kind in BESIDE:
        cells = plain_numerals(cells, point)
    return {"{}": cells.cast(pa.int64() if kind == "integer" else pa.float64()), **beside}


def _holds(kind: Kind, cells: pa.ChunkedArray, point: Point) -> bool:
    if kind == "truth":
        return _all(pc.is_in(pc.ascii_lower(cells), pa.array(["true", "false"], cells.type)))
    if kind == "float" and point == ",":
        return False
    try:
        parts = _typed(kind, cells, point)
    except pa.ArrowInvalid:
        return False
    values, signs = parts["{}"], parts.get(LIMIT)
    if kind == "integer":
        short = pc.less(pc.binary_length(cells), 16)
        return _all(pc.and_(short, pc.equal(values.cast(cells.type), cells)))
    if signs and not signs.null_count and len(signs.unique()) == 2 >= len(values.unique()):
        return False  # "<10" and ">10" are the names of two bins.
    whole = cells.filter(pc.equal(pc.floor(values), values))
    return not pc.any(pc.match_substring_regex(whole, _IDENTIFIER)).as_py()


def _all(truths: pa.ChunkedArray) -> bool:
    return bool(pc.all(truths, min_count=0).as_py())
