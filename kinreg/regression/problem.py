"""A table made ready to fit: one fixed set of rows, its labels, terms and design."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from kinreg.catalogue import Declared, Sample, as_sample, identifiers, prepare
from kinreg.errors import KinregError, suggest
from kinreg.interfaces.design import Design
from kinreg.interfaces.family import Family
from kinreg.interfaces.rows import Rows
from kinreg.options import explained
from kinreg.regression.formula import FactorRequest, kind_of, parse_predictors
from kinreg.regression.galaxies import each_once, having, report_losses
from kinreg.regression.labels import END_MARGIN, Labels, has_label
from kinreg.regression.learning import has_value, learn_terms, variation
from kinreg.regression.levels import holds_labels
from kinreg.regression.outcome import intercept_mean, refuse_circular, refuse_uninformative
from kinreg.regression.population.learning import Imputation, find_possibilities
from kinreg.regression.population.mixture import Mixture
from kinreg.regression.population.reading import refuse_unknown, with_limits
from kinreg.regression.priors import default_scales, overridden
from kinreg.regression.specification import Specification
from kinreg.regression.terms import Term, design_columns, model_rows
from kinreg.regression.weights import has_weight, relative_weights
from kinreg.tables import aligned, find_column

log = logging.getLogger("kinreg")

_GIVEN_WEIGHTS = "given_weight"


@dataclass(frozen=True, eq=False)
class Problem:
    """The galaxies that have an outcome and can be given every predictor, and their regression."""

    sample: Sample
    """The rows in use, in the design's order, with the cuts that left them."""
    labels: Labels
    terms: tuple[Term, ...]
    """In the order that the user listed them."""
    specification: Specification
    design: Design
    imputation: Imputation | None
    """Where the design's possible rows came from, if it has any."""
    _owned: Mapping[str, frozenset[str]]
    """The names of each term's columns, which a search looks up for every subset."""

    @classmethod
    def build(
        cls, data: Any, *, outcome: str = "slow", predictors: Iterable[str], **options: Any
    ) -> Problem:
        """`data` is any table; `options` are the fields of Specification."""
        whole, specification = _specified(data, options)
        if not isinstance(outcome, str):
            raise KinregError(f"outcome must be a column's name, not {outcome!r:.40}.")
        requests = parse_predictors(as_names(predictors), whole.table)
        factors = [factor for term in requests.values() for factor in term]
        sample = _usable(whole, outcome, factors, specification)
        family, labels = specification.labelling(sample.table, outcome)
        weights = relative_weights(sample.table, specification.weights)
        found = find_possibilities(sample, factors, specification)
        notes, imputation, table = _moved_in(labels, sample.table), None, sample.table
        if found is not None and found.uncertain.any():
            imputation = Imputation.learn(found, weights)
            table = imputation.filled(table)
            notes += [*found.reading.notes, *found.describe()]
        terms = learn_terms(requests, table)
        design = _design(table, labels, terms, family, specification, weights)
        if imputation is not None:
            design = _with_rows(design, imputation.rows(sample, terms))
        for note in (notes := [note for note in notes if note not in sample.notes]):
            log.warning("%s", note)
        owned = {term.name: frozenset(term.columns) for term in terms}
        sample = sample.noting(*notes) if notes else sample
        return cls(sample, labels, terms, specification, design, imputation, owned)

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
        imputation = self.imputation
        if imputation is not None and not imputation.concerns(terms):
            design, imputation = _with_first_rows(design), None
        shared = self.specification, design, imputation, self._owned
        return Problem(self.sample, self.labels, terms, *shared)

    def redrawn(self, count: int, mixture: Mixture | None = None, variation: int = 0) -> Design:
        """The design with `count` new possible rows a galaxy, perhaps from another population."""
        if self.imputation is None:
            return self.design
        imputation = replace(self.imputation, count=count)
        return _with_rows(self.design, imputation.rows(self.sample, self.terms, mixture, variation))

    def keep(self, wanted: np.ndarray, reason: str) -> Problem:
        """The same terms and priors on the galaxies where `wanted` is true."""
        sample = self.sample.keep(wanted, reason)
        if (imputation := self.imputation) is not None:
            imputation = replace(imputation, galaxies=imputation.galaxies[wanted])
        return replace(self, sample=sample, design=self.design.take(wanted), imputation=imputation)

    def fingerprint(self) -> str:
        """A checksum of which galaxies these are, their order, labels and weights."""
        table = self.sample.table
        column = find_column(table, "id", required=False)
        names = table.index if column is None else identifiers(table[column])
        rows = pd.util.hash_pandas_object(names, index=False).to_numpy()
        design = self.design
        arrays = rows, design.y, design.weights, design.label_probabilities
        content = b"".join(array.tobytes() for array in arrays if array is not None)
        return hashlib.sha256(content + repr(design.classes).encode()).hexdigest()


