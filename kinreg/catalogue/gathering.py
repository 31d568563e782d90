"""From any table to galaxies under one set of conventions, however its rows were pooled."""

import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from kinreg.catalogue import marks
from kinreg.catalogue.conventions import BEARING, Conventions, in_words
from kinreg.catalogue.conversion import DECLARABLE, convert
from kinreg.catalogue.galaxies import CONVERTIBLE, Galaxies, S, fields_of
from kinreg.catalogue.units import Unit
from kinreg.errors import KinregError
from kinreg.tables import Reading, read_table


def gather(kind: type[S], data: Any, **reading: Unpack[Reading]) -> S:
    """A Sample, table or file as galaxies, with the meaning that its rows carry."""
    if isinstance(data, kind):
        return data
    table = read_table(data, **reading)
    origins: dict[str, Any] = {
        "sources": (Path(data).expanduser(),) if isinstance(data, str | os.PathLike) else (),
        "notes": tuple(table.attrs.pop("notes", ())),
        "citations": tuple(table.attrs.get("kinreg", {}).get("citations", ())),
    }
    codes, records = marks.read_marks(table)
    if len(records) == 1:
        return kind(table, **origins, **fields_of(records[0]))
    parts = [kind(table[codes == i], **origins, **fields_of(r)) for i, r in enumerate(records)]
    return _in_place(concatenate(parts), codes, table)


def concatenate(samples: Sequence[S]) -> S:
    """The rows of several samples in turn, under one h, IMF, kind of size and quenching threshold.

    Each row keeps what cannot be converted, such as its label definition, and `mixed` names it.
    Nothing is matched or dropped: `kinreg.combine` also finds the galaxies that occur twice.

    Parameters
    ----------
    samples : sequence of Sample

    Returns
    -------
    Sample
        With the notes, files and citations of all, and without their cuts.

    Examples
    --------
    >>> import kinreg
    >>> masses = pd.DataFrame({"log_mass": [10.0]})
    >>> parts = [kinreg.Sample(masses, conventions=Conventions(h=h)) for h in (0.7, 1)]
    >>> concatenate(parts).table["log_mass"].round(2).tolist()
    [10.0, 10.31]
    """
    if not samples:
        raise KinregError("There are no samples to concatenate.")
    wanted = Conventions(**{key: _common(samples, key) for key in CONVERTIBLE})
    declared = [key for key in DECLARABLE if any(key not in s.undeclared for s in samples)]
    parts = [_converted(sample, wanted, declared) for sample in samples]
    tables, codes = [], []
    records: list[marks.Record] = []
    for part in parts:
        own, found = marks.read_marks(part.table)
        tables.append(marks.unmarked(part.table))
        codes.append(own + len(records))
        records += found
    whole, mixed = marks.summarise(records)
    table = pd.concat(tables)
    table.attrs = {"units": _common_units(tables)}

    def pooled(field: str) -> tuple[Any, ...]:
        return tuple(dict.fromkeys(item for part in parts for item in getattr(part, field)))

    return type(samples[0])(
        marks.stamped(table, np.concatenate(codes), records, whole),
        **fields_of(whole),
        mixed=mixed,
        notes=pooled("notes"),
        sources=pooled("sources"),
        citations=pooled("citations"),
    )


def by_parts(sample: S, change: Callable[[S], S]) -> S:
    """`change`, which keeps every row, made to each set of rows that share their conventions."""
    codes, records = marks.read_marks(sample.table)
    parts = [
        change(replace(sample, table=sample.table[codes == i], mixed=(), **fields_of(record)))
        for i, record in enumerate(records)
    ]
    return replace(_in_place(concatenate(parts), codes, sample.table), history=sample.history)


def _in_place(pooled: S, codes: np.ndarray, original: pd.DataFrame) -> S:
    table = pooled.table.iloc[np.argsort(np.argsort(codes, kind="stable"))]
    table.attrs = original.attrs
    return replace(pooled, table=table.set_axis(original.index))


def _common(samples: Sequence[Galaxies], key: str) -> Any:
    """The standard value of a convention if a sample has it, else the first that one declares."""
    values = [getattr(s.conventions, key) for s in samples if key not in s.undeclared]
    standard = Conventions.model_fields[key].default
    return standard if standard in values or not values else values[0]


def _converted(sample: S, wanted: Conventions, declared: Collection[str]) -> S:
    """`declared` are the conventions that the pooled rows will state, whether or not these do."""
    converted, open_ = convert(sample, wanted), set(declared) & set(sample.undeclared)
    if assumed := in_words(wanted, open_, [str(label).lower() for label in sample.table]):
        converted = converted.noting(f"Assumed {assumed}, as in the other rows.")
    for key in CONVERTIBLE:
        if (own := getattr(converted.conventions, key)) != getattr(wanted, key):
            raise KinregError(
                f"The pooled rows differ in {key}: {own} and {getattr(wanted, key)}. Converting "
                f"{BEARING[key][0]} takes columns that they lack. Add those, or drop that one."
            )
    new = converted.notes[len(sample.notes) :]
    return replace(converted, notes=(*sample.notes, *(f"{sample.name}: {note}" for note in new)))


def _common_units(tables: Sequence[pd.DataFrame]) -> dict[Any, str]:
    units: dict[Any, str] = {}
    for table in tables:
        for label, unit in table.attrs.get("units", {}).items():
            first = units.setdefault(label, unit) if label in table else unit
            if Unit.parse(unit).differs_from(Unit.parse(first)):
                raise KinregError(
                    f"The pooled rows have {label} in {first} and in {unit}. Convert one with a "
                    "column mapping, or drop that column."
                )
    return units
