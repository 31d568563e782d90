"""Parquet files, a piece at a time in both directions."""

import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from kinreg.tables.arrow import to_arrow, to_frames


def read_parquet(stream: IO[bytes], rows: int | None) -> Iterator[pd.DataFrame]:
    """The table in frames of `rows` rows, or in one."""
    file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
    schema = file.schema_arrow
    names = [name for name in schema.names if not name.startswith("__index_level_")]

    def tables(columns: list[str]) -> Iterator[pa.Table]:
        batches = file.iter_batches(columns=columns, use_threads=False) if columns else ()
        return map(_unmasked, chain([schema.empty_table().select(columns)], map(pa.table, batches)))

    exact = [f.name for f in schema if pa.types.is_integer(f.type) or pa.types.is_boolean(f.type)]
    nullable = {name for t in tables(exact) for name in t.column_names if t[name].null_count}
    return to_frames(tables(names), rows, nullable, _units(schema))


def write_parquet(frames: Iterable[pd.DataFrame], stream: IO[bytes], folder: Path) -> None:
    """A column's type may show only in a late piece, so the pieces wait on disk in `folder`."""
    with tempfile.TemporaryFile(dir=folder) as spool:
        schemas, sizes = [], []
        for table in map(to_arrow, frames):
            piece = pa.BufferOutputStream()
            with pa.ipc.new_stream(piece, table.schema) as writer:
                writer.write_table(table)
            sizes.append(spool.write(piece.getvalue()))
            schemas.append(table.schema)
        spool.seek(0)
        schema = pa.schema([_widest(fields) for fields in zip(*schemas, strict=True)])
        # Dictionaries of measurements, which hardly repeat, only cost time.
        repeating = [field.name for field in schema if not pa.types.is_floating(field.type)]
        with pq.ParquetWriter(stream, schema, use_dictionary=repeating) as writer:
            for size in sizes:
                writer.write_table(pa.ipc.open_stream(spool.read(size)).read_all().cast(schema))


def _unmasked(table: pa.Table) -> pa.Table:
    """Astropy stores the mask of a column `x` beside it, as `x.mask`."""
    for name in table.column_names:
        if (mask := f"{name}.mask") in table.column_names:
            values = pc.if_else(table[mask], None, table[name])
            table = table.set_column(table.column_names.index(name), name, values)
            table = table.drop_columns(mask)
    return table


def _widest(fields: tuple[pa.Field, ...]) -> pa.Field:
    try:
        schemas = [pa.schema([field]) for field in fields]
        return pa.unify_schemas(schemas, promote_options="permissive").field(0)
    except pa.ArrowTypeError:
        return fields[0].with_type(pa.large_string())


def _units(schema: pa.Schema) -> dict[str, str]:
    if described := (schema.metadata or {}).get(b"table_meta_yaml"):  # Written by astropy.
        from astropy.table.meta import get_header_from_yaml

        columns = get_header_from_yaml(described.decode().splitlines())["datatype"]
        return {column["name"]: column["unit"] for column in columns if column.get("unit")}
    return {f.name: f.metadata[b"unit"].decode() for f in schema if b"unit" in (f.metadata or {})}
