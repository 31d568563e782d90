"""Predicted against observed classes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kinreg.analyses.checking.distribution import distribution
from kinreg.checks import Agreement, Distribution
from kinreg.drawing import marks, style
from kinreg.drawing.canvas import Canvas, Panels, canvas, expect

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MADE_BY = "Fit.check or Model.validate"
_CALIBRATION_TICKS = 0, 0.01, 0.05, 0.2, 0.5, 1
_BOX: dict[str, Any] = {"facecolor": "#F7DCA0", "edgecolor": style.ORANGE}


def predictive_checks(check: Agreement | Distribution, axes: Panels = None) -> Figure:
    """Simulated classes against those observed: their number, then a panel for each column.

    With several classes, each has such a set of panels. A model of λ gets its distribution.

    Parameters
    ----------
    check
        The result of `Fit.check` or `Model.validate`.
    axes
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import kinreg
    >>> table = kinreg.classify(kinreg.load_survey("simulated", n=300))
    >>> len(predictive_checks(kinreg.fit(table, predictors=["log_mass"]).check()).axes)
    2
    """
    if isinstance(check, Distribution):
        return distribution(check, axes)
    expect(check, Agreement, _MADE_BY)
    columns, classes = list(check.binned["column"].unique()), check.classes
    each = 1 + len(columns)
    across = 3 if len(classes) == 1 or each > 5 else each
    height = 2.0 if len(classes) == 1 else 1.6
    with canvas(
        axes, check.simulated, each * len(classes), across=across, height=height
    ) as drawing:
        panels = iter(drawing.axes)
        for kind, counts in zip(classes, check.counts.values, strict=True):
            observed = check.overall.set_index("class").loc[kind, "count"]
            _total(drawing, next(panels), kind, counts, observed)
            own = check.binned[check.binned["class"] == kind]
            for column in columns:
                _binned(drawing, ax := next(panels), own[own["column"] == column])
                ax.set(xlabel=style.label(column, 22), ylabel=style.share(kind))
                if len(classes) > 1 and across == each:  # the row's first panel names the class
                    ax.set_ylabel("fraction")
    return drawing.figure


def validation(result: Agreement | Distribution, axes: Panels = None) -> Figure:
    """`predictive_checks` on a survey that the model was not fitted to.

    Parameters
    ----------
    result
        The result of `Model.validate`.
    axes
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import kinreg
    >>> table = kinreg.classify(kinreg.load_survey("simulated", n=300))
    >>> other = kinreg.classify(kinreg.load_survey("simulated", n=300, seed=2))
    >>> figure = validation(kinreg.fit(table, predictors=["log_mass"]).validate(other))
    """
    return predictive_checks(result, axes)


def _total(drawing: Canvas, ax: Axes, kind: str, counts: np.ndarray, observed: int) -> None:
    from matplotlib.ticker import MaxNLocator

    # Bins hold equally many whole numbers, or the histogram would look like a comb.
    step = np.ceil((np.ptp(counts) + 1) / 30)
    edges = np.arange(counts.min() - 0.5, counts.max() + step, step)
    ax.stairs(np.histogram(counts, edges)[0], edges, fill=True, color=style.ORANGE)
    drawing.key["observed number"] = ax.axvline(observed, color=style.INK)
    number = "number of slow rotators" if kind == "slow" else style.text(f"{kind} galaxies", 30)
    ax.set(xlabel=number, ylabel="simulations", yticks=[])
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))


def _binned(drawing: Canvas, ax: Axes, bins: pd.DataFrame) -> None:
    """Boxes hold 68% of the simulations, and whiskers all of them."""
    from matplotlib.collections import PolyCollection
    from matplotlib.patches import Patch

    is_named = not (bins["upper"] > bins["lower"]).any()
    x = np.arange(len(bins)) if is_named else bins["centre"].to_numpy()
    half = 0.25 * (1 if is_named else (bins["upper"] - bins["lower"]).median())
    low, middle, high = (bins[f"simulated_q{point}"].to_numpy() for point in (16, 50, 84))
    ax.vlines(x, bins["simulated_min"], bins["simulated_max"], style.ORANGE, lw=0.7)
    corners = np.array([[x - half, low], [x + half, low], [x + half, high], [x - half, high]])
    boxes = PolyCollection([*corners.transpose(2, 0, 1)], zorder=2, **_BOX)
    ax.add_collection(boxes)
    ax.hlines(middle, x - half, x + half, style.ORANGE, lw=0.9)
    drawing.key["observed fraction"] = marks.observed_points(ax, x, bins)
    drawing.key["simulated: 68% and range"] = Patch(**_BOX)
    if is_named:
        style.name_bins(ax, bins["bin"])


def calibration(result: Agreement, ax: Axes | None = None) -> Figure:
    """Observed fraction against predicted probability, on square-root scales for rare classes.

    Parameters
    ----------
    result
        The result of `Fit.check` or `Model.validate`.
    ax
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import kinreg
    >>> table = kinreg.classify(kinreg.load_survey("simulated", n=300))
    >>> figure = calibration(kinreg.fit(table, predictors=["log_mass"]).check())
    """
    table = expect(result, Agreement, _MADE_BY).calibration
    with canvas(ax, result.simulated, height=2.9) as drawing:
        ax = drawing.ax
        (ideal,) = ax.plot([0, 1], [0, 1], color=style.GREY, linestyle="--", linewidth=0.8)
        for kind, bins in table.groupby("class", sort=False):
            series = style.class_series(kind, result.classes)
            drawing.key[style.text(kind)] = marks.observed_points(
                ax, bins["predicted"], bins, series
            )
        drawing.key["perfect calibration"] = ideal
        ax.set_xscale("function", functions=(_root, _square))
        ax.set_yscale("function", functions=(_root, _square))
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_ticks(_CALIBRATION_TICKS, [f"{tick:g}" for tick in _CALIBRATION_TICKS])
        ax.set(xlim=(-0.001, 1.05), ylim=(-0.001, 1.05))
        ax.set(xlabel="predicted probability", ylabel="observed fraction")
    return drawing.figure


def _root(values: np.ndarray) -> np.ndarray:
    return np.sign(values) * np.sqrt(np.abs(values))


def _square(values: np.ndarray) -> np.ndarray:
    return values * np.abs(values)
