"""Further columns for a sample's galaxies, from another table."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from kinreg.catalogue.column_spec import ColumnSpec, checked_specs
from kinreg.catalogue.companions import error_column, limit_column, with_companions
from kinreg.catalogue.conventions import BEARING
from kinreg.catalogue.conversion import DECLARABLE, convert
from kinreg.catalogue.derivation import FLAG_SOURCES, derive_flags
from kinreg.catalogue.galaxies import CONVERTIBLE, Galaxies, S
from kinreg.catalogue.gathering import gather
from kinreg.catalogue.mapping import map_columns
from kinreg.catalogue.marks import FOREIGN_FLAGS, unmarked
from kinreg.catalogue.matching import match
from kinreg.catalogue.standardising import companion_labels
from kinreg.catalogue.statement import Statement, TableSource
from kinreg.catalogue.values import has, measurements
from kinreg.errors import KinregError
from kinreg.tables import find_column, origin

# What a conversion may draw on, and the sample lends if the joined columns lack it.
_LENT = ("redshift", "ellipticity", "log_mass")


class Join(Statement):
    """A table of further columns. Galaxies without a match stay, with those columns blank.

    A convention that is not set, and that its rows do not carry, is taken to be the sample's.

    Examples
    --------
    >>> import kinreg
    >>> join = Join(path=pd.DataFrame({"id": [8], "halo": [13.5]}))
    >>> join.apply(kinreg.Sample(pd.DataFrame({"id": [7, 8]}))).table["halo"].tolist()
    [nan, 13.5]
    """

    path: TableSource
    """The table's file. From Python, also a DataFrame, astropy Table or Sample."""
    on: str = "id"
    """The sample's column to match by, or "sky" to match by `ra` and `dec`."""
    key: str | tuple[str, str] | None = None
    """The table's own name for that column, or for its two coordinates, if it differs."""
    radius_arcsec: float = Field(default=2.0, gt=0, le=3600)
    """On the sky, how far away the nearest counterpart may be."""
    columns: tuple[str, ...] | dict[str, ColumnSpec] | None = None
    """The columns to take, as a list or as a column mapping. By default all. Each brings its
    errors and limit flags."""

    def apply(self, sample: S) -> S:
        """The sample with the new columns, and a note on how many galaxies matched."""
        specs = checked_specs(self.columns) if isinstance(self.columns, dict) else {}
        other = gather(Galaxies, self.path, **self.reading)
        # A Sample's notes tell of its own past. A file's tell of rows that were skipped just now.
        read = () if other is self.path else other.notes
        other = self._stated(other, specs)
        found = match(sample.table, other.table, self.on, self.key, self.radius_arcsec)
        source, rows = origin(other.table), found.rows
        if len(sample) and not (rows >= 0).any():
            raise KinregError(f"the join with {source} matches no galaxy{found.advice}")
        taken = self._chosen(other.table, specs, found.keys)
        table = _take(unmarked(other.table).iloc[:, taken], rows).set_axis(sample.table.index)
        added = _converted(replace(other, table=table, mixed=(), notes=()), specs, sample)
        joined = self._attached(sample, added)
        note = (
            f"Joined {source} on {self.on}: "
            f"{np.sum(rows >= 0):,} of {len(rows):,} galaxies matched{found.remarks}."
        )
        joined = replace(
            joined,
            notes=(*sample.notes, *read, note, *added.notes, *joined.notes),
            sources=(*sample.sources, *other.sources),
            citations=tuple(dict.fromkeys(sample.citations + other.citations)),
        )
        return joined.stating(simulated=True) if other.simulated else joined

    def _chosen(
        self, other: pd.DataFrame, specs: Mapping[str, ColumnSpec], keys: Sequence[Hashable]
    ) -> list[int]:
        """The places of the columns to take, since names may repeat among them."""
        other = unmarked(other)
        if self.columns is None:
            return [i for i, label in enumerate(other) if self.on == "sky" or label not in keys]
        listed = () if specs else self.columns
        labels = with_companions(other, [find_column(other, name) for name in listed])
        for spec in specs.values():
            label = find_column(other, spec.source)
            labels += [label, *companion_labels(other, label, spec)]
        return [list(other).index(label) for label in dict.fromkeys(labels) if label is not None]

    def _attached(self, sample: S, added: Galaxies) -> S:
        """The sample with the columns of `added`, and only the notes that this made."""
        new, table = unmarked(added.table), sample.to_frame()
        names, units, notes = self._names(table, list(new)), new.attrs.get("units", {}), []
        for label, name in zip(new, names, strict=True):
            if name != label:
                notes.append(f"The sample keeps its own {label}; the joined one is {name}.")
            if label in units:
                table.attrs["units"] = {**table.attrs.get("units", {}), name: units[label]}
        attrs, table = table.attrs, pd.concat([table, new.set_axis(names, axis=1)], axis=1)
        table.attrs = attrs
        flags = [flag for flag, needs in FLAG_SOURCES.items() if not has(sample.table, *needs)]
        table = derive_flags(table, sample.conventions, flags)
        joined = replace(sample, table=table, notes=tuple(notes))
        return joined.stating(**_inherited(sample, added, [str(name) for name in names]))

    def _names(self, table: pd.DataFrame, labels: list[Hashable]) -> list[Hashable]:
        """A free name for each joined column. Errors and limit flags follow their own column's."""
        taken = {str(label).lower() for label in table}
        following: dict[str, str] = {}
        names: dict[Hashable, Hashable] = {}
        # A column's name is shorter than its companions'.
        for label in sorted(labels, key=lambda label: len(str(label))):
            name: Any = following.get(str(label).lower(), label)
            while str(name).lower() in taken:
                if self.columns is not None:
                    raise KinregError(
                        f"the sample already has a column {name!r}. Join it under another name: "
                        f'columns = {{ new_name = "{label}" }}.'
                    )
                name = f"{name}_joined"
            names[label] = name
            if name != label:
                following |= {f(label).lower(): f(name) for f in (error_column, limit_column)}
        return [names[label] for label in labels]


