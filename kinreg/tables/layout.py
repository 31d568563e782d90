"""Where a text table's header and rows are, judged from its first lines."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_low

from kinreg.errors import KinregError
from kinreg.tables.cells import FORMULA, MISSING, Point
from kinreg.tables.headings import holds_names, holds_units, name_likeness, split_unit
from kinreg.tables.rows import RULE, WHITESPACE, Row, count_numbers, split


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


def find_layout(
    lines: list[str], source: object, separator: str | None, names: Sequence[str] | None
) -> Layout:
    """The layout of the table that starts with `lines`. `names` stands in for its header."""
    separator = separator or _separator(lines)
    if not (rows := _rows(lines, separator)):
        raise KinregError(f"{source} is empty: it has no header and no rows.")
    width = _usual_width(rows, separator)[0]
    usual = [row for row in rows if len(row.cells) == width]
    numeric = _numeric_columns(usual)
    header = _header(rows, width, numeric)
    start = header.line if header else 0
    body = [row for row in rows if row.line > start]
    first = next((row for row in body if len(row.cells) == width), rows[-1])
    headings, units, repeated = _names(header, separator) if header else [], [], set()

    # Past the header's last name, only empty cells may follow.
    if header and (len(headings) >= width or not any(first.cells[len(headings) :])):
        repeated = {header.text} if numeric else set()
        # VizieR rules off its unit row, in which brackets mean a logarithm.
        ruled = bool(body and RULE.match("".join(lines[body[0].line :][:1])))
        if body and (holds_units(body[0]) or (ruled and not count_numbers(body[0].cells))):
            start, units = body[0].line, body[0].cells if ruled else _unbracketed(body[0].cells)
            repeated.add(body[0].text)
    elif names is None:
        fault = f"its header has {len(headings)} names" if header else "it has no header"
        headings, units = _commented_header(lines[start : first.line], separator, width)
        if not headings:
            raise KinregError(
                f"cannot tell the names of the {width} columns of {source}: {fault}, and its first "
                f"row is {first.text!r:.200}. Give names=[...] with one for each cell, or readme= "
                "for a VizieR file. Text that holds the separator needs quotes."
            )
    else:
        headings = ["?"] * width

    headings += [""] * (width - len(headings))
    units += [""] * (len(headings) - len(units))
    units = [split_unit(n)[1] if u in MISSING else u for n, u in zip(headings, units, strict=False)]
    headings = [re.sub(f"^'(?={FORMULA})", "", name).replace("\n", " ") for name in headings]
    if names is not None:
        # The empty edges of a table need no names.
        used = [any(row.cells[i : i + 1] > [""] for row in body) for i in range(len(headings))]
        used = [
            bool(name.strip("?")) or filled for name, filled in zip(headings, used, strict=True)
        ]
        if len(names) not in (len(used), sum(used)):
            raise KinregError(
                f"{source} has {sum(used)} columns, but {len(names)} names were given. Its first "
                f"row is {first.text!r:.200}."
            )
        given = iter(names)
        headings = [next(given) if use or len(names) == len(used) else "" for use in used]
    # A heading may have run over several lines.
    start = next((row.line - 1 for row in split(lines, separator) if row.line > start), len(lines))
    return Layout(separator, headings, units, start, repeated, numeric, _point(rows, separator))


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
    if header is None or 2 * len(header.filled) < len(numeric) * (len(header.cells) >= width):
        return None
    return None if numeric and 2 * count_numbers(header.cells) >= len(header.filled) else header


def _commented_header(lines: list[str], separator: str, width: int) -> tuple[list[str], list[str]]:
    """Names and units from the last comment that has a name for each column."""
    for mark in ("|", separator):
        texts = [line.rstrip("| \n") if mark == "|" else line for line in lines]
        comments = [row for row in split(texts, mark) if row.is_comment]
        units = [row.cells for row in comments if len(row.cells) == width and holds_units(row)]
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
    if separator != WHITESPACE:
        return list(row.cells)
    names = row.cells[:1]
    for word in row.cells[1:]:
        joined = f"{names[-1]} {word}"
        names[-1:] = [joined] if word[:1] in "([" and split_unit(joined)[1] else [names[-1], word]
    return names


def _point(rows: list[Row], separator: str) -> Point:
    """The decimal mark. 1,250 and 1.250 are evidence of neither."""
    numbers = [cell for row in rows for cell in row.cells if count_numbers([cell])]
    marks = [(found[1], cell) for cell in numbers if (found := re.search(r"([.,])[^.,]+$", cell))]
    unclear = r"[<>]?[-+−]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*"
    sure = Counter(mark for mark, cell in marks if not re.fullmatch(unclear, cell))
    if sure[","] > sure["."] or (separator == ";" and {mark for mark, _ in marks} == {","}):
        return ","
    return "." if sure["."] else None


def _unbracketed(units: list[str]) -> list[str]:
    return [re.sub(r"^[(\[](.*)[)\]]$", r"\1", unit) for unit in units]
