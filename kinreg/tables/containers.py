"""Tables in memory, whichever library holds them, with their units and masks."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from kinreg.errors import KinregError
from kinreg.tables.arrow import field_units, to_frames
from kinreg.tables.vectors import unit_of, vector

# Longer vectors are spectra or images, not properties to fit.
_LONGEST_VECTOR = 100


def as_frame(source: Any) -> pd.DataFrame:
    """A frame of one's own, with units in `attrs["units"]`."""
    if isinstance(source, pd.DataFrame):
        return _native(source)
    if isinstance(source, pd.Series):  # one row of a frame
        frame = from_columns(source.items()).set_axis([source.name or 0])
        frame.attrs |= source.attrs
        return frame
    if hasattr(source, "data_vars"):
        return _from_xarray(source)
    if isinstance(source, Mapping):
        return from_columns(source.items())
    if hasattr(source, "conventions"):  # a Sample
        return source.to_frame()
    if hasattr(source, "colnames"):  # an astropy Table, or one of its rows
        table = source.table[[source.index]] if hasattr(source, "table") else source
        return from_columns(table.columns.items())
    if names := getattr(getattr(source, "dtype", None), "names", None):
        return from_columns((name, source[name]) for name in names)
    if isinstance(source, np.ndarray) and source.ndim == 2:
        return from_columns((f"col{i + 1}", column) for i, column in enumerate(source.T))
    if isinstance(source, list | tuple) and all(isinstance(row, Mapping) for row in source):
        names = dict.fromkeys(name for row in source for name in row)
        return from_columns((name, [row.get(name) for row in source]) for name in names)
    if hasattr(source, "collect_schema") and hasattr(source, "collect"):  # a Polars LazyFrame
        source = source.collect()
    is_column = hasattr(source, "dtype") or hasattr(source, "type")
    if hasattr(source, "__arrow_c_stream__") and not is_column:
        table = pa.table(source)
        nullable = {name for i, name in enumerate(table.column_names) if table[i].null_count}
        return next(to_frames([table], None, nullable, field_units(table.schema))).copy()
    raise KinregError(
        "expected a file's path, a Sample, a dict of columns, or a table of pandas, astropy, "
        f"NumPy, Polars, Arrow or xarray, not {source!r:.60}."
    )


def from_columns(columns: Iterable[tuple[Any, Any]]) -> pd.DataFrame:
    """Named columns as a frame. A single value fills its column, and a vector `v` is `v[0]` on."""
    names, arrays, left_out = [], [], []
    units: dict[Any, str] = {}
    for label, column in columns:
        parts = list(_scalars(label, column))
        left_out += [] if parts else [str(label)]
        for name, values, unit in parts:
            names.append(name)
            arrays.append(values)
            units |= {name: unit} if unit else {}
    single = [not _has_rows(values) for values in arrays]
    arrays = [vector([a] if one else a) for a, one in zip(arrays, single, strict=True)]
    lengths = {n: len(a) for n, a, one in zip(names, arrays, single, strict=True) if not one}
    indexed = [a for a in arrays if isinstance(a, pd.Series)]
    if len(indexed) < len(lengths) and len(set(lengths.values())) > 1:
        shown = ", ".join(f"{n} has {k:,}" for k, n in {k: n for n, k in lengths.items()}.items())
        raise KinregError(f"these columns do not make a table: their lengths differ ({shown}).")
    try:
        full = {i: values for i, values in enumerate(arrays) if not single[i]}
        index = (
            pd.DataFrame(full).index
            if indexed
            else pd.RangeIndex(max(lengths.values(), default=len(names[:1])))
        )
        filled = (
            a.take(np.zeros(len(index), int)) if one else a
            for a, one in zip(arrays, single, strict=True)
        )
        frame = pd.DataFrame(dict(enumerate(filled)), index).set_axis(names, axis=1)
    except ValueError as error:
        raise KinregError(f"these columns do not make a table: {error}.") from error
    frame.attrs["units"] = units
    if left_out:
        frame.attrs["notes"] = [f"Left out {', '.join(left_out)}: a row holds no short vector."]
    return frame


def _has_rows(values: Any) -> bool:
    return isinstance(values, list | tuple | range | pa.Array | pa.ChunkedArray) or bool(
        getattr(values, "shape", ())
    )


def _scalars(name: Any, column: Any) -> Iterator[tuple[Any, Any, str]]:
    """The one-dimensional columns within a column, each with its name and unit."""
    column = list(column) if isinstance(column, Iterator) else column
    if isinstance(column, pd.Series):
        yield name, _native(column.to_frame()).iloc[:, 0], ""
    elif isinstance(column, Mapping):  # as DataFrame.to_dict gives
        yield name, pd.Series(column), ""
    elif hasattr(column, "icrs"):
        yield f"{name}.ra", column.icrs.ra.deg, "deg"
        yield f"{name}.dec", column.icrs.dec.deg, "deg"
    elif hasattr(column, "isot"):
        yield name, column.isot, ""
    elif len(shape := getattr(column, "shape", ())) < 2:
        yield name, column, unit_of(column)
    elif (length := int(np.prod(shape[1:]))) <= _LONGEST_VECTOR:
        values = (column.data if hasattr(column, "coords") else column[...]).reshape(
            len(column), length
        )
        for i in range(length):
            yield name if length == 1 else f"{name}[{i}]", values[:, i], unit_of(column)


def _from_xarray(dataset: Any) -> pd.DataFrame:
    variables = {name: dataset[name] for name in [*dataset.coords, *dataset.data_vars]}
    along = Counter(array.dims for array in dataset.data_vars.values() if array.ndim == 1)
    if len(along) > 1 or (not along and dataset.sizes):
        raise KinregError(
            f"this Dataset has the dimensions {', '.join(map(str, dataset.sizes))}, and a table "
            "has one row for each galaxy. Select the variables that lie along one dimension."
        )
    rows = next(iter(along), ())
    return from_columns(
        (name, array.transpose(*rows, ...) if array.ndim else array)
        for name, array in variables.items()
        if not array.ndim or set(rows) <= set(array.dims)
    )


def _native(source: pd.DataFrame) -> pd.DataFrame:
    """Without the byte order, byte strings, masks and Quantities that astropy's data brings."""
    frame = source.copy(deep=False)
    frame.attrs = {}
    units: dict[Any, str] = {}
    for i, dtype in enumerate(frame.dtypes):
        if not isinstance(dtype, np.dtype) or (dtype.isnative and dtype.kind not in "OS"):
            continue
        values = frame.iloc[:, i].to_numpy()
        kind = pd.api.types.infer_dtype(values)
        if not dtype.isnative or dtype.kind == "S":
            frame.isetitem(i, vector(values))
        elif kind == "bytes":
            frame.isetitem(i, frame.iloc[:, i].str.decode("utf-8", "replace").str.strip())
        elif kind.startswith("mixed") and any(
            getattr(cell, "ndim", 1) == 0 and isinstance(cell, np.ndarray) for cell in values
        ):
            frame.isetitem(i, vector(list(values)))
            units |= {frame.columns[i]: unit} if (unit := unit_of(list(values))) else {}
    frame.attrs = source.attrs | ({"units": source.attrs.get("units", {}) | units} if units else {})
    return frame
