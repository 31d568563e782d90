"""Probability against one predictor."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kinreg.analyses import CriticalMass
from kinreg.analyses.curves import probability_curve, typical_galaxy
from kinreg.errors import KinregError, suggest
from kinreg.figures import style
from kinreg.figures.canvas import Panels, canvas, expect
from kinreg.figures.points import continuous_inputs
from kinreg.model.fit import Fit

_NO_BAND = "No band: a coefficient is unbounded"


def probability(
    fit: Fit,
    ax: Axes | None = None,
    *,
    column: str | None = None,
    at: Mapping[str, Any] | None = None,
) -> Figure:
    """The probability of each class against `column`, by default the first, with a 95% band.

    Other inputs are held at those of a typical slow rotator, or at the values in `at`. For two
    classes one of those may be a list, which gives a curve for each value.
    """
    choices = continuous_inputs(expect(fit, Fit, "kinreg.fit"))
    column = column or next(iter(choices), None)
    if column is None or column not in choices:
        advice = suggest(column, choices) if column and choices else "This model has none."
        raise KinregError(f"column must be a continuous input of the model. {advice}")
    held = typical_galaxy(fit.problem, column)
    if strangers := [name for name in at or {} if name not in held]:
        raise KinregError(f"at takes the model's other inputs. {suggest(strangers[0], held)}")
    held |= at or {}
    varied = {name: held.pop(name) for name in list(held) if np.ndim(held[name])}
    binary = fit.card.family == "logistic"
    if len(varied) > binary:
        raise KinregError("Only one input can take a list of values, and only for two classes.")
    with canvas(ax, fit.card.simulated, height=2.4) as drawing:
        ax = drawing.ax
        for name, values in varied.items():
            for series, value in enumerate(values):
                curve = probability_curve([fit], column, held | {name: value})
                drawing.key[f"{style.symbol(name)} = {style.text(_value(value))}"] = _curve(
                    ax, curve, series
                )
        if not varied:
            for kind, curve in probability_curve([fit], column, held).groupby("class", sort=False):
                look = fit.classes.index(kind)
                drawing.key[style.text(kind)] = _curve(ax, curve, look, solid=binary)
            if binary:
                drawing.key.clear()
        what = style.share("slow", "probability") if binary else "probability"
        ax.set(
            xlim=fit.card.ranges[column], ylim=(0, 1), xlabel=style.label(column, 50), ylabel=what
        )
        drawing.notes += _held(held) + [_NO_BAND] * (not fit.has_intervals)
    return drawing.figure


def _curve(ax: Axes, curve: pd.DataFrame, series: int, solid: bool = False) -> Any:
    look: dict[str, Any] = style.line(series) | ({"linestyle": "-"} if solid else {})
    band = curve["value"], curve["low"], curve["high"]
    ax.fill_between(*band, color=look["color"], alpha=0.18, linewidth=0)
    return ax.plot(curve["value"], curve["p"], **look)[0]


def _value(value: Any) -> str:
    return value if isinstance(value, str) else f"{value:.3g}".replace("-", "−")


def _held(held: Mapping[str, Any]) -> list[str]:
    # Non-breaking spaces keep each name on the line of its value.
    values = ", ".join(f"{name}\u00a0=\u00a0{_value(value)}" for name, value in held.items())
    return [f"At {values}"] * bool(held)


def critical_mass(result: CriticalMass, axes: Panels = None) -> Figure:
    """The probability under each shape, a panel for each class, and then the scan over breaks."""
    classes = list(
        expect(result, CriticalMass, "kinreg.critical_mass").curves.groupby("class", sort=False)
    )
    xlabel = style.label(result.column)
    with canvas(axes, result.simulated, len(classes) + 1, across=3, height=2.2) as drawing:
        *panels, scan = drawing.axes
        for ax, (kind, curves) in zip(panels, classes, strict=True):
            for series, (shape, curve) in enumerate(curves.groupby("model", sort=False)):
                drawing.key[shape] = _curve(ax, curve, series)
            ax.set(ylim=(0, 1), xlabel=xlabel, ylabel=style.share(kind, "probability"))
            ax.margins(x=0)
        scan.plot(
            result.scan["break"], result.scan["likelihood_ratio"], "o-", color=style.INK, ms=3
        )
        best = f"best break ({result.best_break:g}, $p$ = {result.p_value:.2g})"
        drawing.key[best] = scan.axvline(result.best_break, color=style.GREY, ls=":")
        if result.verdict:
            shade = scan.axvspan(*result.break_interval, color=style.BAND, linewidth=0, zorder=0)
            drawing.key["its 95% interval"] = shade
        scan.set(xlabel=f"break in {xlabel}", ylabel=r"$2\,\Delta\ln L$ over a straight line")
        scan.set_ylim(bottom=0)
        drawing.notes += _held(result.held_at)
        drawing.notes += [_NO_BAND] * bool(result.curves["low"].isna().any())
    return drawing.figure
