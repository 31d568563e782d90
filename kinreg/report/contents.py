"""A study's tables and figures, each under the name of its files."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pandas as pd

from kinreg import wording as say
from kinreg.analyses.evidence import bound_cells, coefficient_rows
from kinreg.analyses.fitted import FittedStudy
from kinreg.interfaces.analysis import Analysis, AnalysisResult, Table
from kinreg.model.fit import Fit
from kinreg.regression.summary import PERCENTILES
from kinreg.selection.ranking import Search, formula

SEARCHES = {
    "search": "Every model of the search, best first. Δ is the difference from the best, and its "
    "standard error (SE) is paired",
    "wider_search": "Every model of the wider search, best first",
}
SCORE_PARTS = {"": "{}", "_diff": "Δ{}", "_diff_se": "SE(Δ{})", "_se": "SE({})"}


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table, with what a reader must know of where it comes from."""

    table: Table
    simulated: bool
    name: str
    """Its own name, without that of its analysis."""
    analysis: Analysis | None = None


def sheets(study: FittedStudy) -> dict[str, Sheet]:
    """Every table of a study, by the name of its files."""
    cuts = Table(study.cuts, "Each cut, with the rows that it removed and left")
    own = {"cuts": cuts, "coefficients": _coefficients(study.fit)}
    for name, caption in SEARCHES.items():
        if (search := getattr(study, name)) is not None:
            own[name] = _models(search, caption)
    found = {name: Sheet(table, study.simulated, name) for name, table in own.items()}
    for analysis, result, simulated in results(study):
        for name, table in result.sheets.items():
            found[file_name(analysis, name, found)] = Sheet(table, simulated, name, analysis)
    return found


def results(study: FittedStudy) -> Iterator[tuple[Analysis, AnalysisResult, bool]]:
    """Each analysis that ran, its result, and whether that rests on simulated galaxies."""
    for analysis in study.settings.analyses:
        if (result := study.results.get(analysis.key)) is not None:
            target = study.targets.get(analysis.key)
            yield analysis, result, study.simulated or (target is not None and target.simulated)


def file_name(analysis: Analysis, name: str, taken: Mapping[str, object]) -> str:
    """`name`, led by the analysis's own if it is one of several or another has that name."""
    prefix, used = analysis.key.replace(".", "_"), {each.lower() for each in taken}
    if analysis.repeats:
        name = prefix if name == analysis.name else f"{prefix}_{name}"
    while name.lower() in used:
        name = f"{prefix}_{name}"
    return name


def coefficient_table(fit: Fit) -> pd.DataFrame:
    """The summary, with `bound` for each coefficient that its prior sets, such as "> +2.3"."""
    summary, bounds = fit.summary(), fit.bounds
    if not bounds:
        return summary.reset_index()
    return summary.reset_index().assign(bound=[str(bounds.get(row, "")) for row in summary.index])


def _coefficients(fit: Fit) -> Table:
    scale = say.scale(fit.family, fit.classes, fit.card.labels.outcome)
    notes = [f"Coefficients of the adopted model, in the {scale}, with their percentiles"]
    # Without the centres, nobody could use the intercept.
    factors = (factor for term in fit.card.terms for factor in term.factors)
    if centres := {f.column: f.centre for f in factors if f.kind == "continuous"}:
        listed = (f"{name} at " + f"{at:.5g}".replace("-", "−") for name, at in centres.items())
        notes.append(f"Predictors are centred: {', '.join(listed)}")
    if fit.bounds:
        notes.append(
            "Where the prior sets a coefficient, only the data's bound on it is shown; the CSV "
            "file has its posterior"
        )
    if not fit.has_intervals:
        notes.append("A dash marks a coefficient with no finite estimate")
    cells = bound_cells(coefficient_rows(fit), "mean", "sd", *(f"q{p}" for p in PERCENTILES))
    return Table(coefficient_table(fit), ". ".join(notes), hidden={"bound"}, cells=cells)


def _models(search: Search, caption: str) -> Table:
    table = search.table.assign(predictors=search.table["predictors"].map(formula))
    scores = (scorer.name + part for scorer in search.scorers for part in SCORE_PARTS)
    if search.proof:
        caption = caption.replace("Every model", "The shortlist")
    return Table(table, caption, hidden=set(table) - {"predictors", "size", "error", *scores})
