"""Delimited text, read a block at a time."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from kinreg.errors import KinregError
from kinreg.tables.formats import BLOCK, choose
from kinreg.tables.layout import Layout, find_layout
from kinreg.tables.pieces import Piece, Request, from_cells
from kinreg.tables.rows import PADDING, UNCLOSED, WHITESPACE, Row, count_numbers, occurs, split
from kinreg.tables.sections import find_tables

_HEAD = 120  # lines beside comments, enough to see past any title
_TELLING = 200  # characters, enough to know a heading by
_SUMMARY = re.compile("(Grand [Tt]otal|Totals?|TOTALS?|Sum|Average|Mean|Median):?")

Opener = Callable[[], AbstractContextManager[IO[str]]]


def read_text(opener: Opener, separator: str | None, request: Request) -> Iterator[Piece]:
    """The chosen table of a text. Its `separator` is None unless the format was stated."""
    with opener() as stream:
        tables = find_tables(stream, comments=separator is None)
    if len(tables) > 1:
        starts = [*tables, None]
        i = choose(dict(enumerate(tables.values())), request.choice, request.source)
        with opener() as stream:  # Empty lines keep the numbers of the others.
            chosen = "\n" * list(tables)[i] + "".join(islice(stream, starts[i], starts[i + 1]))
        opener = partial(io.StringIO, chosen)
    with opener() as stream:
        layout = find_layout(_head(stream), request.source, separator, request.names is not None)
    text = _Text(opener, layout, request.source, stated=separator is not None)
    for piece in from_cells(text.blocks, layout.names, layout.units, layout.point, request):
        if skipped := len(text.commented_out):
            note = f"Skipped {skipped:,} of the rows of {request.source}: they start with #."
            piece.values.attrs["notes"] = [note] if 0 in piece.values.index else []
        yield piece


def read_rows(rows: Iterable[Iterable[object]], request: Request) -> Iterator[Piece]:
    """A grid of cells, with whatever titles and units stand above its table."""
    csv.writer(text := io.StringIO(), delimiter="\t", lineterminator="\n").writerows(rows)
    text.seek(0)
    if len(tables := find_tables(text)) > 1:
        raise KinregError(
            f"{request.source} holds several tables, one under the other: the second follows row "
            f"{list(tables)[1]:,}. Give each a sheet or a file of its own."
        )
    return read_text(partial(io.StringIO, text.getvalue()), "\t", request)


def _head(stream: IO[str]) -> list[str]:
    lines, content = [], 0
    while content < _HEAD and (line := stream.readline()):
        lines.append(line)
        content += bool(line.strip(" \t\n,;")) and not re.match(r"\s*#(?!\d)", line)
    return lines


@dataclass
class _Text:
    opener: Opener
    layout: Layout
    source: str
    stated: bool
    commented_out: set[int] = field(default_factory=set)

    def blocks(self) -> Iterator[pa.Table]:
        """The rows as trimmed text. There is always at least one block."""
        names = [str(i) for i in range(len(self.layout.names))]
        with self.opener() as stream:
            before = sum(1 for _ in islice(stream, self.layout.start))
            while True:
                text = stream.read(BLOCK) + stream.readline()
                for line in islice(stream, 1000 * _open_quote(text)):
                    text += line  # A quoted cell runs over the end of the block.
                    if _open_quote(line):
                        break
                if (table := self._by_arrow(text, names)) is None:
                    rows = list(self._by_rows(text, before))
                    columns = zip(*rows, strict=True) if rows else [()] * len(names)
                    table = pa.table([pa.array(cells, pa.string()) for cells in columns], names)
                self._refuse_summary(table)
                yield table
                if len(text) < BLOCK:
                    return
                before += text.count("\n")

    def _by_arrow(self, text: str, names: list[str]) -> pa.Table | None:
        """Far faster than `_by_rows`, but only for even rows with nothing else among them."""
        separator = self.layout.separator
        headings = (re.escape(heading[:_TELLING]) for heading in self.layout.headings)
        other = "|".join([r"[ \t]*#", r'[-=+:|,;\t "`\x1a]*\n', "\ufeff", *headings])
        if occurs(rf"\n(?:{other})", f"\n{text}"):
            return None
        if '"' in text and (' "' in text or _open_quote(text)):
            return None
        if separator == WHITESPACE:
            if any(mark in text for mark in ('"', "'", "+/-", *self.layout.headings)):
                return None
            text = "\n".join(" ".join(line.split()) for line in text.split("\n"))
        with suppress(pa.ArrowInvalid):
            table = pa.csv.read_csv(
                pa.py_buffer(text.encode()),
                pa.csv.ReadOptions(column_names=names, use_threads=False, block_size=2 * BLOCK),
                pa.csv.ParseOptions(delimiter=separator, newlines_in_values='"' in text),
                pa.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()), check_utf8=False
                ),
            )
            if any(mark in text for mark in PADDING if mark not in f"\n{separator}"):
                return pa.table([pc.utf8_trim(cells, PADDING) for cells in table.columns], names)
            return table
        return None

    def _by_rows(self, text: str, before: int) -> Iterator[list[str]]:
        width = len(self.layout.names)
        named = max((i + 1 for i, name in enumerate(self.layout.names) if name), default=width)
        for row in split(io.StringIO(text), self.layout.separator, before):
            cells, place = row.cells, f"{self.source}, line {row.line:,}"
            fits = len(cells) >= named and not any(cells[width:])
            if row.text in self.layout.headings or (
                row.is_comment and not (fits and self._is_row(row))
            ):
                continue
            if cells[-1].endswith(UNCLOSED):
                raise KinregError(f"{place}: a quotation mark is never closed.")
            if not fits:
                raise KinregError(
                    f"{place}: {len(cells)} cells where the table has {width} columns: "
                    f"{row.text!r:.100}. Give every row a cell for each column, put text that "
                    "holds the separator in quotes, and start remarks with #. For aligned columns "
                    "with gaps, give format= or readme=."
                )
            if row.is_comment:
                cells[0] = f"#{cells[0]}"
            yield cells[:width] + [""] * (width - len(cells))

    def _is_row(self, row: Row) -> bool:
        """Whether a line that starts with # and has a cell for each column is a galaxy's."""
        numeric, spaced = self.layout.numeric, self.layout.separator == WHITESPACE
        cells = [row.cells[i] for i in numeric if i < len(row.cells) and row.cells[i]] or row.cells
        if not count_numbers(cells) or (numeric and 2 * count_numbers(cells) < len(cells)):
            return False
        # Without its mark, #12 would be no name among names that are not numbers.
        if re.match(r"#\d", row.text) and 0 not in numeric and row.cells[0].isdigit():
            return True
        if re.match(r"#+\s", row.text) or (spaced and not self.stated):
            self.commented_out.add(row.line)
            return False
        if not self.stated:
            raise KinregError(
                f"{self.source}, line {row.line:,}: {row.text!r:.60} may be a row or a comment. To "
                'read such rows, state the format, as in format="csv". To leave them out, put a '
                "space after the #."
            )
        return True

    def _refuse_summary(self, block: pa.Table) -> None:
        """A spreadsheet's row of totals would pass for one more galaxy."""
        for label in filter(_SUMMARY.fullmatch, block.column(0)[-5:].to_pylist()):
            raise KinregError(
                f"{self.source} ends with a row called {label!r}, which sums up the others and is "
                "no galaxy. Delete it, or start it with # and a space."
            )


def _open_quote(text: str) -> bool:
    return '"' in text and text.count('"') % 2 == 1
