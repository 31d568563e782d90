"""The sample itself. `data` is a classified Sample or table, a Fit or a Search."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from kinreg import wording as say
from kinreg.checks import binned_fractions
from kinreg.classification.classifying import lambda_column
from kinreg.drawing import style
from kinreg.drawing.canvas import Canvas, Panels, canvas
from kinreg.drawing.marks import observed_points
from kinreg.errors import KinregError
from kinreg.figures.points import Galaxies, dots
from kinreg.interfaces.boundary import Boundary
from kinreg.registry import Choice, create

MOST_PROPERTIES = 12
_BINS = 24


def sample(
    data: Any,
    axes: Panels = None,
    *,
    columns: Iterable[str] | None = None,
    outcome: str | None = None,
) -> Figure:
    """The galaxies in the planes of three `columns`, with each class's marginal distributions.

    By default they are mass, SFR and density, in two panels. Two columns make one panel.
    """
    galaxies = Galaxies.of(data, outcome)
    names = galaxies.properties(columns)[:3]
    if len(names) < 2:
        raise KinregError("This figure needs two continuous columns. Name them in columns=.")
    planes = [(names[0], names[1]), (names[-1], names[1])][: len(names) - 1]
    with canvas(axes, galaxies.sample.simulated, len(planes), height=2.9) as drawing:
        drawn = galaxies.drawn(drawing)
        for ax, (x, y) in zip(drawing.axes, planes, strict=True):
            third = [name for name in names if name not in (x, y)]
            if third and len(galaxies.labels.classes) == 2:
                _shaded_plane(drawing, ax, galaxies, drawn, x, y, third[0])
            else:
                _plane(drawing, ax, galaxies, drawn, x, y)
            _marginals(ax, galaxies, x, "vertical")
            _marginals(ax, galaxies, y, "horizontal")
            ax.set(xlabel=style.label(x, 40), ylabel=style.label(y, 40))
    return drawing.figure


def _plane(
    drawing: Canvas, ax: Axes, galaxies: Galaxies, drawn: Mapping[int, np.ndarray], *names: str
) -> None:
    x, y = map(galaxies.values, names)
    for code, rows in drawn.items():
        (drawing.key[galaxies.name(code)],) = ax.plot(x[rows], y[rows], **dots(code, len(rows)))


def _shaded_plane(
    drawing: Canvas, ax: Axes, galaxies: Galaxies, drawn: Mapping[int, np.ndarray], *names: str
) -> None:
    """The third column sets the fill, so a class shows in its marker and outline."""
    x, y, z = map(galaxies.values, names)
    shades: dict[str, Any] = {"cmap": "cividis", "norm": Normalize(*np.nanpercentile(z, [2, 98]))}
    for code, rows in drawn.items():
        look = dots(code, len(rows))
        size, edge = look["markersize"] + 0.3, look["color"]
        points = ax.scatter(
            *(x[rows], y[rows], size**2, z[rows]),
            marker=look["marker"],
            edgecolors=edge,
            linewidths=0.17 * size if code else 0,
            plotnonfinite=True,
            rasterized=look["rasterized"],
            **shades,
        )
        points.set_cmap(points.get_cmap().with_extremes(bad=style.PALE))
        # The line is that of the class's histograms.
        fill: dict[str, Any] = {"mfc": "white"} if code else {"mfc": style.GREY, "mew": 0}
        drawing.key[galaxies.name(code)] = Line2D([], [], marker=look["marker"], color=edge, **fill)
    bar = ax.figure.colorbar(points, ax=ax, label=style.label(names[2], 40), aspect=30, pad=0.02)
    bar.ax.locator_params(nbins=5)


def _marginals(ax: Axes, galaxies: Galaxies, column: str, orientation: Any) -> None:
    """Histograms of one height just outside the frame. They need no Axes of their own."""
    values, upright = galaxies.values(column), orientation == "vertical"
    for code, (edges, heights) in _histograms(galaxies, values).items():
        ax.stairs(
            *(1.015 + 0.15 * heights, edges),
            baseline=1.015,
            orientation=orientation,
            transform=ax.get_xaxis_transform() if upright else ax.get_yaxis_transform(),
            color=dots(code, 1)["color"],
            linewidth=0.9,
            clip_on=False,
        )
    (ax.set_xlim if upright else ax.set_ylim)(*_padded(values))


def _histograms(galaxies: Galaxies, values: np.ndarray) -> dict[int, tuple[Any, Any]]:
    """Each class's edges and counts, as shares of its fullest bin."""
    known = ~np.isnan(values)
    edges = np.histogram_bin_edges(values[known], _BINS if len(values) > 500 else _BINS // 2)
    counts = {
        code: np.histogram(values[known & (galaxies.y == code)], edges)[0]
        for code in np.unique(galaxies.y[known])
    }
    return {code: (edges, count / count.max()) for code, count in counts.items()}


def _padded(values: np.ndarray) -> tuple[float, float]:
    low, high = np.nanmin(values), np.nanmax(values)
    margin = 0.04 * (high - low) or 0.5
    return low - margin, high + margin


def class_fractions(
    data: Any,
    axes: Panels = None,
    *,
    columns: Iterable[str] | None = None,
    outcome: str | None = None,
) -> Figure:
    """Class against each of `columns`, a panel each, with binned fractions and 68% intervals."""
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
    rng, histograms = np.random.default_rng(0), _histograms(galaxies, x)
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


def spin_plane(
    data: Any,
    ax: Axes | None = None,
    *,
    boundary: Choice[Boundary] | None = None,
    outcome: str | None = None,
) -> Figure:
    """The λ that was classified against ellipticity, with the boundary that the data remember."""
    galaxies = Galaxies.of(data, outcome)
    spin, own = lambda_column(galaxies.sample), galaxies.sample.conventions.label
    if boundary is None and own is not None:
        boundary = {"name": own.boundary, **own.options}
    rule = None if boundary is None else create(Boundary, boundary)
    with canvas(ax, galaxies.sample.simulated, height=2.9) as drawing:
        _plane(drawing, drawing.ax, galaxies, galaxies.drawn(drawing), "ellipticity", spin)
        if rule is not None and (outline := rule.outline()) is not None:
            (drawing.key[style.text(say.plugin(rule))],) = drawing.ax.plot(
                *outline, color=style.INK
            )
        drawing.ax.set(xlim=(0, 1), ylim=(0, 1), ylabel=style.label(spin))
        drawing.ax.set_xlabel(f"ellipticity {style.label('ellipticity')}")
    return drawing.figure
