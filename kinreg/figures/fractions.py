"""Class against each property of the galaxies."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kinreg.checks import binned_fractions
from kinreg.drawing import style
from kinreg.drawing.canvas import Canvas, Panels, canvas
from kinreg.drawing.marks import observed_points
from kinreg.errors import KinregError
from kinreg.figures.points import Galaxies, dots

MOST_PROPERTIES = 12


def class_fractions(
    data: Any,
    axes: Panels = None,
    *,
    columns: Iterable[str] | None = None,
    outcome: str | None = None,
) -> Figure:
    """Class against each of `columns`, a panel each, with binned fractions and 68% intervals.

    Parameters
    ----------
    data
        A classified Sample or table, a Fit or a Search.
    axes
        Where to draw. By default a new figure.
    columns
        By default up to twelve: a model's own inputs, and the usual ones.
    outcome
        A table's column of classes. By default the one that `classify` made.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import kinreg
    >>> table = kinreg.classify(kinreg.load_survey("simulated", n=300))
    >>> len(class_fractions(table, columns=["log_mass", "log_re"]).axes)
    2
    """
    galaxies = Galaxies.of(data, outcome)
    names, classes = galaxies.properties(columns), galaxies.labels.classes
    if not names:
        raise KinregError("This figure needs a continuous column. Name one in columns=.")
    names = names[:MOST_PROPERTIES] if columns is None else names
    binned = binned_fractions(galaxies.sample, names, outcome=galaxies.labels)
    binary = classes == ("fast", "slow")
    simulated, height = galaxies.sample.simulated, 1.75 if len(names) > 2 else 2.4
    with canvas(axes, simulated, len(names), height=height, shared_rows=True) as drawing:
        drawn = galaxies.drawn(drawing) if binary else {}
        for ax, name in zip(drawing.axes, names, strict=True):
            bins = binned[binned["column"] == name]
            if binary:
                _strips(drawing, ax, galaxies, drawn, galaxies.values(name))
                drawing.key["binned fraction"] = observed_points(ax, bins["centre"], bins)
            else:
                _fraction_lines(drawing, ax, galaxies, bins)
            ax.set(xlabel=style.label(name), yticks=[0, 0.25, 0.5, 0.75, 1])
            ax.set_ylim((-0.16, 1.16) if binary else (-0.04, 1.04))
            if axes is not None or ax.get_subplotspec().is_first_col():  # type: ignore[union-attr]
                ax.set_ylabel(style.share("slow") if binary else "fraction")
    return drawing.figure


def _strips(
    drawing: Canvas, ax: Axes, galaxies: Galaxies, drawn: Mapping[int, np.ndarray], x: np.ndarray
) -> None:
    """Fast rotators jittered below 0 and slow ones above 1, each facing its histogram."""
    rng, histograms = np.random.default_rng(0), galaxies.histograms(x)
    for code in (code for code in (0, 1) if code in histograms):
        rows, outward, (edges, heights) = drawn[code], 2 * code - 1, histograms[code]
        look = dots(code, 5 * len(rows)) | {"rasterized": dots(code, len(rows))["rasterized"]}
        jitter = code + outward * rng.uniform(0.04, 0.13, len(rows))
        ax.plot(x[rows], jitter, **look)
        drawing.key[galaxies.name(code)] = ax.stairs(
            code - outward * 0.25 * heights,
            edges,
            baseline=code,
            fill=True,
            alpha=0.25,
            color=look["color"],
        )


def _fraction_lines(drawing: Canvas, ax: Axes, galaxies: Galaxies, bins: pd.DataFrame) -> None:
    for code, kind in enumerate(galaxies.labels.classes):
        own, colour = bins[bins["class"] == kind], style.colour(code)
        band = own["observed_q16"], own["observed_q84"]
        ax.fill_between(own["centre"], *band, color=colour, alpha=0.15, linewidth=0)
        (drawing.key[galaxies.name(code)],) = ax.plot(
            own["centre"], own["observed"], marker=style.marker(code), markersize=3, color=colour
        )
