"""A table made ready to fit: one fixed set of rows, its labels, terms and design."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from kinreg.catalogue import Sample, as_sample, derive_flags, identifiers
from kinreg.errors import KinregError, suggest
from kinreg.interfaces.design import Design
from kinreg.interfaces.family import Family
from kinreg.options import explained
from kinreg.regression.formula import FactorRequest, parse_predictors
from kinreg.regression.labels import Labels, has_label
from kinreg.regression.specification import Specification
from kinreg.regression.terms import (
    MAX_COLUMNS,
    Term,
    design_columns,
    design_matrix,
    has_value,
    in_design_order,
    learn_term,
)
from kinreg.tables import find_column

log = logging.getLogger("kinreg")


@dataclass(frozen=True, eq=False)
class Problem:
    """The galaxies that have a label and every predictor, and the regression on them."""

    sample: Sample
    """The rows in use, in the design's order, with the cuts that left them."""
    labels: Labels
    terms: tuple[Term, ...]
    """In the order that the user listed them."""
    specification: Specification
    design: Design
    positions: Mapping[str, range]
    """Each term's columns in the design."""

    @classmethod
    def build(
        cls, data: Any, *, outcome: str = "slow", predictors: Iterable[str], **options: Any
    ) -> Problem:
        """`data` is any table; `options` are the fields of Specification."""
        with explained("model options"):
            specification = Specification(**options)
        whole = as_sample(data)
        requests = parse_predictors(as_names(predictors), whole.table)
        factors = [factor for term in requests.values() for factor in term]
        inputs = [factor.column.lower() for factor in factors]
        whole = replace(whole, table=derive_flags(whole.table, whole.conventions, needed=inputs))
        _refuse_reserved(factors, outcome)
        sample = _complete_rows(whole, outcome, factors)
        family, labels = specification.labelling(sample.table, outcome)
        terms = tuple(learn_term(name, term, sample.table) for name, term in requests.items())
        design = _design(sample.table, labels, terms, family, specification)
        return cls(sample, labels, terms, specification, design, _positions(terms))

    @property
    def predictors(self) -> tuple[str, ...]:
        return tuple(term.name for term in self.terms)

    def names(self, predictors: Iterable[str]) -> tuple[str, ...]:
        """`predictors` as this problem spells them; one that it lacks is refused."""
        spelled = {frozenset(term.parts): term.name for term in self.terms}
        names = []
        for name, factors in parse_predictors(as_names(predictors), self.sample.table).items():
            parts = frozenset(factor.label for factor in factors)
            if parts not in spelled:
                hint = suggest(name, self.predictors)
                raise KinregError(f"{name!r} is not among the predictors. {hint}")
            names.append(spelled[parts])
        return tuple(names)

    def with_predictors(self, names: Iterable[str]) -> Problem:
        """The same rows, centring and priors with only the terms named."""
        by_name = {term.name: term for term in self.terms}
        terms = tuple(by_name[name] for name in names)
        columns = [
            column for term in in_design_order(terms) for column in self.positions[term.name]
        ]
        widths = {name: len(span) for name, span in self.positions.items()}
        return replace(
            self,
            terms=terms,
            design=self.design.with_columns([0, *columns]),
            positions=_positions(terms, widths),
        )

    def fingerprint(self) -> str:
        """A checksum of which galaxies these are, their order and their labels."""
        table = self.sample.table
        column = find_column(table, "id", required=False)
        names = table.index if column is None else identifiers(table[column])
        rows = pd.util.hash_pandas_object(names, index=False).to_numpy()
        classes = repr(self.design.classes).encode()
        return hashlib.sha256(rows.tobytes() + self.design.y.tobytes() + classes).hexdigest()


def as_names(names: Iterable[str]) -> list[str]:
    """A list of names, where one string is one name and not its letters."""
    return [names] if isinstance(names, str) else list(names)


def _refuse_reserved(factors: Sequence[FactorRequest], outcome: str) -> None:
    for factor in factors:
        if factor.column.lower() == outcome.lower():
            raise KinregError(f"{outcome!r} is the outcome. Remove it from the predictors.")
        if factor.label == "intercept":
            raise KinregError("Every model has an intercept. Remove or rename that predictor.")


def _complete_rows(whole: Sample, outcome: str, factors: Sequence[FactorRequest]) -> Sample:
    needs = {f"has {outcome}": has_label(whole.table, outcome)}
    for factor in factors:
        reason = f"has {factor.column}"
        needs[reason] = needs.get(reason, True) & has_value(factor, whole.table)
    sample, kept = whole, np.ones(len(whole), dtype=bool)
    for reason, wanted in needs.items():
        if not wanted[kept].all():
            sample = sample.keep(wanted[kept], reason)
            kept &= wanted
    if not len(sample):
        cuts = _describe_cuts(sample, 0) or "the table is empty"
        raise KinregError(
            f"No rows are left to fit ({cuts}). Relax that cut or drop that predictor."
        )
    if len(sample) < len(whole):
        cuts = _describe_cuts(sample, len(whole.history))
        log.warning("Using %s of %s galaxies: %s.", f"{len(sample):,}", f"{len(whole):,}", cuts)
    return sample


def _describe_cuts(sample: Sample, start: int) -> str:
    cuts = (cut for cut in sample.history[start:] if len(cut.removed))
    return ", ".join(f'"{cut.reason}" removed {len(cut.removed):,}' for cut in cuts)


def _positions(terms: Sequence[Term], widths: Mapping[str, int] | None = None) -> dict[str, range]:
    positions, start = {}, 1
    for term in in_design_order(terms):
        stop = start + (widths[term.name] if widths else len(term.columns))
        positions[term.name], start = range(start, stop), stop
    return positions


def _design(
    table: pd.DataFrame,
    labels: Labels,
    terms: Sequence[Term],
    family: Family,
    specification: Specification,
) -> Design:
    columns = design_columns(terms)
    if len(columns) > MAX_COLUMNS:
        raise KinregError(
            f"The predictors make {len(columns):,} columns, and the limit is {MAX_COLUMNS}. "
            "Use fewer, or merge the levels of a category."
        )
    positions = _positions(terms)
    if isinstance(specification.prior_scale, dict):
        for name in specification.prior_scale.keys() - positions.keys():
            if find_column(table, name, required=False) is None:
                raise KinregError(f"prior_scale names {name!r}. {suggest(name, positions)}")
    x = design_matrix(terms, table)
    if constant := [columns[j] for j in np.flatnonzero(np.ptp(x, axis=0) == 0)[1:]]:
        raise KinregError(f"{constant[0]!r} is constant in the fit. Remove that term.")
    mean, scale = np.zeros(len(columns)), np.full(len(columns), specification.intercept_scale)
    given = specification.intercept_mean
    mean[0] = family.intercept_mean if given is None else given
    for term in terms:
        scale[positions[term.name]] = specification.scales(term, x[:, positions[term.name]])
    scale *= specification.prior_width
    return Design(x, labels.encode(table), columns, mean, scale, labels.classes, family)
