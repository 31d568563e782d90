"""One column's values, whatever holds them, with their masks and units."""

from collections.abc import Mapping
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
    if isinstance(values, Mapping | set | frozenset) or np.ndim(values) != 1:
        raise KinregError(f"{name} must have one value for each row, not be {values!r:.60}.")
    column = vector(values)
    if len(column) != len(index):
        raise KinregError(f"{name} has {len(column):,} values for {len(index):,} rows.")
    return pd.Series(column, index)


def vector(values: Any) -> Any:
    """A one-dimensional column as a native array that pandas takes, missing where it is masked."""
    if isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return values
    if hasattr(values, "dims"):  # xarray, whose Arrow form holds its coordinates too
        return vector(values.data)
    if hasattr(values, "__arrow_c_stream__") or isinstance(values, pa.Array):
        column = pa.chunked_array([values] if isinstance(values, pa.Array) else values)
        return to_series(column, column.null_count > 0).array
    if isinstance(values, list | tuple):
        return pd.Series([None if cell is np.ma.masked else cell for cell in values]).array
    # Astropy's Masked arrays are not NumPy's, and np.asarray drops the masks of both.
    data = np.asarray(getattr(values, "unmasked", values))
    mask = np.zeros(len(data), bool) | (values.mask if is_masked(values) else False)
    data = data.astype(data.dtype.newbyteorder("="), copy=False)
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
        return pd.arrays.IntegerArray(data, mask)
    if data.dtype.kind == "b":
        return pd.arrays.BooleanArray(data, mask)
    return pd.Series(data).mask(mask).array


def is_masked(values: Any) -> bool:
    return isinstance(values, np.ma.MaskedArray) or hasattr(values, "unmasked")


def _by_index(values: pd.Series, index: pd.Index, name: str) -> pd.Series:
    if values.index.equals(index):
        return values
    remedy = f"To take its values in their order, pass {name}.to_numpy()."
    if values.index.has_duplicates:
        raise KinregError(
            f"{name} has an index that repeats and is not the table's. {remedy}"
        )
    rows = values.index.get_indexer(index)
    if (absent := rows < 0).any():
        raise KinregError(
            f"{name} is a Series, matched by its index, which lacks {absent.sum():,} of the "
            f"table's rows, such as {index[absent].tolist()[0]!r}. {remedy}"
        )
    return values.iloc[rows].set_axis(index)
