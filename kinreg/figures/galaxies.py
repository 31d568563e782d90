"""The galaxies as points in planes of their properties."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from kinreg import wording as say
from kinreg.classification.classifying import lambda_column
from kinreg.drawing import style
from kinreg.drawing.canvas import Canvas, Panels, canvas
from kinreg.errors import KinregError
from kinreg.figures.points import Galaxies, dots
from kinreg.interfaces.boundary import Boundary
from kinreg.registry import Choice, create


def sample(
    data: Any,
    axes: Panels = None,
    *,
    columns: Iterable[str] | None = None,
    outcome: str | None = None,
) -> Figure:
    """The galaxies in the planes of three `columns`, with each class's marginal distributions.

    Parameters
    ----------
    data
        A classified Sample or table, a Fit or a Search.
    axes
        Where to draw. By default a new figure.
    columns
        Three make two panels, and two make one. By default mass, SFR and density.
    outcome
        A table's column of classes. By default the one that `classify` made.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import kinreg
    >>> table = kinreg.classify(kinreg.load_survey("simulated", n=300))
    >>> len(sample(table, columns=["log_mass", "log_re"]).axes)
    1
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
    for code, (edges, heights) in galaxies.histograms(values).items():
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


def _padded(values: np.ndarray) -> tuple[float, float]:
    low, high = np.nanmin(values), np.nanmax(values)
    margin = 0.04 * (high - low) or 0.5
    return low - margin, high + margin


def spin_plane(
    data: Any,
    ax: Axes | None = None,
    *,
    boundary: Choice[Boundary] | None = None,
    outcome: str | None = None,
) -> Figure:
    """The λ that was classified against ellipticity, with the boundary between the classes.

    Parameters
    ----------
    data
        A classified Sample or table, a Fit or a Search.
    ax
        Where to draw. By default a new figure.
    boundary
        The one to draw. By default the one that classified these galaxies.
    outcome
        A table's column of classes. By default the one that `classify` made.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import kinreg
    >>> table = kinreg.classify(kinreg.load_survey("simulated", n=300))
    >>> figure = spin_plane(table, boundary="emsellem2011")
    """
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
