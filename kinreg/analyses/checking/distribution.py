"""A measured outcome, such as λ, against its simulations."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from kinreg.checks import Distribution
from kinreg.drawing import style
from kinreg.drawing.canvas import Canvas, Panels, canvas, expect

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_BANDS = {"95%": ("2.5", "97.5", 0.3), "68%": ("16", "84", 0.55)}
_SERIES = {"mean": (style.ORANGE, "o"), "sd": (style.BLUE, "s")}


def distribution(check: Distribution, axes: Panels = None) -> Figure:
    """The outcome's histogram, then its mean and spread in the bins of each column."""
    binned = expect(check, Distribution, "check or validate on a model of λ").binned
    columns = list(binned["column"].unique())
    with canvas(axes, check.simulated, 1 + len(columns), across=3, height=2.0) as drawing:
        first, *others = drawing.axes
        _histogram(drawing, first, check.histogram)
        first.set(xlabel=style.label(check.outcome), ylabel="share of galaxies")
        for ax, column in zip(others, columns, strict=True):
            _statistics(drawing, ax, binned[binned["column"] == column])
            ax.set(xlabel=style.label(column, 22), ylabel="mean and spread")
    return drawing.figure


def _histogram(drawing: Canvas, ax: Axes, bins: pd.DataFrame) -> None:
    edges = np.append(bins["lower"], bins["upper"].iloc[-1])
    for name, (low, high, alpha) in _BANDS.items():
        drawing.key[f"simulated: {name}"] = ax.stairs(
            bins[f"simulated_q{high}"],
            edges,
            baseline=bins[f"simulated_q{low}"].to_numpy(),
            fill=True,
            color=style.ORANGE,
            alpha=alpha,
            linewidth=0,
        )
    drawing.key["observed"] = ax.stairs(bins["observed"], edges, color=style.INK, linewidth=0.9)


def _statistics(drawing: Canvas, ax: Axes, rows: pd.DataFrame) -> None:
    is_named = not (rows["upper"] > rows["lower"]).any()
    for statistic, (colour, marker) in _SERIES.items():
        bins = rows[rows["statistic"] == statistic]
        x = np.arange(len(bins)) if is_named else bins["centre"].to_numpy()
        for low, high, alpha in _BANDS.values():
            ends = bins[f"simulated_q{low}"], bins[f"simulated_q{high}"]
            ax.vlines(x, *ends, colour, lw=5, alpha=alpha)
        (drawing.key[f"observed {'spread' if statistic == 'sd' else statistic}"],) = ax.plot(
            x, bins["observed"], marker, color=style.INK, mfc="white", ms=3, mew=0.8
        )
        if is_named:
            style.name_bins(ax, bins["bin"])
    ax.set_ylim(bottom=0)
