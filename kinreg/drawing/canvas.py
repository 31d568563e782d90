"""Where a figure is drawn: on the caller's Axes, or on a new Figure that pyplot never sees."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np

from kinreg.drawing import style
from kinreg.errors import KinregError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

T = TypeVar("T")
Panels: TypeAlias = "Sequence[Axes] | np.ndarray | None"

SIMULATED = "Simulated data"
_STEPS = 1, 2, 5, 10
_NOTE: dict[str, Any] = {"size": 7.5, "color": style.GREY}
_LETTERS_PER_INCH = 19


@dataclass
class Canvas:
    figure: Figure
    axes: list[Axes]
    notes: list[str] = field(default_factory=list)
    """What the reader must know, such as that the data are simulated. Plain text."""
    key: dict[str, Any] = field(default_factory=dict)
    """The legend: each label with an artist, or a tuple of them."""

    @property
    def ax(self) -> Axes:
        return self.axes[0]


def expect(result: Any, kind: type[T], call: str) -> T:
    """`result`, if it is what the figure draws."""
    if not isinstance(result, kind):
        raise KinregError(f"This figure needs the result of {call}, not {type(result).__name__}.")
    return result


@contextmanager
def canvas(
    given: Axes | Panels,
    simulated: bool,
    panels: int = 1,
    *,
    across: int = 4,
    height: float = 2.3,
    wide: bool = False,
    shared_rows: bool = False,
) -> Iterator[Canvas]:
    """`panels` Axes in rows of at most `across`, each `height` inches tall.

    The notes and the legend are added on leaving. matplotlib's settings are restored.
    """
    import matplotlib.style
    from matplotlib.ticker import MaxNLocator

    from kinreg.drawing.notebook import NotebookFigure  # a subclass of matplotlib's

    notes = [SIMULATED] if simulated else []
    if given is not None:
        with matplotlib.rc_context({"text.usetex": False, "text.parse_math": True}):
            yield (drawing := _borrowed(given, panels, notes))
            _annotate_axes(drawing)
        return
    with matplotlib.style.context(["default", style.RC]):
        rows = math.ceil(panels / across)
        across = math.ceil(panels / rows)
        size = style.PAGE if wide or across > 1 else style.COLUMN, rows * height
        figure = NotebookFigure(size, layout="constrained")
        grid = figure.add_gridspec(rows, across)
        first = 1 + rows * across - panels  # the first panel widens, to leave no gap
        cells = [grid[0, :first], *(grid[cell] for cell in range(first, rows * across))]
        axes = [figure.add_subplot(cell) for cell in cells]
        for cell, ax in zip(cells, axes, strict=True):
            ax.xaxis.set_major_locator(MaxNLocator(7 if across < 3 else 5, steps=_STEPS))
            ax.yaxis.set_major_locator(MaxNLocator(6, steps=_STEPS))
            if shared_rows and not cell.is_first_col():
                ax.tick_params(labelleft=False)
        yield (drawing := Canvas(figure, axes, notes))
        _annotate_figure(drawing)


def _borrowed(given: Any, panels: int, notes: list[str]) -> Canvas:
    from matplotlib.axes import Axes

    axes = list(np.ravel(np.array(given, dtype=object)))
    if len(axes) < panels or not all(isinstance(ax, Axes) for ax in axes):
        raise KinregError(
            f"This figure needs {panels} matplotlib Axes. Pass as many, or none for a new figure."
        )
    return Canvas(axes[0].figure.figure, axes[:panels], notes)


def _annotate_axes(drawing: Canvas) -> None:
    if drawing.notes:
        inches = drawing.ax.bbox.width / drawing.figure.dpi
        drawing.ax.set_title(_notes(drawing, inches), loc="left", **_NOTE)
    if drawing.key:
        drawing.ax.legend(drawing.key.values(), drawing.key, fontsize="small")


def _annotate_figure(drawing: Canvas) -> None:
    """Notes above and the legend below, where they hide nothing. The figure grows to hold them."""
    figure, lines = drawing.figure, 0
    for ax in drawing.axes:
        for label in (ax.xaxis.label, ax.yaxis.label, ax.title):
            label.set_linespacing(style.LEADING)
    inches, height = figure.get_size_inches()
    if drawing.notes:
        notes = _notes(drawing, inches - 0.2)
        figure.suptitle(notes, x=0.99, ha="right", linespacing=style.LEADING, **_NOTE)
        lines += 1 + notes.count("\n")
    if drawing.key:
        labels = list(drawing.key)
        columns = _legend_columns(labels, inches - 0.1)
        rows = math.ceil(len(labels) / columns)
        figure.legend(drawing.key.values(), labels, loc="outside lower center", ncols=columns)
        lines += rows * (1 + max(label.count("\n") for label in labels))
    figure.set_size_inches(inches, height + 0.15 * lines)


def _notes(drawing: Canvas, inches: float) -> str:
    return style.text(". ".join(drawing.notes), max(20, int(inches * _LETTERS_PER_INCH)))


def _legend_columns(labels: list[str], inches: float) -> int:
    """As many as fit. They are estimated, since measuring would lay out every label again."""
    widths = [_printed_length(label) / _LETTERS_PER_INCH + 0.4 for label in labels]
    for rows in range(1, len(labels)):
        columns = math.ceil(len(labels) / rows)
        if sum(part.max() for part in np.array_split(widths, columns)) <= inches:
            return columns
    return 1


def _printed_length(label: str) -> int:
    return max(map(len, re.sub(r"\\[a-zA-Z]+|[${}^]", "", label).split("\n")))
