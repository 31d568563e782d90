"""The steps that follow the choice of a model. Each is one library call, set up from the study."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from kinreg import analyses
from kinreg.analyses.refitting import quietly
from kinreg.checks import Check, Validation
from kinreg.prediction import Fraction
from kinreg.regression.problem import Problem
from kinreg.selection.penalised import Lasso, lasso_problem
from kinreg.selection.ranking import Search
from kinreg.study import targets
from kinreg.study.result import Study
from kinreg.tables import find_column

log = logging.getLogger("kinreg")

ENVIRONMENT = "log_sigma5"


class NotApplicable(Exception):
    """A step has nothing to work on in this study. The report says why; bad input is an error."""


def run_all(study: Study, problem: Problem, candidates: tuple[str, ...]) -> dict[str, Any]:
    """The fields that the steps add to `study`. `problem` holds all of its predictors."""
    settings, steps, skipped = (
        study.settings,
        Steps(study, problem, candidates),
        dict(study.skipped),
    )

    def attempt(table: str, step: Callable[[], Any]) -> Any:
        log.info("Running %s.", table)
        try:
            with targets.in_table(table):
                return step()
        except NotApplicable as why:
            skipped[table] = str(why)
            return None

    def each(kind: str, step: Callable[[str], Any]) -> dict[str, Any]:
        names = [name for name in getattr(settings, kind) if f"{kind}.{name}" in study.targets]
        results = {name: attempt(f"{kind}.{name}", partial(step, name)) for name in names}
        return {name: result for name, result in results.items() if result is not None}

    fields: dict[str, Any] = {
        "check": attempt("checks", steps.checks) if settings.checks.enabled else None,
        "validations": each("validation", steps.validation),
        "fractions": each("prediction", steps.fraction),
    }
    fields["predictions"] = {
        name: study.fit.predict(study.targets[f"prediction.{name}"], accept=target.accept)
        for name, target in settings.prediction.items()
        if name in fields["fractions"]
    }
    tables = ("lasso", "added_value", "attrition", "selection", "averaging", "robustness")
    for table in (*tables, "critical_mass"):
        if getattr(settings, table).enabled:
            fields[table] = attempt(table, getattr(steps, table))
    return fields | {"skipped": skipped}


@dataclass(frozen=True)
class Steps:
    study: Study
    problem: Problem
    candidates: tuple[str, ...]

    def checks(self) -> Check:
        fit, by = self.study.fit, self.study.settings.checks.by
        self._need_intervals()
        if by is None:
            inputs = (f for term in fit.card.terms for f in term.factors if f.kind != "flag")
            environment = [ENVIRONMENT] if self._has(ENVIRONMENT) else []
            by = tuple(dict.fromkeys([*(factor.column for factor in inputs), *environment]))
        return fit.check(by=by or None)

    def validation(self, name: str) -> Validation:
        self._need_intervals()
        study = self.study
        sample, target = study.targets[f"validation.{name}"], study.settings.validation[name]
        return targets.validate(study.fit, sample, target, study.settings)

    def fraction(self, name: str) -> Fraction:
        self._need_intervals()
        study = self.study
        sample, target = study.targets[f"prediction.{name}"], study.settings.prediction[name]
        return study.fit.fraction(sample, target.weights, target.by, accept=target.accept)

    def lasso(self) -> Lasso:
        if len(self.problem.design.classes) > 2:
            raise NotApplicable("The LASSO handles two classes only.")
        settings = self.study.settings
        problem = self.problem.with_predictors(self.candidates)
        return lasso_problem(problem, settings.lasso.folds, seed=settings.seed)

    def added_value(self) -> analyses.AddedValue:
        if self._tested() is None:
            raise NotApplicable(f"The survey has no {ENVIRONMENT}, so environment was not tested.")
        with quietly():  # the study has logged these cuts, and the result lists its own
            return analyses.added_value(
                self.study.sample,
                given=self.study.fit.predictors,
                complete=self.problem.predictors,
                **self.study.settings.added_value.keywords(),
                **self._model(),
            )

    def attrition(self) -> analyses.Attrition:
        return analyses.attrition(self.study.fit, **self.study.settings.attrition.keywords())

    def selection(self) -> analyses.SelectionCheck:
        settings = self.study.settings
        return analyses.cross_validate_search(
            self._search(),
            rule="one-se" if settings.model.predictors == "one-se" else "best",
            **settings.selection.keywords(),
        )

    def averaging(self) -> analyses.Averaging:
        self._need_intervals()
        return analyses.average_models(self._search(), **self.study.settings.averaging.keywords())

    def robustness(self) -> analyses.Robustness:
        settings = self.study.settings
        return analyses.robustness(
            settings.survey,
            joins=settings.join,
            boundary=None if settings.model.outcome else settings.boundary,
            predictors=self.candidates,
            complete=self.problem.predictors,
            always=settings.search.always,
            max_size=settings.search.max_size,
            scorer=self._search().scorer(),
            rule=settings.model.predictors,
            predictor=self._tested(),
            **settings.robustness.keywords(),
            **self._model(),
        )

    def critical_mass(self) -> analyses.CriticalMass:
        return analyses.critical_mass(
            self.problem.sample,
            predictors=self.study.fit.predictors,
            **self.study.settings.critical_mass.keywords(),
            **self._model(),
        )

    def _model(self) -> dict[str, Any]:
        settings = self.study.settings
        shared = {"outcome": self.problem.labels.outcome, "backend": settings.backend}
        return shared | {"seed": settings.seed} | settings.model.specification

    def _has(self, name: str) -> bool:
        column = find_column(self.problem.sample.table, name, required=False)
        return column is not None and self.problem.sample.table[column].nunique() > 1

    def _tested(self) -> str | None:
        predictor = self.study.settings.added_value.predictor
        return None if predictor == ENVIRONMENT and not self._has(predictor) else predictor

    def _search(self) -> Search:
        if self.study.search is None:
            raise NotApplicable("It needs the search, which is switched off.")
        return self.study.search

    def _need_intervals(self) -> None:
        if not self.study.fit.has_intervals:
            raise NotApplicable(
                "It needs intervals, and a coefficient has no finite maximum-likelihood estimate. "
                "A Bayesian backend gives them."
            )
