"""One column's values, whatever holds them, with their masks and units."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from kinreg.errors import KinregError
from kinreg.tables.arrow import to_series


def aligned(values: Any, index: pd.Index, name: str) -> pd.Series:
    """One value for each row of a table, from any array or Series.

    Parameters
    ----------
    values : array-like
        A pandas Series is matched by its index, and may hold further rows. Anything else is taken
        in order: a list, a masked array, a Quantity, or a Polars, Arrow or xarray column.
    index : pandas.Index
        The table's rows.
    name : str
        What messages call the argument.

    Returns
    -------
    pandas.Series
        On `index`, and missing wherever `values` is masked or null.

    Examples
    --------
    >>> aligned(pd.Series([1.0, 2.0], ["a", "b"]), pd.Index(["b", "a"]), "weights").tolist()
    [2.0, 1.0]
    """
    if isinstance(values, pd.Series):
        return _by_index(values, index, name)
    if isinstance(values, Mapping | set | frozenset) or np.ndim(_bare(values)) != 1:
        raise KinregError(f"{name} must have one value for each row, not be {values!r:.60}.")
    if hasattr(values, "to_value"):  # A Quantity: 2 dex is 100, and 50% is 0.5.
        values = getattr(values, "physical", values)
        values = values.to("") if values.unit.is_equivalent("") else values
    column = vector(values)
    if len(column) != len(index):
        raise KinregError(f"{name} has {len(column):,} values for {len(index):,} rows.")
    return pd.Series(column, index)


def vector(values: Any) -> Any:
    """A one-dimensional column as a native array that pandas takes, missing where it is masked."""
    if isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return values
    if isinstance(values, list | tuple | range):
        return _from_cells(values)
    fill = getattr(values, "attrs", {}).get("_FillValue")  # netCDF's mark, in xarray and HDF5
    values = values.data if hasattr(values, "coords") else values
    if hasattr(values, "__arrow_c_stream__") or isinstance(values, pa.Array):
        column = pa.chunked_array([values] if isinstance(values, pa.Array) else values)
        return to_series(column, column.null_count > 0).array
    # Astropy's Masked arrays are not NumPy's, and np.asarray drops the masks of both.
    data = np.asarray(getattr(values, "unmasked", values))
    mask = np.zeros(len(data), bool) | _mask(values) | (fill is not None and data == fill)
    data = data.astype(data.dtype.newbyteorder("="), copy=False)
    if data.dtype.kind == "S":
        data = np.strings.decode(data, "utf-8", "replace")
    if data.dtype.kind in "OT" and all(isinstance(cell, str | bytes) for cell in data[~mask]):
        cells = (c.decode("utf-8", "replace") if isinstance(c, bytes) else str(c) for c in data)
        data = np.array(list(cells), str)
    if data.dtype.kind == "U":
        data = np.strings.strip(data)
        return pd.Series(data, dtype="str").mask(mask | (data == "")).array
    if not mask.any():
        return data
    if data.dtype.kind in "iu":
        return pd.arrays.IntegerArray(data, mask)
    if data.dtype.kind == "b":
        return pd.arrays.BooleanArray(data, mask)
    return pd.Series(data).mask(mask).array


def unit_of(values: Any) -> str:
    """The unit that a column or a single value declares, if any."""
    if isinstance(values, list | tuple):
        return next((str(cell.unit) for cell in values if hasattr(cell, "to_value")), "")
    if isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray | pd.Timestamp):
        return ""
    attrs = getattr(values, "attrs", {})
    stated = (attrs.get(key) for key in ("unit", "units", "Unit", "Units"))
    inner = values.data if hasattr(values, "coords") else values
    own = (getattr(inner, key, None) for key in ("unit", "units"))
    unit = next((unit for unit in (*own, *stated) if unit is not None), "")
    return unit.decode() if isinstance(unit, bytes) else str(unit)


def _from_cells(cells: Sequence[Any]) -> Any:
    """Single values, which may be masked, or Quantities in units of one kind."""
    if any(isinstance(cell, np.ndarray) or hasattr(cell, "coords") for cell in cells):
        unit = next((cell.unit for cell in cells if hasattr(cell, "to_value")), None)
        try:
            cells = [_cell(cell, unit) for cell in cells]
        except (AttributeError, ValueError, TypeError) as error:
            raise KinregError(
                f"the values {cells!r:.60} must all be in units like {unit}."
            ) from error
    column = pd.Series(cells)
    if column.dtype.kind == "f" and pd.api.types.infer_dtype(cells) == "integer":
        return pd.array(cells)  # A None must not turn identifiers into floats.
    return column.array


def _cell(cell: Any, unit: Any) -> Any:
    if cell is None or np.any(_mask(cell)) or (isinstance(cell, float) and np.isnan(cell)):
        return None
    cell = cell if unit is None else cell.to_value(unit)
    return np.asarray(getattr(cell, "unmasked", cell))[()]


def _mask(values: Any) -> Any:
    is_masked = isinstance(values, np.ma.MaskedArray) or hasattr(values, "unmasked")
    return values.mask if is_masked else False


def _bare(values: Any) -> Any:
    """`values` in a form whose dimensions NumPy can count."""
    return (
        np.empty(len(values))
        if isinstance(values, list | tuple) and not any(map(np.ndim, values[:1]))
        else values
    )


def _by_index(values: pd.Series, index: pd.Index, name: str) -> pd.Series:
    if values.index.equals(index):
        return values
    remedy = f"To take its values in their order, pass {name}.to_numpy()."
    if values.index.has_duplicates:
        raise KinregError(f"{name} has an index that repeats and is not the table's. {remedy}")
    rows = values.index.get_indexer(index)
    if (absent := rows < 0).any():
        raise KinregError(
            f"{name} is a Series, matched by its index, which lacks {absent.sum():,} of the "
            f"table's rows, such as {index[absent].tolist()[0]!r}. {remedy}"
        )
    return values.iloc[rows].set_axis(index)
