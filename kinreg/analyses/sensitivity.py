"""Does it hold under other choices? The whole study, repeated over a grid of them."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from kinreg.analyses.added import AddedValueOptions, with_term
from kinreg.analyses.evidence import gain_scorer, term_intervals
from kinreg.analyses.refitting import quietly, rebuild
from kinreg.analyses.variants import (
    Changes,
    RobustnessOptions,
    Source,
    in_order,
    list_variants,
    variant_name,
)
from kinreg.catalogue import Join, Sample
from kinreg.catalogue.classification import outcome_column
from kinreg.catalogue.conversion import has
from kinreg.display import Readable
from kinreg.errors import KinregError
from kinreg.interfaces.backend import Backend
from kinreg.interfaces.boundary import Boundary
from kinreg.interfaces.scorer import Scorer
from kinreg.interfaces.survey import Survey
from kinreg.model.fit import Fit
from kinreg.model.fitting import backend_for
from kinreg.model.problem import Problem, as_names
from kinreg.options import explained
from kinreg.parallel import on_cluster
from kinreg.progress import progress_bar
from kinreg.registry import Choice, create
from kinreg.selection.exhaustive import search_subsets
from kinreg.selection.ranking import Search, formula
from kinreg.selection.subsets import Subset, list_subsets

log = logging.getLogger("kinreg")

_NO_EFFECT = {
    "min_log_mass": "the limit moves no galaxy in or out",
    "sfr_floor": "no star-formation rate in the fit is floored",
    "boundary": "the boundary changes no label",
    "corrections": "the corrections change no label",
    "prior_width": "the backend uses no prior",
}
_COEFFICIENTS = ["variant", "role", "class", "coefficient", "mean", "sd", "low", "high"]


@dataclass(frozen=True, eq=False, repr=False)
class Robustness(Readable):
    """What each variant of a study finds. The baseline comes first."""

    table: pd.DataFrame
    """A row per `variant`: its `status` ("ran", "unchanged" or "failed"), galaxies, n_<class>, its
    `best` and `chosen` models, same_choice, the tested predictor's mean, low and high (if it has
    one coefficient), verdict, the baseline model's coefficients as b_<name>, and a note."""
    coefficients: pd.DataFrame
    """For figures, a row per variant, class and coefficient: mean, sd and the 95% interval `low`
    to `high`. Its `role` is "model" in the baseline's chosen model, refitted, and "test" for the
    tested predictor given the variant's own choice."""
    predictor: str | None
    simulated: bool

    @property
    def failed(self) -> pd.DataFrame:
        return self.table.loc[self.table["status"] == "failed", ["variant", "note"]]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"robustness": self.table}

    def to_dict(self) -> dict[str, Any]:
        """Counts are of the variants that ran, so one that changes nothing confirms nothing."""
        others = self.table.iloc[1:]
        ran = others[others["status"] == "ran"]
        agree = None
        if self.predictor is not None:
            agree = int((ran["verdict"] == self.table["verdict"].iloc[0]).sum())
        return {
            "predictor": self.predictor,
            "ran": len(ran),
            "unchanged": int((others["status"] == "unchanged").sum()),
            "failed": len(self.failed),
            "same_choice": int(ran["same_choice"].sum()),
            "same_verdict": agree,
            "variants": self.table.astype(object)
            .where(self.table.notna(), None)
            .to_dict("records"),
            "simulated": self.simulated,
        }

    def describe(self) -> list[str | pd.DataFrame]:
        facts, table = self.to_dict(), self.table.set_index("variant")
        line = (
            f"Of {facts['ran']} variants{' on simulated galaxies' * self.simulated}, "
            f"{facts['same_choice']} choose the baseline's model"
        )
        if self.predictor is not None:
            line += f", and {facts['same_verdict']} reach its verdict on {self.predictor}"
        shown = table.filter(["galaxies", "n_slow", "chosen", "mean", "low", "high", "verdict"])
        notes = [f"{variant}: {note}" for variant, note in table["note"].items() if note]
        return [f"{line}.", shown[table["status"] == "ran"], *notes]


