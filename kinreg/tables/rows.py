"""Lines of delimited text as rows of cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from kinreg.tables.cells import MISSING, PLUS_MINUS

WHITESPACE = " "
COMMENT = re.compile(r"[ \t]*#(?!N/A|NUM!|DIV/0!|VALUE!|REF!)")
RULE = re.compile(r"[-=+:|,;\t ]*(?:---|===)[-=+:|,;\t ]*$|```\w*$|\"?sep=.\"?$")
NUMBER = r"[<>]?[-+−]?(?:\d[\d.,:]*|[.,]\d+)(?:[eEdD][-+]?\d+)?"
UNCLOSED = "\x01"
"""Ends a cell whose quotation mark is never closed."""
PADDING = " \t\r\n\0\x1a\xa0\ufeff"
_MEASUREMENT = re.compile(rf"{NUMBER}(?:\s*{PLUS_MINUS}.*)?")
_WITH_ERROR = re.compile(rf'(?<!\S)[^\s"]+ *{PLUS_MINUS} *(?:[\d.-]|nan)[^\s"]*(?!\S)')
_SINGLY_QUOTED = re.compile(r"""(?<!\S)'([^'"\s]+ [^'"]*)'(?!\S)""")


class Row(NamedTuple):
    line: int
    """Where it starts, from 1."""
    text: str
    cells: list[str]
    is_comment: bool

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell not in MISSING]


def split(lines: Iterable[str], separator: str, before: int = 0) -> Iterator[Row]:
    """The rows and comments among `lines`, without rules and empty rows."""
    numbered = enumerate(lines, before + 1)
    for number, line in numbered:
        is_comment = "#" in line and bool(COMMENT.match(line))
        text = line.strip(" \t").lstrip("#") if is_comment else line
        if RULE.match(text):
            continue
        if separator == WHITESPACE and ("±" in text or "+/-" in text or " +- " in text):
            text = _WITH_ERROR.sub(r'"\g<0>"', text)
        if separator == WHITESPACE and "'" in text:
            text = _SINGLY_QUOTED.sub(r'"\1"', text)
        if '"' not in text:
            cells = text.split(None if separator == WHITESPACE else separator)
        else:
            text = text.replace("\t", " ").strip() if separator == WHITESPACE else text
            # A quoted cell may run on over the lines that follow.
            rest = () if is_comment else (following for _, following in numbered)
            pieces = chain([text], rest, [UNCLOSED])
            cells = next(csv.reader(pieces, delimiter=separator, skipinitialspace=True))
        if any(cells := [cell.strip(PADDING) for cell in cells]):
            yield Row(number, line.strip(PADDING), cells, is_comment)


def occurs(pattern: str, text: str) -> bool:
    """A search by Arrow's RE2, which goes through a block of lines far quicker than `re` does."""
    return pc.match_substring_regex(pa.scalar(text), pattern).as_py()


def count_numbers(cells: Iterable[str]) -> int:
    return sum(bool(_MEASUREMENT.fullmatch(cell)) for cell in cells)
