"""Between Arrow tables and DataFrames, without an integer ever passing through a float."""

from collections.abc import Collection, Iterable, Iterator

import pandas as pd
import pyarrow as pa

_LARGEST_PIECE = 1 << 26  # bytes, which a table of hundreds of columns reaches in few rows


def to_frames(
    tables: Iterable[pa.Table], rows: int | None, nullable: Collection[str], units: dict[str, str]
) -> Iterator[pd.DataFrame]:
    """`tables` as frames of up to `rows` rows, or as one, indexed by place in the whole.

    Integers and truth values in the `nullable` columns get pandas' nullable types in every frame.
    """
    start = 0
    for table in _resized(tables, rows):
        index = pd.RangeIndex(start, start := start + len(table))
        columns = [
            to_series(column, name in nullable).array
            for name, column in zip(table.column_names, table.columns, strict=True)
        ]
        frame = pd.DataFrame(dict(enumerate(columns)), index).set_axis(table.column_names, axis=1)
        frame.attrs["units"] = dict(units)
        yield frame


def to_arrow(frame: pd.DataFrame) -> pa.Table:
    """A frame's columns with their units, as values that every format can hold."""
    units = frame.attrs.get("units", {})
    columns = [_plain(column) for _, column in frame.items()]
    fields = [
        pa.field(str(name), column.type, metadata={"unit": units[name]} if name in units else None)
        for name, column in zip(frame.columns, columns, strict=True)
    ]
    return pa.table(columns, schema=pa.schema(fields))


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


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


def to_series(column: pa.ChunkedArray, nullable: bool) -> pd.Series:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    kind = column.type
    if pa.types.is_decimal(kind):
        column = column.cast(pa.float64() if kind.scale else pa.string())
    elif pa.types.is_binary(kind) or pa.types.is_fixed_size_binary(kind):
        column = column.cast(pa.string())
    elif nullable and (pa.types.is_integer(kind) or pa.types.is_boolean(kind)):
        name = "boolean" if kind == pa.bool_() else str(kind).title().replace("Ui", "UI")
        return column.to_pandas(types_mapper=lambda _: pd.api.types.pandas_dtype(name))
    return column.to_pandas()


def _plain(column: pd.Series) -> pa.Array:
    """Numbers, truth values and text as they are, and the rest, such as tuples, as text."""
    try:
        array = pa.array(column, from_pandas=True)
        if pa.types.is_dictionary(array.type):
            array = array.cast(array.type.value_type)
        if pa.types.is_binary(array.type):
            array = array.cast(pa.string())
        if not pa.types.is_nested(array.type):
            return array
    except (pa.ArrowException, OverflowError):
        pass
    text = column.astype(object).map(str, na_action="ignore")
    return pa.array(text, pa.large_string(), from_pandas=True)
