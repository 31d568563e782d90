"""The population of a fit's own galaxies, and the possible rows that it gives them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from kinreg.catalogue import Conventions, Sample, has, limit_column, source_columns
from kinreg.errors import KinregError
from kinreg.interfaces.rows import Rows
from kinreg.regression.deferred import Deferred
from kinreg.regression.formula import FactorRequest
from kinreg.regression.population.deconvolution import Deconvolution
from kinreg.regression.population.mixture import Mixture, Observed
from kinreg.regression.population.possible import Possibilities, group_rows, input_columns
from kinreg.regression.population.reading import (
    MIN_MEASURED,
    Reading,
    Variable,
    choose_variables,
    is_exact,
    refuse_wide,
    same,
    slices,
)
from kinreg.regression.population.stored import Population, dimensions, surprise
from kinreg.regression.terms import Term
from kinreg.regression.uncertainty import Uncertainty
from kinreg.tables import find_column

FIRST_ROWS = 16
MAX_CELLS = 2**27
"""The most numbers in a design with possible rows: a gigabyte."""
MAX_GROUPS = 30
"""The most groups that a population tells apart."""
REPLICATES = 16
_REPLICATE_STEPS = 6
# Galaxies that a population is fitted to, where a fit rests on it and where only predictions do.
_MOST_FOR_FIT, _MOST_FOR_CARD = 20_000, 4_000


@dataclass(frozen=True, eq=False)
class Imputation:
    """How a problem's possible rows are made, so that they can be made again."""

    possibilities: Possibilities
    galaxies: np.ndarray
    """The positions of the problem's galaxies among those."""
    mixture: Mixture
    replicates: Deferred[list[Mixture]]
    """Mixtures that other galaxies of the same population might have given."""
    unsure: frozenset[str]
    """The inputs that are uncertain in any galaxy."""
    count: int = FIRST_ROWS
    """Rows for each uncertain galaxy."""
    error: float | None = None
    """How far more rows move any coefficient, in its sds. None until that is checked."""

    @classmethod
    def learn(cls, possibilities: Possibilities, weights: np.ndarray | None) -> Imputation:
        variables, observed = possibilities.variables, possibilities.reading.observed
        refuse_unlearnable(variables, observed)
        fitter = _fitter(observed, weights, _MOST_FOR_FIT)
        mixture = fitter.best()
        replicates = Deferred(partial(_bootstrap, fitter, mixture))
        unsure = frozenset(name for name, rows in possibilities.unsure.items() if rows.any())
        return cls(possibilities, np.arange(len(observed)), mixture, replicates, unsure)

    def concerns(self, terms: Sequence[Term]) -> bool:
        """Whether any of these terms reads an uncertain input."""
        return any(name in self.unsure for term in terms for name in term.inputs)

    def filled(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table with one draw in place of each gap or limit, for terms to be learned on."""
        drawn, counts = self.possibilities.frame(self.galaxies, self.mixture, 2)
        table = table.copy(deep=False)
        for name, given in self.possibilities.given.items():
            if (gaps := pd.isna(given)).any():
                first = drawn[name].array[counts.cumsum() - counts]
                label = find_column(table, name)
                table[label] = np.where(gaps, first, given) if given.dtype == float else first
                if has(table, limit_column(label)):
                    del table[find_column(table, limit_column(label))]
        return table

    def rows(
        self,
        sample: Sample,
        terms: Sequence[Term],
        mixture: Mixture | None = None,
        variation: int = 0,
    ) -> Rows:
        """The possible rows of all the sample's galaxies."""
        found, galaxies = self.possibilities, self.galaxies
        bases = sum(sum(term.blocks.values()) for term in terms if term.kind == "smooth")
        width = 1 + bases + sum(len(term.columns) for term in terms)
        if (uncertain := int(found.uncertain[galaxies].sum())) * self.count * width > MAX_CELLS:
            raise KinregError(
                f"{self.count} possible rows for each of {uncertain:,} uncertain galaxies would "
                f"take over {MAX_CELLS:,} numbers. Fit a random part of the table."
            )
        groups = group_rows(terms, sample.table)
        mixture = self.mixture if mixture is None else mixture
        return found.rows(terms, groups, galaxies, mixture, self.count, variation)


def find_possibilities(
    sample: Sample, factors: Sequence[FactorRequest], uncertainty: Uncertainty
) -> Possibilities | None:
    """What is uncertain in the inputs of these factors. None, and quickly, if nothing can be."""
    numeric = list(dict.fromkeys(factor.column for factor in factors if not factor.is_label))
    categories = (factor.column for factor in factors if factor.function == "C")
    labelled = [name for name in dict.fromkeys(categories) if name not in numeric]
    if is_exact(
        sample.table, [*numeric, *source_columns(sample.conventions, numeric)], uncertainty
    ):
        return None
    # Groups may differ in their true inputs, which would otherwise pass for effects of their own.
    groups = [factor.column for factor in factors if factor.function == "|"]
    few = [g for g in groups if sample.table[find_column(sample.table, g)].nunique() <= MAX_GROUPS]
    variables = choose_variables(sample, numeric, [*labelled, *few], uncertainty)
    return Possibilities.of(
        sample.table, sample.conventions, numeric, labelled, variables, uncertainty
    )


def refuse_unlearnable(variables: Sequence[Variable], observed: Observed) -> None:
    """Refuse a column whose true values the table cannot tell."""
    for column, place in slices(variables).items():
        measured = observed.measured[place.start]
        if measured.sum() < MIN_MEASURED:
            raise KinregError(
                f"The column {column!r} is measured for {measured.sum():,} of the "
                f"{len(observed):,} galaxies in the fit, so there is nothing to model the rest on. "
                "Leave it out, or check its column mapping."
            )
        values, errors = observed.values[place.start], observed.errors[place.start]
        # Limits hide part of the spread, of which their own values show the least extent.
        refuse_wide(column, errors[measured], np.nanstd(values, ddof=1))


def describe_population(
    sample: Sample,
    terms: Sequence[Term],
    uncertainty: Uncertainty,
    weights: np.ndarray | None,
    imputation: Imputation | None,
) -> Population | None:
    """What a model keeps of its galaxies' inputs. One that reads no column has nothing to keep."""
    variables = choose_variables(sample, *input_columns(terms), uncertainty)
    if not variables:
        return None
    observed = Reading.of(sample.table, variables, uncertainty.errors).observed
    if imputation is not None and imputation.possibilities.variables == variables:
        mixture = imputation.mixture
    else:
        mixture = _fitter(observed, weights, _MOST_FOR_CARD).best()
    # As exact, since a table may be predicted without the errors that it was fitted with.
    as_exact = replace(observed, errors=np.zeros_like(observed.errors))
    judged = judged_dimensions(variables, terms, sample.conventions)
    return Population.describe(variables, mixture, surprise(mixture, as_exact, judged))


def judged_dimensions(
    variables: Sequence[Variable], terms: Sequence[Term], conventions: Conventions
) -> np.ndarray:
    """Those that the model's continuous inputs rest on. It cannot extrapolate in any other."""
    inputs = [f.column for term in terms for f in term.factors if f.kind not in ("flag", "C")]
    names = (*inputs, *source_columns(conventions, inputs))
    continuous = (variable.column for variable in variables if variable.kind == "continuous")
    return dimensions(variables, [c for c in continuous if any(same(c, name) for name in names)])


def _fitter(observed: Observed, weights: np.ndarray | None, most: int) -> Deconvolution:
    weights = np.ones(len(observed)) if weights is None else weights
    if len(observed) <= most:
        return Deconvolution(observed, weights)
    chosen = np.zeros(len(observed), dtype=bool)
    chosen[np.random.default_rng(0).choice(len(observed), most, replace=False)] = True
    # A column that few galaxies have must not be lost in the draw.
    chosen |= observed.measured[observed.measured[:, chosen].sum(axis=1) < 100].any(axis=0)
    return Deconvolution(observed.take(chosen), weights[chosen])


def _bootstrap(fitter: Deconvolution, mixture: Mixture) -> list[Mixture]:
    """The Bayesian bootstrap (Rubin 1981), each replicate a few steps on from the best mixture."""
    rng, replicates = np.random.default_rng(0), []
    for _ in range(REPLICATES):
        weights, replicate = fitter.weights * rng.exponential(size=len(fitter.weights)), mixture
        for _ in range(_REPLICATE_STEPS):
            replicate = fitter.step(replicate, weights)[0]
        replicates.append(replicate)
    return replicates
