"""The one way in for tables. A file's format is told from its content, not its name."""

import os
import warnings
from collections.abc import Iterator
from typing import Any, Literal, Unpack

import numpy as np
import pandas as pd
import pyarrow as pa

from kinreg.errors import KinregError
from kinreg.options import explained
from kinreg.tables.containers import as_frame
from kinreg.tables.formats import SEPARATORS, File
from kinreg.tables.options import Reading, TableOptions
from kinreg.tables.pieces import Piece, Request, from_frame, sliced
from kinreg.tables.text import read_text

_ROWS = 250_000
# glibc keeps freed memory only in blocks smaller than the largest that it has freed, up to 32 MiB
# (mallopt(3), M_MMAP_THRESHOLD). Otherwise every piece's arrays are paged in afresh.
_KEPT_BYTES = 31 << 20


def read_table(source: Any, **reading: Unpack[Reading]) -> pd.DataFrame:
    """A file or a table in memory as a DataFrame.

    Identifiers stay exact: whole numbers with gaps get a nullable type, and in text files those
    with leading zeros or over 15 digits stay text. Cells such as ``1.2 +/- 0.1`` give a column
    ``x_err`` beside ``x``, and cells such as ``<-1.5`` a column ``l_x`` of their signs.

    Parameters
    ----------
    source : path or table
        Delimited text, a workbook, FITS, VOTable, HDF5, Parquet, or a text format that astropy
        knows, compressed or not. Or a Sample, a dict of columns or of single values, a list of
        such dicts, or a table of pandas, astropy, NumPy, h5py, Polars, Arrow or xarray.
    **reading
        Any of the following.
    hdu, sheet : int or str, optional
        Which of several tables to read, by number or name.
    names : sequence of str, optional
        A name for each column, in place of the table's own.
    format : str, optional
        Such as "csv" or "ascii.fixed_width". By default the content says.
    readme : path, optional
        The VizieR ReadMe that describes the file.

    Returns
    -------
    pandas.DataFrame
        With units in ``attrs["units"]``, and anything that was left out in ``attrs["notes"]``.

    Examples
    --------
    >>> read_table({"log_sfr": ["0.2 +/- 0.1", "<-1.5"]})
       log_sfr  log_sfr_err l_log_sfr
    0      0.2          0.1       NaN
    1     -1.5          NaN         <
    """
    if isinstance(source, str | os.PathLike):
        (piece,) = read_pieces(source, None, None, **reading)
        return piece.values.copy()
    request = _request("the table", _options(reading))
    library = type(source).__module__
    if library.startswith(("h5py", "astropy.io.fits.hdu")):
        from kinreg.tables.astro import from_hdf5, from_hdus

        source = (from_hdf5 if "h5py" in library else from_hdus)(source, request)
    return from_frame(as_frame(source), request).values


def read_chunks(
    path: str | os.PathLike[str], rows: int = _ROWS, **reading: Unpack[Reading]
) -> Iterator[pd.DataFrame]:
    r"""What `read_table` gives, index and types included, a piece at a time.

    Parameters
    ----------
    path : path
        Delimited text and Parquet are never held whole.
    rows : int
        The most rows in a frame.
    **reading
        As for `read_table`.

    Returns
    -------
    iterator of pandas.DataFrame
        A table without rows gives one empty frame.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = (path := pathlib.Path(folder, "x.csv")).write_text("x\n1\n2\n3\n")
    ...     [len(chunk) for chunk in read_chunks(path, rows=2)]
    [2, 1]
    """
    if rows < 1:
        raise KinregError(f"rows must be at least 1, not {rows}.")
    return (piece.values.copy() for piece in read_pieces(path, rows, None, **reading))


def read_pieces(
    path: str | os.PathLike[str],
    rows: int | None = _ROWS,
    carry: Literal["text", "typed"] | None = None,
    **reading: Unpack[Reading],
) -> Iterator[Piece]:
    """A file's rows, each piece also in the form that `carry` asks for. Do not write to them."""
    options, file, form = _options(reading), File(path), "text"
    request = _request(str(file), options, rows=rows, carry=carry)
    np.empty(_KEPT_BYTES, np.uint8)  # Never touched, and freed at once.
    try:
        form = "readme" if options.readme else file.format(options.format)
        for piece in _pieces(file, form, options, request):
            piece.values.attrs["source"] = piece.carried.attrs["source"] = str(file)
            yield piece
    except (KinregError, MemoryError):
        raise
    except UnicodeDecodeError as error:
        raise KinregError(f"{file} mixes text encodings. Save it again as UTF-8.") from error
    except Exception as error:  # Each library has its own errors for a damaged file.
        if reason := getattr(error, "strerror", None):
            raise KinregError(f"cannot read {file}: {reason}.") from error
        form = f"{options.readme} describes it" if options.readme else form
        raise KinregError(
            f"cannot read {file} as {form} ({str(error).strip():.300}). It is damaged, cut short, "
            "or in another format, which format= can name."
        ) from error


def _options(reading: Reading) -> TableOptions:
    with explained("read_table"):
        return TableOptions.model_validate(reading)


def _request(source: str, options: TableOptions, **more: Any) -> Request:
    choice = options.sheet if options.hdu is None else options.hdu
    return Request(source, choice=choice, names=options.names, **more)


def _pieces(file: File, form: str, options: TableOptions, request: Request) -> Iterator[Piece]:
    if form in SEPARATORS:
        yield from read_text(file.text, SEPARATORS[form], request)
    elif form == "parquet":
        from kinreg.tables.parquet import read_parquet

        with file.binary() as stream:
            yield from (from_frame(frame, request) for frame in read_parquet(stream, request.rows))
    else:
        with warnings.catch_warnings(action="ignore"):  # Real files break standards harmlessly.
            pieces = _whole(file, form, options, request)
        yield from pieces


def _whole(file: File, form: str, options: TableOptions, request: Request) -> Iterator[Piece]:
    """The formats whose libraries read a table all at once."""
    if form in ("readme", "latex") or form.startswith("ascii"):
        from kinreg.tables.astro_text import read_ascii, read_latex, read_with_readme

        if options.readme:
            return read_with_readme(file, options.readme, request)
        return read_latex(file, request) if form == "latex" else read_ascii(file, form, request)
    with file.binary() as stream:
        if form == "workbook":
            from kinreg.tables.workbooks import read_workbook

            return read_workbook(stream, request)
        if form == "numpy":
            frame = as_frame(np.load(stream, allow_pickle=False))
        elif form == "feather":
            frame = as_frame(pa.ipc.open_file(stream).read_all())
        else:
            from kinreg.tables.astro import read_fits, read_hdf5, read_votable

            readers = {"fits": read_fits, "hdf5": read_hdf5, "votable": read_votable}
            frame = readers[form](stream, request)
    return sliced(from_frame(frame, request), request.rows)
