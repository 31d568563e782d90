"""One variant of a study: its search, its coefficients and its test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from kinreg.analyses.added import with_term
from kinreg.analyses.evidence import term_intervals
from kinreg.analyses.refitting import quietly, rebuild
from kinreg.analyses.variants import (
    Changes,
    Source,
    variant_name,
)
from kinreg.catalogue import Sample
from kinreg.classification.classifying import outcome_column
from kinreg.errors import KinregError
from kinreg.model.fit import Fit
from kinreg.regression.problem import Problem
from kinreg.selection.exhaustive import search_subsets
from kinreg.selection.ranking import Search, formula
from kinreg.selection.subsets import Subset

_NO_EFFECT = {
    "min_log_mass": "the limit moves no galaxy in or out",
    "sfr_floor": "no star-formation rate in the fit is floored",
    "boundary": "the boundary changes no label",
    "corrections": "the corrections change no label",
    "prior_width": "the backend uses no prior",
}


@dataclass(frozen=True, eq=False)
class Findings:
    """A variant's row of the table, and its coefficients."""

    row: dict[str, Any]
    coefficients: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Repetition:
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

    def repeat(self, problem: Problem) -> Findings:
        first = self.baseline
        subsets = sorted(first.table["predictors"], key=lambda subset: (len(subset), subset))
        return self.read(search_subsets(problem, subsets, first.scorers, first.backend, first.seed))

    def read(self, found: Search) -> Findings:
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
        return Findings(row | slopes | {"note": " ".join(notes)}, coefficients)

    @staticmethod
    def _test(found: Search, chosen: Subset, predictor: str) -> pd.DataFrame:
        problem = found.problem
        terms = list(dict.fromkeys([*chosen, predictor]))
        if predictor not in problem.predictors:
            problem = rebuild(problem, problem.sample, terms)
        model = with_term(problem, predictor, chosen)
        fit = Fit(model, found.backend, found.seed)
        return term_intervals(fit, model.predictors[-1]).assign(role="test")


def try_variant(
    study: Repetition,
    source: Source,
    baseline: Changes,
    changes: Changes,
    seen: dict[str, str],
    results: Mapping[str, Findings],
) -> Findings:
    """Run a variant, unless it repeats one in `seen`, which maps identities to their names."""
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
        return Findings({"status": "failed", "note": f"Failed. {cause}{error}"}, pd.DataFrame())
    note = f"The same as {twin}."
    if twin == "baseline" and len(changes) == 1:
        note = f"Changes nothing: {_NO_EFFECT[next(iter(changes))]}."
    return replace(results[twin], row=results[twin].row | {"status": "unchanged", "note": note})
