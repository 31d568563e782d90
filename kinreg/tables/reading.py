"""The one way in for tables."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from kinreg.errors import KinregError


def read_table(source: Any, *, hdu: int | str | None = None, names: Any = None) -> pd.DataFrame:
    """Any supported table as a DataFrame."""
    if isinstance(source, pd.DataFrame):
        return source.copy(deep=False)
    if hasattr(source, "to_frame"):
        return source.to_frame()
    if hasattr(source, "colnames"):
        return source[[n for n in source.colnames if source[n].ndim == 1]].to_pandas()
    path = Path(source)
    if not path.is_file():
        raise KinregError(f"{path} does not exist.")
    if path.suffix == ".parquet":
        frame = pd.read_parquet(path)
    elif path.suffix in (".csv", ".txt"):
        frame = pd.read_csv(path, comment="#", skipinitialspace=True, names=names)
    else:
        from astropy.table import Table

        table = Table.read(path, **({} if hdu is None else {"hdu": hdu}))
        table.convert_bytestring_to_unicode()
        frame = read_table(table)
    frame.attrs["source"] = str(path)
    return frame


def read_chunks(path: Any, rows: int = 250_000, *, hdu: Any = None) -> Iterator[pd.DataFrame]:
    """The table in pieces."""
    frame = read_table(path, hdu=hdu)
    for start in range(0, max(len(frame), 1), rows):
        yield frame.iloc[start : start + rows]
