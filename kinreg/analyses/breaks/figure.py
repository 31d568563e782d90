"""The shapes of a trend, and the scan over breaks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kinreg import wording as say
from kinreg.analyses.breaks.result import CriticalMass
from kinreg.drawing import marks, style
from kinreg.drawing.canvas import Panels, canvas, expect

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def critical_mass(result: CriticalMass, axes: Panels = None) -> Figure:
    """The probability under each shape, a panel for each class, and then the scan over breaks.

    Parameters
    ----------
    result
        The result of `kinreg.critical_mass`.
    axes
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import kinreg
    >>> table = kinreg.classify(kinreg.load_survey("simulated", n=300))
    >>> len(critical_mass(kinreg.critical_mass(table, predictors=[], simulations=39)).axes)
    2
    """
    classes = list(
        expect(result, CriticalMass, "kinreg.critical_mass").curves.groupby("class", sort=False)
    )
    xlabel = style.label(result.column)
    with canvas(axes, result.simulated, len(classes) + 1, across=3, height=2.2) as drawing:
        *panels, scan = drawing.axes
        for ax, (kind, curves) in zip(panels, classes, strict=True):
            for series, (shape, curve) in enumerate(curves.groupby("model", sort=False)):
                drawing.key[shape] = marks.curve(ax, curve, series)
            ax.set(xlabel=xlabel, **marks.outcome_axis(kind, result.fits["linear"]))
            ax.margins(x=0)
        scan.plot(
            result.scan["break"], result.scan["likelihood_ratio"], "o-", color=style.INK, ms=3
        )
        best = f"best break ({result.best_break:g}, {say.p_value(result.p_value, result.least_p)})"
        drawing.key[best] = scan.axvline(result.best_break, color=style.GREY, ls=":")
        if result.verdict:
            shade = scan.axvspan(*result.break_interval, color=style.BAND, linewidth=0, zorder=0)
            drawing.key["its 95% interval"] = shade
        scan.set(xlabel=f"break in {xlabel}", ylabel=r"$2\,\Delta\ln L$ over a straight line")
        scan.set_ylim(bottom=0)
        drawing.notes += marks.held(result.held_at)
        if result.curves["low"].isna().any():
            drawing.notes.append(marks.NO_BAND)
    return drawing.figure
