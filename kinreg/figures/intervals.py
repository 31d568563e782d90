"""A model's coefficients."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kinreg import wording as say
from kinreg.analyses.evidence import coefficient_rows
from kinreg.drawing import marks, style
from kinreg.drawing.canvas import canvas, expect
from kinreg.model.model import Model

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def coefficients(model: Model, ax: Axes | None = None, *, intercept: bool = False) -> Figure:
    """Each coefficient's mean, with its 68% and 95% intervals, or the bound that the data set.

    Parameters
    ----------
    model
        A fit or a loaded model.
    ax
        Where to draw. By default a new figure.
    intercept
        Whether to show the intercept too.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import kinreg
    >>> figure = coefficients(kinreg.load_model("sami-dr3"))
    """
    rows = coefficient_rows(expect(model, Model, "kinreg.fit or kinreg.load_model"))
    rows = rows[rows["coefficient"].isin(model.columns)]
    classes = list(rows["class"].unique())
    order = rows["coefficient"].unique()[int(not intercept and len(model.columns) > 1) :]
    names = [style.symbol(name) for name in order]
    height = marks.rows_height(len(names), 0.06 + marks.row_height(names, len(classes)))
    with canvas(ax, model.card.simulated, height=height) as drawing:
        marks.by_class(drawing, drawing.ax, marks.placed(rows, "coefficient", order), classes)
        marks.name_rows(drawing.ax, names)
        scale = say.scale(model.family, model.classes, model.card.labels.outcome)
        drawing.ax.set_xlabel(style.text(f"coefficient ({scale})", 44))
    return drawing.figure
