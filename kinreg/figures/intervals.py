"""Figures with one estimate in each row."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kinreg.analyses import AddedValue, Attrition, Robustness
from kinreg.analyses.losses import NOTABLE_DIFFERENCE
from kinreg.errors import KinregError
from kinreg.figures import style
from kinreg.figures.canvas import Canvas, Panels, canvas, expect
from kinreg.model.model import Model

MOST_VARIANTS, MOST_COEFFICIENTS, MOST_CUTS = 40, 5, 4
_NOT_FINITE = "no finite estimate"


def rows_height(rows: int, each: float = 0.22) -> float:
    return 0.65 + each * max(rows, 3)


def name_rows(ax: Axes, names: Iterable[str]) -> None:
    """Label the rows 0, 1, ... from the top down."""
    names = list(names)
    ax.set_yticks(range(len(names)), names, linespacing=style.LEADING)
    ax.set_ylim(max(len(names), 1) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def _row_height(names: Iterable[str], series: int) -> float:
    """Room for the tallest label, and for each series."""
    lines = max((name.count("\n") + 1 for name in names), default=1)
    return max(0.08 + 0.13 * lines, 0.08 + 0.09 * series)


def _forest(ax: Axes, rows: pd.DataFrame, series: int, slot: tuple[int, int] = (0, 1)) -> Any:
    """Each row's `mean` and `low` to `high` at its `place`, shifted to one of several slots."""
    y, colour = rows["place"] + 0.7 * ((slot[0] + 0.5) / slot[1] - 0.5), style.colour(series)
    ax.hlines(y, rows["low"], rows["high"], colour, linewidth=0.9)
    if "q16" in rows:
        ax.hlines(y, rows["q16"], rows["q84"], colour, linewidth=2.4)
    for place in y[rows["mean"].isna()]:
        paper = {"facecolor": "white", "edgecolor": "none", "pad": 0}
        where: dict[str, Any] = {
            "transform": ax.get_yaxis_transform(),
            "ha": "center",
            "va": "center",
        }
        ax.text(0.5, place, _NOT_FINITE, size=6.5, color=colour, bbox=paper, **where)
    return ax.plot(
        rows["mean"], y, style.marker(series), color=colour, mfc="white", ms=3.5, mew=0.9
    )[0]


def _by_class(drawing: Canvas, ax: Axes, rows: pd.DataFrame, classes: list[str]) -> None:
    """`classes` are those with coefficients: all but the reference."""
    ax.axvline(0, color=style.GREY, linewidth=0.6, zorder=0.9)
    for position, kind in enumerate(classes):
        points = _forest(ax, rows[rows["class"] == kind], position + 1, (position, len(classes)))
        if len(classes) > 1:
            drawing.key[style.text(kind)] = points


def _placed(rows: pd.DataFrame, column: str, order: Iterable[Any]) -> pd.DataFrame:
    return rows.assign(place=pd.Index(order).get_indexer(rows[column])).query("place >= 0")


def coefficients(model: Model, ax: Axes | None = None, *, intercept: bool = False) -> Figure:
    """Each coefficient's mean, with its 68% and 95% intervals."""
    rows = expect(model, Model, "kinreg.fit or kinreg.load_model").summary().reset_index()
    rows = rows.rename(columns={"q2.5": "low", "q97.5": "high"})
    classes = list(model.classes[1:])
    rows = rows if "class" in rows else rows.assign(**{"class": classes[0]})
    order = rows["coefficient"].unique()[int(not intercept and bool(model.predictors)) :]
    names = [style.symbol(name) for name in order]
    height = rows_height(len(names), 0.06 + _row_height(names, len(classes)))
    with canvas(ax, model.card.simulated, height=height) as drawing:
        _by_class(drawing, drawing.ax, _placed(rows, "coefficient", order), classes)
        name_rows(drawing.ax, names)
        against = style.text(f"coefficient (log odds against {model.classes[0]})", 40)
        drawing.ax.set_xlabel(against)
    return drawing.figure


def added_value(effect: AddedValue, ax: Axes | None = None) -> Figure:
    """The tested coefficient's 95% intervals, over the values too small to be detected.

    Of several coefficients, the intervals are simultaneous.
    """
    table = expect(effect, AddedValue, "kinreg.added_value").table.dropna(subset="galaxies")
    table = table.drop_duplicates(["given", "galaxies", "class", "coefficient"])
    contexts = table["given"].map(
        {"nothing": "alone", "mass": "given mass", "model": "given model"}
    )
    names = contexts + table["galaxies"].map(" ({:,.0f})".format)
    if table["coefficient"].nunique() > 1:
        names = table["coefficient"].map(style.text) + "\n" + names
    rows = table.assign(name=names, low=table["joint_low"], high=table["joint_high"])
    order, classes = names.unique(), list(table["class"].unique())
    height = rows_height(len(order), 0.06 + _row_height(order, len(classes)))
    with canvas(ax, effect.simulated, height=height) as drawing:
        ax = drawing.ax
        _by_class(drawing, ax, _placed(rows, "name", order), classes)
        if effect.sensitivity is not None:
            # Only the study's rows and model were simulated. An end out of reach is off the frame.
            first = effect.headline.iloc[0]
            own = (table["given"] == "model") & (table["galaxies"] == first["galaxies"])
            places = np.flatnonzero(np.isin(order, names[own]))
            ends = np.array([effect.detectable_negative, effect.detectable])
            ax.update_datalim([(end, 0) for end in ends[np.isfinite(ends)]])
            ax.autoscale_view()
            left, right = np.clip(ends, *ax.set_xlim(ax.get_xlim()))
            drawing.key[f"detected under {effect.power:.0%} of the time"] = ax.barh(
                places, right - left, 0.9, left, color=style.BAND, zorder=0.5
            )
        name_rows(ax, order)
        ax.set_xlabel(f"coefficient of {style.symbol(effect.predictor)}")
        drawing.notes.append("Numbers of galaxies in brackets")
    return drawing.figure