def _converted(added: Galaxies, specs: Mapping[str, ColumnSpec], sample: Galaxies) -> Galaxies:
    """The joined columns, mapped and in the sample's conventions."""
    ours = sample.conventions
    added = added.stating(**{n: getattr(ours, n) for n in CONVERTIBLE if n in added.undeclared})
    table, own = added.to_frame(), list(unmarked(added.table))
    if not (specs or has(table, "log_re")):
        return convert(added, ours)
    lent = [name for name in _LENT if has(sample.table, name) and not has(table, name)]
    lent = [name for name in lent if name not in specs]
    if lent:
        lender = Galaxies(pd.DataFrame({n: measurements(sample.table, n) for n in lent}), "", ours)
        table[lent] = convert(lender, added.conventions).table[lent].to_numpy()
    added = replace(added, table=table)
    added = map_columns(added, specs) if specs else added
    wanted = with_companions(added.table, specs) if specs else own
    # A lent ellipticity and redshift may still be needed, but a lent mass is no part of the notes.
    unwanted = [label for label in added.table if label not in (*wanted, "ellipticity", "redshift")]
    added = convert(replace(added, table=added.table.drop(columns=unwanted)), ours)
    if added.conventions.size != ours.size and has(added.table, "log_re"):
        raise KinregError(
            f"the joined log_re is the {added.conventions.size} radius, and making it the "
            f"{ours.size} one takes an ellipticity. Join one too."
        )
    return replace(
        added, table=added.table.drop(columns=[c for c in added.table if c not in wanted])
    )


def _inherited(sample: Galaxies, added: Galaxies, names: Sequence[str]) -> dict[str, Any]:
    """What the joined table says of the columns that the sample took from it."""
    ours, theirs, lower = sample.conventions, added.conventions, {n.lower() for n in names}
    changes = {
        key: getattr(theirs, key)
        for key in ("sfr_kind", "lambda_corrections", "label")
        if getattr(theirs, key)
        and lower & {BEARING[key][0], *(BEARING[key] if key == "label" else ())}
    }
    for key in ("real", "own_flags"):
        changes[key] = (*getattr(ours, key), *(n for n in getattr(theirs, key) if n in names))
    for key in ("missing", "zero_points"):
        if brought := {n: value for n, value in getattr(theirs, key).items() if n in names}:
            changes[key] = getattr(ours, key) | brought
    foreign = [open_ for flag, open_ in FOREIGN_FLAGS.items() if flag in lower]
    # Joined masses of a stated h are known to be in the sample's, though it had none to state.
    still_open = [
        key
        for key in sample.undeclared
        if key not in DECLARABLE
        or key in added.undeclared
        or not lower & set(BEARING[key])
        or any(has(sample.table, name) for name in BEARING[key])
    ]
    return changes | {"undeclared": tuple(dict.fromkeys([*still_open, *foreign]))}


def _take(table: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    """The given rows, blank at -1, without letting the blanks turn integers into floats."""
    table = table.reset_index(drop=True)
    if (rows < 0).any():
        for place, dtype in enumerate(table.dtypes):
            if dtype.kind in "biu":
                table.isetitem(place, table.iloc[:, place].convert_dtypes())
    return table.reindex(rows)
