"""One variant of a study: its search, its coefficients and its test."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from kinreg.analyses.added.comparison import Comparison
from kinreg.analyses.evidence import term_intervals
from kinreg.analyses.refitting import constant_inputs, quietly, rebuild, varying
from kinreg.analyses.variants.grid import Changes, VariantSamples, variant_name
from kinreg.analyses.variants.result import VariantResult
from kinreg.catalogue import Sample
from kinreg.classification.classifying import outcome_column
from kinreg.errors import KinregError
from kinreg.model.fit import Fit
from kinreg.regression.problem import Problem
from kinreg.selection.comparison import is_tie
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
class Repetition:
    """What every variant does with its galaxies."""

    search: Callable[[Problem], Search]
    baseline: Search
    rule: str | Sequence[str]
    tested: tuple[str, ...]

    def problem(self, sample: Sample, prior_width: float, classified: bool) -> Problem:
        template = self.baseline.problem
        outcome = outcome_column(sample) if classified else template.labels.outcome
        return rebuild(
            template, sample, template.predictors, outcome=outcome, prior_width=prior_width
        )

    def identity(self, problem: Problem) -> str:
        """Equal for two problems that must give the same findings."""
        design = problem.design
        if not self.baseline.backend.bayesian:
            design = replace(design, prior_scale=np.ones_like(design.prior_scale))
        return design.digest()

    def read(self, found: Search) -> VariantResult:
        problem, design = found.problem, found.problem.design
        chosen, original = found.choose(self.rule), self.baseline.choose(self.rule)
        row: dict[str, Any] = {"status": "ran", "galaxies": len(design.y)}
        row |= {f"n_{name}": int(np.sum(design.y == k)) for k, name in enumerate(design.classes)}
        row |= {"best": formula(found.best()), "chosen": formula(chosen)}
        notes = [f"{len(found.failed):,} subsets failed."] if len(found.failed) else []
        # A model that the settings name is always the one chosen, so the winners are compared.
        rule = self.rule if isinstance(self.rule, str) else "best"
        choices = found.choose(rule), self.baseline.choose(rule)
        row["same_choice"] = any(_tied(search, *choices) for search in (found, self.baseline))
        if row["same_choice"] and choices[0] != choices[1]:
            notes.append("Its choice and the baseline's are tied.")
        refitted = Fit(problem.with_predictors(original), found.backend, found.seed)
        parts = [term_intervals(refitted, *original).assign(role="model")] if original else []
        slopes = {
            f"b_{name} ({kind})" if design.shape[0] > 1 else f"b_{name}": mean
            for part in parts
            for kind, name, mean in part[["class", "coefficient", "mean"]].to_numpy()
        }
        if self.tested:
            parts.append(test := self._test(found, chosen))
            row |= test[["mean", "low", "high"]].iloc[0].to_dict() if len(test) == 1 else {}
            row["verdict"] = bool(test["supported"].any())
            if test["mean"].isna().any():
                row["verdict"] = None
                notes.append(f"{formula(self.tested)} has no finite estimate.")
        coefficients = pd.concat(parts) if parts else pd.DataFrame()
        return VariantResult(row | slopes | {"note": " ".join(notes)}, coefficients)

    def _test(self, found: Search, chosen: Subset) -> pd.DataFrame:
        problem = found.problem
        if not set(self.tested) <= set(problem.predictors):
            chosen = tuple(varying(problem, chosen, constant_inputs(problem, self.tested)))
            problem = rebuild(problem, problem.sample, [*chosen, *self.tested])
        comparison = Comparison.of(problem, self.tested, chosen)
        return comparison.fitted_evidence(found.backend, found.seed, False).assign(role="test")


def _tied(search: Search, first: Subset, second: Subset) -> bool:
    """Whether two models are the same, or Monte Carlo error cannot tell their scores apart."""
    name, ranked = search.scorer().name, search.ranked()
    pair = ranked[ranked["predictors"].isin([first, second])]
    if first == second or len(pair) < 2:
        return first == second
    errors = pair.get(f"{name}_mcse", pd.Series([0.0, 0.0])).fillna(0.0)
    return bool(is_tie(pair[name].diff().iloc[1], *errors))


def try_variant(
    study: Repetition,
    source: VariantSamples,
    baseline: Changes,
    changes: Changes,
    seen: dict[str, str],
    results: Mapping[str, VariantResult],
) -> VariantResult:
    """Run a variant, unless it repeats one in `seen`, which maps identities to their names."""
    choices = {**baseline, **changes}
    try:
        with quietly():
            sample = source.classified(baseline, changes)
            problem = study.problem(sample, choices["prior_width"], choices["by_boundary"])
            if (twin := seen.get(identity := study.identity(problem))) is None:
                result = study.read(study.search(problem))
                seen[identity] = variant_name(changes)
                return result
    except Exception as error:  # one variant, or one stranger's plugin, must not lose the others
        cause = "" if isinstance(error, KinregError) else f"{type(error).__name__}: "
        return VariantResult(
            {"status": "failed", "note": f"Failed. {cause}{error}"}, pd.DataFrame()
        )
    note = f"The same as {twin}."
    if twin == "baseline" and len(changes) == 1:
        note = f"Changes nothing: {_NO_EFFECT[next(iter(changes))]}."
    return replace(results[twin], row=results[twin].row | {"status": "unchanged", "note": note})
