"""Columns that follow from others: the flags `round` and `quenched`, and a user's expressions."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from kinreg.catalogue.companions import LOWER, UPPER
from kinreg.catalogue.conventions import Conventions
from kinreg.catalogue.expressions import columns_in, evaluate
from kinreg.catalogue.galaxies import S
from kinreg.catalogue.marks import FOREIGN_FLAGS
from kinreg.catalogue.standard import STANDARD
from kinreg.catalogue.values import has, measurements, values_and_sides
from kinreg.errors import KinregError
from kinreg.tables import find_column, origin

ROUND_BELOW = 0.4
FLAG_SOURCES = {"round": ("ellipticity",), "quenched": ("log_sfr", "log_mass")}
# A table's rounding, or another IMF, can carry a galaxy this far across a flag's threshold.
_ROUNDING = {"round": 0.005, "quenched": 0.025}


def derive_flags(
    table: pd.DataFrame,
    conventions: Conventions,
    flags: Collection[str] = tuple(FLAG_SOURCES),
    *,
    needed: Collection[str] = (),
) -> pd.DataFrame:
    """A table with `round` and `quenched`, where they are absent and their sources are not.

    Parameters
    ----------
    table : pandas.DataFrame
    conventions : Conventions
        Its threshold decides `quenched`.
    flags : collection of str
        Which of the two to add.
    needed : collection of str
        The flags for which junk in a source is an error. Any other is then left out.

    Returns
    -------
    pandas.DataFrame
        Each flag is 0, 1 or NaN.

    Examples
    --------
    >>> derive_flags(pd.DataFrame({"ellipticity": [0.1]}), Conventions())["round"].tolist()
    [1.0]
    """
    table = table.copy(deep=False)
    for flag, sources in FLAG_SOURCES.items():
        if flag in flags and not has(table, flag) and has(table, *sources):
            with nullcontext() if flag in needed else suppress(KinregError):
                table[flag] = _flag(table, flag, conventions)
    return table


def source_columns(
    conventions: Conventions, names: Iterable[str], table: pd.DataFrame | None = None
) -> tuple[str, ...]:
    """The measured columns behind some columns, which may be flags or derived.

    Parameters
    ----------
    conventions : Conventions
        Those of a sample or a model, which hold its derivations.
    names : iterable of str
    table : pandas.DataFrame, optional
        If given, a column that it has without the sources counts as measured.

    Returns
    -------
    tuple of str

    Examples
    --------
    >>> source_columns(Conventions(derived={"ssfr": "log_sfr - log_mass"}), ["ssfr", "round"])
    ('log_sfr', 'log_mass', 'ellipticity')
    """
    found: list[str] = []
    for name in names:
        sources = source_columns(conventions, direct_sources(conventions, name), table)
        stands_alone = table is not None and has(table, name) and not has(table, *sources)
        found += [name] if stands_alone or not sources else sources
    return tuple(dict.fromkeys(found))


def rederive(table: pd.DataFrame, conventions: Conventions, names: Iterable[str]) -> pd.DataFrame:
    """A table with flags and derived columns worked out afresh from their sources.

    Parameters
    ----------
    table : pandas.DataFrame
    conventions : Conventions
        Those of a sample or a model, which hold its derivations.
    names : iterable of str
        The columns wanted. Measured ones, and those whose sources are absent, stay as they are.

    Returns
    -------
    pandas.DataFrame

    Examples
    --------
    >>> stale = pd.DataFrame({"ellipticity": [0.7], "round": [1]})
    >>> rederive(stale, Conventions(), ["round"])["round"].tolist()
    [0.0]
    """
    table = table.copy(deep=False)
    for name in dict.fromkeys(_in_order(conventions, names)):
        if has(table, *direct_sources(conventions, name)):
            table[_label(table, name)] = _derive(table, name, conventions)
    return table


def refresh(sample: S, names: Iterable[str], *, ask: bool = False) -> S:
    """`rederive` for a sample, with a note on each column that was stale.

    A flag that the table came with still stands where its sources are blank. With `ask`, such a
    `quenched` that they contradict is refused, since no model is there to say what it means.
    """
    own, table, notes = sample.conventions, sample.table, []
    for name in dict.fromkeys(_in_order(own, names)):
        sources = direct_sources(own, name)
        if not has(table, *sources):
            continue
        values = _derive(table, name, own)
        if has(table, name):
            old = _earlier_values(table, name)
            if np.array_equal(values, old, equal_nan=True):
                continue
            stale = ~np.isnan(old) & ~np.isclose(values, old, rtol=1e-5, atol=1e-5)
            if FOREIGN_FLAGS.get(name) in sample.undeclared and name not in own.derived:
                stale &= np.abs(_excess(table, name, own)[0]) > _ROUNDING[name]
                values = np.where(stale | np.isnan(old), values, old)
                if ask and name == "quenched" and stale.any():
                    raise _contradiction(table, own, stale)
            if stale.any():
                notes.append(
                    f"Replaced {stale.sum():,} of {name}'s values, which did not follow from "
                    f"{' and '.join(sources)}."
                )
        table = table.copy(deep=False)
        table[_label(table, name)] = values
    if table is sample.table:
        return sample
    return replace(sample, table=table, notes=(*sample.notes, *notes))


def follow(sample: S, changed: Collection[str]) -> S:
    """The sample with kinreg's own flags and derived columns redone where a source has changed."""
    own = sample.conventions
    flags = [flag for flag, open_ in FOREIGN_FLAGS.items() if open_ not in sample.undeclared]
    names = [
        name
        for name in (*flags, *own.derived)
        if has(sample.table, name) and {*lineage(own, name)} & {*changed}
    ]
    return replace(sample, table=rederive(sample.table, own, names)) if names else sample


