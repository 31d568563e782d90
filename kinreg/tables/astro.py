"""FITS, VOTable, ECSV and the other formats that astropy knows."""

import io
import warnings
from collections.abc import Iterator, Sequence
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
from astropy import units
from astropy.io import fits, votable
from astropy.table import MaskedColumn, Table

from kinreg.errors import KinregError
from kinreg.tables.arrow import is_text, to_arrow

# Longer vectors are spectra or images, not properties to fit.
_LONGEST_VECTOR = 100


def read_astropy(stream: IO[bytes], form: str, hdu: int | str | None, source: str) -> pd.DataFrame:
    """The table in a file of astropy's format `form`."""
    with warnings.catch_warnings(action="ignore"):  # Real files break the standards harmlessly.
        if form == "fits":
            return _read_fits(stream, hdu, source)
        if form == "votable":
            tables = list(votable.parse(stream, verify="ignore").iter_tables())
            choices = {i: table.name or "" for i, table in enumerate(tables)}
            return from_astropy(
                tables[_choose(choices, hdu, source)].to_table(use_names_over_ids=True)
            )
        lines = stream.read().decode("utf-8-sig").splitlines()
        return from_astropy(Table.read(lines, format=form))


def from_astropy(table: Any) -> pd.DataFrame:
    """An astropy Table or a record array as a frame. A vector `v` becomes `v[0]`, `v[1]` and on."""
    columns, declared = {}, {}
    for label, column in Table(table, copy=False).columns.items():
        for name, values, unit in _scalars(label, column):
            columns[name] = _array(values)
            if unit is not None and str(unit):
                declared[name] = str(unit)
    frame = pd.DataFrame(columns, pd.RangeIndex(len(table)))
    frame.attrs["units"] = declared
    return frame


def write_astropy(frame: pd.DataFrame, stream: IO[bytes], form: str) -> None:
    """Write `frame` in astropy's format `form`."""
    plain, table = to_arrow(frame), Table()
    with warnings.catch_warnings(action="ignore"):
        for field, column in zip(plain.schema, plain.columns, strict=True):
            unit = (field.metadata or {}).get(b"unit", b"").decode()
            table[field.name] = _masked(column, form)
            table[field.name].unit = units.Unit(unit, parse_strict="silent") if unit else None
        content: Any = io.StringIO() if form == "ascii.ecsv" else io.BytesIO()
        try:
            table.write(content, format=form)
        except ValueError as error:
            raise KinregError(
                f"this table cannot be {form}: {error}. Use CSV or Parquet."
            ) from error
    written = content.getvalue()
    stream.write(written.encode() if isinstance(written, str) else written)


def _read_fits(stream: IO[bytes], hdu: int | str | None, source: str) -> pd.DataFrame:
    with fits.open(stream, memmap=False, character_as_bytes=True) as hdus:
        kinds = fits.BinTableHDU | fits.TableHDU
        choices = {i: unit.name for i, unit in enumerate(hdus) if isinstance(unit, kinds)}
        chosen = hdus[_choose(choices, hdu, source)]
        frame = from_astropy(Table.read(chosen, unit_parse_strict="silent"))
        # As written: astropy reads the h of "Msun/h" as hours, and cannot say "log(Msun)".
        frame.attrs["units"] |= {
            c.name: c.unit for c in chosen.columns if c.unit and c.name in frame
        }
        return frame


def _choose(tables: dict[int, str], hdu: int | str | None, source: str) -> int:
    if not tables:
        raise KinregError(f"{source} holds no table. Is it an image, or was it cut short?")
    wanted = str(hdu).casefold()
    found = [i for i, name in tables.items() if hdu is None or wanted in (str(i), name.casefold())]
    if len(found) != 1:
        problem = "holds several tables" if found else f"has no table {hdu!r}"
        listed = ", ".join(f"{i} ({name})" if name else str(i) for i, name in tables.items())
        raise KinregError(f"{source} {problem}. Set hdu to one of: {listed}.")
    return found[0]


def _scalars(name: str, column: Any) -> Iterator[tuple[str, Any, Any]]:
    """The one-dimensional columns within a column, each with its name and unit."""
    if hasattr(column, "icrs"):
        yield f"{name}.ra", column.icrs.ra.deg, "deg"
        yield f"{name}.dec", column.icrs.dec.deg, "deg"
    elif not isinstance(column, np.ndarray):
        yield name, np.array([str(cell) for cell in column]), None
    elif (length := int(np.prod(column.shape[1:]))) <= _LONGEST_VECTOR:
        values = np.ma.asarray(column.value).reshape(len(column), length)  # type: ignore[attr-defined]
        names: Sequence[str] = [name] if length == 1 else [f"{name}[{i}]" for i in range(length)]
        for i, part in enumerate(names):
            yield part, values[:, i], getattr(column, "unit", None)


def _array(values: Any) -> Any:
    mask, data = np.ma.getmaskarray(values), np.asarray(np.ma.getdata(values))
    data = data.astype(data.dtype.newbyteorder("="))
    if data.dtype.kind == "S":
        data = np.strings.decode(data, "utf-8", "replace")
    if data.dtype.kind == "O" and all(isinstance(cell, str) for cell in data[~mask]):
        data = data.astype(str)
    if data.dtype.kind == "U":
        data = np.strings.strip(data)
        return pd.Series(data, dtype="str").mask(mask | (data == "")).array
    if not mask.any():
        return data
    if data.dtype.kind in "iu":
        return pd.arrays.IntegerArray(data, mask.copy())
    if data.dtype.kind == "b":
        return pd.arrays.BooleanArray(data, mask.copy())
    return pd.Series(data).mask(mask).array


def _masked(column: pa.ChunkedArray, form: str) -> MaskedColumn:
    kind, mask = column.type, column.is_null().to_numpy()
    if pa.types.is_floating(kind):
        return MaskedColumn(column.to_numpy(), mask=mask, fill_value=np.nan)
    if pa.types.is_boolean(kind) and not (mask.any() and form == "fits"):
        return MaskedColumn(column.fill_null(False).to_numpy(), mask=mask)
    if pa.types.is_boolean(kind) or (pa.types.is_integer(kind) and kind != pa.uint64()):
        # Astropy's own mark for a blank, 999999, may well be an identifier.
        values = column.cast(pa.int64()).fill_null(0).to_numpy()
        return MaskedColumn(values, mask=mask, fill_value=np.iinfo(np.int64).min)
    column = column if is_text(kind) else column.cast(pa.string())
    text = np.array(column.fill_null("").to_pylist(), dtype=str)
    return MaskedColumn(
        np.strings.encode(text) if form == "fits" else text, mask=mask, fill_value=""
    )
