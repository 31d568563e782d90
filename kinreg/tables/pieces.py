"""A table in pieces, each as kinreg reads it and as its file has it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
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
    kinds: list[cells.Kind] = ["blank"] * len(names)
    gaps, used = [False] * len(names), [bool(name) for name in names]
    for block in blocks():
        for i, column in enumerate(block.columns):
            kinds[i] = cells.widen(kinds[i], column, point)
            gaps[i] |= kinds[i] in ("blank", "integer", "truth") and bool(
                cells.blanked(column).null_count
            )
    # Spreadsheets leave empty columns at the edges.
    kept = {
        i: name or f"col{i + 1}" for i, name in enumerate(names) if used[i] or kinds[i] != "blank"
    }
    for i, name in kept.items():
        # As numbers, 1.10 and 1.1 would be one galaxy.
        if (name.lower() == "id" and kinds[i] in ("float", "typeset")) or _clashes(
            name, kinds[i], names
        ):
            kinds[i] = "text"

    declared = {name: units[i] for i, name in kept.items() if units[i]}
    declared |= {
        f"{names[i]}_err": units[i] for i in kept if units[i] and kinds[i] in ("errors", "both")
    }

    def both(block: pa.Table) -> pa.Table:
        """The values, and then the columns to carry."""
        values, carried = [], []
        for i, name in kept.items():
            parts = cells.typed(kinds[i], column := block.column(i), point)
            values += [(pattern.format(name), part) for pattern, part in parts.items()]
            # Decimal commas would not stand beside the decimal points of new columns.
            as_written = request.carry == "text" and point != ","
            if request.carry and (as_written or kinds[i] in ("text", *cells.MARKED)):
                carried += [(name, cells.undefused(pc.if_else(pc.equal(column, ""), None, column)))]
            elif request.carry:
                carried += [(name, parts["{}"])]
        labels, columns = zip(*values, *carried, strict=True)
        return pa.table(list(columns), names=list(labels))

    nullable = {name for i, name in kept.items() if gaps[i]}
    for frame in to_frames(map(both, blocks()), request.rows, nullable, declared):
        if request.carry:
            yield Piece(frame.iloc[:, : -len(kept)], frame.iloc[:, -len(kept) :])
        else:
            yield Piece(frame, frame)


def from_frame(frame: pd.DataFrame, request: Request) -> Piece:
    """A table whose columns have types, under the names that were asked for."""
    if request.names is not None:
        if len(request.names) != frame.shape[1]:
            raise KinregError(
                f"{request.source} has {frame.shape[1]} columns, but {len(request.names)} names "
                f"were given. Its own are {', '.join(map(str, frame.columns)):.200}."
            )
        new, units = dict(zip(frame, request.names, strict=True)), frame.attrs.get("units", {})
        frame = frame.set_axis(list(request.names), axis=1)
        frame.attrs["units"] = {new[name]: unit for name, unit in units.items() if name in new}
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
        if cells.widen("both", _as_text(column.iloc[:20]), None) == "text":
            continue
        text = _as_text(column)
        if not pc.any(pc.match_substring_regex(text, f"^[<>≤≥≲≳]|{cells.PLUS_MINUS}")).as_py():
            continue
        kind = cells.widen("typeset", text, None)
        if kind not in cells.MARKED or _clashes(str(name), kind, frame.columns):
            continue
        value, *beside = cells.typed(kind, text, None).items()
        result.isetitem(i, to_series(value[1], False).to_numpy(copy=True))
        for place, (pattern, part) in enumerate(beside, i + 1):
            result.insert(place, pattern.format(name), to_series(part, False).array)
        if kind != "limits" and (unit := frame.attrs.get("units", {}).get(name)):
            units[f"{name}_err"] = unit
    result.attrs = frame.attrs | ({"units": frame.attrs["units"] | units} if units else {})
    return result


def _as_text(column: pd.Series) -> pa.ChunkedArray:
    text = pa.array(column.astype("str"), pa.large_string())
    return pc.utf8_trim_whitespace(pa.chunked_array([text]) if isinstance(text, pa.Array) else text)


def _clashes(name: str, kind: cells.Kind, names: Iterable[object]) -> bool:
    """Whether the table already has the column that would hold these errors or limits."""
    new = {"errors": [f"{name}_err"], "limits": [f"l_{name}"], "both": [f"{name}_err", f"l_{name}"]}
    return any(label in names for label in new.get(kind, ()))
