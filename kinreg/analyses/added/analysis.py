"""What a predictor adds, as a step of a study."""

from dataclasses import replace
from functools import partial

from kinreg import wording as say
from kinreg.analyses.added import figure
from kinreg.analyses.added.findings import sentences
from kinreg.analyses.added.result import AddedValue
from kinreg.analyses.added.testing import AddedValueOptions, added_value
from kinreg.analyses.evidence import bound_cells
from kinreg.analyses.fitted import ENVIRONMENT, FittedStudy
from kinreg.analyses.refitting import constant_inputs, quietly, varying
from kinreg.interfaces.analysis import Analysis, AnalysisResult, NotApplicable, Plot, Table
from kinreg.regression.problem import as_names
from kinreg.tables import find_column

_CAPTIONS = {
    "added_value": "The tested coefficient in the {}, its 95% interval and the gain in score: "
    "given nothing, mass or the adopted model, on the study's rows and on all usable rows",
    "detectable_effect": "The smallest coefficients that the sample would detect: by simulation "
    "or, where there are no simulations, by the large-sample formula",
    "added_value_stress": "The tested coefficient in the {}, given the adopted model, with gaps "
    "and with measurement errors modelled",
}
_HEADINGS = {"above_mcse": "MCSE(above)", "below_mcse": "MCSE(below)", "joint_p": "Joint p"}


class AddedValueAnalysis(AddedValueOptions, Analysis):
    """Does environment, or another predictor, add anything to the adopted model?"""

    name = "added_value"
    default, strict, order = True, True, 20
    provides = ("added_value",)

    spin: bool = True
    """Whether to repeat the test with λ itself as the outcome."""
    stress: bool = True
    """Whether to repeat it with all galaxies kept, and with measurement errors: the declared
    ones, or else 0.1 dex in mass and 0.3 dex in SFR."""

    def tested(self, study: FittedStudy) -> str | tuple[str, ...] | None:
        """The predictor, unless it is the default and the survey lacks it."""
        absent = self.predictor == ENVIRONMENT and not study.varies(ENVIRONMENT)
        return None if absent else self.predictor

    def run(self, study: FittedStudy) -> AnalysisResult:
        if self.tested(study) is None:
            raise NotApplicable(
                f"The survey has no local density ({ENVIRONMENT}), so environment was not tested."
            )
        sample, problem = study.sample, study.problem
        constant = constant_inputs(problem, as_names(self.predictor))
        for column, value in constant.items():
            same = sample.table[find_column(sample.table, column)] == value
            sample = sample.keep(same, f"{column} = {value}")
        with quietly():  # the study has logged these cuts, and the result lists its own
            effect = added_value(
                sample,
                given=varying(problem, study.fit.predictors, constant),
                complete=varying(problem, problem.predictors, constant),
                **self.keywords(),
                **study.fit_options,
            )
        if constant:
            shared = say.listed(f"{say.noun(name)} = {value}" for name, value in constant.items())
            note = f"Only galaxies with {shared} have {say.model(effect.predictors)}."
            effect = replace(effect, notes=(*effect.notes, note))
        subject = "environment" if effect.predictor == ENVIRONMENT else say.model(effect.predictors)
        verb = "does" if len(effect.predictors) == 1 else "do"
        caption = "Its 95% intervals, alone and given other predictors"
        caption += ", on the classes and on λ itself." if effect.spin else "."
        if effect.sensitivity is not None:
            caption += " A true value in the grey band could well be missed."
        title = f"The test of {say.model(effect.predictors)}"
        return AnalysisResult(
            findings={f"What {verb} {subject} add?": sentences(effect, self.mass)},
            tables=_tables(effect),
            figures={
                "added_value": Plot(partial(figure.added_value, effect), title, caption, panels=0)
            },
            data=effect.to_dict(),
            objects={"added_value": effect},
        )


def _tables(effect: AddedValue) -> dict[str, Table]:
    tables = {}
    for name, frame in effect.tables().items():
        own = effect.spin if effect.spin and name.endswith("_spin") else effect
        caption = _CAPTIONS[name.removesuffix("_spin")].format(own.scale)
        hidden = {"bound", "limit", "test", "excludes_zero" if len(own.headline) == 1 else ""}
        if len(own.headline) == 1:
            hidden |= {"class", "joint_low", "joint_high"}
        cells = bound_cells(frame, "mean", "sd", "low", "high") if "bound" in frame else {}
        tables[name] = Table(frame, caption, headings=_HEADINGS, hidden=hidden, cells=cells)
    return tables
