"""The one way in for tables. A file's format is told from its content, not its name."""

import gzip
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import IO, Any, Unpack

import numpy as np
import pandas as pd

from kinreg.errors import KinregError, suggest
from kinreg.options import explained
from kinreg.tables.options import Reading, TableOptions
from kinreg.tables.text import read_text

_FORMATS = {
    rb"\ASIMPLE  =": "fits",
    rb"\APAR1": "parquet",
    rb"\A\W*# %ECSV": "ascii.ecsv",
    rb"(?s)\A\W*<.*VOTABLE": "votable",
    rb"(?m)^Byte-by-byte Description": "ascii.mrt",
    rb"(?m)^\|.*\|\s*\n\|\s*(char|int|long|double|float|real)\s*\|": "ascii.ipac",
}
_FOREIGN = {
    rb"\APK\x03\x04|\A\xd0\xcf\x11\xe0": "a spreadsheet workbook or a zip archive",
    rb"\A\x89HDF": "an HDF5 file",
    rb"(?i)\A\W*<(!doctype|html|\?xml)": "a web page, perhaps left by a failed download",
    rb"\A\s*(\{|\[\s*\{)": "JSON",
    rb"\x00": "UTF-16 text or an unknown binary format: it holds zero bytes",
}
_REMEDY = "Save the table as CSV (UTF-8), ECSV, FITS, VOTable or Parquet."


def read_table(source: Any, **reading: Unpack[Reading]) -> pd.DataFrame:
    """A file, DataFrame, astropy Table or Sample as a DataFrame, with units in `attrs["units"]`.

    Files may be delimited text, ECSV, FITS, VOTable, IPAC, CDS or Parquet, gzipped or not. `hdu`
    picks one of several tables, by number or name. `names` stands in for a text table's header.
    Identifiers stay exact: whole numbers with gaps get a nullable type, and in text files those
    with leading zeros or over 15 digits stay text.
    """
    if isinstance(source, str | os.PathLike):
        (frame,) = _read_file(Path(source).expanduser(), None, *_chosen(reading))
        return frame
    if isinstance(source, pd.DataFrame | Mapping):
        return _native(source)
    if hasattr(source, "conventions"):
        return source.to_frame()
    if getattr(getattr(source, "dtype", None), "names", None) or hasattr(source, "colnames"):
        from kinreg.tables.astro import from_astropy

        return from_astropy(source)
    raise KinregError(
        f"expected a file's path, a DataFrame, an astropy Table or a Sample, not {source!r:.60}."
    )


def read_chunks(
    path: str | os.PathLike[str], rows: int = 250_000, **reading: Unpack[Reading]
) -> Iterator[pd.DataFrame]:
    """What `read_table` gives, index and types included, in frames of at most `rows` rows.

    Delimited text and Parquet are never held whole. A table without rows gives one empty frame.
    """
    if rows < 1:
        raise KinregError(f"rows must be at least 1, not {rows}.")
    return _read_file(Path(path).expanduser(), rows, *_chosen(reading))


def _chosen(reading: Reading) -> tuple[int | str | None, Sequence[str] | None]:
    with explained("read_table"):
        options = TableOptions.model_validate(reading)
    if options.format or options.readme:
        raise KinregError("format and readme are not supported yet.")
    return options.sheet if options.hdu is None else options.hdu, options.names


def _read_file(
    path: Path, rows: int | None, hdu: int | str | None, names: Sequence[str] | None
) -> Iterator[pd.DataFrame]:
    try:
        for frame in _frames(path, rows, hdu, names):
            if frame.columns.has_duplicates:
                twice = frame.columns[frame.columns.duplicated()][0]
                raise KinregError(f"{path} has several columns called {twice!r}. Rename them.")
            frame.attrs["source"] = str(path)
            yield frame
    except (KinregError, MemoryError):
        raise
    except UnicodeDecodeError as error:
        raise KinregError(f"{path} is not UTF-8 text. {_REMEDY}") from error
    except Exception as error:  # Each library has its own errors for a damaged file.
        reason = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
        raise KinregError(f"cannot read {path}: {reason}.") from error


def _frames(
    path: Path, rows: int | None, hdu: int | str | None, names: Sequence[str] | None
) -> Iterator[pd.DataFrame]:
    _refuse_unless_file(path)
    with _open(path) as stream:
        form = _format(stream.read(1 << 16), path)
        stream.seek(0)
        if form == "text":
            yield from read_text(partial(_open, path), str(path), rows, names)
        elif form == "parquet":
            from kinreg.tables.parquet import read_parquet

            yield from read_parquet(stream, rows)
        else:
            from kinreg.tables.astro import read_astropy

            frame = read_astropy(stream, form, hdu, str(path))
            length = max(len(frame), 1)
            for start in range(0, length, rows or length):
                yield frame.iloc[start : start + (rows or length)]


def _refuse_unless_file(path: Path) -> None:
    if not path.exists():
        near = suggest(path.name, (other.name for other in path.parent.glob("*")))
        raise KinregError(f"{path} does not exist.{f' {near}' if near.endswith('?') else ''}")
    if not path.is_file():
        raise KinregError(f"{path} is a folder or a pipe. Name the file that holds the table.")


def _open(path: Path) -> IO[bytes]:
    with path.open("rb") as stream:
        zipped = stream.read(2) == b"\x1f\x8b"
    return gzip.open(path) if zipped else path.open("rb")  # type: ignore[return-value]


def _format(start: bytes, path: Path) -> str:
    for pattern, form in _FORMATS.items():
        if re.search(pattern, start):
            return form
    for pattern, what in _FOREIGN.items():
        if re.search(pattern, start):
            raise KinregError(f"{path} is {what}. {_REMEDY}")
    return "text"


def _native(source: pd.DataFrame | Mapping[str, Any]) -> pd.DataFrame:
    """A frame of one's own, without the byte order and byte strings that FITS data brings along."""
    try:
        frame = (
            source.copy(deep=False) if isinstance(source, pd.DataFrame) else pd.DataFrame(source)
        )
    except ValueError as error:
        raise KinregError(f"these columns do not make a table: {error}.") from error
    for i, dtype in enumerate(frame.dtypes):
        if not isinstance(dtype, np.dtype):
            continue
        if not dtype.isnative:
            frame.isetitem(i, frame.iloc[:, i].to_numpy().astype(dtype.newbyteorder("=")))
        elif dtype.kind in "OS" and pd.api.types.infer_dtype(frame.iloc[:, i]) == "bytes":
            text = frame.iloc[:, i].astype(object).str.decode("utf-8", "replace")
            frame.isetitem(i, text.str.strip())
    return frame