@dataclass(frozen=True, eq=False)
class _Findings:
    row: dict[str, Any]
    coefficients: pd.DataFrame


@dataclass(frozen=True, eq=False)
class _Study:
    """What every variant does with its galaxies."""

    baseline: Search
    rule: str | Sequence[str]
    predictor: str | None

    def problem(self, sample: Sample, prior_width: float, classified: bool) -> Problem:
        template = self.baseline.problem
        outcome = outcome_column(sample) if classified else template.labels.outcome
        template = replace(
            template,
            labels=template.labels.model_copy(update={"outcome": outcome}),
            specification=template.specification.model_copy(update={"prior_width": prior_width}),
        )
        return rebuild(template, sample, template.predictors)

    def identity(self, problem: Problem) -> str:
        """Equal for two problems that must give the same findings."""
        design = problem.design
        if not self.baseline.backend.bayesian:
            design = replace(design, prior_scale=np.ones_like(design.prior_scale))
        return design.digest()

    def repeat(self, problem: Problem) -> _Findings:
        first = self.baseline
        subsets = sorted(first.table["predictors"], key=lambda subset: (len(subset), subset))
        return self.read(search_subsets(problem, subsets, first.scorers, first.backend, first.seed))

    def read(self, found: Search) -> _Findings:
        problem, design = found.problem, found.problem.design
        chosen, original = found.choose(self.rule), self.baseline.choose(self.rule)
        counts = np.bincount(design.y, minlength=len(design.classes))
        row: dict[str, Any] = {"status": "ran", "galaxies": len(design.y)}
        row |= {f"n_{name}": count for name, count in zip(design.classes, counts, strict=True)}
        row |= {"best": formula(found.best()), "chosen": formula(chosen)}
        row["same_choice"] = chosen == original
        notes = [f"{len(found.failed):,} subsets failed."] * bool(len(found.failed))
        refitted = Fit(problem.with_predictors(original), found.backend, found.seed)
        parts = [term_intervals(refitted, term).assign(role="model") for term in original]
        slopes = {
            f"b_{name}" + f" ({kind})" * (len(design.classes) > 2): mean
            for part in parts
            for kind, name, mean in part[["class", "coefficient", "mean"]].to_numpy()
        }
        if self.predictor is not None:
            parts.append(test := self._test(found, chosen, self.predictor))
            row |= test[["mean", "low", "high"]].iloc[0].to_dict() if len(test) == 1 else {}
            separated = test["mean"].isna().any()
            row["verdict"] = None if separated else bool(test["excludes_zero"].any())
            notes += [f"{self.predictor} has no finite estimate."] * bool(separated)
        coefficients = pd.concat(parts) if parts else pd.DataFrame()
        return _Findings(row | slopes | {"note": " ".join(notes)}, coefficients)

    @staticmethod
    def _test(found: Search, chosen: Subset, predictor: str) -> pd.DataFrame:
        problem = found.problem
        terms = list(dict.fromkeys([*chosen, predictor]))
        if predictor not in problem.predictors:
            problem = rebuild(problem, problem.sample, terms)
        model = with_term(problem, predictor, chosen)
        fit = Fit(model, found.backend, found.seed)
        return term_intervals(fit, model.predictors[-1]).assign(role="test")


