"""What a table says of each of a model's inputs: a value, its error, a limit, or nothing."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from kinreg.catalogue import (
    STANDARD,
    Sample,
    has,
    limit_column,
    measurements,
    source_columns,
    upper_limits,
)
from kinreg.catalogue.values import numbers
from kinreg.errors import KinregError, suggest
from kinreg.options import Options
from kinreg.regression.levels import categories, holds_labels, level_codes
from kinreg.regression.population.mixture import Observed
from kinreg.regression.uncertainty import Uncertainty
from kinreg.tables import find_column

MIN_MEASURED = 3
"""The fewest values from which a column's place and spread are learned."""
_IS_LIMIT = dict.fromkeys(("1", "true", "yes", "y", "t", "<", "<=", "≤"), True)
_IS_LIMIT |= dict.fromkeys(("0", "false", "no", "n", "f", "="), False)


class Variable(Options):
    """One column of the population."""

    column: str
    kind: Literal["flag", "category", "continuous"]
    levels: tuple[str, ...] = ()
    """A category is a flag for each of its levels but the first."""

    @property
    def width(self) -> int:
        return len(self.levels) - 1 if self.kind == "category" else 1


def slices(variables: Sequence[Variable]) -> dict[str, slice]:
    """Where each column lies among a mixture's dimensions."""
    ends = np.cumsum([variable.width for variable in variables]).tolist()
    return {v.column: slice(end - v.width, end) for v, end in zip(variables, ends, strict=True)}


def named(settings: Mapping[str, float | str], column: str) -> float | str | None:
    """The setting for a column, in any letter case."""
    return next((value for name, value in settings.items() if same(name, column)), None)


def same(name: str, other: str) -> bool:
    return name.strip().lower() == other.strip().lower()


def is_exact(table: pd.DataFrame, columns: Iterable[str], uncertainty: Uncertainty) -> bool:
    """Whether these columns are sure to be taken as they stand, without reading them."""
    has_limits = uncertainty.upper_limits or any(has(table, limit_column(c)) for c in columns)
    return not (uncertainty.errors or uncertainty.missing == "model" or has_limits)


def choose_variables(
    sample: Sample, numeric: Iterable[str], labelled: Collection[str], uncertainty: Uncertainty
) -> tuple[Variable, ...]:
    """The measured columns behind a model's inputs, and the auxiliary ones. Flags come first."""
    table, found = sample.table, {}
    words = [name for name in uncertainty.auxiliary if holds_labels(table, name)]
    for name in (*labelled, *words):
        levels = tuple(categories(table, name).categories)
        found[find_column(table, name)] = Variable(column=name, kind="category", levels=levels)
    for name in (*numeric, *uncertainty.auxiliary):
        if find_column(table, name) not in found:
            for column in _measured_sources(sample, name, uncertainty):
                found.setdefault(find_column(table, column), _numeric_variable(table, column))
    usable = (variable for variable in found.values() if variable.width > 0)
    return tuple(sorted(usable, key=lambda v: (v.kind == "continuous", v.column.lower())))


def _measured_sources(sample: Sample, name: str, uncertainty: Uncertainty) -> Sequence[str]:
    """A flag or derived column follows from its sources, if the table has enough of those."""
    sources = source_columns(sample.conventions, [name])
    if named(uncertainty.errors, name) is None and has(sample.table, *sources):
        with suppress(KinregError):  # junk in a source matters only if nothing stands in for it
            counts = (np.isfinite(measurements(sample.table, source)).sum() for source in sources)
            if min(counts, default=0) >= MIN_MEASURED:
                return sources
    return [name]


def _numeric_variable(table: pd.DataFrame, column: str) -> Variable:
    values = measurements(table, column)
    is_flag = np.isin(values[~np.isnan(values)], (0, 1)).all() and not np.isnan(values).all()
    return Variable(column=column, kind="flag" if is_flag else "continuous")


@dataclass(frozen=True, eq=False)
class Reading:
    """A table's measurements of some variables."""

    observed: Observed
    blank: dict[str, np.ndarray]
    """Each column's galaxies that have nothing at all. A level that is not known is not blank."""
    notes: tuple[str, ...]

    @classmethod
    def of(
        cls, table: pd.DataFrame, variables: Sequence[Variable], errors: Mapping[str, float | str]
    ) -> Reading:
        flags = np.array([v.kind != "continuous" for v in variables for _ in range(v.width)], bool)
        shape = len(flags), len(table)
        observed = Observed(np.full(shape, np.nan), np.zeros(shape), np.zeros(shape, bool), flags)
        blank, notes = {}, []
        for variable, place in zip(variables, slices(variables).values(), strict=True):
            column, blank[variable.column] = variable.column, np.ones(len(table), dtype=bool)
            if not has(table, column):
                continue
            if variable.kind == "category":
                codes = level_codes(table, column, variable.levels)
                levels = np.arange(1, len(variable.levels))[:, None]
                observed.values[place] = np.where(codes < 0, np.nan, codes == levels)
                blank[column] = categories(table, column).isna()
            else:
                values = measurements(table, column)
                if variable.kind == "continuous":
                    limits = upper_limits(table, column)
                    observed.limited[place] = ~np.isnan(limits)
                    values = np.fmax(values, limits)
                blank[column] = np.isnan(values)
                valid = variable.kind == "continuous" or np.isin(values, (0, 1))
                observed.values[place] = np.where(valid, values, np.nan)
            if (given := named(errors, column)) is not None:
                observed.errors[place], note = _errors(table, variable, given, ~blank[column])
                notes += note
        return cls(observed, blank, tuple(notes))


