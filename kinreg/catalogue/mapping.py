"""A catalogue's own columns and units, turned into the standard ones."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from kinreg.catalogue.column_spec import ColumnSpec, Nondetections, checked_specs
from kinreg.catalogue.companions import as_flags, error_column, limit_column, with_companions
from kinreg.catalogue.derivation import follow
from kinreg.catalogue.galaxies import S
from kinreg.catalogue.keys import identifiers
from kinreg.catalogue.marks import FOREIGN_FLAGS
from kinreg.catalogue.placeholders import fill_values
from kinreg.catalogue.standard import STANDARD
from kinreg.catalogue.standardising import SFR_FLOOR, Measured, standardise, with_errors_and_limits
from kinreg.catalogue.values import blanking_notes, describe_column, has, numbers
from kinreg.errors import KinregError
from kinreg.tables import find_column

# Each of these may draw on the mapped values of columns that are not in this list.
_LAST = ("log_re", "log_sfr")
# The logarithm of no quantity in astronomy is this large.
_LARGEST_LOG = 100


def map_columns(
    sample: S,
    columns: Mapping[str, Any],
    *,
    sfr_floor: float = SFR_FLOOR,
    nondetections: Nondetections = "floor",
) -> S:
    """A sample with standard or new columns made from its own, with their errors and limits.

    Standard columns that are there already, in any letter case, get their standard name and unit.
    Junk in them is blanked and counted in the notes. All other columns pass through. The values
    stay in the sample's conventions, whose cosmology turns angles into kpc.

    Parameters
    ----------
    sample : Sample
    columns : mapping
        For each new name, a ColumnSpec, its dict, or the name of its source.
    sfr_floor : float
        The log specific rate that a linear star-formation rate of zero or less is given.
    nondetections : {"floor", "limit"}
        Whether such a rate stays at the floor or becomes an upper limit.

    Returns
    -------
    Sample

    Examples
    --------
    >>> import kinreg
    >>> sample = kinreg.Sample(pd.DataFrame({"M": [1e10], "M_err": [1e9]}))
    >>> mapped = map_columns(sample, {"log_mass": {"from": "M", "scale": "linear"}})
    >>> mapped.table[["log_mass", "log_mass_err"]].round(3).to_numpy().tolist()
    [[10.0, 0.043]]
    """
    raw, asked = sample.table, checked_specs(columns)
    specs = asked | {name: ColumnSpec(source=name) for name in STANDARD if name not in asked}
    if specs["log_sfr"].nondetections is None:
        specs["log_sfr"] = specs["log_sfr"].model_copy(update={"nondetections": nondetections})
    for name in sorted(specs, key=_LAST.__contains__):
        try:
            label = find_column(raw, specs[name].source, required=name in asked)
            if label is None:
                continue
            column, sample = _make(name, specs[name], raw, label, sample, sfr_floor)
            if name in asked or label != name or not _is_written(raw, name, column):
                sample = replace(sample, table=_written(sample.table, name, label, column, asked))
        except KinregError:
            # `measurements` objects if a column that nobody asked for is ever used.
            if name in asked or (name == "id" and has(raw, "id")):
                raise
    return follow(_recorded(sample, asked), asked) if asked else sample


def blanked(column: pd.Series, missing: Sequence[float | str]) -> pd.Series:
    """`column` without the listed values, however it spells or stores them."""
    listed = pd.to_numeric(pd.Series(missing, dtype=object), "coerce").dropna().to_numpy("f4")
    with np.errstate(over="ignore"):
        values = pd.to_numeric(column, "coerce").to_numpy(float, na_value=np.nan).astype("f4")
    found = np.isin(values, listed)
    if column.dtype.kind not in "biuf":
        found |= column.astype("str").str.strip().isin(missing).to_numpy()
    return (column.convert_dtypes() if column.dtype.kind in "biu" else column).mask(found)


def _make(
    name: str, spec: ColumnSpec, raw: pd.DataFrame, label: Hashable, sample: S, floor: float
) -> tuple[Measured, S]:
    given = raw[label]
    if spec.missing:
        raw = raw.copy(deep=False)
        raw[label] = blanked(raw[label], spec.missing)
    if name == "id":
        return Measured(identifiers(raw[label]).array), sample
    if name in STANDARD or spec.scale:
        column, sample = standardise(name, spec, raw, label, sample, floor)
    else:
        _refuse_linear(name, raw, label)
        column = with_errors_and_limits(raw[label].array, raw, label, spec)
    if spec.real and raw[label].dtype.kind in "iuf":
        values = numbers(raw, label, real=True)
        if (fills := values[fill_values(values)]).size:
            sample = sample.noting(
                f"Counted {fills.size:,} of {name}'s values as real that look like fill values."
            )
    return column, sample.noting(*blanking_notes(name, given, column.values))


def _refuse_linear(name: str, raw: pd.DataFrame, label: Hashable) -> None:
    if name.startswith("log_") and raw[label].dtype.kind in "iuf":
        values = raw[label].to_numpy(float, na_value=np.nan)
        if np.unique(values[values > _LARGEST_LOG]).size > np.unique(values).size / 2:
            raise KinregError(
                f"{describe_column(raw, label)} holds values that are too large for a logarithm. "
                f'Add scale = "linear" to the mapping of {name}.'
            )


def _is_written(table: pd.DataFrame, name: str, column: Measured) -> bool:
    """Whether the table holds just this already, as one that kinreg made does."""
    if name in table.attrs.get("units", {}) or column.sides is not None:
        return False
    has_errors = column.errors is None or error_column(name) in table
    return has_errors and table[name].equals(pd.Series(column.values, table.index, copy=False))


def _written(
    table: pd.DataFrame, name: str, label: Hashable, column: Measured, asked: Mapping[str, Any]
) -> pd.DataFrame:
    """`table` with the column, and without the errors and limits of one that it replaces."""
    new = {name: column.values, error_column(name): column.errors, limit_column(name): column.sides}
    if column.sides is not None:
        new[limit_column(name)] = as_flags(column.sides)
    new = {key: v for key, v in new.items() if v is not None and (key == name or key not in asked)}
    table = table.copy(deep=False)
    if str(label).lower() == name.lower():
        spelled = {str(own).lower(): own for own in with_companions(table, [label])}
        renamed = {spelled[key.lower()]: key for key in new if key.lower() in spelled}
        table = table.rename(columns={old: key for old, key in renamed.items() if key not in table})
    elif name in table:
        stale = with_companions(table.loc[:, ~table.columns.duplicated()], [name])[1:]
        table = table.drop(columns=[own for own in stale if own not in new and own not in asked])
    for key, values in new.items():
        table[key] = values
    units = table.attrs.get("units", {})
    table.attrs["units"] = {key: units[key] for key in units if key not in new and key in table}
    return table


def _recorded(sample: S, specs: Mapping[str, ColumnSpec]) -> S:
    """The sample with what its mapping said that a later step, or a model, has to know."""
    own = sample.conventions
    flags = [flag for flag in FOREIGN_FLAGS if flag in specs]
    plain = {name: s for name, s in specs.items() if name not in STANDARD and not s.scale}
    in_place = [n for n, s in specs.items() if s.converts and s.source.lower() == n.lower()]
    changes = {
        "own_flags": _union(own.own_flags, flags),
        "undeclared": _union(sample.undeclared, [FOREIGN_FLAGS[flag] for flag in flags]),
        "real": _union(own.real, [name for name, spec in specs.items() if spec.real]),
        "missing": own.missing | {name: s.missing for name, s in plain.items() if s.missing},
        "derived": {name: text for name, text in own.derived.items() if name not in specs},
    }
    if in_place:
        changes["remapped"] = _union(sample.remapped, in_place)
    if replaced := [
        n for n in own.zero_points if n in specs and specs[n].source.lower() != n.lower()
    ]:
        changes["zero_points"] = {n: p for n, p in own.zero_points.items() if n not in replaced}
    return sample.stating(**changes)


def _union(first: Sequence[str], second: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*first, *second]))
