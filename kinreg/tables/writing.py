"""Tables out, in the format that the file's extension names."""

import gzip
import os
from collections.abc import Iterable
from functools import reduce
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from kinreg.errors import KinregError
from kinreg.tables.arrow import is_text, to_arrow
from kinreg.tables.cells import FORMULA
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
        try:
            _write_text(frames, to, ",")
        except BrokenPipeError:
            raise  # the reader, such as head, has all that it wants
        except OSError as error:
            raise KinregError(f"cannot write the table: {error.strerror or error}.") from error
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
                from kinreg.tables.parquet import write_parquet

                write_parquet(frames, stream, temporary.parent)
            else:
                from kinreg.tables.astro import write_astropy

                write_astropy(
                    pd.concat(list(frames) or [pd.DataFrame()]), stream, _ASTROPY[extension]
                )


def _write_text(frames: Iterable[pd.DataFrame], stream: IO[bytes], separator: str) -> None:
    for number, frame in enumerate(frames):
        table = to_arrow(frame)
        if number == 0:
            header = _defused(pa.array(table.column_names, pa.string()))
            _write_rows([header.slice(i, 1) for i in range(len(header))], stream, separator)
        columns = [_defused(column) for column in table.columns]
        if columns and all(column.null_count for column in columns):
            # A row of nothing but blanks would be skipped as an empty line when it is read.
            empty = reduce(pc.and_, map(pc.is_null, columns))
            columns[0] = pc.if_else(empty, "nan", columns[0].cast(pa.string()))
        _write_rows(columns, stream, separator)
    stream.flush()


def _write_rows(columns: list[pa.Array], stream: IO[bytes], separator: str) -> None:
    # Arrow quotes all text or none, and quotes that nothing needs get in the way of shell tools.
    awkward = any(
        pc.any(pc.match_substring_regex(column, '[,;\t"\r\n]|^#')).as_py()
        for column in columns
        if is_text(column.type)
    )
    options = pa.csv.WriteOptions(
        include_header=False, delimiter=separator, quoting_style="needed" if awkward else "none"
    )
    text = pa.BufferOutputStream()
    # In one chunk: given an empty first chunk, Arrow writes uninitialised memory.
    rows = pa.table(columns, names=[""] * len(columns)).combine_chunks()
    pa.csv.write_csv(rows, text, options)
    stream.write(text.getvalue())


def _defused(column: pa.Array) -> pa.Array:
    if pa.types.is_boolean(column.type):
        return pc.if_else(column, "True", "False")
    if not is_text(column.type):
        return column
    risky = pc.match_substring_regex(column, f"^{FORMULA}")
    if not pc.any(risky).as_py():
        return column
    return pc.if_else(risky, pc.utf8_replace_slice(column, 0, 0, "'"), column)
