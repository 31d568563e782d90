"""Excel and OpenDocument workbooks, which calamine reads."""

import io
from collections.abc import Iterator
from dataclasses import replace
from typing import IO

from python_calamine import CalamineWorkbook

from kinreg.tables.formats import choose
from kinreg.tables.pieces import Piece, Request
from kinreg.tables.text import read_rows

_EXACT_BELOW = 1e15  # A spreadsheet keeps 15 digits.


def read_workbook(stream: IO[bytes], request: Request) -> Iterator[Piece]:
    """The chosen sheet, or the only one that has more than a column of remarks."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(stream.read()))
    names = dict(enumerate(book.sheet_names))
    if request.choice is None:
        sheets = {i: book.get_sheet_by_index(i) for i in names}
        tables = [i for i, sheet in sheets.items() if min(sheet.height, sheet.width) > 1]
        names = {i: names[i] for i in tables or [i for i in names if sheets[i].height]}
    number = choose(names, request.choice, request.source)
    rows = book.get_sheet_by_index(number).to_python(skip_empty_area=False)
    chosen = replace(request, source=f"{request.source} (sheet {names[number]})", choice=None)
    return read_rows((map(_as_shown, row) for row in rows), chosen)


def _as_shown(cell: object) -> object:
    """Every number in a sheet is a float. One that may have lost digits must still look it."""
    if isinstance(cell, float | int) and not isinstance(cell, bool):
        if abs(cell) >= _EXACT_BELOW:
            return f"{cell:.16e}"
        return int(cell) if float(cell).is_integer() else cell
    return cell
