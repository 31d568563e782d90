"""Further columns for a sample's galaxies, matched by identifier or position."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd
from pydantic import Field

from kinreg.catalogue.conversion import FLAG_SOURCES, convert, derive_flags, has
from kinreg.catalogue.declared import TableSource
from kinreg.catalogue.mapping import ColumnSpec, map_columns
from kinreg.catalogue.sample import Sample, as_sample
from kinreg.catalogue.values import identifiers, measurements
from kinreg.errors import KinregError
from kinreg.options import Options
from kinreg.tables.columns import find_column, origin

_ARCSEC = np.pi / (180 * 3600)


class Join(Options):
    """A table of further columns. Galaxies without a match stay, with those columns blank."""

    path: TableSource
    """The table's file. From Python, also a DataFrame, astropy Table or Sample."""
    on: str = "id"
    """The sample's column to match by, or "sky" to match by `ra` and `dec`."""
    key: str | tuple[str, str] | None = None
    """The table's own name for that column, or for its two coordinates, if it differs."""
    radius_arcsec: float = Field(default=2.0, gt=0, le=3600)
    """On the sky, how far away the nearest counterpart may be."""
    columns: tuple[str, ...] | dict[str, ColumnSpec] | None = None
    """The columns to take, as a list or as a column mapping. By default all."""
    hdu: int | str | None = None
    """Which table to read, by number or name, from a FITS file or VOTable that has several."""

    def apply(self, sample: Sample) -> Sample:
        """The sample with the new columns, and a note on how many galaxies matched."""
        other = convert(as_sample(self.path, hdu=self.hdu), sample.conventions)
        keys = self._keys(other.table)
        match = self._match_sky if self.on == "sky" else self._match_key
        rows, remarks = match(sample.table, other.table, keys)
        added = _take(other.table, rows).set_axis(sample.table.index)
        joined = self._attach(sample, added, keys)
        note = (
            f"Joined {origin(other.table)} on {self.on}: "
            f"{np.sum(rows >= 0):,} of {len(rows):,} galaxies matched{remarks}."
        )
        return replace(
            joined,
            notes=(*sample.notes, note, *joined.notes),
            sources=(*sample.sources, *other.sources),
            citations=tuple(dict.fromkeys(sample.citations + other.citations)),
            simulated=sample.simulated or other.simulated,
        )

    def _keys(self, other: pd.DataFrame) -> list[Hashable]:
        default = ("ra", "dec") if self.on == "sky" else (self.on,)
        names = (self.key,) if isinstance(self.key, str) else self.key or default
        if len(names) != len(default):
            raise KinregError(f"join on {self.on}: `key` must name {' and '.join(default)}.")
        try:
            return [find_column(other, name) for name in names]
        except KinregError as error:
            raise KinregError(f"{error} Name what to match by in the join's `key`.") from None

    def _match_key(
        self, table: pd.DataFrame, other: pd.DataFrame, keys: list[Hashable]
    ) -> tuple[np.ndarray, str]:
        ours, theirs = _key(table[find_column(table, self.on)]), _key(other[keys[0]])
        places = np.flatnonzero(theirs.notna())
        codes, distinct = pd.factorize(theirs.iloc[places])
        found = distinct.get_indexer(ours)
        if len(table) and not (found >= 0).any():
            raise KinregError(
                f"the join with {origin(other)} matches no galaxy: {self.on} looks like "
                f"{ours.dropna().head(2).tolist()} in the sample and like {distinct[:2].tolist()} "
                "there. Name the right column in `key`, or join on the sky."
            )
        repeated = np.append(np.bincount(codes) > 1, False)[found]
        if repeated.any():
            raise KinregError(
                f"the join with {origin(other)} would duplicate {repeated.sum():,} galaxies: it "
                f"has several rows with {keys[0]} {ours[repeated].iloc[0]!r}, for one. "
                "Keep one row for each galaxy there."
            )
        row_of = np.full(len(distinct) + 1, -1)
        row_of[codes] = places
        return row_of[found], ""

    def _match_sky(
        self, table: pd.DataFrame, other: pd.DataFrame, keys: list[Hashable]
    ) -> tuple[np.ndarray, str]:
        from scipy.spatial import KDTree

        positions = map_columns(Sample(other[keys]), {"ra": str(keys[0]), "dec": str(keys[1])})
        (here, ours), (there, theirs) = _directions(table), _directions(positions.table)
        chord = 2 * np.sin(self.radius_arcsec * _ARCSEC / 2)
        distance, nearest = KDTree(theirs).query(ours, k=2, distance_upper_bound=chord)
        matched, crowded = np.isfinite(distance).T
        if len(table) and not matched.any():
            raise KinregError(
                f"the join with {origin(other)} matches no galaxy within {self.radius_arcsec:g} "
                "arcsec. Check that both tables give positions in degrees, or raise radius_arcsec."
            )
        if tied := np.sum(crowded & (distance[:, 0] == distance[:, 1])):
            raise KinregError(
                f"the join with {origin(other)} would duplicate {tied:,} galaxies: it has several "
                "rows at the same position. Keep one row for each galaxy there."
            )
        rows = np.full(len(table), -1)
        rows[here[matched]] = there[nearest[matched, 0]]
        remarks = f" within {self.radius_arcsec:g} arcsec"
        if crowded.any():
            remarks += f"; {crowded.sum():,} had several counterparts and took the nearest"
        if shared := np.sum(pd.Series(rows[rows >= 0]).duplicated(keep=False)):
            remarks += f"; {shared:,} share their counterpart with another galaxy"
        return rows, remarks

    def _attach(self, sample: Sample, added: pd.DataFrame, keys: list[Hashable]) -> Sample:
        """The sample with the chosen columns of `added`, and only the notes that this made."""
        notes: list[str] = []
        if isinstance(self.columns, dict):
            # The sample lends the columns that a conversion draws on.
            wanted = {name.lower() for name in self.columns}
            sources = [find_column(added, spec.source) for spec in self.columns.values()]
            lent = added[list(dict.fromkeys(sources))]
            for name in {"redshift", "ellipticity", "log_mass"} - wanted:
                if has(sample.table, name) and not has(lent, name):
                    lent[name] = measurements(sample.table, name)
            mapped = map_columns(replace(sample, table=lent, notes=()), self.columns)
            if mapped.conventions.size != sample.conventions.size:
                raise KinregError(
                    f"the joined log_re is the {mapped.conventions.size} radius, and making it the "
                    f"{sample.conventions.size} one takes an ellipticity. Join one too."
                )
            added = mapped.table[[find_column(mapped.table, name) for name in self.columns]]
            notes += mapped.notes
        elif self.columns is not None:
            added = added[[find_column(added, name) for name in self.columns]]
        elif self.on != "sky":
            added = added.drop(columns=keys)

        table, units = sample.table.copy(deep=False), added.attrs.get("units", {})
        for label in added.columns:
            name = label
            while has(table, name):
                if self.columns is not None:
                    raise KinregError(
                        f"the sample already has a column {label!r}. Join it under another name: "
                        f'columns = {{ new_name = "{label}" }}.'
                    )
                name = f"{name}_joined"
            if name != label:
                notes.append(f"The sample keeps its own {label}; the joined one is {name}.")
            table[name] = added[label].array
            if label in units:
                table.attrs["units"] = {**table.attrs.get("units", {}), name: units[label]}
        flags = [flag for flag, needs in FLAG_SOURCES.items() if not has(sample.table, *needs)]
        table = derive_flags(table, sample.conventions, flags)
        return replace(sample, table=table, notes=tuple(notes))


def _key(column: pd.Series) -> pd.Series:
    # Programs that hold integers with gaps as floats write 12 as 12.0.
    return identifiers(column).str.replace(r"^(\d+)\.0$", r"\1", regex=True)


def _directions(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have a position, and their unit vectors."""
    ra, dec = np.radians(measurements(table, "ra")), np.radians(measurements(table, "dec"))
    vectors = np.column_stack([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)])
    known = np.flatnonzero(~np.isnan(ra + dec))
    return known, vectors[known]


def _take(table: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    """The given rows, blank at -1, without letting the blanks turn integers into floats."""
    table = table.reset_index(drop=True)
    if (rows < 0).any():
        for label in table.select_dtypes(["integer", "bool"]):
            table[label] = table[label].convert_dtypes()
    return table.reindex(rows)
