"""Which figures a study has of its own, and what each shows."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from kinreg import figures
from kinreg import wording as say
from kinreg.analyses.curves import continuous_inputs
from kinreg.analyses.fitted import FittedStudy
from kinreg.catalogue import has
from kinreg.classification.classifying import lambda_column, outcome_column
from kinreg.figures.points import Galaxies
from kinreg.interfaces.analysis import Plot

_SAMPLE, _CHOICE, _MODEL = "The sample", "Choosing a model", "The adopted model"


def own_plots(study: FittedStudy) -> dict[str, Plot]:
    """The figures of its sample, searches and model, by the name of their files."""
    return dict([*_sample(study), *_choice(study), *_model(study)])


def _plot(
    section: str, figure: str, result: Any, title: str, caption: str, **options: Any
) -> tuple[str, Plot]:
    draw = partial(getattr(figures, figure), result, **options)
    return figure, Plot(draw, title, caption, panels=0, section=section)


def _sample(study: FittedStudy) -> Iterator[tuple[str, Plot]]:
    rows = study.search or study.fit  # a search's rows are the fit's, with all its candidates
    sample, plot = rows.problem.sample, partial(_plot, _SAMPLE)
    if not (study.fit.classes or has(sample.table, outcome_column(sample))):
        return
    galaxies = Galaxies.of(rows, None)
    if len(properties := galaxies.properties()) > 1:
        caption = "Each class's histograms are scaled to one height."
        yield plot("sample", rows, "The galaxies of the study", caption)
    if properties:
        caption = "Fractions in bins, with 68% binomial intervals."
        if galaxies.labels.classes == ("fast", "slow"):
            caption += (
                " Each galaxy is drawn below 0 if fast and above 1 if slow, by its histogram."
            )
        yield plot("class_fractions", rows, "Class against each property", caption)
    plane = ["ellipticity", lambda_column(sample)]
    if all(has(sample.table.dropna(axis=1, how="all"), column) for column in plane):
        caption = "Spin against ellipticity, with the boundary if one divides the classes."
        boundary = study.settings.boundary if study.settings.classifies else None
        yield plot("spin_plane", rows, "The λ–ε plane", caption, boundary=boundary)


def _choice(study: FittedStudy) -> Iterator[tuple[str, Plot]]:
    searches = {"scores_by_size": study.search, "wider_scores_by_size": study.wider_search}
    caption = "Lower is better, and each scorer's winner is ringed. The scale is linear up to 2."
    for name, search in searches.items():
        if search is not None:
            title = f"The best score for each size, among {len(search.predictors)} candidates"
            yield name, _plot(_CHOICE, "scores_by_size", search, title, caption)[1]


def _model(study: FittedStudy) -> Iterator[tuple[str, Plot]]:
    fit = study.fit
    caption = "Means, with 68% and 95% intervals, per unit of each predictor."
    if bounded := [name[-1] if isinstance(name, tuple) else str(name) for name in fit.bounds]:
        names = say.model(name for name in dict.fromkeys(bounded) if name != "intercept")
        if set(bounded) != {"intercept"}:
            caption += f" The prior sets the size for {names}, so only a bound is drawn."
    yield _plot(_MODEL, "coefficients", fit, "Coefficients", caption)
    for column in continuous_inputs(fit)[:1]:
        what = "Probability" if fit.classes else f"Mean {say.noun(fit.card.labels.outcome)}"
        among = f" among the galaxies that are not {fit.classes[0]}" if fit.classes else ""
        caption = f"The mean and its 95% band. Other inputs are held at their medians{among}."
        title = f"{what} against {say.noun(column)}"
        yield _plot(_MODEL, "probability", fit, title, caption, column=column)
