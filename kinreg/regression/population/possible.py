"""From a table to the possible rows of its galaxies, for any terms."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from kinreg.catalogue import (
    STANDARD,
    Conventions,
    has,
    measurements,
    rederive,
    source_columns,
)
from kinreg.errors import KinregError
from kinreg.interfaces.rows import Rows
from kinreg.regression.factors import Categorical, Factor
from kinreg.regression.levels import categories, level_codes
from kinreg.regression.population.mixture import Mixture
from kinreg.regression.population.reading import Reading, Variable, same, slices
from kinreg.regression.population.sampling import draw
from kinreg.regression.terms import Term, model_rows
from kinreg.regression.uncertainty import Uncertainty


@dataclass(frozen=True, eq=False)
class Possibilities:
    """A table's galaxies, and which of their inputs are to be drawn from the population."""

    variables: tuple[Variable, ...]
    reading: Reading
    conventions: Conventions
    given: dict[str, Any]
    """Each input as the table has it: floats, or a Categorical."""
    unsure: dict[str, np.ndarray]
    """Each input's galaxies that have an error, a limit, or a gap that is to be filled."""
    uncertain: np.ndarray
    """The galaxies with any such input."""

    @classmethod
    def of(
        cls,
        table: pd.DataFrame,
        conventions: Conventions,
        numeric: Sequence[str],
        labelled: Sequence[str],
        variables: tuple[Variable, ...],
        uncertainty: Uncertainty,
    ) -> Possibilities:
        fills = uncertainty.missing == "model"
        reading, places = Reading.of(table, variables, uncertainty.errors), slices(variables)
        exact, limited = reading.observed.exact, reading.observed.limited
        absent = pd.DataFrame(dict.fromkeys((*numeric, *labelled), np.nan), table.index[:1])
        given, unsure = {}, {}
        for name in (*numeric, *labelled):
            read = categories if name in labelled else measurements
            values = (
                read(table, name) if has(table, name) else read(absent, name).repeat(len(table))
            )
            given[name], unsure[name] = values, np.zeros(len(table), dtype=bool)
            if not (sources := behind(name, variables, conventions)):
                continue
            gap = np.any([reading.blank[source] for source in sources], axis=0)
            inexact = ~np.all([exact[places[source]].all(axis=0) for source in sources], axis=0)
            limit = np.any([limited[places[source]].any(axis=0) for source in sources], axis=0)
            if name in labelled or _kind(name, variables) == "flag":
                unsure[name] = gap & fills
            else:
                # A flag that is given while its source is not must be taken as it stands.
                unsure[name] = inexact & np.where(
                    pd.isna(values), np.where(gap, fills, limit), ~gap
                )
        uncertain = np.any([np.zeros(len(table), dtype=bool), *unsure.values()], axis=0)
        return cls(variables, reading, conventions, given, unsure, uncertain)

    def usable(self, factor: Factor) -> np.ndarray:
        """Which galaxies give a factor a value that it knows, just as the table has them."""
        values = self.given[factor.column]
        if isinstance(factor, Categorical):
            table = _frame({factor.column: values}, len(values))
            return level_codes(table, factor.column, factor.levels) >= 0
        return (values == 0) | (values == 1) if factor.kind == "flag" else ~np.isnan(values)

    def describe(self, galaxies: np.ndarray | slice = slice(None)) -> list[str]:
        """Sentences on what is modelled in these galaxies, with counts."""
        observed, used = self.reading.observed, self.uncertain[galaxies]
        unsure = [name for name, rows in self.unsure.items() if rows[galaxies].any()]
        sources = {c for name in unsure for c in behind(name, self.variables, self.conventions)}
        sentences = []
        for column, place in slices(self.variables).items():
            if column not in sources:
                continue
            kinds = {
                "errors": observed.measured[place.start] & (observed.errors[place.start] > 0),
                "upper limits": observed.limited[place.start],
                "gaps": self.reading.blank[column],
            }
            counts = {kind: (rows[galaxies] & used).sum() for kind, rows in kinds.items()}
            parts = [f"{kind} for {count:,}" for kind, count in counts.items() if count]
            if parts:
                sentences.append(f"Modelled {column} with {' and '.join(parts)} galaxies.")
        return sentences

    def frame(
        self, galaxies: np.ndarray, mixture: Mixture | None, count: int, variation: int = 0
    ) -> tuple[pd.DataFrame, np.ndarray]:
        """These galaxies' inputs, with `count` rows if uncertain; and how many rows each has."""
        uncertain = self.uncertain[galaxies]
        counts = np.where(uncertain, count, 1)
        columns = {name: values[galaxies].repeat(counts) for name, values in self.given.items()}
        if mixture is not None and uncertain.any():
            chosen, rows = galaxies[uncertain], np.repeat(uncertain, counts)
            drawn = draw(mixture, self.reading.observed.take(chosen), count, variation)
            wanted = [name for name, unsure in self.unsure.items() if unsure[chosen].any()]
            for name, values in self._inputs(drawn.reshape(len(drawn), -1), wanted).items():
                if isinstance(values, pd.Categorical):
                    new = values.categories.difference(columns[name].categories, sort=False)
                    columns[name] = columns[name].add_categories(new)
                    values = values.set_categories(columns[name].categories)
                unsure = np.repeat(self.unsure[name][galaxies], counts)
                columns[name][unsure] = values[unsure[rows]]
        return _frame(columns, int(counts.sum())), counts

    def rows(
        self,
        terms: Sequence[Term],
        groups: Rows,
        galaxies: np.ndarray,
        mixture: Mixture | None,
        count: int,
        variation: int = 0,
    ) -> Rows:
        """These galaxies as `terms` see them. `groups` has their `group_rows`."""
        frame, counts = self.frame(galaxies, mixture, count, variation)
        rows = model_rows([term for term in terms if term.kind != "groups"], frame)
        if not np.isfinite(rows.x.sum()):
            rows = rows.take(_without_impossible(np.isfinite(rows.x).all(axis=1), counts))
        repeated = (block.take(np.arange(len(counts)).repeat(counts)) for block in groups.blocks)
        return replace(
            rows,
            blocks=tuple(sorted([*rows.blocks, *repeated], key=lambda block: block.name)),
            starts=np.append(0, counts.cumsum()) if len(frame) > len(galaxies) else None,
        )

    def _inputs(self, drawn: np.ndarray, wanted: Sequence[str]) -> dict[str, Any]:
        """The inputs that follow from true values (dimensions, rows) of the variables."""
        true: dict[str, Any] = {}
        for variable, place in zip(self.variables, slices(self.variables).values(), strict=True):
            if variable.kind == "category":
                codes = np.where(drawn[place].any(axis=0), drawn[place].argmax(axis=0) + 1, 0)
                true[variable.column] = pd.Categorical.from_codes(codes, pd.Index(variable.levels))
            else:
                standard = STANDARD.get(variable.column.lower())
                possible = standard.possible if standard else (-np.inf, np.inf)
                true[variable.column] = drawn[place.start].clip(*possible)
        own = {n: values for n in wanted for c, values in true.items() if same(c, n)}
        if derived := [name for name in wanted if name not in own]:
            table = rederive(_frame(true, drawn.shape[1]), self.conventions, derived)
            own |= {name: measurements(table, name) for name in derived}
        return own


