"""Posterior predictive checks, as a step of a study."""

from collections.abc import Iterator
from functools import partial

from kinreg import wording as say
from kinreg.analyses.checking import findings
from kinreg.analyses.checking.figures import calibration
from kinreg.analyses.fitted import ENVIRONMENT, FittedStudy
from kinreg.checks import Agreement, Distribution
from kinreg.interfaces.analysis import Analysis, AnalysisResult, Plot


class CheckAnalysis(Analysis):
    """Posterior predictive checks and calibration of the chosen model."""

    name = "checks"
    default, strict, order = True, True, 60
    needs = ("intervals",)
    provides = ("check",)
    saved_as = "check"
    citations = ("Gelman, Meng & Stern 1996, Statistica Sinica, 6, 733 (predictive checks)",)

    by: tuple[str, ...] | None = None
    """Columns to bin in. By default the model's inputs, with each flag's sources in its place,
    ellipticity and `log_sigma5`."""

    def run(self, study: FittedStudy) -> AnalysisResult:
        check = study.fit.check(by=(_columns(study) if self.by is None else self.by) or None)
        figures = {
            "predictive_checks": findings.plot(check, "Predictive checks", "its own galaxies")
        }
        if isinstance(check, Agreement):
            figures["calibration"] = Plot(
                partial(calibration, check),
                "Calibration",
                "Each galaxy's probability is from the model without it. Both scales are square "
                "roots.",
                panels=0,
                section=findings.SECTION,
            )
        has_predictors = bool(study.fit.predictors)
        return AnalysisResult(
            findings={"Does the model fit?": _sentences(check, has_predictors)},
            tables=findings.tables(check),
            figures=figures,
            data=check.to_dict(),
            diagnostics={"Leave-one-out skill": findings.skill(check, has_predictors)},
            objects={"check": check},
        )


def _columns(study: FittedStudy) -> tuple[str, ...]:
    factors = (f for term in study.fit.card.terms if term.kind != "groups" for f in term.factors)
    columns = [*study.measured_columns(factors), "ellipticity", ENVIRONMENT]
    return tuple(filter(study.varies, dict.fromkeys(columns)))


def _sentences(check: Agreement | Distribution, has_predictors: bool) -> Iterator[str]:
    if isinstance(check, Distribution):
        yield f"{say.capital(findings.misses(check))}."
    else:
        skill = check.skill
        # Without predictors, leaving a galaxy out ranks it backwards, and the area means nothing.
        ranking = f"the area under the ROC curve is {skill.auc:.2f}, and " if has_predictors else ""
        yield (
            f"With each galaxy left out in turn, {ranking}the Brier score is {skill.brier:.3f}, "
            f"against {skill.baseline_brier:.3f} with no predictors."
        )
    yield from findings.bins(check)
