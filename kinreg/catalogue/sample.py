"""A table of galaxies that remembers how it came to be."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kinreg.catalogue.conventions import Conventions, Correction
from kinreg.options import explained
from kinreg.tables import find_column, read_table


@dataclass(frozen=True, eq=False)
class Cut:
    """One step that removed galaxies. They are kept so that its bias can be shown."""

    reason: str
    """What a galaxy needed to stay, such as "has log_sfr"."""
    removed: pd.DataFrame
    remaining: int


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """Galaxies in standard columns, with their cuts and conventions."""

    table: pd.DataFrame
    name: str = "table"
    conventions: Conventions = field(default_factory=Conventions)
    corrections: tuple[Correction, ...] = ()
    """The corrections to λ that classification applies unless told otherwise."""
    history: tuple[Cut, ...] = ()
    notes: tuple[str, ...] = ()
    """Sentences on what was converted, floored, blanked or assumed, with counts."""
    sources: tuple[Path, ...] = ()
    """The files that were read."""
    citations: tuple[str, ...] = ()
    simulated: bool = False
    undeclared: tuple[str, ...] = ()
    """The conventions that nobody stated. They are assumed to be the wanted ones, not converted."""

    def __post_init__(self) -> None:
        # The table carries its meaning along, so that passing `sample.table` loses nothing.
        table = self.table.copy(deep=False)
        table.attrs["kinreg"] = {
            "name": self.name,
            "conventions": self.conventions.model_dump(mode="json"),
            "corrections": list(self.corrections),
            "citations": list(self.citations),
            "simulated": self.simulated,
            "undeclared": list(self.undeclared),
        }
        object.__setattr__(self, "table", table)

    def __repr__(self) -> str:
        galaxies = f"{len(self):,} {'simulated ' if self.simulated else ''}galaxies"
        lines = [f"Sample {self.name!r}: {galaxies}, {self.table.shape[1]} columns"]
        lines += [
            f"  cut: {cut.reason} ({len(cut.removed):,} removed, {cut.remaining:,} left)"
            for cut in self.history
        ]
        return "\n".join([*lines, *(f"  note: {note}" for note in self.notes)])

    def __len__(self) -> int:
        return len(self.table)

    @property
    def cuts(self) -> pd.DataFrame:
        """Each cut, the number of rows it removed and the number left."""
        rows = [(cut.reason, len(cut.removed), cut.remaining) for cut in self.history]
        return pd.DataFrame(rows, columns=["cut", "removed", "remaining"])

    def keep(self, wanted: pd.Series | np.ndarray, reason: str) -> Sample:
        """The galaxies where `wanted` is true, with the others recorded as a cut."""
        mask = pd.Series(wanted).to_numpy(dtype=bool, na_value=False)
        cut = Cut(reason, self.table[~mask], int(mask.sum()))
        return replace(self, table=self.table[mask], history=(*self.history, cut))

    def noting(self, *notes: str) -> Sample:
        return replace(self, notes=(*self.notes, *notes))

    def to_frame(self) -> pd.DataFrame:
        """The table. Its `attrs` hold the conventions and credits, which `as_sample` restores."""
        return self.table.copy(deep=False)

    def join(
        self,
        other: Any,
        on: str = "id",
        *,
        key: str | tuple[str, str] | None = None,
        radius_arcsec: float = 2.0,
        columns: Sequence[str] | Mapping[str, Any] | None = None,
        hdu: int | str | None = None,
    ) -> Sample:
        """These galaxies with further columns from `other`, a table or a file. No row is lost.

        `on` is "id", another of this sample's columns, or "sky" for the nearest neighbour within
        `radius_arcsec`. `key` names the other table's column, or its two coordinates, if they are
        called something else. `columns` lists what to take, or maps it as `map_columns` does.
        """
        from kinreg.catalogue.joining import Join

        settings = {"on": on, "key": key, "radius_arcsec": radius_arcsec, "columns": columns}
        with explained("join"):
            join = Join.model_validate({"path": other, "hdu": hdu, **settings})
        return join.apply(self)


def as_sample(data: Any, *, hdu: int | str | None = None) -> Sample:
    """A Sample, DataFrame, astropy Table or file as a Sample, with its index and all columns."""
    if isinstance(data, Sample):
        return data
    table = read_table(data, hdu=hdu)
    sources = (Path(data).expanduser(),) if isinstance(data, str | os.PathLike) else ()
    if carried := table.attrs.get("kinreg"):
        return Sample(
            table,
            name=carried["name"],
            conventions=Conventions(**carried["conventions"]),
            corrections=tuple(carried["corrections"]),
            citations=tuple(carried["citations"]),
            simulated=carried["simulated"],
            undeclared=tuple(carried["undeclared"]),
        )
    undeclared = ["h", "omega_m", "imf", "size"]
    if find_column(table, "quenched", required=False):
        undeclared.append("quenched_log_ssfr")
    return Sample(table, sources=sources, undeclared=tuple(undeclared))
