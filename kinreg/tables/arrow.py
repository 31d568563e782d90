"""Between Arrow tables and DataFrames, without an integer ever passing through a float."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import count

import numpy as np
import pandas as pd
import pyarrow as pa

from kinreg.tables.columns import MARK

_FEW_COLUMNS = 64  # Pandas is slow with many more, unless they are copied into one block.
_LARGEST_PIECE = 1 << 26  # bytes, which a table of hundreds of columns reaches in few rows


def to_frames(
    tables: Iterable[pa.Table], rows: int | None, nullable: Collection[str], units: dict[str, str]
) -> Iterator[pd.DataFrame]:
    """`tables` as frames of up to `rows` rows, or as one, indexed by place in the whole.

    Integers and truth values in the `nullable` columns get pandas' nullable types in every frame.
    The frames may share Arrow's memory, and must be copied before they are written to.
    """
    start = 0
    for table in _resized(tables, rows):
        index = pd.RangeIndex(start, start := start + len(table))
        columns = [
            to_series(column, name in nullable, coded=name == MARK).array
            for name, column in zip(table.column_names, table.columns, strict=True)
        ]
        frame = pd.DataFrame(dict(enumerate(columns)), index, copy=len(columns) > _FEW_COLUMNS)
        frame.columns = pd.Index(table.column_names)
        frame.attrs["units"] = dict(units)
        yield frame


def to_arrow(frame: pd.DataFrame, *, plain: bool = True) -> pa.Table:
    """A frame's columns with their units. If `plain`, as values that every format can hold."""
    units, frame = frame.attrs.get("units", {}), frame.copy(deep=False)
    frame.attrs = {}  # or pandas would copy them for every column
    columns = [_array(column, plain) for _, column in frame.items()]
    fields = [
        pa.field(str(name), column.type, metadata={"unit": units[name]} if name in units else None)
        for name, column in zip(frame.columns, columns, strict=True)
    ]
    return pa.table(columns, schema=pa.schema(fields))


def field_units(schema: pa.Schema) -> dict[str, str]:
    return {f.name: f.metadata[b"unit"].decode() for f in schema if b"unit" in (f.metadata or {})}


def with_distinct_names(table: pa.Table) -> pa.Table:
    """For formats that need them. The second column called `x` becomes `x_2`."""
    names, taken, seen = table.column_names, set(table.column_names), set()
    for i, name in enumerate(names):
        if name in seen:
            names[i] = next(new for n in count(2) if (new := f"{name}_{n}") not in taken)
        seen.add(name)
        taken.add(names[i])
    fields = [field.with_name(name) for field, name in zip(table.schema, names, strict=True)]
    return pa.table(table.columns, schema=pa.schema(fields))


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def all_text(cells: pa.Array | pa.ChunkedArray) -> bytes:
    """A column's cells end to end. One search here is far quicker than one in each cell."""
    parts = []
    for chunk in filter(len, getattr(cells, "chunks", [cells])):
        _, offsets, data = chunk.buffers()
        width = "i8" if chunk.type == pa.large_string() else "i4"
        ends = np.frombuffer(offsets, width, chunk.offset + len(chunk) + 1)
        parts.append(memoryview(data or b"")[ends[chunk.offset] : ends[-1]])
    return b"".join(parts)


def _resized(tables: Iterable[pa.Table], rows: int | None) -> Iterator[pa.Table]:
    waiting, delivered = [], False
    for table in tables:
        waiting.append(table)
        while rows and sum(map(len, waiting)) >= rows:
            whole = pa.concat_tables(waiting)
            waiting, delivered = [whole.slice(rows)], True
            yield whole.slice(0, rows)
        if rows and sum(part.nbytes for part in waiting) > _LARGEST_PIECE:
            whole = pa.concat_tables(waiting)
            waiting, delivered = [whole.schema.empty_table()], True
            yield whole
    if not delivered or any(len(table) for table in waiting):
        yield pa.concat_tables(waiting)


def to_series(column: pa.ChunkedArray, nullable: bool, *, coded: bool = False) -> pd.Series:
    """Categories stay categories if they have an order, or are to stay `coded`."""
    if pa.types.is_dictionary(kind := column.type):
        is_view = pa.types.is_string_view(kind.value_type)  # as Polars has it
        values = pa.large_string() if is_view else kind.value_type
        column = column.cast(pa.dictionary(pa.int32(), values, kind.ordered))
        column = column if coded or kind.ordered else column.cast(values)
    kind = column.type
    if pa.types.is_decimal(kind):
        column = column.cast(pa.float64() if kind.scale else pa.string())
    elif "binary" in str(kind) and not pa.types.is_nested(kind):
        with suppress(pa.ArrowInvalid):  # Bytes that are no text stay bytes.
            column = column.cast(pa.large_string())
    elif pa.types.is_string_view(kind):
        column = column.cast(pa.large_string())
    elif nullable and (pa.types.is_integer(kind) or pa.types.is_boolean(kind)):
        name = "boolean" if kind == pa.bool_() else str(kind).title().replace("Ui", "UI")
        return column.to_pandas(types_mapper=lambda _: pd.api.types.pandas_dtype(name))
    return column.to_pandas()


def _array(column: pd.Series, plain: bool) -> pa.Array:
    """Numbers, truth values and text as they are, and the rest, such as tuples, as text."""
    try:
        array = pa.array(column, from_pandas=True)
        if plain and pa.types.is_dictionary(array.type):
            array = array.cast(array.type.value_type)
        if plain and pa.types.is_binary(array.type):
            array = array.cast(pa.string())
        if not (plain and pa.types.is_nested(array.type)):
            return array
    except (pa.ArrowException, OverflowError):
        pass
    text = column.astype(object).map(str, na_action="ignore")
    return pa.array(text, pa.large_string(), from_pandas=True)
