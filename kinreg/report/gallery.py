"""Which figures a study has, what each shows, and their files."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from kinreg import figures
from kinreg import wording as say
from kinreg.analyses.curves import continuous_inputs
from kinreg.analyses.fitted import FittedStudy
from kinreg.catalogue import has
from kinreg.classification.classifying import lambda_column, outcome_column
from kinreg.cores import available_cores, limit_cores
from kinreg.drawing import style
from kinreg.drawing.files import render
from kinreg.figures.points import Galaxies
from kinreg.interfaces.analysis import Plot
from kinreg.parallel import map_in_order
from kinreg.report.contents import file_name, results

log = logging.getLogger("kinreg")

DPI = 200
# Worker processes take time to start, and each gets a copy of the galaxies.
_POOL_FIGURES, _POOL_GALAXIES, _POOL_SIZE = 10, 50_000, 4
_SAMPLE, _CHOICE, _MODEL = "The sample", "Choosing a model", "The adopted model"

Files = tuple[bytes, bytes, int, int]


@dataclass(frozen=True)
class Picture:
    name: str
    plot: Plot
    png: bytes = b""
    width: int = 0
    height: int = 0
    error: str = ""
    """Why it could not be drawn."""

    @property
    def is_wide(self) -> bool:
        return self.width > DPI * (style.COLUMN + style.PAGE) / 2


def draw_all(study: FittedStudy, folder: Path) -> dict[str, list[Picture]]:
    """Write NAME.pdf and NAME.png for each of the study's figures. Returns them by section."""
    planned = plots(study)
    portable = [name for name, (plot, _) in planned.items() if _is_built_in(plot)]
    pays = len(portable) >= _POOL_FIGURES and len(study.sample) <= _POOL_GALAXIES
    with limit_cores(min(available_cores(), _POOL_SIZE if pays else 1)):
        done = map_in_order(_render, [planned[name] for name in portable], thread_safe=False)
    drawn = dict(zip(portable, done, strict=True))
    folder.mkdir(parents=True, exist_ok=True)
    sections: dict[str, list[Picture]] = {}
    for name, (plot, simulated) in planned.items():
        files = drawn.get(name) or _render((plot, simulated))
        if isinstance(files, str):
            log.error("The figure %s could not be drawn. %s", name, files)
            picture = Picture(name, plot, error=files)
        else:
            (folder / f"{name}.pdf").write_bytes(files[0])
            (folder / f"{name}.png").write_bytes(files[1])
            picture = Picture(name, plot, *files[1:])
        sections.setdefault(plot.section, []).append(picture)
    # A figure that names no section comes last.
    return dict(sorted(sections.items(), key=lambda item: item[0] == Plot.section))


def _is_built_in(plot: Plot) -> bool:
    """Only these are sure to survive the way to another process."""
    return isinstance(plot.draw, partial) and plot.draw.func.__module__.startswith("kinreg.")


def _render(task: tuple[Plot, bool]) -> Files | str:
    try:
        return render(*task, DPI)
    except Exception as error:  # one figure must not cost a study its report
        return f"{type(error).__name__}: {error}"


def plots(study: FittedStudy) -> dict[str, tuple[Plot, bool]]:
    """Each figure by the name of its files, and whether it shows simulated galaxies."""
    own = *_sample(study), *_choice(study), *_model(study)
    found = {name: (plot, study.simulated) for name, plot in own}
    for analysis, result, simulated in results(study):
        for name, plot in result.figures.items():
            found[file_name(analysis, name, found)] = plot, simulated
    return found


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
