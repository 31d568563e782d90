"""Each galaxy's counterpart in another table, by identifier or by position."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kinreg.catalogue.galaxies import Galaxies
from kinreg.catalogue.keys import identifier_keys
from kinreg.catalogue.mapping import map_columns
from kinreg.catalogue.values import measurements
from kinreg.errors import KinregError
from kinreg.tables import find_column, origin

_ARCSEC = np.pi / (180 * 3600)


@dataclass(frozen=True)
class Match:
    """The other table's row for each galaxy or -1, and what a user should hear of that."""

    rows: np.ndarray
    keys: list[Hashable]
    """The other table's columns that were matched."""
    remarks: str
    """How it went, to follow the count of matches."""
    advice: str
    """What to check if nothing matches."""


def match_rows(
    table: pd.DataFrame,
    other: pd.DataFrame,
    on: str = "id",
    key: str | tuple[str, str] | None = None,
    radius_arcsec: float = 2.0,
) -> np.ndarray:
    """The place in another table of each galaxy's counterpart.

    Parameters
    ----------
    table, other : pandas.DataFrame
    on : str
        The first table's column to match by, or "sky" for the nearest in `ra` and `dec`.
    key : str or pair of str, optional
        The other table's name for that column, or for its two coordinates.
    radius_arcsec : float
        On the sky, how far away a counterpart may be.

    Returns
    -------
    numpy.ndarray
        Row numbers, and -1 where there is none. Two equally good counterparts are an error.

    Examples
    --------
    >>> match_rows(pd.DataFrame({"id": [7, 8]}), pd.DataFrame({"id": ["8"]})).tolist()
    [-1, 0]
    """
    return match(table, other, on, key, radius_arcsec).rows


def match(
    table: pd.DataFrame,
    other: pd.DataFrame,
    on: str,
    key: str | tuple[str, str] | None,
    radius_arcsec: float,
) -> Match:
    default = ("ra", "dec") if on == "sky" else (on,)
    names = (key,) if isinstance(key, str) else key or default
    if len(names) != len(default):
        raise KinregError(f"join on {on}: `key` must name {' and '.join(default)}.")
    try:
        keys = [find_column(other, name) for name in names]
    except KinregError as error:
        raise KinregError(f"{error} Name what to match by in the join's `key`.") from None
    if on == "sky":
        return _on_sky(table, other, keys, radius_arcsec)
    return _by_key(table[find_column(table, on)], other, keys)


def _by_key(column: pd.Series, other: pd.DataFrame, keys: list[Hashable]) -> Match:
    ours, theirs = identifier_keys(column, other[keys[0]])
    places = np.flatnonzero(theirs.notna())
    codes, distinct = pd.factorize(theirs.iloc[places])
    found = distinct.get_indexer(ours)
    repeated = np.append(np.bincount(codes) > 1, False)[found]
    if repeated.any():
        raise KinregError(
            f"the join with {origin(other)} would duplicate {repeated.sum():,} galaxies: it "
            f"has several rows with {keys[0]} {ours[repeated].iloc[0]!r}, for one. "
            "Keep one row for each galaxy there."
        )
    row_of = np.full(len(distinct) + 1, -1)
    row_of[codes] = places
    advice = (
        f": {column.name} looks like {ours.dropna().head(2).tolist()} in the sample and like "
        f"{distinct[:2].tolist()} there. Name the right column in `key`, or join on the sky."
    )
    return Match(row_of[found], keys, "", advice)


def _on_sky(table: pd.DataFrame, other: pd.DataFrame, keys: list[Hashable], radius: float) -> Match:
    from scipy.spatial import KDTree

    positions = map_columns(Galaxies(other[keys]), {"ra": str(keys[0]), "dec": str(keys[1])})
    (here, ours), (there, theirs) = _directions(table), _directions(positions.table)
    chord = 2 * np.sin(radius * _ARCSEC / 2)
    distance, nearest = KDTree(theirs).query(ours, k=2, distance_upper_bound=chord)
    matched, crowded = np.isfinite(distance).T
    if tied := np.sum(crowded & (distance[:, 0] == distance[:, 1])):
        raise KinregError(
            f"the join with {origin(other)} would duplicate {tied:,} galaxies: it has several "
            "rows at the same position. Keep one row for each galaxy there."
        )
    rows = np.full(len(table), -1)
    rows[here[matched]] = there[nearest[matched, 0]]
    remarks = within = f" within {radius:g} arcsec"
    if crowded.any():
        remarks += f"; {crowded.sum():,} had several counterparts and took the nearest"
    if shared := np.sum(pd.Series(rows[rows >= 0]).duplicated(keep=False)):
        remarks += f"; {shared:,} share their counterpart with another galaxy"
    advice = f"{within}. Check that both tables give positions in degrees, or raise radius_arcsec."
    return Match(rows, keys, remarks, advice)


def _directions(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have a position, and their unit vectors."""
    ra, dec = np.radians(measurements(table, "ra")), np.radians(measurements(table, "dec"))
    vectors = np.column_stack([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)])
    known = np.flatnonzero(~np.isnan(ra + dec))
    return known, vectors[known]
