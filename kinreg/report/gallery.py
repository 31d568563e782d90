"""Which figures a study has, what each shows, and their files."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from kinreg import figures
from kinreg.catalogue.classification import lambda_column
from kinreg.catalogue.conversion import has
from kinreg.figures import style
from kinreg.figures.curves import continuous_inputs
from kinreg.figures.points import Galaxies
from kinreg.report import wording as say
from kinreg.study.result import Study

DPI = 200
_CHECKS = (
    "First the total number, then fractions in bins. Points are observed, with 68% binomial "
    "intervals. Boxes hold 68% of the simulations, and whiskers all of them."
)
# Journals refuse Type 3 fonts.
_FILES: dict[Any, Any] = {"pdf.fonttype": 42}


@dataclass(frozen=True)
class Plan:
    """A figure that is yet to be drawn."""

    name: str
    section: str
    title: str
    caption: str
    draw: Callable[[], Figure]


@dataclass(frozen=True)
class Picture:
    plan: Plan
    png: bytes
    width: int
    height: int

    @property
    def is_wide(self) -> bool:
        return self.width > DPI * (style.COLUMN + style.PAGE) / 2


def draw_all(study: Study, folder: Path) -> list[Picture]:
    """Write NAME.pdf and NAME.png for each of the study's figures."""
    folder.mkdir(parents=True, exist_ok=True)
    return [_save(plan, folder) for plan in plans(study)]


def _save(plan: Plan, folder: Path) -> Picture:
    with matplotlib.style.context(["default", style.RC, _FILES]):
        figure, image = plan.draw(), io.BytesIO()
        figure.set_dpi(DPI)
        # Laid out once: savefig would do it again for each format, with a rehearsal of the drawing.
        canvas = FigureCanvasAgg(figure)
        figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
        figure.set_layout_engine(None)
        canvas.print_png(image)
        figure.savefig(folder / f"{plan.name}.pdf", dpi=300, metadata={"CreationDate": None})
    (folder / f"{plan.name}.png").write_bytes(image.getvalue())
    return Picture(plan, image.getvalue(), *canvas.get_width_height())


def plans(study: Study) -> list[Plan]:
    sections = {
        "The sample": _sample,
        "Choosing a model": _choice,
        "The adopted model": _model,
        "Checks and validation": _checks,
        "Questions that a referee asks": _analyses,
    }
    return [
        Plan(name, section, title, caption, draw)
        for section, entries in sections.items()
        for name, draw, title, caption in entries(study)
    ]


_Entries = Iterator[tuple[str, Callable[[], Figure], str, str]]


def _sample(study: Study) -> _Entries:
    rows = study.search or study.fit  # a search's rows are the fit's, with all its candidates
    properties, sample = Galaxies.of(rows, None).properties(), rows.problem.sample
    if len(properties) > 1:
        yield (
            "sample",
            partial(figures.sample, rows),
            "The galaxies of the study",
            "Each class's histograms are scaled to one height.",
        )
    if properties:
        strips = " Each galaxy is drawn below 0 if fast and above 1 if slow, beside its histogram."
        yield (
            "class_fractions",
            partial(figures.class_fractions, rows),
            "Class against each property",
            "Fractions in bins, with 68% binomial intervals."
            + strips * (study.fit.classes == ("fast", "slow")),
        )
    plane = ["ellipticity", lambda_column(sample)]
    if all(has(sample.table.dropna(axis=1, how="all"), column) for column in plane):
        boundary = study.settings.boundary if study.settings.model.outcome is None else None
        yield (
            "spin_plane",
            partial(figures.spin_plane, rows, boundary=boundary),
            "The λ–ε plane",
            "Spin against ellipticity, with the boundary if one divides the classes.",
        )


def _choice(study: Study) -> _Entries:
    searches = {"scores_by_size": study.search, "wider_scores_by_size": study.wider_search}
    for name, search in searches.items():
        if search is not None:
            yield (
                name,
                partial(figures.scores_by_size, search),
                f"The best score for each size, among {len(search.predictors)} candidates",
                "Lower is better, and each scorer's winner is ringed. The scale is linear up to 2.",
            )
    if study.lasso is not None:
        yield (
            "lasso_path",
            partial(figures.lasso_path, study.lasso),
            "The LASSO path",
            "The legend starts with the predictor that is last to drop out as the penalty grows.",
        )
        yield (
            "lasso_cv",
            partial(figures.lasso_cv, study.lasso),
            "The LASSO's cross-validation",
            "Lines mark the least deviance, and the largest penalty within one standard error.",
        )
    if support := [each for each in (study.averaging, study.selection) if each is not None]:
        yield (
            "inclusion",
            partial(figures.inclusion, support),
            "Support for each predictor",
            "By ELPD or AIC, even a useless predictor keeps an inclusion weight of about 0.3. A "
            "share of folds is how often the repeated search chooses it.",
        )


def _model(study: Study) -> _Entries:
    fit = study.fit
    yield (
        "coefficients",
        partial(figures.coefficients, fit),
        "Coefficients",
        "Means, with 68% and 95% intervals, per unit of each predictor.",
    )
    for column in continuous_inputs(fit)[:1]:
        yield (
            "probability",
            partial(figures.probability, fit, column=column),
            f"Probability against {say.noun(column)}",
            "The mean and its 95% band. Other inputs are held at their medians among the "
            f"galaxies that are not {fit.classes[0]}.",
        )


def _checks(study: Study) -> _Entries:
    if study.check is not None:
        yield (
            "predictive_checks",
            partial(figures.predictive_checks, study.check),
            "Predictive checks",
            f"Classes simulated from the model, for its own galaxies. {_CHECKS}",
        )
    for name, result in study.validations.items():
        yield (
            f"validation_{name}",
            partial(figures.validation, result),
            f"Validation on {name}",
            f"Classes simulated for {result.used:,} galaxies of another sample. {_CHECKS}",
        )
    if study.check is not None:
        yield (
            "calibration",
            partial(figures.calibration, study.check),
            "Calibration",
            "Each galaxy's probability is from the model without it. Both scales are square roots.",
        )


def _analyses(study: Study) -> _Entries:
    if (effect := study.added_value) is not None:
        yield (
            "added_value",
            partial(figures.added_value, effect),
            f"What {say.noun(effect.predictor)} adds",
            "Its 95% intervals, alone and given other predictors."
            + " A true value in the grey band could well be missed."
            * (effect.sensitivity is not None),
        )
    if study.attrition is not None and len(study.attrition.table):
        yield (
            "attrition",
            partial(figures.attrition, study.attrition),
            "Galaxies lost against galaxies kept",
            "Standardised differences in the mean, at the largest cuts.",
        )
    if study.robustness is not None and len(study.robustness.coefficients):
        yield (
            "robustness",
            partial(figures.robustness, study.robustness),
            "The study under other choices",
            "Coefficients with 95% intervals. A tested predictor is given each variant's own "
            "model; the others are those of the baseline's model, refitted.",
        )
    if (bend := study.critical_mass) is not None:
        yield (
            "critical_mass",
            partial(figures.critical_mass, bend),
            f"The shape of the trend with {say.noun(bend.column)}",
            "Three shapes for the log odds, with 95% bands, and the gain from each break tried.",
        )
