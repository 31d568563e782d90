"""Sorting galaxies into bins of a measurement, or into the groups that a column names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral
from typing import Any, Literal

import numpy as np
import pandas as pd

from kinreg.catalogue import measurements
from kinreg.errors import KinregError
from kinreg.prediction.transfer import count_note
from kinreg.regression.levels import categories
from kinreg.tables import find_column

BIN_COLUMNS = ("column", "bin", "lower", "upper", "centre", "n")
DEFAULT_BINS = 8
MAX_GROUPS = 20_000

Bins = int | Sequence[float] | np.ndarray | Literal["each"] | None
"""A number of bins, their edges, or "each" for one group for each value. None chooses."""
By = str | Iterable[str] | Mapping[str, Bins] | None


@dataclass(frozen=True, eq=False)
class Group:
    """The galaxies in one bin. The edges and centre of a named group are NaN."""

    column: str
    label: str
    rows: np.ndarray
    lower: float = np.nan
    upper: float = np.nan
    centre: float = np.nan
    """The median value."""

    def record(self) -> dict[str, Any]:
        values = self.column, self.label, self.lower, self.upper, self.centre, len(self.rows)
        return dict(zip(BIN_COLUMNS, values, strict=True))


@dataclass(frozen=True, eq=False)
class Grouping:
    """The groups of each of some columns. Empty bins are left out."""

    groups: tuple[Group, ...]
    unbinned: dict[str, int]
    """For each column, the galaxies that lack it or lie outside the edges given."""

    @classmethod
    def of(cls, table: pd.DataFrame, by: By, bins: Bins = None) -> Grouping:
        groups, unbinned = [], {}
        for column, wanted in requested(by, bins).items():
            found = [group for group in _groups(table, column, wanted) if len(group.rows)]
            unbinned[column] = len(table) - sum(len(group.rows) for group in found)
            groups += found
        return cls(tuple(groups), unbinned)


def requested(by: By, bins: Bins = None) -> dict[str, Bins]:
    """Each column asked for, with its bins."""
    if by is None or isinstance(by, Mapping):
        return dict(by or {})
    if isinstance(by, pd.Series | np.ndarray):
        raise KinregError("by takes the names of columns. Add these values to the table first.")
    return dict.fromkeys([by] if isinstance(by, str) else by, bins)


def describe_unbinned(unbinned: Mapping[str, int]) -> list[str]:
    return [
        note
        for column, n in unbinned.items()
        for note in count_note(f"Left {{}} out of the bins of {column}.", n)
    ]


def _groups(table: pd.DataFrame, column: str, bins: Bins) -> Iterator[Group]:
    given = table[find_column(table, column)]
    if bins is None:
        text = not pd.api.types.is_numeric_dtype(given) and not _holds_measurements(given)
        bins = "each" if text or _has_few_values(given) else DEFAULT_BINS
    if isinstance(bins, str) and bins == "each":
        return _levels(table, column, pd.api.types.is_numeric_dtype(given))
    return _ranges(measurements(table, column), column, bins)


def _has_few_values(column: pd.Series) -> bool:
    """Its first rows usually settle that, and far sooner."""
    return all(part.nunique() <= DEFAULT_BINS for part in (column.head(100), column))


def _holds_measurements(text: pd.Series) -> bool:
    """True of decimal numbers that a reader left as text, but not of identifiers."""
    if isinstance(text.dtype, pd.CategoricalDtype):
        return False
    numbers = pd.to_numeric(text, errors="coerce")
    return bool(numbers.count() > text.count() / 2 and (numbers % 1 > 0).any())


def _levels(table: pd.DataFrame, column: str, numeric: bool) -> Iterator[Group]:
    labels = categories(table, column)
    levels, codes = labels.categories, labels.codes.astype(int)
    _refuse_too_many(column, len(levels))
    values = measurements(table, column) if numeric else np.full(len(table), np.nan)
    for level, rows in zip(levels, _members(codes, len(levels)), strict=True):
        value = values[rows[0]]
        yield Group(column, level, rows, value, value, value)


def _ranges(values: np.ndarray, column: str, bins: Bins) -> Iterator[Group]:
    known = values[~np.isnan(values)]
    if not len(known):
        return
    edges = _edges(known, column, bins)
    codes = np.searchsorted(edges, values, side="right") - 1 - (values == edges[-1])
    members = _members(codes, len(edges) - 1)
    labels = pairwise(_distinct_text(edges))
    for (lower, upper), ends, rows in zip(pairwise(edges), labels, members, strict=True):
        if len(rows):
            yield Group(column, " to ".join(ends), rows, lower, upper, np.median(values[rows]))


def _edges(values: np.ndarray, column: str, bins: Bins) -> np.ndarray:
    if isinstance(bins, Integral) and int(bins) > 0:
        _refuse_too_many(column, int(bins))
        # Equal widths over the bulk, so that one wild value does not empty all bins but two.
        inner = np.linspace(*np.percentile(values, [0.5, 99.5]), int(bins) + 1)[1:-1]
        inner = np.unique(inner[(inner > values.min()) & (inner < values.max())])
        return np.array([values.min(), *inner, values.max()])
    edges = np.asarray(pd.to_numeric(np.ravel(np.array(bins, dtype=object)), errors="coerce"))
    if len(edges) < 2 or not (edges[1:] > edges[:-1]).all():
        raise KinregError(
            f'The bins of {column!r} must be a positive number, rising edges or "each", '
            f"not {bins!r}."
        )
    _refuse_too_many(column, len(edges) - 1)
    return edges.astype(float)


def _distinct_text(edges: np.ndarray) -> list[str]:
    for digits in range(4, 18):
        text = [f"{edge:.{digits}g}" for edge in edges]
        if len(set(text)) == len(set(edges)):
            break
    return text


def _members(codes: np.ndarray, count: int) -> list[np.ndarray]:
    """The positions that hold each code from 0 to `count` - 1."""
    order = np.argsort(codes.astype(np.int16), kind="stable")  # short enough for a radix sort
    ends = np.searchsorted(codes[order], np.arange(count + 1))
    return [order[start:stop] for start, stop in pairwise(ends)]


def _refuse_too_many(column: str, count: int) -> None:
    if count > MAX_GROUPS:
        raise KinregError(
            f"{column!r} would make {count:,} groups, and the limit is {MAX_GROUPS:,}. "
            "Merge some, or use predict for single galaxies."
        )
