"""A study as its analyses see it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from kinreg.catalogue import Sample, has, source_columns
from kinreg.interfaces.analysis import AnalysisResult, Need
from kinreg.model.fit import Fit
from kinreg.regression.factors import Factor
from kinreg.regression.problem import Problem
from kinreg.selection.ranking import Search
from kinreg.settings import Settings
from kinreg.tables import find_column

ENVIRONMENT = "log_sigma5"
"""The paper's measure of environment."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FittedStudy:
    """A study whose model is chosen and fitted, with the analyses that have run so far."""

    settings: Settings
    sample: Sample
    """The classified survey, before the cut to galaxies that have every predictor."""
    problem: Problem
    """The study's rows with every predictor that it uses. `with_predictors` gives any model."""
    candidates: tuple[str, ...]
    """The first search's predictors."""
    fit: Fit
    """The chosen model. `fit.problem.sample` holds the study's rows and every cut."""
    search: Search | None = None
    wider_search: Search | None = None
    results: Mapping[str, AnalysisResult] = field(default_factory=dict)
    """What each analysis found, by its table in the settings."""
    targets: Mapping[str, Sample] = field(default_factory=dict)
    """The further surveys that analyses read, with their cuts, by the same keys."""
    skipped: Mapping[str, str] = field(default_factory=dict)
    """Why each analysis that was switched on had nothing to work on."""
    failed: Mapping[str, str] = field(default_factory=dict)
    """The error of each analysis that failed."""
    checksums: Mapping[str, str] = field(default_factory=dict)
    """The SHA-256 of each file that was read."""

    @property
    def simulated(self) -> bool:
        return self.sample.simulated

    @property
    def cuts(self) -> pd.DataFrame:
        return self.fit.cuts

    @property
    def inputs(self) -> list[Path]:
        """The files that the study was made from, which no output may replace."""
        return [*self.settings.inputs, *map(Path, self.checksums)]

    @property
    def galaxies(self) -> pd.DataFrame:
        """The rows that the model was fitted to, with all their columns."""
        return self.problem.sample.to_frame()

    @property
    def fit_options(self) -> dict[str, Any]:
        """The keywords with which `kinreg.fit` fits any predictors as this study does."""
        settings = self.settings
        shared = {"outcome": self.problem.labels.outcome, "backend": settings.backend}
        return shared | {"seed": settings.seed} | settings.model.specification

    def varies(self, column: str) -> bool:
        """Whether the study's galaxies have this column, with more than one value."""
        table = self.problem.sample.table
        return has(table, column) and table[find_column(table, column)].nunique() > 1

    def measured_columns(self, factors: Iterable[Factor]) -> list[str]:
        """These factors' columns, each once, with the measurements behind a flag in its place."""
        columns: list[str] = []
        for factor in factors:
            if factor.kind == "flag":
                table = self.problem.sample.table
                columns += source_columns(self.fit.conventions, [factor.column], table)
            else:
                columns.append(factor.column)
        return list(dict.fromkeys(columns))

    def provided(self, name: str) -> Any:
        """What an earlier analysis put into its `objects` under `name`, or None."""
        found = (each.objects[name] for each in self.results.values() if name in each.objects)
        return next(found, None)

    def lacks(self, need: Need) -> str | None:
        """Why this study cannot serve an analysis with that need, if it cannot."""
        classes = len(self.fit.classes)
        if need in ("search", "every_subset") and self.search is None:
            return "It needs the search, which is switched off."
        if need == "every_subset" and self.search is not None and self.search.proof:
            return "It needs every subset's score, and the search was by branch and bound."
        if need == "intervals" and not self.fit.has_intervals:
            return (
                "It needs intervals, and a coefficient has no finite maximum-likelihood estimate. "
                "A Bayesian backend gives them."
            )
        if need in ("classes", "two_classes") and not classes:
            return "It needs classes, and this study's outcome is a measurement."
        if need == "two_classes" and classes > 2:
            return "It handles two classes only."
        return None
