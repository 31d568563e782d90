"""What a user may say about how a file is to be read."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self, TypedDict, cast

from pydantic import field_validator, model_validator

from kinreg.options import Options


class Reading(TypedDict, total=False):
    """The fields of `TableOptions` as keywords, for `**reading: Unpack[Reading]`."""

    hdu: int | str | None
    sheet: int | str | None
    names: Sequence[str] | None
    format: str | None
    readme: str | os.PathLike[str] | None


class TableOptions(Options):
    """How to read a file whose content does not say. All settings that name a table inherit it.

    Examples
    --------
    >>> TableOptions(sheet="Masses").reading
    {'sheet': 'Masses'}
    """

    hdu: int | str | None = None
    """Which table to read, by number or name, from a file that has several."""
    sheet: int | str | None = None
    """Which sheet of a workbook to read, by name or by number from 0. Another word for `hdu`."""
    names: tuple[str, ...] | None = None
    """A name for each column, in order, in place of the file's own."""
    format: str | None = None
    """The file's format, such as "csv" or "ascii.daophot". By default its content says."""
    readme: Path | None = None
    """The VizieR ReadMe that describes the file."""

    @field_validator("names", mode="before")
    @classmethod
    def _listed(cls, names: Any) -> Any:
        if isinstance(names, str):  # as on a command line
            return [name.strip() for name in names.split(",")]
        return names.tolist() if hasattr(names, "tolist") else names

    @model_validator(mode="after")
    def _one_choice_of_table(self) -> Self:
        if self.hdu is not None and self.sheet is not None:
            raise ValueError("hdu and sheet both choose the table. Give one of them.")
        return self

    @property
    def reading(self) -> Reading:
        """Those of these settings that are set, as keywords for `read_table`."""
        values = {name: getattr(self, name) for name in TableOptions.model_fields}
        return cast(Reading, {name: value for name, value in values.items() if value is not None})
