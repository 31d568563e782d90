"""Parquet files, a piece at a time in both directions."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from kinreg.tables.arrow import field_units, to_arrow, to_frames, with_distinct_names

_BATCH_CELLS = 1 << 22


def read_parquet(stream: IO[bytes], rows: int | None) -> Iterator[pd.DataFrame]:
    """The table in frames of `rows` rows, or in one."""
    file = pq.ParquetFile(stream, buffer_size=1 << 16, pre_buffer=False)
    schema = file.schema_arrow
    size = min(rows or _BATCH_CELLS, max(_BATCH_CELLS // max(len(schema), 1), 1))
    batches = map(pa.table, file.iter_batches(size, use_threads=False))
    tables = map(_unmasked, chain([schema.empty_table()], batches))
    return to_frames(tables, rows, _with_gaps(file), _units(schema))


def write_parquet(frames: Iterable[pd.DataFrame], path: Path, compression: str) -> None:
    """Where a column's type shows only in a late piece, the earlier ones are written again."""
    tables = (with_distinct_names(to_arrow(frame, plain=False)) for frame in frames)
    first = next(tables, pa.table({}))
    schema, writer = first.schema, _writer(path, first.schema, compression)
    try:
        for table in chain([first], tables):
            if table.schema != schema and (wider := _widest(schema, table.schema)) != schema:
                writer.close()
                with tempfile.TemporaryFile(dir=path.parent) as copy, path.open("rb") as written:
                    shutil.copyfileobj(written, copy)
                    schema, writer = wider, _writer(path, wider, compression)
                    for batch in pq.ParquetFile(copy).iter_batches():
                        writer.write_table(pa.table(batch).cast(schema))
            writer.write_table(table if table.schema == schema else table.cast(schema))
    finally:
        writer.close()


def _writer(path: Path, schema: pa.Schema, compression: str) -> pq.ParquetWriter:
    # Measurements hardly repeat, so that dictionaries and a quick compression only cost time.
    measured = {field.name for field in schema if pa.types.is_floating(field.type)}
    others = [name for name in schema.names if name not in measured]
    codecs = dict.fromkeys(others, compression) if compression == "snappy" else compression
    return pq.ParquetWriter(path, schema, use_dictionary=others, compression=codecs or "none")


def _with_gaps(file: pq.ParquetFile) -> set[str]:
    """The columns of integers or truth values that have a gap anywhere."""
    schema, metadata = file.schema_arrow, file.metadata
    exact = {f.name for f in schema if pa.types.is_integer(f.type) or pa.types.is_boolean(f.type)}
    gaps, unknown = {name for name in exact if schema.get_field_index(f"{name}.mask") >= 0}, set()
    leaves = {i: leaf.path for i, leaf in enumerate(file.schema) if leaf.path in exact}
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for i, name in leaves.items():
            counted = group.column(i).statistics
            if counted is None or not counted.has_null_count:
                unknown.add(name)
            elif counted.null_count:
                gaps.add(name)
    for batch in file.iter_batches(columns=list(unknown)) if unknown else ():
        gaps |= {n for n, c in zip(batch.schema.names, batch.columns, strict=True) if c.null_count}
    return gaps


def _unmasked(table: pa.Table) -> pa.Table:
    """Astropy stores the mask of a column `x` beside it, as `x.mask`, and pandas its index."""
    columns = list(zip(table.column_names, table.columns, strict=True))
    names = {name for name, _ in columns}
    masks = {n: c for n, c in columns if n.endswith(".mask") and n.removesuffix(".mask") in names}
    kept = [(n, c) for n, c in columns if n not in masks and not n.startswith("__index_level_")]
    values = [
        pc.if_else(masks[f"{n}.mask"], None, c) if f"{n}.mask" in masks else c for n, c in kept
    ]
    return pa.table(values, names=[name for name, _ in kept])


def _widest(first: pa.Schema, second: pa.Schema) -> pa.Schema:
    fields = []
    for pair in zip(first, second, strict=True):
        try:
            schemas = [pa.schema([field]) for field in pair]
            fields.append(pa.unify_schemas(schemas, promote_options="permissive").field(0))
        except pa.ArrowTypeError:
            fields.append(pair[0].with_type(pa.large_string()))
    return pa.schema(fields)


def _units(schema: pa.Schema) -> dict[str, str]:
    if described := (schema.metadata or {}).get(b"table_meta_yaml"):  # Written by astropy.
        from astropy.table.meta import get_header_from_yaml

        columns = get_header_from_yaml(described.decode().splitlines())["datatype"]
        return {column["name"]: column["unit"] for column in columns if column.get("unit")}
    return field_units(schema)
