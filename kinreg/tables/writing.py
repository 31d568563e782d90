"""Tables out, in the format that the file's extension names."""

import gzip
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from kinreg.errors import KinregError
from kinreg.tables.safety import atomic_path

_SEPARATORS = {".csv": ",", ".txt": ",", ".tsv": "\t"}
_PARQUET = (".parquet", ".pq")
_ASTROPY = {
    ".ecsv": "ascii.ecsv",
    ".fits": "fits",
    ".fit": "fits",
    ".vot": "votable",
    ".votable": "votable",
    ".xml": "votable",
}
# Apostrophes already there get one more, so that reading can always take exactly one off.
FORMULA = r"'*[=+\-@\t\r]"


def write_table(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write CSV, TSV, Parquet, FITS, ECSV or VOTable, all at once or not at all.

    The index is left out. In CSV and TSV, text that a spreadsheet would run as a formula gets a
    leading apostrophe, which `read_table` takes off again.
    """
    write_chunks([frame], path)


def write_chunks(frames: Iterable[pd.DataFrame], to: str | os.PathLike[str] | IO[bytes]) -> None:
    """`write_table` for a table in pieces. A binary stream gets CSV.

    CSV, TSV and Parquet hold one piece in memory at a time.
    """
    if not isinstance(to, str | os.PathLike):
        _write_text(frames, to, ",")
        return
    name = Path(to).name.lower()
    extension, zipped = Path(name.removesuffix(".gz")).suffix, name.endswith(".gz")
    if extension not in (known := [*_SEPARATORS, *_PARQUET, *_ASTROPY]):
        raise KinregError(f"cannot tell which format to write {to} in. End it in {' '.join(known)}")
    with atomic_path(to) as temporary:
        stream: Any = gzip.open(temporary, "wb", 4) if zipped else temporary.open("wb")  # noqa: SIM115
        with stream:
            if extension in _SEPARATORS:
                _write_text(frames, stream, _SEPARATORS[extension])
            elif extension in _PARQUET:
                _write_parquet(frames, stream, temporary.parent)
            else:
                from kinreg.tables.astro import write_astropy

                write_astropy(
                    pd.concat(list(frames) or [pd.DataFrame()]), stream, _ASTROPY[extension]
                )


def _write_text(frames: Iterable[pd.DataFrame], stream: IO[bytes], separator: str) -> None:
    for number, frame in enumerate(frames):
        table = _to_arrow(frame)
        if number == 0:
            header = _defused(pa.array(table.column_names, pa.string()))
            _write_rows([header.slice(i, 1) for i in range(len(header))], stream, separator)
        _write_rows([_defused(column) for column in table.columns], stream, separator)
    stream.flush()


def _write_rows(columns: list[pa.Array], stream: IO[bytes], separator: str) -> None:
    # Arrow quotes all text or none, and quotes that nothing needs get in the way of shell tools.
    awkward = any(
        pc.any(pc.match_substring_regex(column, '[,;\t"\r\n]|^#')).as_py()
        for column in columns
        if _is_text(column.type)
    )
    options = pa.csv.WriteOptions(
        include_header=False, delimiter=separator, quoting_style="needed" if awkward else "none"
    )
    text = pa.BufferOutputStream()
    pa.csv.write_csv(pa.table(columns, names=[""] * len(columns)), text, options)
    stream.write(text.getvalue())


def _defused(column: pa.Array) -> pa.Array:
    if pa.types.is_boolean(column.type):
        return pc.if_else(column, "True", "False")
    if not _is_text(column.type):
        return column
    risky = pc.match_substring_regex(column, f"^{FORMULA}")
    if not pc.any(risky).as_py():
        return column
    return pc.if_else(risky, pc.utf8_replace_slice(column, 0, 0, "'"), column)


def _write_parquet(frames: Iterable[pd.DataFrame], stream: IO[bytes], folder: Path) -> None:
    import pyarrow.parquet as pq

    # A column's type may show only in a late piece, and Parquet wants it first: spool, then write.
    with tempfile.TemporaryFile(dir=folder) as spool:
        schemas, sizes = [], []
        for frame in frames:
            table = _to_arrow(frame)
            piece = pa.BufferOutputStream()
            with pa.ipc.new_stream(piece, table.schema) as writer:
                writer.write_table(table)
            sizes.append(spool.write(piece.getvalue()))
            schemas.append(table.schema)
        spool.seek(0)
        schema = pa.schema([_widest(fields) for fields in zip(*schemas, strict=True)])
        with pq.ParquetWriter(stream, schema) as writer:
            for size in sizes:
                writer.write_table(pa.ipc.open_stream(spool.read(size)).read_all().cast(schema))


def _widest(fields: tuple[pa.Field, ...]) -> pa.Field:
    try:
        schemas = [pa.schema([field]) for field in fields]
        return pa.unify_schemas(schemas, promote_options="permissive").field(0)
    except pa.ArrowTypeError:
        return fields[0].with_type(pa.large_string())


def _to_arrow(frame: pd.DataFrame) -> pa.Table:
    units = frame.attrs.get("units", {})
    columns = [plain_array(column) for _, column in frame.items()]
    fields = [
        pa.field(str(name), column.type, metadata={"unit": units[name]} if name in units else None)
        for name, column in zip(frame.columns, columns, strict=True)
    ]
    return pa.table(columns, schema=pa.schema(fields))


def plain_array(column: pd.Series) -> pa.Array:
    """A column as values that every format holds. Anything else, such as tuples, becomes text."""
    try:
        array = pa.array(column, from_pandas=True)
        if pa.types.is_dictionary(array.type):
            array = array.cast(array.type.value_type)
        if not pa.types.is_nested(array.type):
            return array
    except (pa.ArrowException, OverflowError):
        pass
    return pa.array(
        column.astype(object).map(str, na_action="ignore"), pa.large_string(), from_pandas=True
    )


def _is_text(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind)
