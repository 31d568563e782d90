"""All that a model knows besides its draws. It holds no catalogue rows, and is valid JSON."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from pydantic import ConfigDict, Field, field_validator

from kinreg.catalogue import Conventions, measurements
from kinreg.interfaces.backend import Backend
from kinreg.options import Options
from kinreg.provenance import versions
from kinreg.regression.deferred import Deferred
from kinreg.regression.frozen import Frozen, frozen_options
from kinreg.regression.labels import Labels
from kinreg.regression.population.learning import describe_population
from kinreg.regression.population.stored import Population
from kinreg.regression.problem import Problem
from kinreg.regression.terms import Term


class Card(Options):
    """A model's definition and origin."""

    model_config = ConfigDict(serialize_by_alias=True)

    family: str
    family_settings: Frozen[Any]
    labels: Labels
    terms: tuple[Term, ...]
    priors: Frozen[tuple[float, float]]
    """Mean and sd of each column's normal prior."""
    conventions: Conventions
    ranges: Frozen[tuple[float, float]]
    """The least and greatest training value of each numeric input."""
    deferred_population: Deferred[Population | None] = Field(alias="population", repr=False)
    """Most fits never need theirs, so it is learned when `population` is first read."""
    galaxies: int
    """How many the model was fitted to."""
    counts: tuple[int, ...]
    """Those in each class. A continuous outcome has none."""
    fingerprint: str
    survey: str
    simulated: bool
    notes: tuple[str, ...]
    citations: tuple[str, ...]
    backend: Frozen[Any]
    """Its name and settings."""
    bayesian: bool
    seed: int
    versions: Frozen[str]
    origin: str = ""
    """Free text on where the model came from."""

    @field_validator("conventions")
    @classmethod
    def _with_frozen_dicts(cls, conventions: Conventions) -> Conventions:
        return frozen_options(conventions)

    @property
    def population(self) -> Population | None:
        """The distribution of the training galaxies' true inputs, if the model has any inputs."""
        return self.deferred_population()

    @classmethod
    def describe(cls, problem: Problem, backend: Backend, seed: int) -> Card:
        sample, design = problem.sample, problem.design
        inputs = {
            factor.column: measurements(sample.table, factor.column)
            for term in problem.terms
            for factor in term.factors
            if factor.kind != "C"
        }
        priors = zip(design.prior_mean, design.prior_scale, strict=True)
        learned_from = problem.terms, problem.specification, design.weights, problem.imputation
        return cls(
            family=design.family.name,
            family_settings=design.family.model_dump(mode="json", fallback=repr),
            labels=problem.labels,
            terms=problem.terms,
            priors=dict(zip(design.columns, priors, strict=True)),
            conventions=sample.conventions,
            ranges={column: _range(values) for column, values in inputs.items()},
            deferred_population=Deferred(partial(describe_population, sample, *learned_from)),
            galaxies=design.galaxies,
            counts=tuple(int(np.sum(design.y == k)) for k in range(len(design.classes))),
            fingerprint=problem.fingerprint(),
            survey=sample.name,
            simulated=sample.simulated,
            notes=sample.notes,
            citations=(*sample.citations, *design.family.citations, *backend.citations),
            backend={"name": backend.name} | backend.model_dump(mode="json", fallback=repr),
            bayesian=backend.bayesian,
            seed=seed,
            versions=versions(),
        )


def _range(values: np.ndarray) -> tuple[float, float]:
    return np.nanmin(values), np.nanmax(values)
