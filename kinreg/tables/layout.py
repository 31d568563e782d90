"""Where a text table's header and rows are, judged from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median_low

from kinreg.errors import KinregError
from kinreg.tables.cells import FORMULA, MISSING, Point
from kinreg.tables.headings import is_unit, split_unit

WHITESPACE = " "
COMMENT = r"[ \t]*#(?!N/A|NUM!|DIV/0!|VALUE!)"
RULE = r"[-=+:|,;\t ]*(?:---|===)[-=+:|,;\t ]*"
_NUMBER = re.compile(r"[-+−]?(?:\d[\d.,]*|[.,]\d+)(?:[eEdD][-+]?\d+)?")
_PROSE = re.compile(r".*[:.,]|the|of|from|by|and|for|is|with|table", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """How to read a text table."""

    separator: str
    names: list[str]
    """One for each cell of a row. Empty where the header is."""
    units: list[str]
    start: int
    """How many lines come before the rows."""
    header: str
    """The header's line as it stands, which comes again where files were concatenated."""
    point: Point


@dataclass(frozen=True)
class _Row:
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell not in MISSING]


def split(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, with the number of lines read by its end."""
    if separator == WHITESPACE:
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)


def find_layout(lines: list[str], source: str, names: Sequence[str] | None = None) -> Layout:
    """The layout of the table that starts with `lines`. `names` stands in for its header."""
    skipped = re.compile(rf"{COMMENT}|{RULE}$|\"?sep=.\"?$")
    content = ["\n" if skipped.match(line) else line for line in lines]
    separator = _separator(content)
    rows = _rows(content, separator)
    if not rows:
        raise KinregError(f"{source} is empty: it has no header and no rows.")
    width = _usual_width(rows, separator)[0]
    numeric = _numeric_columns([row for row in rows if len(row.cells) == width])
    header = _header(rows, width, numeric)

    if header:
        rows = [row for row in rows if row.line > header.line]
        start, headings, units = header.line, header.cells, []
        # VizieR rules off its unit row, in which brackets mean a logarithm.
        ruled = bool(rows and re.fullmatch(RULE, "".join(lines[rows[0].line :][:1]).strip()))
        if rows and _holds_units(rows[0], ruled):
            start, units = rows[0].line, rows[0].cells
            units = units if ruled else [_unbracketed(unit) for unit in units]
    else:
        first = next(row for row in rows if len(row.cells) == width)
        start, headings, units = 0, list(names or []), []
        if names is None:
            headings, units = _commented_header(lines[: first.line], separator, width, source)
    if names is not None:
        if len(names) != len(headings if header else first.cells):
            raise KinregError(f"{source} has {width} columns, but {len(names)} names were given.")
        headings = list(names)

    headings = [re.sub(f"^'(?={FORMULA})", "", name) for name in _padded(headings, width)]
    units = [
        split_unit(name)[1] if unit in MISSING else unit
        for name, unit in zip(headings, _padded(units, len(headings)), strict=False)
    ]
    line = lines[header.line - 1].strip("\n") if header and numeric else ""
    return Layout(separator, headings, units, start, line, _decimal_point(rows, separator))


def _rows(lines: list[str], separator: str) -> list[_Row]:
    return [_Row(line, cells) for line, cells in split(lines, separator) if any(cells)]


def _usual_width(rows: list[_Row], separator: str) -> tuple[int, int]:
    """The commonest number of cells in a row, and how many rows have it."""
    widths = Counter(len(row.cells) for row in rows)
    if separator != WHITESPACE:
        widths[1] = 0
    return max(widths.items(), key=lambda item: item[::-1], default=(1, 0))


def _separator(lines: list[str]) -> str:
    """The separator that gives the most rows the same number of cells."""
    lines = [re.sub('"[^"]*"', "quoted", line) for line in lines]
    fits = {mark: _usual_width(_rows(lines, mark), mark) for mark in ("\t", ";", "|", ",", " ")}
    spaced_width, spaced = fits.pop(WHITESPACE)
    best = max(fits, key=lambda mark: fits[mark][1])
    if fits[best][1] == 0:
        return WHITESPACE if spaced_width > 1 else ","
    # Spaces win over a stray mark in a title, and over commas that are all decimal.
    only_decimal = best == "," and not re.search(r"\D,|,\D", "".join(lines[-3:]))
    wins = spaced > 2 * fits[best][1] or (only_decimal and spaced > fits[best][1])
    return WHITESPACE if wins and spaced_width > 1 else best


def _numeric_columns(rows: list[_Row]) -> list[int]:
    body = [row.cells for row in rows[len(rows) // 2 :]]
    columns = [
        [cell for cell in column if cell not in MISSING] for column in zip(*body, strict=True)
    ]
    return [i for i, cells in enumerate(columns) if 0 < len(cells) <= 2 * _count_numbers(cells)]


def _header(rows: list[_Row], width: int, numeric: list[int]) -> _Row | None:
    """The fullest row that has words above the numbers, before the first full row of data."""
    full = median_low(len(row.filled) for row in rows[len(rows) // 2 :])
    candidates: list[_Row] = []
    for row in rows:
        cells = _padded(row.cells, width)
        above = [cells[i] for i in numeric if cells[i] not in MISSING]
        # The only numbers may be row numbers, which pandas and R leave without a name.
        may_name = above or not numeric or (numeric == [0] and all(cells[1:]))
        if above and 2 * _count_numbers(above) > len(above):
            # A sparse row with a number in it may be a title, such as a date of export.
            if len(row.cells) == width and len(row.filled) >= full:
                break
        elif may_name and not (candidates and _holds_units(row)):
            candidates.append(row)
            if not numeric and len(row.filled) >= full:
                break
    # A row of data with a typo still has numbers in it, and names hardly ever do.
    candidates = [row for row in candidates if not _count_numbers(row.cells)] or candidates[:1]
    header = max(
        candidates, key=lambda row: (len(row.cells) == width, len(row.filled)), default=None
    )
    if header is None or len(header.cells) < min(width, 2) or 2 * len(header.filled) < len(numeric):
        return None
    return None if numeric and 2 * _count_numbers(header.cells) >= len(header.filled) else header


def _holds_units(row: _Row, ruled: bool = False) -> bool:
    if set("".join(row.cells)) == {"-"}:
        return True
    units = sum(is_unit(cell) or bool(re.fullmatch(r"[(\[].*[)\]]", cell)) for cell in row.filled)
    return not _count_numbers(row.filled) and (ruled or 2 * units > len(row.filled))


def _commented_header(
    lines: list[str], separator: str, width: int, source: str
) -> tuple[list[str], list[str]]:
    """Names and units from the one comment that has a name for each column."""
    comments = [line.strip().lstrip("#") for line in lines if re.match(COMMENT, line)]
    for mark in ("|", separator):
        texts = [text.rstrip("| ") if mark == "|" else text for text in comments]
        rows = [row for text in texts for row in _rows([text], mark) if len(row.cells) == width]
        rows = [row for row in rows if not _count_numbers([c.strip("()[]") for c in row.cells])]
        named = [row for row in rows if not _holds_units(row)]
        if mark == "|":
            named = [row for row in named if all(row.cells)]
        if len(named) > 1 or mark == WHITESPACE:
            named = [row for row in named if not any(map(_PROSE.fullmatch, row.cells))]
        if len(named) == 1:
            units = next((row.cells for row in rows if _holds_units(row)), [])
            return named[0].cells, [_unbracketed(unit) for unit in units]
    raise KinregError(
        f"cannot tell the names of the {width} columns of {source}. Put one line with a name for "
        "each column directly above the rows."
    )


def _decimal_point(rows: list[_Row], separator: str) -> Point:
    numbers = [cell for row in rows for cell in row.cells if _NUMBER.fullmatch(cell)]
    commas = [cell for cell in numbers if re.search(r"^[^,]*,[^,.]+$", cell)]
    thousands = r"[-+−]?[1-9]\d{0,2}[.,]\d{3}"
    points = [cell for cell in numbers if re.search(r"^[^.]*\.[^,.]+$", cell)]
    sure_commas, sure_points = (
        sum(not re.fullmatch(thousands, cell) for cell in cells) for cells in (commas, points)
    )
    if sure_commas > sure_points or (separator == ";" and commas and not points):
        return ","
    return "." if sure_points else None


def _count_numbers(cells: list[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)


def _padded(cells: list[str], width: int) -> list[str]:
    return cells + [""] * (width - len(cells))


def _unbracketed(unit: str) -> str:
    return re.sub(r"^[(\[](.*)[)\]]$", r"\1", unit)