def input_columns(terms: Sequence[Term]) -> tuple[list[str], list[str]]:
    """The inputs that are read as numbers, and those that are categories. Groups are neither."""
    factors = [factor for term in terms if term.kind != "groups" for factor in term.factors]
    numeric = list(dict.fromkeys(factor.column for factor in factors if factor.kind != "C"))
    return numeric, list(dict.fromkeys(f.column for f in factors if f.column not in numeric))


def group_rows(terms: Sequence[Term], table: pd.DataFrame) -> Rows:
    """A table's groups, which are numbered once so that all its parts agree on the new ones."""
    return model_rows([term for term in terms if term.kind == "groups"], table)


def _kind(name: str, variables: Sequence[Variable]) -> str | None:
    return next((variable.kind for variable in variables if same(variable.column, name)), None)


def behind(name: str, variables: Sequence[Variable], conventions: Conventions) -> list[str]:
    """The variables that settle an input: itself or its sources, if the population has them."""
    for sources in ([name], source_columns(conventions, [name])):
        found = [v.column for v in variables if any(same(v.column, source) for source in sources)]
        if len(found) == len(sources):
            return found
    return []


def _frame(columns: dict[str, Any], rows: int) -> pd.DataFrame:
    frame = pd.DataFrame(columns, pd.RangeIndex(rows), copy=False)
    # These were read once already, and a draw that happens to be 999 is no fill value.
    frame.attrs["kinreg"] = {"real": list(columns)}
    return frame


def _without_impossible(possible: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Rows to use where some have no value, as under the log of a draw that fell below zero."""
    starts = counts.cumsum() - counts
    left = np.add.reduceat(possible.astype(np.intp), starts)
    if not left.all():
        raise KinregError(
            "A derived predictor has no value anywhere within a galaxy's errors or limits. "
            "Give the errors of the derived column itself."
        )
    turn = (np.arange(len(possible)) - np.repeat(starts, counts)) % np.repeat(left, counts)
    return np.flatnonzero(possible)[np.repeat(left.cumsum() - left, counts) + turn]
