"""FITS, VOTable and HDF5, which astropy reads and writes."""

import io
import re
from collections import Counter
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
from astropy import units
from astropy.io import fits, votable
from astropy.table import MaskedColumn, Table

from kinreg.errors import KinregError
from kinreg.tables.arrow import is_text, to_arrow, with_distinct_names
from kinreg.tables.containers import as_frame, from_columns
from kinreg.tables.formats import choose
from kinreg.tables.pieces import Request

_MOST_FITS_COLUMNS = 999  # the standard's limit on TFIELDS


def read_fits(stream: IO[bytes], request: Request) -> pd.DataFrame:
    with fits.open(stream, memmap=False, character_as_bytes=True) as hdus:
        kinds = fits.BinTableHDU | fits.TableHDU
        names = {i: unit.name for i, unit in enumerate(hdus) if isinstance(unit, kinds)}
        hdu = hdus[choose(names, request.choice, request.source)]
        stored, is_ascii = hdu.data.view(np.ndarray), isinstance(hdu, fits.TableHDU)
        undefined = {
            column.name: _undefined(stored[field], column, is_ascii)
            for field, column in zip(stored.dtype.names or (), hdu.columns, strict=True)
        }
        # Table.read fails on the TNULL of an ASCII table.
        plain = {name: hdu.data[name] for name in undefined if is_ascii}
        table = Table(plain) if is_ascii else Table.read(hdu, unit_parse_strict="silent")
        for name, mask in undefined.items():
            if mask.any() and name in table.colnames:
                table[name] = MaskedColumn(table[name], mask=mask | np.ma.getmaskarray(table[name]))
        frame = as_frame(table)
        # As written: astropy reads the h of "Msun/h" as hours, and cannot say "log(Msun)".
        frame.attrs["units"] |= {c.name: c.unit for c in hdu.columns if c.unit and c.name in frame}
        return frame


def from_hdus(hdus: Any, request: Request) -> pd.DataFrame:
    """An HDUList, or one of its units. Only as a file does it show which values are undefined."""
    whole = (
        hdus if isinstance(hdus, fits.HDUList) else fits.HDUList([fits.PrimaryHDU(), hdus.copy()])
    )
    whole.writeto(stream := io.BytesIO(), output_verify="ignore")
    return read_fits(io.BytesIO(stream.getvalue()), request)


def _undefined(stored: np.ndarray, column: Any, is_ascii: bool) -> np.ndarray:
    """The FITS standard's undefined values, some of which astropy reads as False or 0."""
    if is_ascii and stored.dtype.kind == "S":
        return np.isin(np.strings.strip(stored), [b"", str(column.null or "").strip().encode()])
    if re.fullmatch(r"\d*L", column.format) and stored.dtype.kind == "i":
        return stored == 0
    if isinstance(column.null, int) and re.fullmatch(r"\d*[BIJK]", column.format):
        return stored == column.null  # TNULL marks the value before it is scaled.
    return np.zeros(0, bool)


def read_votable(stream: IO[bytes], request: Request) -> pd.DataFrame:
    content = stream.read()
    if b"TABLEDATA" in content and b"STREAM" not in content:
        # Astropy cuts text to its declared length, which is 1 by default, and reads an empty
        # integer as 0 in versions before 1.3.
        content = re.sub(rb"<(?:\w+:)?FIELD\s[^>]*>", _of_any_length, content)
        content = re.sub(rb"""(VOTABLE[^>]*?\sversion=["'])v?1\.[012]""", rb"\g<1>1.3", content)
        content = re.sub(rb"(<(?:\w+:)?VOTABLE)(?![^>]*\sversion=)", rb'\1 version="1.3"', content)
    tables = list(votable.parse(io.BytesIO(content), verify="ignore").iter_tables())
    names = {i: table.name or "" for i, table in enumerate(tables)}
    chosen = tables[choose(names, request.choice, request.source)]
    return as_frame(chosen.to_table(use_names_over_ids=True))


def _of_any_length(field: re.Match[bytes]) -> bytes:
    if re.search(rb"""\sdatatype=["'](?!char|unicodeChar)|\sarraysize=["'][\d*]+x""", field[0]):
        return field[0]
    bare = re.sub(rb"""\s(datatype|arraysize)=["'][^"']*["']""", b"", field[0])
    return bare.replace(b"FIELD", b'FIELD datatype="unicodeChar" arraysize="*"', 1)


def read_hdf5(stream: IO[bytes], request: Request) -> pd.DataFrame:
    import h5py

    with h5py.File(stream, "r") as file:
        return from_hdf5(file, request)


def from_hdf5(root: Any, request: Request) -> pd.DataFrame:
    """A dataset of records, or a group that has a dataset for each column, as simulations do."""
    import h5py

    def columns(group: Any) -> dict[str, Any]:
        sets = {name: node for name, node in group.items() if isinstance(node, h5py.Dataset)}
        plain = {name: node for name, node in sets.items() if node.shape and not node.dtype.names}
        return {name: node for name, node in plain.items() if "__table_column_meta__" not in name}

    nodes = [root]
    if isinstance(root, h5py.Group):
        root.visititems(lambda _, node: nodes.append(node))
    if any("pandas_type" in node.attrs for node in nodes):
        raise KinregError(f"{request.source} is pandas' own HDF5. Read it with pandas.read_hdf.")
    tables = [n for n in nodes if (columns(n) if isinstance(n, h5py.Group) else n.dtype.names)]
    names = {i: node.name for i, node in enumerate(tables)}
    chosen = tables[choose(names, request.choice, request.source)]
    if isinstance(chosen, h5py.Dataset):
        name = chosen.name.rpartition("/")[2]
        return as_frame(Table.read(chosen.parent, path=name, format="hdf5"))
    found = columns(chosen)
    rows = Counter(map(len, found.values())).most_common(1)[0][0]
    frame = from_columns((name, node) for name, node in found.items() if len(node) == rows)
    if others := [name for name, node in found.items() if len(node) != rows]:
        note = f"Left out {', '.join(others)}: the other datasets have {rows:,} rows."
        frame.attrs["notes"] = [*frame.attrs.get("notes", ()), note]
    return frame


def write_astropy(frame: pd.DataFrame, stream: IO[bytes], form: str) -> None:
    """Write `frame` in astropy's format `form`."""
    if form == "fits" and frame.shape[1] > _MOST_FITS_COLUMNS:
        raise KinregError(
            f"a FITS table holds at most {_MOST_FITS_COLUMNS} columns, and this one has "
            f"{frame.shape[1]:,}. Write Parquet or CSV, or keep fewer columns."
        )
    plain = with_distinct_names(to_arrow(frame))
    table = Table([_masked(column, form) for column in plain.columns], names=plain.column_names)
    for field in plain.schema:
        if unit := (field.metadata or {}).get(b"unit", b"").decode():
            table[field.name].unit = (
                _verbatim(unit) if form == "fits" else units.Unit(unit, parse_strict="silent")
            )
    content: Any = io.StringIO() if form == "ascii.ecsv" else io.BytesIO()
    try:
        table.write(content, format=form)
    except (ValueError, fits.VerifyError) as error:
        raise KinregError(f"this table cannot be {form}: {error}. Use CSV or Parquet.") from error
    written = content.getvalue()
    stream.write(written.encode() if isinstance(written, str) else written)


def _verbatim(unit: str) -> Any:
    """Astropy would drop "dex(kpc)", which FITS cannot say, and turn the h of "kpc/h" to hours."""
    return (
        units.UnrecognizedUnit(unit) if unit.isascii() else units.Unit(unit, parse_strict="silent")
    )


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
