"""Robustness to other choices, as a step of a study."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from kinreg import wording as say
from kinreg.analyses.evidence import bound_cells
from kinreg.analyses.fitted import FittedStudy
from kinreg.analyses.variants import figure
from kinreg.analyses.variants.grid import PUBLISHED, RobustnessOptions
from kinreg.analyses.variants.result import Robustness
from kinreg.analyses.variants.robustness import robustness
from kinreg.interfaces.analysis import Analysis, AnalysisResult, Plot, Table
from kinreg.interfaces.boundary import Boundary
from kinreg.registry import create

_MOST_NAMED = 3


class RobustnessAnalysis(RobustnessOptions, Analysis):
    """Does it hold under other choices? An empty list leaves that choice as it is."""

    name = "robustness"
    strict, order = True, 40
    needs = ("search",)
    provides = ("robustness",)

    def run(self, study: FittedStudy) -> AnalysisResult:
        assert study.search is not None
        settings, label = study.settings, study.sample.conventions.label
        spin = not study.fit.classes and label is not None
        held = robustness(
            settings,
            boundary=settings.boundary if spin or settings.model.outcome is None else None,
            corrections=settings.corrections_for(study.sample),
            predictors=study.candidates,
            complete=study.problem.predictors,
            always=settings.search.always,
            max_size=settings.search.max_size,
            scorer=study.search.scorer(),
            method=settings.search.method,
            rule=settings.model.predictors,
            predictor=settings.added_value.tested(study),
            **self.keywords(),
            **study.fit_options,
        )
        searched = isinstance(settings.model.predictors, str)
        plot = Plot(
            partial(figure.robustness, held),
            "The study under other choices",
            "Coefficients with 95% intervals. A tested predictor is given each variant's own "
            "model; the others are those of the baseline's model, refitted.",
            panels=0,
        )
        return AnalysisResult(
            findings={"Does it hold under other choices?": _sentences(held, searched)},
            tables={"robustness": _table(held, searched)},
            figures={"robustness": plot} if len(held.coefficients) else {},
            data=held.to_dict(),
            citations=list(self._boundary_citations(held)),
            objects={"robustness": held},
        )

    def _boundary_citations(self, held: Robustness) -> Iterator[str]:
        for choice in self.boundaries or PUBLISHED:
            boundary = create(Boundary, choice)
            if held.table["variant"].str.contains(f"boundary = {boundary.name}", regex=False).any():
                yield from boundary.citations


def _table(held: Robustness, searched: bool) -> Table:
    table = held.table
    headings = {c: f"{c[0].replace('n', 'N')}({c[2:]})" for c in table if c[:2] in ("b_", "n_")}
    cells = {(row, "variant"): text for row, text in enumerate(table["description"])}
    slopes = held.coefficients[held.coefficients["role"] == "model"]
    for (row, _), text in bound_cells(slopes, "mean").items():
        variant, kind, name = slopes.iloc[row][["variant", "class", "coefficient"]]
        column = f"b_{name}" if f"b_{name}" in table else f"b_{name} ({kind})"
        cells[list(table["variant"]).index(variant), column] = text
    compared = "adopted model" if searched else "winner"
    return Table(
        table,
        f"The study repeated under other choices. The choice is the same if the {compared} is the "
        "baseline's or tied with it. Mean and interval are the tested predictor's, and b is a "
        "coefficient of the baseline's model",
        headings=headings,
        hidden={"description"} if searched else {"description", "chosen"},
        cells=cells,
    )


def _sentences(held: Robustness, searched: bool) -> Iterator[str]:
    facts, table = held.to_dict(), held.table
    ran = table.iloc[1:][table["status"].iloc[1:] == "ran"]
    if ran.empty:
        yield "No variant of the study gave a different fit, so its robustness is untested."
    else:
        column, what = ("chosen", "adopted model") if searched else ("best", "winner")
        ties = (ran["same_choice"] & (ran[column] != table[column].iloc[0])).sum()
        text = (
            f"The {what} is the same in {facts['same_choice']} of {say.count(len(ran), 'variant')}"
        )
        text += f" (counting {say.count(ties, 'tie')} within Monte Carlo error)" if ties else ""
        if held.predictor is None or pd.isna(verdict := table["verdict"].iloc[0]):
            yield f"{text}."
        else:
            tested = say.model(held.predictor.split(" + "))
            yield f"{text}, and the verdict on {tested} in {facts['same_verdict']}."
            if flipped := list(ran.loc[(ran["verdict"] != verdict).fillna(False), "description"]):
                yield f"The verdict changes with {say.listed(flipped, _MOST_NAMED)}."
    if unchanged := facts["unchanged"]:
        yield f"Not counted: {say.count(unchanged, 'variant')} that changed nothing."
    if failed := list(table.loc[held.failed.index, "description"]):
        yield f"The study failed with {say.listed(failed, _MOST_NAMED)}."
