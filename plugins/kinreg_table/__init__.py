"""The `table` survey: any catalogue, described by a column mapping."""

from collections.abc import Callable

from kinreg import Sample, Survey, hookimpl
from kinreg.catalogue import Declared, TableSource


class Table(Declared, Survey):
    """Your own catalogue, with a mapping that says what its columns hold."""

    name = "table"

    path: TableSource
    """A file in any format that kinreg reads. From Python, also a table in memory."""

    def read(self) -> Sample:
        return self.apply(self.path, **self.nondetections)


@hookimpl
def register_plugins(register: Callable[[type], object]) -> None:
    register(Table)
