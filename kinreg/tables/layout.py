"""Where a text table's header and rows are, judged from its first lines."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import filterfalse, islice
from statistics import median_low

from kinreg.errors import KinregError
from kinreg.tables.cells import FORMULA, MISSING, Point
from kinreg.tables.headings import holds_names, holds_units, name_likeness, split_unit
from kinreg.tables.rows import RULE, WHITESPACE, Row, count_numbers, split

_CELLS_JUDGED = 20_000
_EITHER_MARK = re.compile(r"[<>]?[-+−]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*")


@dataclass(frozen=True)
class Layout:
    """How to read a text table."""

    separator: str
    names: list[str]
    """One for each cell of a row. Empty where the header is."""
    units: list[str]
    start: int
    """How many lines come before the rows."""
    headings: set[str]
    """The lines of names and units, which come again where files were concatenated."""
    numeric: list[int]
    point: Point


def find_layout(lines: list[str], source: str, separator: str | None, named: bool) -> Layout:
    """The layout of the table that starts with `lines`. If `named`, it needs no header."""
    separator = separator or _separator(lines)
    if not (rows := _rows(lines, separator)):
        raise KinregError(f"{source} is empty: it has no header and no rows.")
    width = _usual_width(rows, separator)[0]
    numeric = _numeric_columns([row for row in rows if len(row.cells) == width])
    header = _header(rows, width, numeric)
    above, names = ([header], _names(header, separator)) if header else ([], [])
    units: list[str] = []
    body = [row for row in rows if not header or row.line > header.line]
    first = next((row for row in body if len(row.cells) == width), header or rows[0])
    unnamed = (any(row.cells[len(names) :]) for row in body if len(row.cells) == width)
    if not header or (body and any(names[width:])) or any(unnamed):
        fault = f"its header has {len(names)} names" if header else "it has no header"
        comments = [] if named else lines[header.line if header else 0 : first.line]
        names, units = _commented_header(comments, separator, width)
        if not (names or named):
            raise KinregError(
                f"cannot tell the names of the {width} columns of {source}: {fault}, and its first "
                f"row is {first.text!r:.200}. Give names=[...] with one for each cell, or readme= "
                "for a VizieR file. Text that holds the separator needs quotes."
            )
    elif body:
        # VizieR rules off its unit row, in which brackets mean a logarithm.
        ruled = RULE.match("".join(lines[body[0].line :][:1])) and not count_numbers(body[0].cells)
        if ruled or holds_units(body[0]):
            above, units = [header, body[0]], body[0].cells if ruled else _unbracketed(body[0])

    names = names or [""] * width
    units = [*units, *[""] * len(names)]
    units = [split_unit(n)[1] if u in MISSING else u for n, u in zip(names, units, strict=False)]
    later = (row.line - 1 for row in split(lines, separator) if row.line > above[-1].line)
    start = next(later, len(lines)) if above else 0
    headings = {row.text for row in above if numeric}
    return Layout(separator, names, units, start, headings, numeric, _point(rows, separator))


def _rows(lines: list[str], separator: str) -> list[Row]:
    return [row for row in split(lines, separator) if not row.is_comment]


def _usual_width(rows: list[Row], separator: str) -> tuple[int, int]:
    """The commonest number of cells in a row, and how many rows have it."""
    widths = Counter(len(row.cells) for row in rows)
    if separator != WHITESPACE:
        widths[1] = 0
    return max(widths.items(), key=lambda item: item[::-1], default=(1, 0))


def _separator(lines: list[str]) -> str:
    """The separator that gives the most rows the same number of cells."""
    lines = [re.sub('"[^"]*"', "quoted", line) for line in lines]
    fits = {mark: _usual_width(_rows(lines, mark), mark) for mark in "\t;|, "}
    width, spaced = fits.pop(WHITESPACE)
    best = max(fits, key=lambda mark: fits[mark][1])
    # Spaces win over a mark that is rare, that leaves two numbers in a cell, or that is decimal.
    last, rows = "".join(row.text for row in _rows(lines, best)[-1:]), fits[best][1]
    two_numbers = spaced >= rows and re.search(r"\d[.,]\d+ +-?\d+[.,]\d", last)
    decimal = spaced > rows and best == "," and not re.search(r"\D,|,\D", last)
    if width > 1 and (spaced > 2 * rows or two_numbers or decimal):
        return WHITESPACE
    return best if rows else ","


def _numeric_columns(rows: list[Row]) -> list[int]:
    columns = zip(*(row.cells for row in rows[len(rows) // 2 :]), strict=True)
    filled = [[cell for cell in column if cell not in MISSING] for column in columns]
    return [i for i, cells in enumerate(filled) if 0 < len(cells) <= 2 * count_numbers(cells)]


def _header(rows: list[Row], width: int, numeric: list[int]) -> Row | None:
    """The fullest row that has words above the numbers, before the first full row of data."""
    full = median_low(len(row.filled) for row in rows[len(rows) // 2 :])
    candidates: list[Row] = []
    for row in rows:
        cells = row.cells + [""] * width
        above = [cells[i] for i in numeric if cells[i] not in MISSING]
        # The only numbers may be row numbers, which pandas and R leave without a name.
        may_name = above or not numeric or (numeric == [0] and all(cells[1:width]))
        if above and 2 * count_numbers(above) > len(above):
            # A sparse row with a number in it may be a title, such as a date of export.
            if len(row.cells) == width and len(row.filled) >= full:
                break
        elif may_name and not (candidates and holds_units(row)):
            candidates.append(row)
            if not numeric and len(row.filled) >= full:
                break
    # A row of data with a typo still has numbers in it, and names hardly ever do.
    candidates = [row for row in candidates if not count_numbers(row.cells)] or candidates[:1]
    candidates.sort(key=lambda row: name_likeness(row.text) < 0)  # Titles lose ties.
    header = max(candidates, key=lambda r: (len(r.cells) == width, len(r.filled)), default=None)
    if header is None:
        return None
    numbers, filled = count_numbers(header.cells), len(header.filled)
    if len(header.cells) != width:
        return None if numbers else header
    return None if 2 * filled < len(numeric) or (numeric and 2 * numbers >= filled) else header


def _commented_header(lines: list[str], separator: str, width: int) -> tuple[list[str], list[str]]:
    """Names and units from the last comment that has a name for each column."""
    for mark in ("|", separator):
        texts = [line.rstrip("| \n") if mark == "|" else line for line in lines]
        comments = [row for row in split(texts, mark) if row.is_comment]
        units = [row for row in comments if len(row.cells) == width and holds_units(row)]
        named = [row for row in comments if holds_names(row) and (row.cells[0] or mark != "|")]
        if not (found := [row for row in named if len(_names(row, mark)) == width]):
            continue
        # To beat other candidates, the last must look as much like names, and have no words below.
        below = [row for row in comments if row.line > found[-1].line and not holds_units(row)]
        likely = [name_likeness(" ".join(row.cells)) for row in found]
        remarks = any(re.search("[a-z]{3}", row.text) for row in below)
        if len(found) == 1 or (likely[-1] == max(likely) and not remarks):
            return _names(found[-1], mark), _unbracketed(units[0]) if units else []
    return [], []


def _names(row: Row, separator: str) -> list[str]:
    """A header's cells. Between spaces, "Re" and "[kpc]" are one."""
    if separator == WHITESPACE and not re.search("[\"']", row.text):
        pairs = re.findall(r"\S+(?: [(\[]\S+[)\]](?!\S))?", " ".join(row.cells))
        return [name for p in pairs for name in ([p] if split_unit(p)[1] else p.split())]
    return [re.sub(f"^'(?={FORMULA})", "", name).replace("\n", " ") for name in row.cells]


def _point(rows: list[Row], separator: str) -> Point:
    """The decimal mark. 1,250 and 1.250 are evidence of neither."""
    cells = list(islice((cell for row in rows for cell in row.cells), _CELLS_JUDGED))

    def ending(mark: str) -> Iterator[str]:
        found = (cell for cell in cells if mark in cell and re.search(rf"\{mark}[^.,]+$", cell))
        return (cell for cell in found if count_numbers([cell]))

    commas = len(list(filterfalse(_EITHER_MARK.fullmatch, ending(","))))
    points = len(list(islice(filterfalse(_EITHER_MARK.fullmatch, ending(".")), commas + 1)))
    if commas > points or (separator == ";" and any(ending(",")) and not any(ending("."))):
        return ","
    return "." if points else None


def _unbracketed(units: Row) -> list[str]:
    return [re.sub(r"^[(\[](.*)[)\]]$", r"\1", unit) for unit in units.cells]
