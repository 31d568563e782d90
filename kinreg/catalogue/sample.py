"""A table of galaxies that remembers how it came to be."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from kinreg.catalogue.conventions import Conventions, Correction


@dataclass(frozen=True, eq=False)
class Cut:
    """One step that removed galaxies. They are kept so that its bias can be shown."""

    reason: str
    """What a galaxy needed to stay, such as "has log_sfr"."""
    removed: pd.DataFrame
    remaining: int


@dataclass(frozen=True, eq=False)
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
