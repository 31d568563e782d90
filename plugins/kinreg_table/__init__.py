"""The `table` survey: any catalogue, described by a column mapping."""

from collections.abc import Callable

from kinreg import Sample, Survey, hookimpl
from kinreg.catalogue import Declared, TableSource


class Table(Declared, Survey):
    """Your own catalogue, with a mapping that says what its columns hold."""

    name = "table"

    path: TableSource
    """A CSV, text, ECSV, FITS, VOTable or Parquet file. From Python, also a DataFrame or an
    astropy Table."""

    def read(self) -> Sample:
        return self.apply(self.path, sfr_floor=self.sfr_floor)


@hookimpl
def register_plugins(register: Callable[[type], object]) -> None:
    register(Table)