def robustness(result: Robustness, axes: Panels = None) -> Figure:
    """Each variant's 95% intervals, over the baseline's as a band.

    Up to five panels: the tested predictor, then each coefficient of the baseline's model.
    """
    ran = expect(result, Robustness, "kinreg.robustness").table.query("status == 'ran'")
    table = result.coefficients.sort_values("role", ascending=False, kind="stable")
    groups = list(table.groupby(["role", "coefficient"], sort=False))
    if not groups:
        raise KinregError(
            "This study has no coefficient to draw: no predictor is chosen or tested."
        )
    shown, classes = ran.head(MOST_VARIANTS), list(table["class"].unique())
    marks = np.where(shown["same_choice"], "", " †")
    names = [style.text(name, 34) for name in shown["variant"] + marks]
    height = 0.15 + rows_height(len(names), _row_height(names, len(classes)))
    panels = groups[:MOST_COEFFICIENTS]
    layout: dict[str, Any] = {"across": MOST_COEFFICIENTS, "height": height, "wide": True}
    with canvas(axes, result.simulated, len(panels), shared_rows=True, **layout) as drawing:
        for ax, ((role, column), rows) in zip(drawing.axes, panels, strict=True):
            _by_class(drawing, ax, _placed(rows, "variant", shown["variant"]), classes)
            if len(classes) == 1 and rows["low"].notna().iloc[0]:
                band = ax.axvspan(*rows[["low", "high"]].iloc[0], color=style.BAND, lw=0, zorder=0)
                drawing.key["baseline's 95% interval"] = band
            if rows["mean"].isna().all():
                ax.set_xticks([])
            name_rows(ax, names)
            ax.set_xlabel(style.symbol(column, 18) + "\n(tested)" * (role == "test"))
        facts = {
            "† another model is chosen": not shown["same_choice"].all(),
            f"The first {len(shown)} of {len(ran):,} variants": len(ran) > len(shown),
            f"{len(panels)} of {len(groups)} coefficients": len(groups) > len(panels),
            f"Not drawn: {len(result.table) - len(ran):,} unchanged or failed": len(result.table)
            > len(ran),
        }
        drawing.notes += [note for note, applies in facts.items() if applies]
    return drawing.figure


def attrition(result: Attrition, axes: Panels = None) -> Figure:
    """How the galaxies lost differ from those kept: a panel for each of the largest four cuts."""
    table = expect(result, Attrition, "kinreg.attrition").table
    cuts = result.cuts[result.cuts["cut"].isin(table["cut"])].drop_duplicates("cut")
    if cuts.empty:
        raise KinregError("No cut removed a galaxy, so there is nothing to draw.")
    largest = cuts.nlargest(MOST_CUTS, "removed").sort_index()
    order = table.loc[table["cut"].isin(largest["cut"]), "column"].unique()
    names = [style.symbol(name, 40 if len(largest) > 1 else 24) for name in order]
    height = 0.35 + rows_height(len(names), _row_height(names, 1) - 0.04)
    with canvas(axes, result.simulated, len(largest), height=height, shared_rows=True) as drawing:
        for ax, cut, removed in zip(drawing.axes, largest["cut"], largest["removed"], strict=True):
            rows = _placed(table[table["cut"] == cut], "column", order)
            # A flag that only the lost or only the kept have differs by infinitely many sd.
            gap, notable = rows["difference"].clip(-3, 3), rows["notable"]
            band = -NOTABLE_DIFFERENCE, NOTABLE_DIFFERENCE
            ax.axvspan(*band, color=style.BAND, linewidth=0, zorder=0)
            ax.hlines(
                rows["place"], 0, gap, np.where(notable, style.RED, style.GREY).tolist(), lw=0.9
            )
            (drawing.key["stands out"],) = ax.plot(
                gap[notable], rows["place"][notable], "s", color=style.RED, ms=3.5
            )
            (drawing.key["small, or within chance"],) = ax.plot(
                gap[~notable], rows["place"][~notable], "o", color=style.GREY, mfc="white", ms=3.5
            )
            name_rows(ax, names)
            ax.set(xlim=(-3.3, 3.3), xticks=[-2, 0, 2], xlabel="(lost − kept) / SD")
            ax.set_title(f"{style.text(cut, 22)}\n({removed:,} lost)")
        drawing.notes += ["Differences beyond 3 are drawn at 3"] * bool(
            table["difference"].abs().max() > 3
        )
    return drawing.figure