def as_names(names: Iterable[str]) -> list[str]:
    """A list of names, where one string is one name and not its letters."""
    if not isinstance(names, Iterable):
        raise KinregError(
            f'Give a list of names, such as ["log_mass", "round"], not {names!r:.40}.'
        )
    return [names] if isinstance(names, str) else list(names)


def _specified(data: Any, options: dict[str, Any]) -> tuple[Sample, Specification]:
    """The table with all that the options say of it written in, so that a refit can do without."""
    sample, weights = as_sample(data), options.get("weights")
    if weights is not None and not isinstance(weights, str):
        column = {_GIVEN_WEIGHTS: aligned(weights, sample.table.index, "weights").array}
        sample = replace(sample, table=sample.table.assign(**column))
        options = options | {"weights": _GIVEN_WEIGHTS}
    with explained("model options"):
        specification = Specification(**options)
    if specification.columns:
        sample = Declared(columns=specification.columns).apply(sample)
        specification = specification.model_copy(update={"columns": {}})
    return with_limits(sample, specification.upper_limits), specification


def _usable(
    given: Sample, outcome: str, factors: Sequence[FactorRequest], specification: Specification
) -> Sample:
    """The galaxies to fit, each once."""
    inputs = [factor.column for factor in factors]
    refuse_circular(given, outcome, inputs, specification.auxiliary)
    if any(factor.label == "intercept" for factor in factors):
        raise KinregError("Every model has an intercept. Remove or rename that predictor.")
    needs = {f"has {outcome}": has_label(given.table, outcome)}
    numeric = [factor.column for factor in factors if not factor.is_label]
    labelled = [factor.column for factor in factors if factor.is_label]
    for name in specification.auxiliary:
        (labelled if holds_labels(given.table, name) else numeric).append(name)
    whole = prepare(given, numeric, outcome=outcome, categories=labelled)
    refuse_unknown(whole.table, specification, ())
    if specification.weights is not None:
        reason = f"has a positive {specification.weights}"
        needs[reason] = has_weight(whole.table, specification.weights)
    found = find_possibilities(whole, factors, specification)
    for factor in factors:
        present = has_value(factor, whole.table)
        if found is not None and factor.function != "|":
            present = present | found.unsure[factor.column]
        needs[f"has {factor.column}"] = needs.get(f"has {factor.column}", True) & present
    groups = [factor.column for factor in factors if factor.function == "|"]
    sample = each_once(having(whole, needs), [outcome, *inputs], groups, specification.repeats)
    report_losses(whole, sample)
    return sample


def _moved_in(labels: Labels, table: pd.DataFrame) -> list[str]:
    moved = labels.at_ends(table)
    note = f"Moved {moved:,} values of {labels.outcome} at an end of its range in by {END_MARGIN}."
    return [note] if moved else []


def _with_rows(design: Design, rows: Rows) -> Design:
    return replace(design, x=rows.x, blocks=rows.blocks, starts=rows.starts)


def _with_first_rows(design: Design) -> Design:
    """The same model, where each galaxy's possible rows are all alike."""
    if design.starts is None:
        return design
    return _with_rows(design, Rows(design.x, blocks=design.blocks).take(design.starts[:-1]))


def _design(
    table: pd.DataFrame,
    labels: Labels,
    terms: Sequence[Term],
    family: Family,
    specification: Specification,
    weights: np.ndarray | None,
) -> Design:
    columns = design_columns(terms)
    rows = model_rows(terms, table)
    if constant := [columns[j] for j in np.flatnonzero(np.ptp(rows.x, axis=0) == 0)[1:]]:
        raise KinregError(f"{constant[0]!r} is constant in the fit. Remove that term.")
    taken = {parameter.name for parameter in family.parameters(labels.classes)}
    if clash := taken & {*columns, *(block.name for block in rows.blocks)}:
        raise KinregError(
            f"The {family.name} family has a parameter called {clash.pop()!r}. Rename that column."
        )
    mean = overridden(np.zeros(len(columns)), "prior_mean", specification.prior_mean, terms, table)
    scale = default_scales(terms, variation(terms, table, rows.x))
    scale = overridden(scale, "prior_scale", specification.prior_scale, terms, table)
    given = specification.intercept_mean
    mean[0] = intercept_mean(family, labels) if given is None else given
    scale[0] = specification.intercept_scale
    refuse_uninformative(labels, y := labels.encode(table))
    return Design(
        rows.x,
        y,
        columns,
        mean,
        scale * specification.prior_width,
        labels.classes,
        family,
        weights=weights,
        label_probabilities=labels.probabilities(table),
        blocks=rows.blocks,
    )
