"""A table's galaxies as the rows that a trained model predicts from."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from kinreg.catalogue import Sample, has, source_columns
from kinreg.errors import KinregError, suggest
from kinreg.interfaces.rows import Rows
from kinreg.regression.card import Card
from kinreg.regression.population.learning import judged_dimensions
from kinreg.regression.population.mixture import Mixture
from kinreg.regression.population.possible import Possibilities, group_rows, input_columns
from kinreg.regression.population.reading import (
    Variable,
    is_exact,
    named,
    refuse_unknown,
    refuse_wide,
    same,
    slices,
    with_limits,
)
from kinreg.regression.population.stored import surprise
from kinreg.regression.terms import Term
from kinreg.regression.uncertainty import Uncertainty

POSSIBLE_ROWS = 32
"""For each uncertain galaxy."""


@dataclass(frozen=True, eq=False)
class Inputs:
    """The galaxies of one table, which may be very many, for one model."""

    complete: np.ndarray
    """Which of the table's galaxies can be predicted."""
    uncertain: np.ndarray
    """Which of those have several possible rows."""
    extrapolated: np.ndarray
    """Which of those lie outside the training range, or combine usual values unusually."""
    notes: tuple[str, ...]
    _terms: tuple[Term, ...]
    _possibilities: Possibilities
    _mixture: Mixture | None
    _groups: Rows

    @classmethod
    def of(cls, card: Card, sample: Sample, uncertainty: Uncertainty) -> Inputs:
        """`sample` is aligned to the model's conventions."""
        numeric, labelled = input_columns(card.terms)
        variables, mixture = _population(card, sample, uncertainty)
        sample = with_limits(sample, uncertainty.upper_limits)
        found = Possibilities.of(
            sample.table, card.conventions, numeric, labelled, variables, uncertainty
        )
        _refuse_wide_errors(card, found)
        complete = _complete(card.terms, found, len(sample))
        outside = np.zeros(len(sample), dtype=bool)
        for column, (least, greatest) in card.ranges.items():
            outside |= (found.given[column] < least) | (found.given[column] > greatest)
        observed = found.reading.observed
        for column, place in slices(variables).items():
            if column in card.ranges:  # a limit can put a galaxy below the range, but not above
                outside |= observed.values[place.start] < card.ranges[column][0]
        if card.population is not None and mixture is not None:
            judged = judged_dimensions(variables, card.terms, card.conventions)
            outside |= surprise(mixture, observed, judged) > card.population.unusual
        grouped = (name for term in card.terms if term.kind == "groups" for name in term.inputs)
        absent = {name: np.nan for name in grouped if not has(sample.table, name)}
        groups = group_rows(card.terms, sample.table.assign(**absent))
        unknown = (f"Averaged over the groups, as the table has no column {c!r}." for c in absent)
        notes = (*found.reading.notes, *found.describe(complete), *unknown)
        if uncertainty.missing == "model" and _has_filled(found):
            notes += ("Assumed that missing inputs are like those of similar training galaxies.",)
        masks = complete, found.uncertain & complete, outside & complete
        return cls(*masks, notes, card.terms, found, mixture, groups)

    def rows(self, galaxies: np.ndarray) -> Rows:
        """The rows of the galaxies at these positions in the table, all of which are complete.

        A galaxy's rows do not depend on which others are asked for, or are in the table.
        """
        galaxies = np.arange(len(self.complete))[galaxies] if galaxies.dtype == bool else galaxies
        terms, groups = self._terms, self._groups.take(galaxies)
        return self._possibilities.rows(terms, groups, galaxies, self._mixture, POSSIBLE_ROWS)


def needed_columns(
    card: Card, uncertainty: Uncertainty, sample: Sample | None = None
) -> tuple[str, ...]:
    """The inputs that a table must give in the model's conventions.

    It needs no groups. Nor does it need what the population can fill, if `sample` lacks that.
    """
    inputs = [name for names in input_columns(card.terms) for name in names]
    if uncertainty.missing == "drop" or sample is None:
        return tuple(inputs)
    table, conventions = sample.table, card.conventions
    return tuple(name for name in inputs if has(table, *source_columns(conventions, [name], table)))


def _population(
    card: Card, sample: Sample, uncertainty: Uncertainty
) -> tuple[tuple[Variable, ...], Mixture | None]:
    """The part of the model's population that this table's galaxies are matched with."""
    inputs = [name for names in input_columns(card.terms) for name in names]
    wanted = [*inputs, *source_columns(card.conventions, inputs)]
    refuse_unknown(sample.table, uncertainty, wanted)
    if card.population is None:
        has_errors = any(named(uncertainty.errors, name) for name in wanted)
        if inputs and (has_errors or uncertainty.missing == "model" or uncertainty.upper_limits):
            raise KinregError(
                "Errors, limits and gaps need the population that a model was fitted to, and this "
                "one was saved before models carried it. Fit and save it again."
            )
        return (), None
    if not any(has(sample.table, name) for name in wanted):
        raise KinregError(
            f"The table has none of the model's inputs ({', '.join(inputs)}). Map its columns to "
            "them with columns=."
        )
    known = [variable.column for variable in card.population.variables]
    for name in uncertainty.auxiliary:
        if not any(same(name, column) for column in known):
            raise KinregError(
                f"The model's population knows nothing of {name!r}. Fit the model with it among "
                f"auxiliary. {suggest(name, known)}"
            )
    for name in inputs:
        if named(uncertainty.errors, name) and not any(same(name, column) for column in known):
            sources = " and ".join(source_columns(card.conventions, [name]))
            raise KinregError(f"errors names {name!r}. Give the errors of {sources} instead.")
    if is_exact(sample.table, wanted, uncertainty):
        # Only unusual combinations are looked for, and a category of many levels is large.
        known = [v.column for v in card.population.variables if v.kind == "continuous"]
    wanted += uncertainty.auxiliary
    return card.population.over([c for c in known if any(same(c, name) for name in wanted)])


def _refuse_wide_errors(card: Card, found: Possibilities) -> None:
    observed = found.reading.observed
    for column, place in slices(found.variables).items():
        if column in card.ranges and observed.errors[place.start].any():
            errors = observed.errors[place.start, observed.measured[place.start]]
            refuse_wide(column, errors, float(np.ptp(card.ranges[column])))


def _has_filled(found: Possibilities) -> bool:
    return any((pd.isna(found.given[name]) & rows).any() for name, rows in found.unsure.items())


def _complete(terms: tuple[Term, ...], found: Possibilities, galaxies: int) -> np.ndarray:
    complete = np.ones(galaxies, dtype=bool)
    for factor in {f for term in terms if term.kind != "groups" for f in term.factors}:
        complete &= found.usable(factor) | found.unsure[factor.column]
    return complete
