"""How two catalogues differ on the galaxies that they share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kinreg.drawing import style
from kinreg.drawing.canvas import Canvas, Panels, canvas, expect
from kinreg.pooling import Calibration

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_PANELS = 12
_MOST_POINTS = 3000
_HALF_HEIGHT_IN_SCATTERS = 6


def zero_points(calibration: Calibration, axes: Panels = None) -> Figure:
    """Each pair's difference against its mean, with the offset and the trend.

    Parameters
    ----------
    calibration
        The result of `cross_calibrate`. Each of its first twelve columns gets a panel.
    axes
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import kinreg
    >>> exact = kinreg.load_survey("simulated")
    >>> noisy = kinreg.load_survey("simulated", errors={"log_mass": 0.1})
    >>> len(zero_points(kinreg.cross_calibrate(exact, noisy, columns=["log_mass"])).axes)
    1
    """
    table = expect(calibration, Calibration, "cross_calibrate").table[:_MOST_PANELS]
    with canvas(axes, calibration.simulated, len(table), across=3, height=2.0) as drawing:
        drawing.notes.append(f"Differences are {calibration.other} less {calibration.reference}")
        for ax, (name, row) in zip(drawing.axes, table.iterrows(), strict=True):
            _panel(drawing, ax, calibration.pairs[calibration.pairs["column"] == name], row)
            ax.set(xlabel=style.label(str(name), 22), ylabel="difference")
    return drawing.figure


def _panel(drawing: Canvas, ax: Axes, pairs: pd.DataFrame, row: pd.Series) -> None:
    pairs = pairs[:: -(-len(pairs) // _MOST_POINTS)]
    mean = (pairs["other"] + pairs["reference"]) / 2
    difference = pairs["other"] - pairs["reference"]
    reach = max(_HALF_HEIGHT_IN_SCATTERS * row["scatter"], row["spread"] / 10) or 1.0
    low, high = min(row["offset"] - reach, 0), max(row["offset"] + reach, 0)
    inside = difference.between(low, high)
    look: dict[str, Any] = {
        "ls": "none",
        "ms": 1.5 if len(pairs) > 200 else 3,
        "mew": 0,
        "rasterized": True,
    }
    points = ax.plot(mean[inside], difference[inside], "o", color=style.GREY, **look)
    drawing.key["one galaxy"] = points[0]
    ends = np.array([mean[inside].min(), mean[inside].max()])
    if not inside.all():
        edge = mean[~inside].clip(*ends), difference[~inside].clip(low, high)
        drawing.key["off the scale"] = ax.plot(*edge, "x", ms=3, color=style.ORANGE)[0]
    ax.axhline(0, color=style.INK, lw=0.6)
    band = row["offset"] - 2 * row["error"], row["offset"] + 2 * row["error"]
    drawing.key["offset, ± 2 errors"] = (
        ax.axhspan(*band, color=style.BLUE, alpha=0.25, lw=0),
        ax.axhline(row["offset"], color=style.BLUE),
    )
    trend = row["offset"] + row["trend"] * (ends - row["centre"])
    (drawing.key["trend"],) = ax.plot(ends, trend, color=style.RED, ls="--")
