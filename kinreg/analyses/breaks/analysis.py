"""The search for a critical mass, as a step of a study."""

from collections.abc import Iterator
from functools import partial

from kinreg import wording as say
from kinreg.analyses.breaks import figure
from kinreg.analyses.breaks.result import CriticalMass
from kinreg.analyses.breaks.shapes import CriticalMassOptions, critical_mass
from kinreg.analyses.evidence import MOST_INFLUENTIAL
from kinreg.analyses.fitted import FittedStudy
from kinreg.interfaces.analysis import Analysis, AnalysisResult, Plot, Table


class CriticalMassAnalysis(CriticalMassOptions, Analysis):
    """Is there a critical mass? A straight line against a spline and a broken line."""

    name = "critical_mass"
    strict, order = True, 50
    provides = ("critical_mass",)

    def run(self, study: FittedStudy) -> AnalysisResult:
        bend = critical_mass(
            study.problem.sample,
            predictors=study.fit.predictors,
            **self.keywords(),
            **study.fit_options,
        )
        scale, trend = study.fit.family.scale, say.noun(bend.column)
        shapes = (
            f"Other shapes against a straight line in the {scale}. The choice of its break "
            "flatters the broken line"
        )
        scan = "Twice the log likelihood ratio of each break against a straight line"
        plot = Plot(
            partial(figure.critical_mass, bend),
            f"The shape of the trend with {trend}",
            f"Three shapes for the {scale}, with 95% bands, and the gain from each break tried.",
            panels=0,
        )
        subject = "mass" if self.column == "log_mass" else trend
        return AnalysisResult(
            findings={f"Is there a critical {subject}?": _sentences(bend, scale)},
            tables={
                "critical_mass": Table(bend.table, shapes),
                "break_scan": Table(bend.scan, scan),
            },
            figures={"critical_mass": plot},
            data=bend.to_dict(),
            objects={"critical_mass": bend},
        )


def _sentences(bend: CriticalMass, scale: str) -> Iterator[str]:
    leaning = f", but that leans on {bend.support}" if len(bend.leans_on) else ""
    yield (
        f"The data {'show' if bend.verdict else 'do not show'} a bend in the {scale} with "
        f"{say.noun(bend.column)}: the best of {say.count(len(bend.scan), 'break')} tried, at "
        f"{bend.best_break:g}, has {say.p_value(bend.p_value, bend.least_p)} against a straight "
        f"line, allowing for the scan{leaning}."
    )
    if bend.verdict:
        if not leaning:
            yield f"It survives the loss of up to {MOST_INFLUENTIAL} galaxies that most favour it."
        text = "The break lies between {:.4g} and {:.4g} (95%)".format(*bend.break_interval)
        if len(slopes := bend.slopes.dropna()) == len(bend.slopes) == 1:
            below, above = (
                say.with_error(slopes[side].item(), slopes[f"{side}_sd"].item(), "+")
                for side in ("below", "above")
            )
            text += f", where the slope changes from {below} to {above}"
        yield f"{text}."
    others = bend.table[~bend.table["model"].isin(["linear", "broken line"])]
    others = others.replace({"model": {"spline": "a spline"}})
    gains = [
        f"{say.with_error(gain, error, '+')} for {say.noun(name)}"
        for name, gain, error in others[["model", "gain", "gain_se"]].to_numpy()
    ]
    yield f"The gain in {say.scorer(bend.scorer)} over that line is {say.listed(gains)}."
