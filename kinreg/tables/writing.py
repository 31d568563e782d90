"""Tables out, in the format that the file's extension names."""

import os
import warnings
from collections.abc import Iterable
from functools import reduce
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from xopen import xopen

from kinreg.errors import KinregError
from kinreg.tables.arrow import all_text, is_text, to_arrow
from kinreg.tables.cells import FORMULA
from kinreg.tables.columns import MARK, is_mark
from kinreg.tables.containers import as_frame
from kinreg.tables.formats import unpacked_name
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

# A signed number or angle, with any error, and dashes for a gap. None calls or refers to anything.
_VALUE = r"(?:[+-]?(?:\.?\d[\d.,: dhms°'′″\"]*(?:[eED][+-]?\d+)?|inf|nan|Inf|Infinity)|-+|\+)"
_HARMLESS = rf"^{_VALUE}(?: *(?:±|\+/-) *{_VALUE})?$"


def write_table(frame: Any, path: str | os.PathLike[str]) -> None:
    """Write a table all at once or not at all, without its index.

    In CSV and TSV, text that a spreadsheet would run as a formula gets a leading apostrophe, which
    `read_table` takes off again. A Sample's conventions are written in a column of their own.

    Parameters
    ----------
    frame : table
        A DataFrame, a Sample, or any other table in memory that `read_table` takes.
    path : path
        It ends in .csv, .tsv, .ecsv, .fits, .vot or .parquet, and then in .gz, .bz2 or .xz for a
        compressed file.

    Examples
    --------
    >>> import tempfile, kinreg
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_table({"id": ["007"], "log_mass": [10.5]}, f"{folder}/one.fits")
    ...     kinreg.read_table(f"{folder}/one.fits")["id"].tolist()
    ['007']
    """
    frame = frame if isinstance(frame, pd.DataFrame) else as_frame(frame)
    # A selection of columns has its conventions only in `attrs`, which no format keeps.
    mark = frame.attrs.get("kinreg", {}).get("mark")
    if mark and not any(map(is_mark, frame.columns)):
        frame = frame.assign(**{MARK: pd.Series(mark, frame.index, "category")})
    write_chunks([frame], path)


def write_chunks(frames: Iterable[pd.DataFrame], to: str | os.PathLike[str] | IO[bytes]) -> None:
    """`write_table` for a table in pieces.

    Parameters
    ----------
    frames : iterable of pandas.DataFrame
        CSV, TSV and Parquet hold one of them in memory at a time.
    to : path or binary stream
        A stream gets CSV.

    Examples
    --------
    >>> import io
    >>> write_chunks([pd.DataFrame({"x": [1]}), pd.DataFrame({"x": [2]})], out := io.BytesIO())
    >>> out.getvalue().split()
    [b'x', b'1', b'2']
    """
    if not isinstance(to, str | os.PathLike):
        try:
            _write_text(frames, to, ",")
        except BrokenPipeError:
            raise  # the reader, such as head, has all that it wants
        except OSError as error:
            raise KinregError(f"cannot write the table: {error.strerror or error}.") from error
        return
    extension, packing = _extensions(to)
    with atomic_path(to) as temporary:
        if extension in _PARQUET:
            from kinreg.tables.parquet import write_parquet

            write_parquet(frames, temporary, "gzip" if packing else "snappy")
            return
        with xopen(temporary, "wb", threads=0, format=packing) as stream:
            if extension in _SEPARATORS:
                _write_text(frames, stream, _SEPARATORS[extension])
                return
            from kinreg.tables.astro import write_astropy

            whole = pd.concat(list(frames) or [pd.DataFrame()])
            with warnings.catch_warnings(action="ignore"):
                write_astropy(whole, stream, _ASTROPY[extension])


def writes_text(to: str | os.PathLike[str] | IO[bytes]) -> bool:
    """Whether `to` gets delimited text, whose cells have no types."""
    return not isinstance(to, str | os.PathLike) or _extensions(to)[0] in _SEPARATORS


def _extensions(to: str | os.PathLike[str]) -> tuple[str, Any]:
    """That of the format, and the name of any compression."""
    name, known = unpacked_name(to), [*_SEPARATORS, *_PARQUET, *_ASTROPY]
    if (extension := Path(name).suffix.lower()) not in known:
        raise KinregError(f"cannot tell which format to write {to} in. End it in {' '.join(known)}")
    return extension, Path(to).name[len(name) + 1 :].lower() or None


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
    awkward = any(_needs_quotes(column) for column in columns if is_text(column.type))
    options = pa.csv.WriteOptions(
        include_header=False, delimiter=separator, quoting_style="needed" if awkward else "none"
    )
    text = pa.BufferOutputStream()
    # In one chunk: given an empty first chunk, Arrow writes uninitialised memory.
    rows = pa.table(columns, names=[""] * len(columns)).combine_chunks()
    pa.csv.write_csv(rows, text, options)
    stream.write(text.getvalue())


def _needs_quotes(column: pa.Array) -> bool:
    text = all_text(column.drop_null())
    if any(mark in text for mark in b',;\t"\r\n'):
        return True
    return b"#" in text and pc.any(pc.starts_with(column, "#")).as_py()


def _defused(column: pa.Array) -> pa.Array:
    if pa.types.is_boolean(column.type):
        return pc.if_else(column, "True", "False")
    if not is_text(column.type) or _is_plain(column):
        return column
    risky = pc.match_substring_regex(column, f"^{FORMULA}")
    if not pc.any(risky).as_py():
        return column
    risky = pc.and_not(risky, pc.match_substring_regex(column, _HARMLESS))
    return pc.if_else(risky, pc.utf8_replace_slice(column, 0, 0, "'"), column)


def _is_plain(column: pa.Array) -> bool:
    """Whether only negative decimals start as a formula does. It spares most columns a regex."""
    text = all_text(column)
    if any(mark in text for mark in b"'=+@\t\r"):
        return False
    signed = column.filter(pc.starts_with(column, "-")) if b"-" in text else column[:0]
    return all_text(signed).translate(None, b".0123456789") == b"-" * len(signed)
