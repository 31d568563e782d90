"""Bias from the cuts, as a step of a study."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from kinreg import wording as say
from kinreg.analyses.bias import figure
from kinreg.analyses.bias.attrition import Attrition, AttritionOptions, attrition
from kinreg.analyses.fitted import FittedStudy
from kinreg.interfaces.analysis import Analysis, AnalysisResult, Plot, Table

_MOST_CUTS, _MOST_COLUMNS = 3, 2  # that the findings name


class AttritionAnalysis(AttritionOptions, Analysis):
    """Do the cuts bias the sample? The galaxies lost at each against those kept."""

    name = "attrition"
    default, strict, order = True, True, 30
    provides = ("attrition",)

    def run(self, study: FittedStudy) -> AnalysisResult:
        lost = attrition(study.fit, **self.keywords())
        table = Table(
            lost.table,
            "Galaxies lost at each cut against those kept. The difference is standardised",
            headings={"n_lost": "N lost", "n_kept": "N kept", "z": "z"},
            decimals={"difference": 2, "z": 1},
        )
        plot = Plot(
            partial(figure.attrition, lost),
            "Galaxies lost against galaxies kept",
            "Standardised differences in the mean, at the largest cuts.",
            panels=0,
        )
        return AnalysisResult(
            findings={"Do the cuts bias the sample?": _sentences(lost)},
            tables={"attrition": table},
            figures={"attrition": plot} if len(lost.table) else {},
            data=lost.to_dict(),
            objects={"attrition": lost},
        )


def _sentences(lost: Attrition) -> Iterator[str]:
    if lost.table.empty:
        return
    if (notable := lost.notable).empty:
        yield "No difference stands out between the galaxies lost to cuts and those kept."
        return
    yield "The cuts do not remove galaxies at random."
    # A cut on a column always shifts that column, which is no news.
    news = notable[[column not in cut for cut, column in notable[["cut", "column"]].to_numpy()]]
    largest = lost.cuts.sort_values("removed", ascending=False).drop_duplicates("cut")
    largest = largest[largest["cut"].isin(news["cut"])].head(_MOST_CUTS)
    for cut, removed in largest[["cut", "removed"]].to_numpy():
        rows = news[news["cut"] == cut].head(_MOST_COLUMNS).to_dict("records")
        yield f"The {removed:,} lost {say.cut(cut)} differ most in {say.listed(map(_shift, rows))}."


def _shift(row: dict[Any, Any]) -> str:
    if row["kind"] == "fraction":
        lost, kept = say.percent(row["lost"]), say.percent(row["kept"])
        flag = row["column"] if " = " in row["column"] else f"{row['column']} = 1"
        return f"the share with {flag} ({lost}, against {kept} if kept)"
    lost, kept = (f"{row[side]:#.3g}".replace("-", "−") for side in ("lost", "kept"))
    return f"mean {say.quantity(row['column'])} ({lost}, against {kept} if kept)"