def direct_sources(conventions: Conventions, name: str) -> tuple[str, ...]:
    """What a column is worked out from, or nothing if it counts as measured.

    A standard measurement is derived only once, since conversions then act on it.
    """
    if name in conventions.derived:
        once = name in STANDARD and name not in FLAG_SOURCES
        return () if once else columns_in(conventions.derived[name])
    return () if name in conventions.own_flags else FLAG_SOURCES.get(name, ())


def spelled(conventions: Conventions, name: str) -> str:
    """A flag's or derived column's own spelling of a name that may be in another letter case."""
    known = (*conventions.derived, *FLAG_SOURCES)
    return name if name in known else next((n for n in known if n.lower() == name.lower()), name)


def lineage(conventions: Conventions, name: str, depth: int = 0) -> Iterator[str]:
    """Everything behind a column, each before what follows from it, and then the column."""
    name = spelled(conventions, name)
    if depth > len(conventions.derived) + 1:
        raise KinregError(f"The column {name!r} is derived from itself.")
    for source in direct_sources(conventions, name):
        yield from dict.fromkeys(lineage(conventions, source, depth + 1))
    yield name.lower() if name.lower() in STANDARD else name


def _in_order(conventions: Conventions, names: Iterable[str]) -> Iterator[str]:
    for name in names:
        yield from (n for n in lineage(conventions, str(name)) if direct_sources(conventions, n))


def _label(table: pd.DataFrame, name: str) -> object:
    return find_column(table, name, required=False) or name


def _earlier_values(table: pd.DataFrame, name: str) -> np.ndarray:
    try:
        return measurements(table, name)
    except KinregError:  # It is another thing of the same name, and contradicts every row.
        return np.full(len(table), np.inf)


def _derive(table: pd.DataFrame, name: str, conventions: Conventions) -> np.ndarray:
    if name in conventions.derived:
        return evaluate(conventions.derived[name], table)
    return _flag(table, name, conventions)


def _flag(table: pd.DataFrame, flag: str, conventions: Conventions) -> np.ndarray:
    excess, sides = _excess(table, flag, conventions)
    # A limit settles the flag only from its own side of the threshold.
    unknown = (
        np.isnan(excess) | ((sides == UPPER) & (excess > 0)) | ((sides == LOWER) & (excess < 0))
    )
    return np.where(unknown, np.nan, (excess < 0) | (sides == UPPER))


def _excess(
    table: pd.DataFrame, flag: str, conventions: Conventions
) -> tuple[np.ndarray, np.ndarray | None]:
    """How far each galaxy lies above a flag's threshold, and which of those are limits."""
    values, sides = values_and_sides(table, FLAG_SOURCES[flag][0])
    if flag == "round":
        return values - ROUND_BELOW, sides
    return values - measurements(table, "log_mass") - conventions.quenched_log_ssfr, sides


def _contradiction(table: pd.DataFrame, own: Conventions, stale: np.ndarray) -> KinregError:
    return KinregError(
        f"column 'quenched' of {origin(table)} contradicts log sSFR < {own.quenched_log_ssfr:g} "
        f"for {stale.sum():,} galaxies. Drop it to have it derived, or say that it is a flag of "
        'your own with columns = { quenched = "quenched" }.'
    )
