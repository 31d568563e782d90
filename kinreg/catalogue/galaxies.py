"""A table of galaxies that remembers how it came to be: the data of a Sample."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from kinreg.catalogue import marks
from kinreg.catalogue.conventions import Conventions
from kinreg.errors import KinregError
from kinreg.options import explained
from kinreg.tables import aligned, read_table

# Told by identity from conventions that somebody gave.
_AS_MARKED = Conventions.model_construct()
CONVERTIBLE = ("h", "omega_m", "imf", "size", "quenched_log_ssfr")


@dataclass(frozen=True, eq=False)
class Cut:
    """One step that removed rows. They are kept so that its bias can be shown."""

    reason: str
    """What a galaxy needed to stay, such as "has log_sfr"."""
    removed: pd.DataFrame
    remaining: int
    lost: bool = True
    """False if the rows were never further galaxies, as with stars and repeat observations."""


@dataclass(frozen=True, eq=False, repr=False)
class Galaxies:
    """The fields of a Sample, for the steps that Sample's own methods are built from."""

    table: pd.DataFrame
    name: str = marks.UNNAMED
    conventions: Conventions = field(default_factory=lambda: _AS_MARKED)
    """By default those that the table's rows carry, or else kinreg's standard."""
    corrections: tuple[Any, ...] = ()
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
    converted_from: dict[str, Any] | None = None
    """Once its conventions have been acted on, the catalogue's own where they were others."""
    remapped: tuple[str, ...] = ()
    """Columns that a mapping converted in place, and so must not convert again."""
    mixed: tuple[str, ...] = ()
    """What differs between the rows of a pooled table, such as "label". Each keeps its own."""

    def __post_init__(self) -> None:
        if not isinstance(self.table, pd.DataFrame):
            self._set(table=read_table(self.table))
        if not isinstance(self.conventions, Conventions):
            with explained("conventions"):
                self._set(conventions=Conventions.model_validate(self.conventions))
        # The table carries its meaning along, so that passing `sample.table` loses nothing.
        if self.conventions is _AS_MARKED:
            self._adopt_marks()
        if "kinreg" not in self.table.attrs and marks.MARK not in self.table:
            foreign = marks.foreign_flags(self.table)
            self._set(undeclared=tuple(dict.fromkeys([*self.undeclared, *foreign])))
        whole = self._record()
        codes, records = np.zeros(len(self.table), dtype=np.intp), [whole]
        if self.mixed:
            codes, earlier = marks.read_marks(self.table)
            records = [whole | {key: record[key] for key in self.mixed} for record in earlier]
            whole, mixed = marks.summarise(records)
            self._set(**fields_of(whole), mixed=mixed)
        table = marks.stamped(self.table, codes, records, whole)
        table.attrs["kinreg"]["citations"] = list(self.citations)
        self._set(table=table)

    def __len__(self) -> int:
        return len(self.table)

    def keep(self, wanted: Any, reason: str, *, lost: bool = True) -> Self:
        """The galaxies where `wanted` is true, with the others recorded as a cut.

        Parameters
        ----------
        wanted : array-like of bool
            One for each row. A Series is matched by its index. A blank is not true.
        reason : str
            What a galaxy needs to stay, as the table of cuts is to show it.
        lost : bool
            False if the other rows are not further galaxies, but stars or repeats.

        Returns
        -------
        Sample

        Examples
        --------
        >>> import kinreg
        >>> sample = kinreg.Sample(pd.DataFrame({"snr": [3, 30]}))
        >>> len(sample.keep(sample.table["snr"] > 10, "S/N above 10"))
        1
        """
        truths = aligned(wanted, self.table.index, "wanted")
        if truths.dtype.kind != "b" and not truths.dropna().astype(object).isin([0, 1]).all():
            raise KinregError("keep needs true or false for each row.")
        mask = truths.to_numpy(dtype=bool, na_value=False)
        cut = Cut(reason, self.table[~mask], int(mask.sum()), lost)
        return replace(self, table=self.table[mask], history=(*self.history, cut))

    def noting(self, *notes: str) -> Self:
        """The same galaxies, with further sentences in `notes`."""
        return replace(self, notes=(*self.notes, *notes)) if notes else self

    def stating(self, **changes: Any) -> Self:
        """The same numbers under other fields or conventions, for every row. Nothing is converted.

        Examples
        --------
        >>> import kinreg
        >>> kinreg.Sample(pd.DataFrame()).stating(name="mine", sfr_kind="total").name
        'mine'
        """
        own = {key: changes[key] for key in changes if key in Conventions.model_fields}
        return replace(
            self,
            conventions=self.conventions.model_copy(update=own),
            mixed=tuple(key for key in self.mixed if key not in changes),
            **{key: changes[key] for key in changes if key not in own},
        )

    def to_frame(self) -> pd.DataFrame:
        """The table. Its column `kinreg_conventions` holds what the other columns mean."""
        return self.table.copy(deep=False)

    def _record(self) -> marks.Record:
        own = {name: getattr(self, name) for name in marks.SAMPLE_FIELDS}
        own = {name: list(v) if isinstance(v, tuple) else v for name, v in own.items()}
        return self.conventions.model_dump(mode="json") | own

    def _adopt_marks(self) -> None:
        self._set(conventions=Conventions())
        if marks.MARK not in self.table:
            return
        records = marks.read_marks(self.table)[1]
        if unlike := [key for key in CONVERTIBLE if len({r[key] for r in records}) > 1]:
            raise KinregError(
                f"This table's rows differ in {unlike[0]}. Make a Sample of it with "
                "kinreg.catalogue.as_sample, which converts them."
            )
        whole, mixed = marks.summarise(records)
        given = [
            name for name in marks.SAMPLE_FIELDS if getattr(self, name) != getattr(Galaxies, name)
        ]
        carried = {name: value for name, value in fields_of(whole).items() if name not in given}
        self._set(**carried, mixed=tuple(key for key in mixed if key not in given))

    def _set(self, **values: Any) -> None:
        for name, value in values.items():
            object.__setattr__(self, name, value)


S = TypeVar("S", bound=Galaxies)


def fields_of(record: marks.Record) -> dict[str, Any]:
    """A record as the keywords of a Sample."""
    own = {name: record[name] for name in marks.SAMPLE_FIELDS}
    conventions = Conventions(**{name: record[name] for name in Conventions.model_fields})
    own = {name: tuple(value) if isinstance(value, list) else value for name, value in own.items()}
    return own | {"conventions": conventions}
