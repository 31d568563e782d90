"""A table made ready to fit: one fixed set of rows, its labels, terms and design."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from kinreg.catalogue import Declared, Sample, as_sample, derive_flags, identifiers
from kinreg.errors import KinregError, suggest
from kinreg.interfaces.design import Design
from kinreg.interfaces.family import Family
from kinreg.options import explained
from kinreg.regression.formula import FactorRequest, kind_of, parse_predictors
from kinreg.regression.labels import END_MARGIN, Labels, has_label
from kinreg.regression.learning import has_value, learn_terms, variation
from kinreg.regression.outcome import intercept_mean, refuse_circular, refuse_uninformative
from kinreg.regression.priors import default_scales, overridden
from kinreg.regression.specification import Specification
from kinreg.regression.terms import Term, design_columns, model_rows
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
    _owned: Mapping[str, frozenset[str]]
    """The names of each term's columns, which a search looks up for every subset."""

    @classmethod
    def build(
        cls, data: Any, *, outcome: str = "slow", predictors: Iterable[str], **options: Any
    ) -> Problem:
        """`data` is any table; `options` are the fields of Specification."""
        with explained("model options"):
            specification = Specification(**options)
        if specification.model_fields_set & {"errors", "upper_limits", "missing", "weights"} and (
            specification.errors
            or specification.upper_limits
            or specification.missing != "drop"
            or specification.weights
        ):
            raise KinregError("Errors, limits, gaps and weights cannot be modelled yet.")
        whole = as_sample(data)
        if specification.columns:
            whole = Declared(columns=specification.columns).apply(whole)
            # A refit from this problem's sample must not convert its columns again.
            specification = specification.model_copy(update={"columns": {}})
        requests = parse_predictors(as_names(predictors), whole.table)
        factors = [factor for term in requests.values() for factor in term]
        inputs = [factor.column.lower() for factor in factors]
        whole = replace(whole, table=derive_flags(whole.table, whole.conventions, needed=inputs))
        _refuse_reserved(factors, outcome)
        sample = _complete_rows(whole, outcome, factors)
        family, labels = specification.labelling(sample.table, outcome)
        terms = learn_terms(requests, sample.table)
        design = _design(sample.table, labels, terms, family, specification)
        refuse_uninformative(labels, design.y)
        if moved := labels.at_ends(sample.table):
            note = (
                f"Moved {moved:,} values of {outcome} in from an end of its range by {END_MARGIN}."
            )
            log.warning(note)
            sample = sample.noting(note)
        owned = {term.name: frozenset(term.columns) for term in terms}
        return cls(sample, labels, terms, specification, design, owned)

    @property
    def positions(self) -> dict[str, list[int]]:
        """Each term's columns in the design."""
        index = {name: position for position, name in enumerate(self.design.columns)}
        return {term.name: [index[name] for name in term.columns] for term in self.terms}

    @property
    def predictors(self) -> tuple[str, ...]:
        return tuple(term.name for term in self.terms)

    def names(self, predictors: Iterable[str]) -> tuple[str, ...]:
        """`predictors` as this problem spells them; one that it lacks is refused."""
        spelled = {(term.kind, frozenset(term.parts)): term.name for term in self.terms}
        names = []
        for name, factors in parse_predictors(as_names(predictors), self.sample.table).items():
            parts = kind_of(factors), frozenset(factor.label for factor in factors)
            if parts not in spelled:
                hint = suggest(name, self.predictors)
                raise KinregError(f"{name!r} is not among the predictors. {hint}")
            names.append(spelled[parts])
        return tuple(names)

    def with_predictors(self, names: Iterable[str]) -> Problem:
        """The same rows, centring and priors with only the terms named."""
        by_name = {term.name: term for term in self.terms}
        terms = tuple(by_name[name] for name in names)
        kept = {"intercept"}.union(*(self._owned[term.name] for term in terms))
        columns = [position for position, name in enumerate(self.design.columns) if name in kept]
        blocks = [name for term in terms for name in term.blocks] if self.design.blocks else ()
        design = self.design.with_columns(columns, blocks)
        return Problem(self.sample, self.labels, terms, self.specification, design, self._owned)

    def keep(self, wanted: np.ndarray, reason: str) -> Problem:
        """The same terms and priors on the galaxies where `wanted` is true."""
        sample = self.sample.keep(wanted, reason)
        return replace(self, sample=sample, design=self.design.take(wanted))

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
    if not isinstance(names, Iterable):
        raise KinregError(
            f'Give a list of names, such as ["log_mass", "round"], not {names!r:.40}.'
        )
    return [names] if isinstance(names, str) else list(names)


def _refuse_reserved(factors: Sequence[FactorRequest], outcome: str) -> None:
    refuse_circular(outcome, [factor.column for factor in factors])
    for factor in factors:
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


def _design(
    table: pd.DataFrame,
    labels: Labels,
    terms: Sequence[Term],
    family: Family,
    specification: Specification,
) -> Design:
    columns = design_columns(terms)
    rows = model_rows(terms, table)
    if constant := [columns[j] for j in np.flatnonzero(np.ptp(rows.x, axis=0) == 0)[1:]]:
        raise KinregError(f"{constant[0]!r} is constant in the fit. Remove that term.")
    mean = overridden(np.zeros(len(columns)), "prior_mean", specification.prior_mean, terms, table)
    scale = default_scales(terms, variation(terms, table, rows.x))
    scale = overridden(scale, "prior_scale", specification.prior_scale, terms, table)
    given = specification.intercept_mean
    mean[0] = intercept_mean(family, labels) if given is None else given
    scale[0] = specification.intercept_scale
    return Design(
        rows.x,
        labels.encode(table),
        columns,
        mean,
        scale * specification.prior_width,
        labels.classes,
        family,
        label_probabilities=labels.probabilities(table),
        blocks=rows.blocks,
    )
