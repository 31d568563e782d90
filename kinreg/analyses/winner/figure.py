"""The support for each predictor."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from kinreg.analyses.winner.averaging import Averaging
from kinreg.analyses.winner.nested import SelectionCheck
from kinreg.drawing import marks, style
from kinreg.drawing.canvas import canvas
from kinreg.errors import KinregError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def inclusion(result: Any, ax: Axes | None = None) -> Figure:
    """Each predictor's inclusion weight, or the share of folds that choose it.

    Parameters
    ----------
    result
        An Averaging, a SelectionCheck, or a list of both.
    ax
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import kinreg
    >>> table = kinreg.classify(kinreg.load_survey("simulated", n=300))
    >>> figure = inclusion(kinreg.average_models(kinreg.search(table, predictors=["log_mass"])))
    """
    results = result if isinstance(result, list | tuple) else [result]
    if not results or not all(isinstance(r, Averaging | SelectionCheck) for r in results):
        raise KinregError("This figure needs results of average_models or cross_validate_search.")
    shares = {}
    for each in results:
        if isinstance(each, Averaging):
            shares["inclusion weight"] = each.inclusion.set_index("predictor")["weight"]
        else:
            name = f"share of {len(each.choices)} folds ({each.rule})"
            shares[name] = each.frequencies.set_index("predictor")[each.rule]
    order = next(iter(shares.values())).sort_values(ascending=False, kind="stable").index
    simulated, thickness = any(each.simulated for each in results), 0.7 / len(shares)
    with canvas(ax, simulated, height=marks.rows_height(len(order), 0.24)) as drawing:
        for series, (name, share) in enumerate(shares.items()):
            places = np.arange(len(order)) + thickness * (series + 0.5) - 0.35
            colour = (style.BLUE, style.ORANGE)[series % 2]
            drawing.key[name] = drawing.ax.barh(
                places, share.reindex(order), thickness, color=colour
            )
        marks.name_rows(drawing.ax, map(style.symbol, order))
        drawing.ax.set(xlim=(0, 1), xlabel="support for the predictor")
    return drawing.figure