def robustness(
    survey: Choice[Survey],
    *,
    predictors: Iterable[str],
    joins: Iterable[Join | Mapping[str, Any]] = (),
    boundary: Choice[Boundary] | None = "cappellari2016",
    corrections: Sequence[str] | None = None,
    outcome: str = "slow",
    always: Iterable[str] = (),
    max_size: int | None = None,
    scorer: Choice[Scorer] | None = None,
    rule: str | Iterable[str] = "one-se",
    predictor: str | None = "log_sigma5",
    backend: Choice[Backend] = "native",
    seed: int = 0,
    client: Any = None,
    **options: Any,
) -> Robustness:
    """Classify, search, fit the model that `rule` chooses and test `predictor`, in each variant.

    The arguments define the baseline. With `boundary=None` the classes are the survey's own column
    `outcome`. The test is left out if `predictor` is None, or the default and not in the survey.
    `options` are those of RobustnessOptions, which define the grid, and of `fit`.
    """
    own = {key: options.pop(key) for key in RobustnessOptions.model_fields if key in options}
    grid = RobustnessOptions.checked("robustness", **own)
    source = _source(survey, joins)
    loaded = source.load(source.survey.min_log_mass, source.survey.sfr_floor)
    choices = {
        "min_log_mass": source.survey.min_log_mass,
        "sfr_floor": source.survey.sfr_floor,
        "boundary": None if boundary is None else create(Boundary, boundary),
        "corrections": in_order(
            loaded.corrections if corrections is None else as_names(corrections)
        ),
    }
    sample, always = source.classified(choices), as_names(always)
    outcome = outcome if boundary is None else outcome_column(sample)
    candidates = [*as_names(predictors), *always]
    problem = Problem.build(sample, outcome=outcome, predictors=candidates, **options)
    choices["prior_width"] = problem.specification.prior_width
    variants = list_variants(grid, choices, problem.design.family.name == "logistic")
    if predictor == AddedValueOptions().predictor and not has(sample.table, predictor):
        predictor = None
    subsets = list_subsets(problem.terms, problem.names(always), max_size)
    log.info("Repeating a search of %s subsets in %d variants.", f"{len(subsets):,}", len(variants))
    with on_cluster(client), progress_bar("Repeating the study", 1 + len(variants)) as advance:
        scorers = [scorer or gain_scorer(backend_for(problem, backend))]
        with quietly():
            found = search_subsets(problem, subsets, scorers, backend, seed)
        study = _Study(found, rule if isinstance(rule, str) else list(rule), predictor)
        results = {"baseline": study.read(found)}
        seen = {study.identity(problem): "baseline"}
        advance(1)
        for changes in variants:
            results[variant_name(changes)] = _try(study, source, choices, changes, seen, results)
            advance(1)
    return _collect(results, predictor, sample.simulated)


def _source(survey: Choice[Survey], joins: Iterable[Join | Mapping[str, Any]]) -> Source:
    if isinstance(survey, Sample | pd.DataFrame):
        raise KinregError(
            "robustness loads the galaxies again for each variant, so it needs their survey. "
            'For a table of your own, pass {"name": "table", "path": table}.'
        )
    with explained("joins"):
        return Source(create(Survey, survey), [Join.model_validate(join) for join in joins])


def _try(
    study: _Study,
    source: Source,
    baseline: Changes,
    changes: Changes,
    seen: dict[str, str],
    results: Mapping[str, _Findings],
) -> _Findings:
    choices = {**baseline, **changes}
    try:
        with quietly():
            sample = source.classified(choices)
            problem = study.problem(sample, choices["prior_width"], choices["boundary"] is not None)
            if (twin := seen.get(identity := study.identity(problem))) is None:
                findings = study.repeat(problem)
                seen[identity] = variant_name(changes)
                return findings
    except Exception as error:  # one variant, or one stranger's plugin, must not lose the others
        cause = "" if isinstance(error, KinregError) else f"{type(error).__name__}: "
        return _Findings({"status": "failed", "note": f"Failed. {cause}{error}"}, pd.DataFrame())
    note = f"The same as {twin}."
    if twin == "baseline" and len(changes) == 1:
        note = f"Changes nothing: {_NO_EFFECT[next(iter(changes))]}."
    return replace(results[twin], row=results[twin].row | {"status": "unchanged", "note": note})


def _collect(
    results: Mapping[str, _Findings], predictor: str | None, simulated: bool
) -> Robustness:
    table = pd.DataFrame({"variant": name} | result.row for name, result in results.items())
    types = {name: "Int64" for name in table if name == "galaxies" or name.startswith("n_")}
    types |= {name: "boolean" for name in ("same_choice", "verdict") if name in table}
    table = table.astype(types)[[*table.columns.drop("note"), "note"]]
    parts = (result.coefficients.assign(variant=name) for name, result in results.items())
    coefficients = pd.concat(parts, ignore_index=True).reindex(columns=_COEFFICIENTS)
    return Robustness(table, coefficients, predictor, simulated)
