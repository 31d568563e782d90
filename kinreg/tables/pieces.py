"""A table in pieces, each as kinreg reads it and as its file has it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kinreg.errors import KinregError
from kinreg.tables import cells
from kinreg.tables.arrow import to_frames, to_series


@dataclass(frozen=True)
class Request:
    """What is asked of a format's reader."""

    source: str
    rows: int | None = None
    """The most rows in a piece. None asks for the whole table."""
    choice: int | str | None = None
    names: Sequence[str] | None = None
    carry: Literal["text", "typed"] | None = None
    """How the columns of a text file will be written again, if they will be."""


class Piece(NamedTuple):
    values: pd.DataFrame
    carried: pd.DataFrame
    """The same rows, fit to be written again: no word blanked, and no cell split."""


def from_cells(
    blocks: Callable[[], Iterable[pa.Table]],
    names: Sequence[str],
    units: Sequence[str],
    point: cells.Point,
    request: Request,
) -> Iterator[Piece]:
    """Blocks of text as values. A type depends on all a column's cells, so they are read twice."""
    if request.rows is None:
        blocks = list(blocks()).copy
    kinds, gaps = _survey(blocks(), len(names), point)
    # Spreadsheets leave empty columns at the edges.
    kept = {i: n or f"col{i + 1}" for i, n in enumerate(names) if n or kinds[i] != "blank"}
    if request.names is not None:
        places = range(len(names)) if len(request.names) == len(names) else list(kept)
        kept = dict(zip(places, _checked_names(len(places), request), strict=True))
    declared = {name: units[i] for i, name in kept.items() if units[i]}
    for i, name in kept.items():
        # As numbers, 1.10 and 1.1 would be one galaxy.
        is_identifier = name.lower() == "id" and kinds[i] in ("float", "typeset")
        if is_identifier or _clashes(name, kinds[i], kept.values()):
            kinds[i] = "text"
        if units[i] and cells.ERROR in cells.BESIDE.get(kinds[i], ()):
            declared[cells.ERROR.format(name)] = units[i]
    # Decimal commas would not stand beside the decimal points of new columns.
    as_written = request.carry == "text" and point != ","

    def values_and_carried(block: pa.Table) -> pa.Table:
        values, carried = [], []
        for i, name in kept.items():
            parts = cells.typed(kinds[i], column := block.column(i), point, has_gaps=gaps[i])
            values += [(pattern.format(name), part) for pattern, part in parts.items()]
            if request.carry:
                stays = as_written or kinds[i] in ("text", *cells.BESIDE)
                carried.append((name, cells.untouched(column) if stays else parts["{}"]))
        labels, columns = zip(*values, *carried, strict=True)
        return pa.table(list(columns), names=list(labels))

    nullable, count = {name for i, name in kept.items() if gaps[i]}, len(kept)
    for frame in to_frames(map(values_and_carried, blocks()), request.rows, nullable, declared):
        halves = (frame.iloc[:, :-count], frame.iloc[:, -count:]) if request.carry else [frame] * 2
        yield Piece(*halves)


def _survey(
    blocks: Iterable[pa.Table], width: int, point: cells.Point
) -> tuple[list[cells.Kind], list[bool]]:
    """Each column's kind, and whether it has a gap, unless it is text."""
    kinds: list[cells.Kind] = ["blank"] * width
    gaps = [False] * width
    for block in blocks:
        for i, column in enumerate(block.columns):
            if kinds[i] != "text":
                known = cells.blanked(column)
                kinds[i] = cells.widen(kinds[i], known, point)
                gaps[i] |= known.null_count > 0
    return kinds, gaps


def _checked_names(columns: int, request: Request) -> list[str]:
    if len(names := list(request.names or ())) != columns:
        raise KinregError(
            f"{request.source} has {columns} columns, but {len(names)} names were given."
        )
    return names


def from_frame(frame: pd.DataFrame, request: Request) -> Piece:
    """A table whose columns have types, under the names that were asked for."""
    if request.names is not None:
        names, units = _checked_names(frame.shape[1], request), frame.attrs.get("units", {})
        renamed = {new: units[old] for old, new in zip(frame, names, strict=True) if old in units}
        frame = frame.set_axis(names, axis=1)
        frame.attrs["units"] = renamed
    return Piece(_with_marks_split(frame), frame)


def sliced(whole: Piece, rows: int | None) -> Iterator[Piece]:
    length = max(len(whole.values), 1)
    for start in range(0, length, rows or length):
        yield Piece(*(frame.iloc[start : start + (rows or length)] for frame in whole))


def _with_marks_split(frame: pd.DataFrame) -> pd.DataFrame:
    """Text such as "1.2 +/- 0.1" and "<-1.5" as numbers, with their errors and limits beside."""
    result = frame.copy(deep=False)
    result.attrs, units = {}, {}
    for i, dtype in reversed(list(enumerate(frame.dtypes))):
        if not (isinstance(dtype, pd.StringDtype) or dtype == object):  # noqa: E721
            continue
        name, column = frame.columns[i], result.iloc[:, i]
        # The first cells rule out nearly every column of text, and cheaply.
        if cells.widen("both", cells.blanked(_as_text(column.iloc[:20])), None) == "text":
            continue
        text = _as_text(column)
        if not pc.any(pc.match_substring_regex(text, f"^[<>≤≥≲≳]|{cells.PLUS_MINUS}")).as_py():
            continue
        kind = cells.widen("typeset", cells.blanked(text), None)
        if kind not in cells.BESIDE or _clashes(str(name), kind, frame.columns):
            continue
        value, *beside = cells.typed(kind, text, None).items()
        result.isetitem(i, to_series(value[1], False).to_numpy(copy=True))
        for place, (pattern, part) in enumerate(beside, i + 1):
            result.insert(place, pattern.format(name), to_series(part, False).array)
        if kind != "limits" and (unit := frame.attrs.get("units", {}).get(name)):
            units[cells.ERROR.format(name)] = unit
    result.attrs = frame.attrs | ({"units": frame.attrs["units"] | units} if units else {})
    return result


def _as_text(column: pd.Series) -> pa.ChunkedArray:
    text = pa.array(column.astype("str"), pa.large_string())
    return pc.utf8_trim_whitespace(pa.chunked_array([text]) if isinstance(text, pa.Array) else text)


def _clashes(name: str, kind: cells.Kind, names: Collection[object]) -> bool:
    """Whether the table already has the column that would hold these errors or limits."""
    return any(pattern.format(name) in names for pattern in cells.BESIDE.get(kind, ()))
