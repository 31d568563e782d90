"""Checks for an Analysis, on a study that has been fitted."""

from io import BytesIO

import kinreg
from kinreg.analyses import FittedStudy
from kinreg.interfaces.analysis import Analysis, AnalysisResult, NotApplicable
from kinreg.registry import registry
from kinreg.study.writing import plain
from kinreg.testing.requirement import ConformanceError, must_work, require


def simulated_study() -> FittedStudy:
    """A search and a fit on simulated galaxies, with no analysis run."""
    defaults = [each for each in registry().plugins if issubclass(each, Analysis) and each.default]
    settings = kinreg.Settings(
        survey={"name": "simulated", "n": 600},
        search={"predictors": ["log_mass", "log_sfr", "log_sigma5"]},
        **{each.name: {"enabled": False} for each in defaults},
    )
    return kinreg.run(settings)


def _run(analysis: Analysis, study: FittedStudy) -> AnalysisResult:
    try:
        return analysis.run(study)
    except NotApplicable as reason:
        raise ConformanceError(f"it was skipped ({reason}): give a study= that suits it") from None


def check_result_form(analysis: Analysis, study: FittedStudy) -> None:
    """The result is an AnalysisResult that holds something, and all that it `provides`."""
    result = _run(analysis, study)
    require(isinstance(result, AnalysisResult), "run must return a kinreg.AnalysisResult")
    require(any(vars(result).values()), "the result is empty: raise NotApplicable with the reason")
    unlisted = sorted(set(result.objects) - set(analysis.provides))
    require(not unlisted, f"list {', '.join(unlisted)} in provides")


def check_can_be_written(analysis: Analysis, study: FittedStudy) -> None:
    """The data can go in results.json, and each table in a CSV file."""
    result = _run(analysis, study)
    with must_work("data cannot be written as JSON"):
        plain(result.data)
    for name, table in result.sheets.items():
        require(table.frame.columns.is_unique, f"two columns of {name} share a name")


def check_figures(analysis: Analysis, study: FittedStudy) -> None:
    """Each figure has a title, and draws something."""
    from matplotlib.figure import Figure

    for name, plot in _run(analysis, study).figures.items():
        require(plot.title, f"{name} has no title")
        with must_work(f"{name} cannot be drawn"):
            if plot.panels:
                figure = Figure()
                plot.draw(*figure.subplots(1, plot.panels, squeeze=False)[0])
            else:
                figure = plot.draw()
            figure.savefig(BytesIO(), format="png", dpi=30)
        require(
            any(ax.has_data() for ax in figure.axes), f"{name} is blank: draw on the given Axes"
        )


def check_repeatable(analysis: Analysis, study: FittedStudy) -> None:
    """A second run gives the same findings, tables and data."""

    def contents(result: AnalysisResult) -> tuple[object, ...]:
        tables = {name: table.frame.to_csv() for name, table in result.sheets.items()}
        return result.answers, tables, plain(result.data)

    same = contents(_run(analysis, study)) == contents(_run(analysis, study))
    require(same, "two runs differ: take any random seed from study.settings.seed")


def check_study_untouched(analysis: Analysis, study: FittedStudy) -> None:
    """The study's galaxies are left as they were, for the analyses that follow."""
    tables = study.sample.table, study.fit.problem.sample.table
    copies, digest = [table.copy() for table in tables], study.fit.design.digest()
    _run(analysis, study)
    unchanged = all(table.equals(copy) for table, copy in zip(tables, copies, strict=True))
    require(unchanged and study.fit.design.digest() == digest, "run changed the study's galaxies")


CHECKS = (
    check_result_form,
    check_can_be_written,
    check_figures,
    check_repeatable,
    check_study_untouched,
)
