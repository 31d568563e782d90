"""A study's tables as files."""

from pathlib import Path

from kinreg.study.result import Study
from kinreg.tables import write_table


def write_tables(study: Study, folder: str | Path) -> None:
    """Write each of `study.tables()` into `folder`."""
    for name, table in study.tables().items():
        write_table(table, Path(folder) / f"{name}.csv")
