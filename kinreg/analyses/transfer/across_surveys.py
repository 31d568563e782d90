"""With several training surveys: does a model of the others predict each one?"""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from kinreg import wording as say
from kinreg.analyses.checking import findings
from kinreg.analyses.fitted import FittedStudy
from kinreg.analyses.refitting import rebuild, without_inputs
from kinreg.analyses.transfer.validation import DIFFERENCES, differences, verdict
from kinreg.interfaces.analysis import Analysis, AnalysisResult, Table
from kinreg.model.fitting import fit_problem
from kinreg.regression.uncertainty import Uncertainty
from kinreg.settings.sources import SURVEY_COLUMN


class LeaveOneSurveyOut(Analysis):
    """If a study trains on several surveys, validate the model by leaving out each in turn."""

    name = "leave_one_survey_out"
    default, order = True, 65
    needs = ("intervals",)
    provides = ("leave_one_survey_out",)

    def applies(self, study: FittedStudy) -> bool:
        return bool(study.settings.training) and study.varies(SURVEY_COLUMN)

    def run(self, study: FittedStudy) -> AnalysisResult:
        problem, fit = study.fit.problem, study.fit
        # A survey that is left out has no offset of its own: its validation measures one.
        predictors = without_inputs(problem.terms, [SURVEY_COLUMN])
        surveys, results = problem.sample.table[SURVEY_COLUMN], {}
        given = {name: getattr(problem.specification, name) for name in Uncertainty.model_fields}
        given["accept"] = {each for s in study.settings.training.values() for each in s.accept}
        for name in surveys.unique():
            others = problem.sample.keep(surveys != name, f"is not of {name}")
            model = fit_problem(rebuild(problem, others, predictors), fit.backend, fit.seed)
            # Under its own name it is another survey, whose zero points are uncertain.
            own = problem.sample.keep(surveys == name, f"is of {name}").stating(name=name)
            results[name] = model.validate(own, weights=problem.specification.weights, **given)
        overall = pd.concat({n: r.overall for n, r in results.items()}, names=["survey", None])
        offsets = pd.concat({n: differences(r) for n, r in results.items()}, names=["survey", None])
        like = findings.tables(next(iter(results.values())))["overall"]
        caption = f"Each survey under a model of the others. {like.caption}"
        tables = {
            "left_out_surveys": Table(
                overall.droplevel(1), caption, headings=like.headings, hidden=like.hidden
            )
        }
        if len(offsets):
            tables["left_out_differences"] = Table(offsets.droplevel(1), DIFFERENCES)
        return AnalysisResult(
            findings={"Do the surveys agree?": _sentences(results, study.simulated)},
            tables=tables,
            figures={
                f"left_out_{name}": findings.plot(
                    result, f"{say.proper(name)}, left out", "a survey that it was not fitted to"
                )
                for name, result in results.items()
            },
            data={name: result.to_dict() for name, result in results.items()},
            objects={self.name: results},
        )


def _sentences(results: dict[str, Any], simulated: bool) -> Iterator[str]:
    said = [
        list(verdict(result, f"{say.galaxies(result.used, simulated)} of {say.proper(name)}"))
        for name, result in results.items()
    ]
    yield " ".join(["Each was predicted by a model of the others.", *(each[0] for each in said)])
    for name, sentences in zip(results, said, strict=True):
        yield from (f"{say.proper(name)}: {text[0].lower()}{text[1:]}" for text in sentences[1:])
