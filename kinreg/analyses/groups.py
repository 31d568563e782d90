"""The intercepts of a model's groups, such as clusters."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from kinreg import wording as say
from kinreg.analyses.evidence import ALPHA, coefficient_rows
from kinreg.analyses.fitted import FittedStudy
from kinreg.drawing import marks, style
from kinreg.drawing.canvas import canvas, expect
from kinreg.interfaces.analysis import Analysis, AnalysisResult, Plot, Table
from kinreg.model.model import Model
from kinreg.regression.groups import group_effects as effects_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_GROUPS = 30
"""How many a figure names."""


class GroupEffects(Analysis):
    """If the model has a term such as (1|host), the intercept of each of its groups."""

    name = "group_effects"
    default, order = True, 16

    def applies(self, study: FittedStudy) -> bool:
        return any(term.kind == "groups" for term in study.fit.problem.terms)

    def run(self, study: FittedStudy) -> AnalysisResult:
        fit, sentences, tables, figures, data = study.fit, [], {}, {}, {}
        scale = say.scale(fit.family, fit.classes, fit.card.labels.outcome)
        summary = coefficient_rows(fit).set_index("coefficient")
        columns = [term.parts[0] for term in fit.card.terms if term.kind == "groups"]
        for number, column in enumerate(columns, 1):
            effects, spread = effects_of(fit, column), summary.loc[f"sd({column})"]
            groups = effects.index.get_level_values(-1)
            apart = groups[(effects["q2.5"] > 0) | (effects["q97.5"] < 0)].unique()
            sentences += [
                f"Among the {groups.nunique():,} groups of {say.noun(column)}, the {scale} "
                f"spreads by {spread['mean']:.2g} (95% interval {spread['low']:.2g} to "
                f"{spread['high']:.2g}) at fixed predictors.",
                f"The {1 - ALPHA:.0%} interval of a group's own effect excludes zero for "
                f"{say.listed(map(str, apart), 5) or 'none'}.",
            ]
            name = self.name if number == 1 else f"{self.name}_{number}"
            caption = f"Each group's departure from the common intercept, in the {scale}"
            tables[name] = Table(effects, caption, title=f"Group effects of {column}")
            figures[name] = Plot(
                partial(group_effects, fit, column=column),
                f"The effect of each {say.noun(column)}",
                f"{caption}, with 68% and 95% intervals.",
                panels=0,
                section="The adopted model",
            )
            data[column] = {"groups": groups.nunique(), "apart": list(apart)}
            data[column] |= {"scale": spread[["mean", "sd", "low", "high"]].to_dict()}
        findings = {"Do the groups differ?": sentences}
        return AnalysisResult(findings=findings, tables=tables, figures=figures, data=data)


def group_effects(model: Model, ax: Axes | None = None, *, column: str | None = None) -> Figure:
    """Each group's effect with its 68% and 95% intervals. Of over 30, the most extreme.

    Parameters
    ----------
    model
        A fit or a loaded model with a term such as `(1|host)`.
    ax
        Where to draw. By default a new figure.
    column
        The column of groups, if the model has several.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import kinreg
    >>> table = kinreg.classify(kinreg.load_survey("simulated", n=300))
    >>> figure = group_effects(kinreg.fit(table, predictors=["log_mass", "(1|host)"]))
    """
    effects = effects_of(expect(model, Model, "kinreg.fit or kinreg.load_model"), column)
    levels = effects.index.to_frame(index=False)
    rows = effects.reset_index(drop=True).rename(columns={"q2.5": "low", "q97.5": "high"})
    rows = rows.assign(group=levels.iloc[:, -1], **{"class": levels.get("class", "")})
    means = rows.groupby("group")["mean"].mean().sort_values(ascending=False)
    shown = means[means.abs().rank(ascending=False, method="first") <= MOST_GROUPS].index
    names, classes = [style.text(name, 22) for name in shown], list(pd.unique(rows["class"]))
    height = marks.rows_height(len(names), marks.row_height(names, len(classes)) - 0.03)
    with canvas(ax, model.card.simulated, height=height) as drawing:
        marks.by_class(drawing, drawing.ax, marks.placed(rows, "group", shown), classes)
        marks.name_rows(drawing.ax, names)
        drawing.ax.set_xlabel(style.text(f"group effect ({model.family.scale})", 44))
        if len(shown) < np.size(means):
            drawing.notes.append(f"The {len(shown)} most extreme of {len(means):,} groups")
    return drawing.figure
