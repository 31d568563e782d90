"""The tables of a text file that holds several, one after another."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kinreg.tables.formats import BLOCK
from kinreg.tables.headings import holds_names, name_likeness
from kinreg.tables.rows import NUMBER, Row, count_numbers, occurs, split

_DATA = rf'(?:^|[\s,;|"]){NUMBER}(?:$|[\s,;|"±])'
_ONLY_DATA = rf'^(?:(?:.*[ \t,;|"])?{NUMBER}(?:[ \t,;|"±].*)?\n)*$'
_LONGEST_HEADING = 2000  # lines


def find_tables(stream: IO[str], *, comments: bool = True) -> dict[int, str]:
    """For each table, how many lines come before it, and its name.

    A table starts where other names follow rows of numbers. Without `comments`, none is a header.
    """
    tables: dict[int, str] = {}
    current: list[Row] = []
    for start, lines, first, rows_before in _headings(stream):
        found = [row for row in _names_for(first, lines) if comments or not row.is_comment]
        if not found:
            continue
        vizier = re.findall(r"(?m)^#Table\s.*\n#Name: (.*)", "\n".join(lines))
        follows_pair = len(tables) == 1 and rows_before < 2 and len(current[0].cells) == 2
        if follows_pair and len(found[0].cells) > 2:
            tables = {}  # Those were details of the export, as pairs of a key and a value.
        elif tables and not (vizier or _starts_another(found, current, lines, first)):
            continue
        tables[start if tables else 0] = vizier[-1] if vizier else ", ".join(found[-1].cells[:4])
        current = found
    return tables


def _starts_another(found: list[Row], current: list[Row], lines: list[str], first: str) -> bool:
    if any(row.cells == earlier.cells for row in found for earlier in current):
        return False
    last, apart = found[-1], any(not line.strip(" \t,;") for line in lines)
    shared = any(last.cells[0] in row.cells for row in current)
    if last.is_comment:  # Under a plain header, it is a remark.
        is_sentence = name_likeness(" ".join(last.cells)) < 0
        return current[-1].is_comment and (apart or shared or not is_sentence)
    # One word in place of one number is a faulty cell.
    return apart or shared or count_numbers(re.split(r"[\s,;|]+", first)) > 1


def _names_for(first: str, lines: list[str]) -> list[Row]:
    """Those of `lines` that have a different name for each cell of the row `first`."""
    bare = re.sub('"[^"]*"', "quoted", first.strip())
    mark = next((mark for mark in "\t;|," if mark in bare), " ")
    width = sum(len(row.cells) for row in split([first], mark))
    rows = [row for line in lines for row in split([line], mark) if holds_names(row)]
    # Row numbers may have no name.
    full = (r for r in rows if 1 < len(r.cells) == width <= len(r.filled) + (not r.cells[0]))
    return [row for row in full if 2 * len(set(row.cells)) > width]


def _headings(stream: IO[str]) -> Iterator[tuple[int, list[str], str, int]]:
    """Each run of lines without numbers: its place, its text, the next row, the rows before it."""
    waiting: list[str] = []
    before = rows = start = 0
    while text := stream.read(BLOCK) + stream.readline():
        has_titles = "#" in text or "Table " in text
        if not (waiting or has_titles) and occurs(_ONLY_DATA, text):
            before, rows = before + (count := text.count("\n")), rows + count
            continue
        lines = pc.split_pattern(pa.array([text.removesuffix("\n")]), "\n").flatten()
        is_row = pc.match_substring_regex(lines, _DATA).to_numpy(False)
        if has_titles:
            is_row &= ~pc.match_substring_regex(lines, r'^\s*#|^"?Table \d').to_numpy(False)
        edges = [0, *(np.flatnonzero(np.diff(is_row)) + 1).tolist(), len(lines)]
        for begin, end in pairwise(edges):
            if not is_row[begin]:
                start = start if waiting else before + begin
                waiting = [*waiting, *lines[begin:end].to_pylist()][-_LONGEST_HEADING:]
                continue
            if waiting:
                yield start, waiting, lines[begin].as_py(), rows
            waiting, rows = [], rows + end - begin
        before += len(lines)
