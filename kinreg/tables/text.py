"""Delimited text, read a block at a time."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from kinreg.errors import KinregError
from kinreg.tables import cells
from kinreg.tables.arrow import to_frames
from kinreg.tables.layout import COMMENT, RULE, WHITESPACE, Layout, find_layout, split

_BLOCK = 1 << 22  # characters
_HEAD = 120  # lines beside comments, enough to see past any title

Opener = Callable[[], IO[bytes]]


def read_text(
    opener: Opener, source: str, rows: int | None, names: Sequence[str] | None
) -> Iterator[pd.DataFrame]:
    """The table in frames of `rows` rows, or in one.

    A column's type depends on all its cells, so a table in pieces is read twice.
    """
    with _decoded(opener) as stream:
        layout = find_layout(_head(stream), source, names)
    read: Callable[[], Iterable[pa.Table]] = partial(_blocks, opener, layout, source)
    if rows is None:
        read = list(read()).copy

    kinds: list[cells.Kind] = ["blank"] * len(layout.names)
    gaps = [False] * len(kinds)
    for block in read():
        _refuse_summary(block, source)
        for i, column in enumerate(block.columns):
            kinds[i] = cells.widen(kinds[i], column, layout.point)
            gaps[i] |= column.null_count > 0

    # Spreadsheets leave empty columns at the edges.
    kept = {
        i: name or f"col{i + 1}"
        for i, name in enumerate(layout.names)
        if name or kinds[i] != "blank"
    }
    for i, name in kept.items():
        if name.lower() == "id" and kinds[i] in ("float", "typeset"):
            kinds[i] = "text"  # Or 1.10 and 1.1 would be one galaxy.

    def typed(block: pa.Table) -> pa.Table:
        columns = [cells.typed(kinds[i], block.column(i), layout.point) for i in kept]
        return pa.table(columns, names=list(kept.values()))

    units = {name: layout.units[i] for i, name in kept.items() if layout.units[i]}
    nullable = {name for i, name in kept.items() if gaps[i]}
    return to_frames(map(typed, read()), rows, nullable, units)


def _refuse_summary(block: pa.Table, source: str) -> None:
    """A spreadsheet's row of totals would pass for one more galaxy."""
    for label in block.column(0)[-5:].drop_null().to_pylist():
        if re.fullmatch("(Grand [Tt]otal|Totals?|TOTALS?|Sum|Average|Mean|Median):?", label):
            raise KinregError(
                f"{source} ends with a row called {label!r}, which sums up the others and is no "
                "galaxy. Delete it, or start it with #."
            )


def _decoded(opener: Opener) -> IO[str]:
    return io.TextIOWrapper(opener(), encoding="utf-8-sig")


def _head(stream: IO[str]) -> list[str]:
    lines, content = [], 0
    for line in stream:
        lines.append(line)
        content += not re.match(rf"{COMMENT}|[\s,;]*$", line)
        if content == _HEAD:
            break
    return lines


def _blocks(opener: Opener, layout: Layout, source: str) -> Iterator[pa.Table]:
    """The rows as trimmed text, null where missing. There is always at least one block."""
    with _decoded(opener) as stream:
        before = len(list(islice(stream, layout.start)))
        while True:
            text = stream.read(_BLOCK) + stream.readline()
            if _open_quote(text):  # A quoted cell may run over the end of the line.
                for line in islice(stream, 1000):
                    text += line
                    if _open_quote(line):
                        break
            yield _parse(_rows_only(text, layout), layout, source, before)
            if len(text) < _BLOCK:
                return
            before += text.count("\n")


def _open_quote(text: str) -> bool:
    return '"' in text and text.count('"') % 2 == 1


def _rows_only(text: str, layout: Layout) -> str:
    """`text` with comments, rules, empty rows and repeated headers turned into empty lines."""
    mark, header = re.escape(layout.separator), re.escape(layout.header)
    forms = rf'{COMMENT}.*|{RULE}|(?:[{mark} \t\x1a]|"")+|\ufeff?{header}'
    # Its first character rules out nearly every line, and cheaply.
    first = re.escape('#-=+:|,; \t"\x1a\ufeff' + layout.header[:1])
    other = rf"\n(?=[{first}])(?:{forms})(?=\n)"
    text = f"\n{text}\n"
    if re.search(other, text):
        quoted = rf'(?<=[{mark}\n])"[^"]*(?:""[^"]*)*"'
        text = re.sub(f"{other}|({quoted})", lambda found: found[1] or "\n", text)
    return text[1:]


def _parse(text: str, layout: Layout, source: str, before: int) -> pa.Table:
    names = [str(i) for i in range(len(layout.names))]
    table = None
    # Arrow is far faster, but takes neither padding before quotes nor rows of uneven length.
    if layout.separator != WHITESPACE and ' "' not in text:
        table = _parse_even(text, names, layout.separator)
    if table is None:
        rows = _parse_uneven(text, layout, source, before)
        columns = zip(*rows, strict=True) if rows else [()] * len(names)
        table = pa.table([pa.array(column, pa.string()) for column in columns], names=names)
    elif text.isascii() and " " not in text and (layout.separator == "\t" or "\t" not in text):
        return table
    trimmed = map(pc.utf8_trim_whitespace, table.columns)
    missing = pa.array(cells.MISSING)
    return pa.table([pc.if_else(pc.is_in(c, missing), None, c) for c in trimmed], names=names)


def _parse_even(text: str, names: list[str], separator: str) -> pa.Table | None:
    if _open_quote(text):
        return None
    try:
        return pa.csv.read_csv(
            pa.py_buffer(text.encode()),
            pa.csv.ReadOptions(column_names=names, use_threads=False, block_size=2 * _BLOCK),
            pa.csv.ParseOptions(delimiter=separator, newlines_in_values='"' in text),
            pa.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=cells.MISSING,
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None


def _parse_uneven(text: str, layout: Layout, source: str, before: int) -> list[list[str]]:
    width, rows = len(layout.names), []
    named = max((i + 1 for i, name in enumerate(layout.names) if name), default=width)
    # The closing line makes a quote that is never closed show, by swallowing it.
    lines = [*io.StringIO(text), "\0"]
    first = before + 1
    for line, row in split(lines, layout.separator):
        if row == ["\0"]:
            break
        if row and "\0" in row[-1]:
            raise KinregError(f"{source}, line {first:,}: a quotation mark is never closed.")
        if any(row) and (len(row) < named or any(row[width:])):
            raise KinregError(
                f"{source}, line {first:,}: {len(row)} cells where the table has {width} columns: "
                f"{lines[first - before - 1].strip()!r:.100}. Give every row a cell for each "
                "column, put text that holds the separator in quotes, and start remarks with #."
            )
        if any(row):
            rows.append(row[:width] + [""] * (width - len(row)))
        first = before + line + 1
    return rows
