"""Testing a study's model on surveys that have kinematics."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from kinreg import wording as say
from kinreg.analyses.checking import findings
from kinreg.analyses.evidence import ALPHA
from kinreg.analyses.fitted import FittedStudy
from kinreg.analyses.refitting import rebuild
from kinreg.analyses.transfer.target import TargetSurvey
from kinreg.catalogue import Sample
from kinreg.checks import Distribution, Validation
from kinreg.classification.classifying import classify_sample, outcome_column
from kinreg.interfaces.analysis import AnalysisResult, Table
from kinreg.model.fit import Fit
from kinreg.model.fitting import fit_problem

DIFFERENCES = (
    "How the observed classes differ from the predictions, in the log odds, with 95% intervals. "
    "Agreement is an offset of 0 and a slope of 1"
)


class ValidationAnalysis(TargetSurvey):
    """A survey with kinematics, on which predictions meet what was observed."""

    name = "validation"
    order = 70
    provides = ("validations",)

    by: tuple[str, ...] | None = None
    """Columns to bin in. By default the model's inputs."""

    def run(self, study: FittedStudy) -> AnalysisResult:
        carried = self.carried(study)
        fit, sample, notes = _with_one_definition(study, carried.sample)
        result = fit.validate(
            sample,
            by=self.by,
            outcome=fit.card.labels.outcome,
            weights=self.weights,
            systematics=self.systematics,
            **self.keywords,
        )
        result = replace(result, assumptions=(*notes, *result.assumptions))
        name = say.proper(self.entry)
        sentences = [*verdict(result, carried.galaxies(result)), *findings.bins(result), *notes]
        tables = findings.tables(result)
        if len(table := differences(result)):
            tables["differences"] = Table(table, DIFFERENCES)
        galaxies = f"{result.used:,} galaxies of another sample"
        found = AnalysisResult(
            findings={
                f"Does it carry over to {name}?": [*sentences, *carried.caveats(fit, result)]
            },
            tables=tables,
            figures={self.name: findings.plot(result, f"Validation on {name}", galaxies)},
            data=result.to_dict(),
            diagnostics={f"Skill on {name}": findings.skill(result, bool(fit.predictors))},
            objects={"validations": result},
        )
        return carried.completed(found, result.assumptions)


def _with_one_definition(study: FittedStudy, sample: Sample) -> tuple[Fit, Sample, list[str]]:
    """The model, trained on an outcome defined as the target's; the target, classified; a note."""
    settings, fit = study.settings, study.fit
    if not settings.classifies:
        return fit, sample, []
    sample = classify_sample(sample, settings.boundary, settings.corrections_for(sample))
    if (wanted := sample.conventions.label) is None or wanted == fit.conventions.label:
        return fit, sample, []
    rows = classify_sample(fit.problem.sample, settings.boundary, wanted.corrections)
    outcome = outcome_column(rows) if fit.classes else fit.card.labels.outcome
    problem = rebuild(fit.problem, rows, fit.predictors, outcome=outcome)
    fit = fit_problem(problem, fit.backend, fit.seed)
    counts = ", ".join(f"{n:,} {c}" for c, n in zip(fit.classes, fit.card.counts, strict=True))
    note = (
        f"To match this survey's definition, the model was refitted with "
        f"{say.corrections(wanted.corrections)} correction to λ{f' ({counts})' if counts else ''}."
    )
    return fit, sample, [note]


def verdict(result: Validation | Distribution, galaxies: str) -> Iterator[str]:
    """A disagreement is called only if it survives the statistical and the systematic error."""
    if isinstance(result, Distribution):
        yield f"On {galaxies}, {findings.misses(result)}."
        survives = "still differs" if result.p_value_systematic < ALPHA else "agrees"
        yield (
            f"Allowing also for a systematic error of {result.systematic_sd:.2g}, its mean "
            f"{survives} ({say.p_value(result.p_value_systematic)})."
        )
        return
    rows = result.overall.to_dict("records")
    # With several classes, the least of their p-values needs Bonferroni's allowance.
    tests = len(rows) if len(rows) > 2 else 1
    floor = tests * 2 / (result.counts.values.shape[1] + 1)
    alone, both = (min(1.0, tests * np.min(p)) for p in (result.p_value, result.p_value_systematic))
    shares = [
        f"{say.percent(row['predicted'])} {say.members(row['class'])} (± "
        f"{say.points((row['simulated_q84'] - row['simulated_q16']) / 2)} statistical, ± "
        f"{say.points(systematic)} systematic) where {say.percent(row['observed'])} are seen"
        for row, systematic in zip(rows, np.atleast_1d(result.systematic_sd), strict=True)
    ]
    table = differences(result)
    claim = (
        f"On {galaxies}, the model {'disagrees' if both < ALPHA else 'agrees'} with the observed "
        f"{'total' if len(rows) == 1 else 'totals'} {'beyond' if both < ALPHA else 'within'} both "
        f"errors ({say.p_value(both, floor)})"
    )
    if len(rows) == 1:
        yield f"{claim}: it predicts {shares[0]}{_trend(table)}."
    else:
        yield from (f"{claim}.", f"It predicts {'; '.join(shares)}.")
    if alone < ALPHA <= both:
        yield (
            f"By the statistical error alone the difference would stand out "
            f"({say.p_value(alone, floor)}), but a shift of the zero points could make it."
        )
    if len(rows) == 1 and len(table):
        offset, slope = (say.estimate(*row[["mean", "low", "high"]]) for _, row in table.iterrows())
        systematic = say.signed(table["systematic_sd"].iloc[0]).lstrip("+")
        yield (
            f"For the same inputs, its log odds are offset by {offset}, with a systematic error "
            f"of {systematic}, and their slope against the predicted ones is "
            f"{slope.replace('+', '')}, where 1 is agreement."
        )


def _trend(table: pd.DataFrame) -> str:
    """A right total can hide a wrong trend, and no zero point can change the slope."""
    for low, high in table.loc[table["difference"] == "slope", ["low", "high"]].to_numpy():
        if not low <= 1 <= high:
            return f"; but the trend is {'steeper' if low > 1 else 'shallower'} than it predicts"
    return ""


def differences(result: Validation | Distribution) -> pd.DataFrame:
    """The offset and the slope of each reported class."""
    if isinstance(result, Distribution):
        return pd.DataFrame()
    rows: list[dict[str, Any]] = []
    for name, systematic in ("offset", result.offset_systematic_sd), ("slope", np.nan):
        records = getattr(result, name).records()
        rows += [
            {"difference": name, "class": row["class"], "mean": row["mean"], "sd": row["sd"]}
            | {"low": row["q2.5"], "high": row["q97.5"], "systematic_sd": sd}
            for row, sd in zip(records, np.broadcast_to(systematic, len(records)), strict=True)
        ]
    table = pd.DataFrame(rows)
    return table if table["mean"].notna().all() else table.iloc[:0]
