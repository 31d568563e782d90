"""Marks that several figures use: rows of intervals, curves with bands, and binned points."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from kinreg import wording as say
from kinreg.drawing import style
from kinreg.drawing.canvas import Canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes

NO_BAND = "No band: a coefficient is unbounded"
_BOUND = "Dotted: the prior sets it, and an arrow starts at the data's bound"
_NOT_FINITE = "no finite estimate"


def rows_height(rows: int, each: float = 0.22) -> float:
    return 0.65 + each * max(rows, 3)


def name_rows(ax: Axes, names: Iterable[str]) -> None:
    """Label the rows 0, 1, ... from the top down."""
    names = list(names)
    ax.set_yticks(range(len(names)), names, linespacing=style.LEADING)
    ax.set_ylim(max(len(names), 1) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def row_height(names: Iterable[str], series: int) -> float:
    """Room for the tallest label, and for each series."""
    lines = max((name.count("\n") + 1 for name in names), default=1)
    return max(0.08 + 0.13 * lines, 0.08 + 0.09 * series)


def _forest(ax: Axes, rows: pd.DataFrame, series: int, slot: tuple[int, int] = (0, 1)) -> Any:
    """Each row's `mean` and `low` to `high` at its `place`, shifted to one of several slots."""
    y, colour = rows["place"] + 0.7 * ((slot[0] + 0.5) / slot[1] - 0.5), style.colour(series)
    if "bound" in rows and (is_bound := rows["bound"] != "").any():
        _bounds(ax, y[is_bound], rows[is_bound], colour)
        y, rows = y[~is_bound], rows[~is_bound]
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


def _bounds(ax: Axes, places: pd.Series, rows: pd.DataFrame, colour: str) -> None:
    """An arrow from the end that the data set, towards the one that the prior sets."""
    for place, row in zip(places, rows.to_dict("records"), strict=True):
        tip = {"lower": ">", "upper": "<"}.get(row["bound"])
        ends = (row["limit"], row["mean"]) if tip else (row["low"], row["high"])
        ax.plot(ends, [place] * 2, color=colour, lw=0.9, ls=":")
        if tip:
            ax.plot(ends[0], place, "|", color=colour, ms=6, mew=1.2)
            ax.plot(ends[1], place, tip, color=colour, ms=4)


def by_class(drawing: Canvas, ax: Axes, rows: pd.DataFrame, classes: list[str]) -> None:
    """Rows of intervals, with a series for each of the `classes` that have coefficients."""
    ax.axvline(0, color=style.GREY, linewidth=0.6, zorder=0.9)
    for position, kind in enumerate(classes):
        points = _forest(ax, rows[rows["class"] == kind], position + 1, (position, len(classes)))
        if len(classes) > 1:
            drawing.key[style.text(kind)] = points
    if "bound" in rows and (rows["bound"] != "").any() and _BOUND not in drawing.notes:
        drawing.notes.append(_BOUND)


def placed(rows: pd.DataFrame, column: str, order: Iterable[Any]) -> pd.DataFrame:
    return rows.assign(place=pd.Index(order).get_indexer(rows[column])).query("place >= 0")


def curve(ax: Axes, points: pd.DataFrame, series: int, solid: bool = False) -> Any:
    look: dict[str, Any] = style.line(series) | ({"linestyle": "-"} if solid else {})
    band = points["value"], points["low"], points["high"]
    ax.fill_between(*band, color=look["color"], alpha=0.18, linewidth=0)
    return ax.plot(points["value"], points["p"], **look)[0]


def number(value: Any) -> str:
    return value if isinstance(value, str) else f"{value:.3g}".replace("-", "−")


def held(inputs: Mapping[str, Any]) -> list[str]:
    """A note that gives the values at which a model's other inputs are held."""
    # Non-breaking spaces keep each name on the line of its value.
    named = (f"{say.quantity(name)}={number(value)}" for name, value in inputs.items())
    values = ", ".join(text.replace("=", " = ", 1).replace(" ", "\u00a0") for text in named)
    return [f"At {values}"] if inputs else []


def observed_points(ax: Axes, x: Any, bins: pd.DataFrame, series: int | None = None) -> Any:
    """Observed fractions with their binomial intervals, as a legend's entry."""
    colour = style.INK if series is None else style.colour(series)
    ax.vlines(x, bins["observed_q16"], bins["observed_q84"], colour, lw=0.8, zorder=3)
    look = {"marker": style.marker(series or 0), "markersize": 3.5, "markerfacecolor": "white"}
    return ax.plot(x, bins["observed"], ls="none", color=colour, mew=0.8, zorder=4, **look)[0]  # type: ignore[arg-type]


def outcome_axis(kind: str, model: Any) -> dict[str, Any]:
    """The limits and label of an axis that shows a class's probability, or the mean outcome."""
    if model.classes:
        return {"ylim": (0, 1), "ylabel": style.share(kind, "probability")}
    return {"ylabel": f"mean {style.label(model.card.labels.outcome)}"}
