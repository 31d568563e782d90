"""Which figures a study has, what each shows, and their files."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from kinreg import figures
from kinreg.catalogue.conversion import has
from kinreg.classification.classifying import lambda_column
from kinreg.cores import available_cores, limit_cores
from kinreg.figures import style
from kinreg.figures.points import Galaxies, continuous_inputs
from kinreg.parallel import map_in_order
from kinreg.report import wording as say
from kinreg.study.result import Study

DPI = 200
# Worker processes take time to start, and each gets a copy of the galaxies.
_POOL_FIGURES, _POOL_GALAXIES, _POOL_SIZE = 10, 50_000, 4
_CHECKS = (
    "First the total number, then fractions in bins. Points are observed, with 68% binomial "
    "intervals. Boxes hold 68% of the simulations, and whiskers all of them."
)


@dataclass(frozen=True)
class Plan:
    """A figure yet to be drawn: the function `figure` of `kinreg.figures`, on `result`."""

    figure: str
    result: Any
    title: str
    caption: str
    options: dict[str, Any] = field(default_factory=dict)
    file: str | None = None

    @property
    def name(self) -> str:
        return self.file or self.figure


@dataclass(frozen=True)
class Picture:
    plan: Plan
    png: bytes
    width: int
    height: int

    @property
    def is_wide(self) -> bool:
        return self.width > DPI * (style.COLUMN + style.PAGE) / 2


def draw_all(study: Study, folder: Path) -> dict[str, list[Picture]]:
    """Write NAME.pdf and NAME.png for each of the study's figures. Returns them by section."""
    planned = [(section, plan) for section, group in plans(study).items() for plan in group]
    pays = len(planned) >= _POOL_FIGURES and len(study.sample) <= _POOL_GALAXIES
    with limit_cores(min(available_cores(), _POOL_SIZE if pays else 1)):
        files = map_in_order(_render, [plan for _, plan in planned], thread_safe=False)
    folder.mkdir(parents=True, exist_ok=True)
    sections: dict[str, list[Picture]] = {}
    for (section, plan), (pdf, png, width, height) in zip(planned, files, strict=True):
        (folder / f"{plan.name}.pdf").write_bytes(pdf)
        (folder / f"{plan.name}.png").write_bytes(png)
        sections.setdefault(section, []).append(Picture(plan, png, width, height))
    return sections


def _render(plan: Plan) -> tuple[bytes, bytes, int, int]:
    from kinreg.figures.files import render  # only a process that draws imports matplotlib

    return render(partial(getattr(figures, plan.figure), plan.result, **plan.options), DPI)


def plans(study: Study) -> dict[str, list[Plan]]:
    return {
        "The sample": [*_sample(study)],
        "Choosing a model": [*_choice(study)],
        "The adopted model": [*_model(study)],
        "Checks and validation": [*_checks(study)],
        "Questions that a referee asks": [*_analyses(study)],
    }


def _sample(study: Study) -> Iterator[Plan]:
    rows = study.search or study.fit  # a search's rows are the fit's, with all its candidates
    properties, sample = Galaxies.of(rows, None).properties(), rows.problem.sample
    if len(properties) > 1:
        yield Plan(
            "sample",
            rows,
            "The galaxies of the study",
            "Each class's histograms are scaled to one height.",
        )
    if properties:
        strips = " Each galaxy is drawn below 0 if fast and above 1 if slow, beside its histogram."
        yield Plan(
            "class_fractions",
            rows,
            "Class against each property",
            "Fractions in bins, with 68% binomial intervals."
            + strips * (study.fit.classes == ("fast", "slow")),
        )
    plane = ["ellipticity", lambda_column(sample)]
    if all(has(sample.table.dropna(axis=1, how="all"), column) for column in plane):
        boundary = study.settings.boundary if study.settings.model.outcome is None else None
        yield Plan(
            "spin_plane",
            rows,
            "The λ–ε plane",
            "Spin against ellipticity, with the boundary if one divides the classes.",
            {"boundary": boundary},
        )


def _choice(study: Study) -> Iterator[Plan]:
    searches = {"scores_by_size": study.search, "wider_scores_by_size": study.wider_search}
    for name, search in searches.items():
        if search is not None:
            yield Plan(
                "scores_by_size",
                search,
                f"The best score for each size, among {len(search.predictors)} candidates",
                "Lower is better, and each scorer's winner is ringed. The scale is linear up to 2.",
                file=name,
            )
    if study.lasso is not None:
        yield Plan(
            "lasso_path",
            study.lasso,
            "The LASSO path",
            "The legend starts with the predictor that is last to drop out as the penalty grows.",
        )
        yield Plan(
            "lasso_cv",
            study.lasso,
            "The LASSO's cross-validation",
            "Lines mark the least deviance, and the largest penalty within one standard error.",
        )
    if support := [each for each in (study.averaging, study.selection) if each is not None]:
        yield Plan(
            "inclusion",
            support,
            "Support for each predictor",
            "By ELPD or AIC, even one useless coefficient keeps an inclusion weight of about 0.3. "
            "A share of folds is how often the repeated search chooses it.",
        )


def _model(study: Study) -> Iterator[Plan]:
    fit = study.fit
    yield Plan(
        "coefficients",
        fit,
        "Coefficients",
        "Means, with 68% and 95% intervals, per unit of each predictor.",
    )
    for column in continuous_inputs(fit)[:1]:
        yield Plan(
            "probability",
            fit,
            f"Probability against {say.noun(column)}",
            "The mean and its 95% band. Other inputs are held at their medians among the "
            f"galaxies that are not {fit.classes[0]}.",
            {"column": column},
        )


def _checks(study: Study) -> Iterator[Plan]:
    if study.check is not None:
        yield Plan(
            "predictive_checks",
            study.check,
            "Predictive checks",
            f"Classes simulated from the model, for its own galaxies. {_CHECKS}",
        )
    for name, result in study.validations.items():
        yield Plan(
            "validation",
            result,
            f"Validation on {say.proper(name)}",
            f"Classes simulated for {result.used:,} galaxies of another sample. {_CHECKS}",
            file=f"validation_{name}",
        )
    if study.check is not None:
        yield Plan(
            "calibration",
            study.check,
            "Calibration",
            "Each galaxy's probability is from the model without it. Both scales are square roots.",
        )


def _analyses(study: Study) -> Iterator[Plan]:
    if (effect := study.added_value) is not None:
        yield Plan(
            "added_value",
            effect,
            f"What {say.noun(effect.predictor)} adds",
            "Its 95% intervals, alone and given other predictors."
            + " A true value in the grey band could well be missed."
            * (effect.sensitivity is not None),
        )
    if study.attrition is not None and len(study.attrition.table):
        yield Plan(
            "attrition",
            study.attrition,
            "Galaxies lost against galaxies kept",
            "Standardised differences in the mean, at the largest cuts.",
        )
    if study.robustness is not None and len(study.robustness.coefficients):
        yield Plan(
            "robustness",
            study.robustness,
            "The study under other choices",
            "Coefficients with 95% intervals. A tested predictor is given each variant's own "
            "model; the others are those of the baseline's model, refitted.",
        )
    if (bend := study.critical_mass) is not None:
        yield Plan(
            "critical_mass",
            bend,
            f"The shape of the trend with {say.noun(bend.column)}",
            "Three shapes for the log odds, with 95% bands, and the gain from each break tried.",
        )
