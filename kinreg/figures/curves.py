"""Probability against one predictor."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from kinreg.analyses.curves import continuous_inputs, probability_curve, typical_galaxy
from kinreg.drawing import marks, style
from kinreg.drawing.canvas import canvas, expect
from kinreg.errors import KinregError, suggest
from kinreg.model.fit import Fit

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def probability(
    fit: Fit,
    ax: Axes | None = None,
    *,
    column: str | None = None,
    at: Mapping[str, Any] | None = None,
) -> Figure:
    """Each class's probability, or the mean outcome, against `column`, with a 95% band.

    Parameters
    ----------
    fit
        The result of `kinreg.fit`.
    ax
        Where to draw. By default a new figure.
    column
        A continuous input. By default the first.
    at
        Values of other inputs, in place of a typical slow rotator's. For two classes one may be a
        list, which gives a curve for each value.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import kinreg
    >>> table = kinreg.classify(kinreg.load_survey("simulated", n=300))
    >>> fit = kinreg.fit(table, predictors=["log_mass", "log_sfr"])
    >>> len(probability(fit, at={"log_sfr": [-1, 0]}).axes[0].lines)
    2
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
    binary = len(fit.classes) <= 2
    if len(varied) > binary:
        raise KinregError("Only one input can take a list of values, and only for two classes.")
    with canvas(ax, fit.card.simulated, height=2.4) as drawing:
        ax = drawing.ax
        for name, values in varied.items():
            for series, value in enumerate(values):
                curve = probability_curve([fit], column, held | {name: value})
                drawing.key[f"{style.symbol(name)} = {style.text(marks.number(value))}"] = (
                    marks.curve(ax, curve, series)
                )
        if not varied:
            for kind, curve in probability_curve([fit], column, held).groupby("class", sort=False):
                look = fit.classes.index(kind) if fit.classes else 0
                drawing.key[style.text(kind)] = marks.curve(ax, curve, look, solid=binary)
            if binary:
                drawing.key.clear()
        axis = marks.outcome_axis(fit.classes[-1] if fit.classes else "", fit)
        ax.set(xlim=fit.card.ranges[column], xlabel=style.label(column, 50), **axis)
        if not binary:
            ax.set_ylabel("probability")
        drawing.notes += marks.held(held)
        if not fit.has_intervals:
            drawing.notes.append(marks.NO_BAND)
    return drawing.figure