def _errors(
    table: pd.DataFrame, variable: Variable, given: float | str, present: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    column = variable.column
    if variable.kind != "continuous" and given != 0:
        raise KinregError(
            f"errors names {column!r}, which is a {variable.kind} and not a measurement. "
            "Give the errors of the column that it comes from."
        )
    if not isinstance(given, str):
        return np.where(present, given, 0.0), []
    errors = numbers(table, find_column(table, given))
    if (negative := errors[present & (errors < 0)]).size:
        raise KinregError(
            f"{negative.size:,} of the errors of {column!r} in {given!r} are negative, such as "
            f"{negative[0]:g}. An error is one standard deviation. Correct or blank them."
        )
    if not (lacking := present & np.isnan(errors)).any():
        return np.where(present, errors, 0.0), []
    # A piece of a long file is told the whole file's median, so that all pieces agree.
    typical = table.attrs.get("median_errors", {}).get(given)
    if typical is None and np.isnan(errors[present]).all():
        raise KinregError(f"The column {given!r} holds no error of any {column}. Give a number.")
    typical = float(np.nanmedian(errors[present]) if typical is None else typical)
    note = f"Took the median error, {typical:.3g}, for {lacking.sum():,} galaxies without {given}."
    return np.where(present, np.nan_to_num(errors, nan=typical), 0.0), [note]


def refuse_unknown(table: pd.DataFrame, uncertainty: Uncertainty, known: Collection[str]) -> None:
    """Refuse a name that is neither a column nor one of the `known` inputs."""
    for setting in ("errors", "upper_limits", "auxiliary"):
        for name in getattr(uncertainty, setting):
            if not has(table, name) and not any(same(name, other) for other in known):
                hint = suggest(name, table.columns)
                raise KinregError(f"{setting} names {name!r}, which is not a column. {hint}")


def refuse_wide(column: str, errors: np.ndarray, spread: float) -> None:
    """Refuse errors that leave no room for any true variation."""
    if len(errors) and (typical := float(np.median(errors))) >= spread > 0:
        unit = " in dex" if column.lower() in STANDARD and column.startswith("log_") else ""
        raise KinregError(
            f"The errors of {column!r}, typically {typical:.3g}, are wider than the column's whole "
            f"spread, {spread:.3g}, so it could hold nothing but noise. Give one standard "
            f"deviation{unit}, in the units of the column."
        )


def with_limits(sample: Sample, flags: Mapping[str, str]) -> Sample:
    """The sample with the limits that `flags` marks written as the catalogue's own are."""
    table = sample.table.copy(deep=False)
    for name, source in flags.items():
        if not has(table, name):
            continue
        label, marked = find_column(table, name), _marks(table, name, source)
        measured, limited = (~np.isnan(read(table, name)) for read in (measurements, upper_limits))
        for wrong, problem in (
            ((marked == 1) & ~measured & ~limited, "are flagged as upper limits but hold none"),
            ((marked == 0) & limited, "are written as upper limits but flagged as measurements"),
        ):
            if wrong.any():
                raise KinregError(
                    f"{wrong.sum():,} cells of {name!r} {problem} by {source!r}, the first in row "
                    f"{wrong.argmax() + 1:,}. Put the limit in {name!r} wherever the flag is set, "
                    "and only there."
                )
        marks = find_column(table, limit_column(label), required=False)
        before = "" if marks is None or same(str(marks), source) else table[marks].astype(object)
        table[marks or limit_column(label)] = np.where(marked == 1, "<", before)
    return replace(sample, table=table) if flags else sample


def _marks(table: pd.DataFrame, name: str, source: str) -> np.ndarray:
    """1 at a limit, 0 at a measurement and -1 where the flag is blank."""
    found = categories(table, source)
    spelled = [label.lower() for label in found.categories]
    if strange := [label for label in spelled if label not in _IS_LIMIT]:
        raise KinregError(
            f"The column {source!r} should be true where {name!r} is an upper limit and false "
            f"elsewhere, but it holds {strange[0]!r}."
        )
    return np.array([*(_IS_LIMIT[label] for label in spelled), -1])[found.codes]
