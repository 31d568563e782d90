"""A study's coefficients in each of its variants."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from kinreg.analyses.variants.result import Robustness
from kinreg.drawing import marks, style
from kinreg.drawing.canvas import Panels, canvas, expect
from kinreg.errors import KinregError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_VARIANTS, MOST_COEFFICIENTS = 40, 5


def robustness(result: Robustness, axes: Panels = None) -> Figure:
    """Each variant's 95% intervals, over the baseline's as a band.

    Up to five panels: the tested predictor, then each coefficient of the baseline's model.

    Parameters
    ----------
    result
        The result of `kinreg.robustness`.
    axes
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import kinreg
    >>> grid = dict(boundaries=[], correction_sets=[], sfr_floors=[], prior_widths=[])
    >>> figure = robustness(kinreg.robustness("simulated", predictors=["log_mass"], **grid))
    """
    ran = expect(result, Robustness, "kinreg.robustness").table.query("status == 'ran'")
    table = result.coefficients.sort_values("role", ascending=False, kind="stable")
    groups = list(table.groupby(["role", "coefficient"], sort=False))
    if not groups:
        raise KinregError(
            "This study has no coefficient to draw: no predictor is chosen or tested."
        )
    shown, classes = ran.head(MOST_VARIANTS), list(table["class"].unique())
    daggers = np.where(shown["same_choice"], "", " †")
    names = [style.text(name, 34) for name in shown["description"] + daggers]
    height = 0.15 + marks.rows_height(len(names), marks.row_height(names, len(classes)))
    panels = groups[:MOST_COEFFICIENTS]
    layout: dict[str, Any] = {"across": MOST_COEFFICIENTS, "height": height, "wide": True}
    with canvas(axes, result.simulated, len(panels), shared_rows=True, **layout) as drawing:
        for ax, ((role, column), rows) in zip(drawing.axes, panels, strict=True):
            marks.by_class(drawing, ax, marks.placed(rows, "variant", shown["variant"]), classes)
            if len(classes) == 1 and rows["low"].notna().iloc[0] and not rows["bound"].iloc[0]:
                band = ax.axvspan(*rows[["low", "high"]].iloc[0], color=style.BAND, lw=0, zorder=0)
                drawing.key["baseline's 95% interval"] = band
            if rows["mean"].isna().all():
                ax.set_xticks([])
            marks.name_rows(ax, names)
            ax.set_xlabel(style.symbol(column, 18) + ("\n(tested)" if role == "test" else ""))
        if not shown["same_choice"].all():
            drawing.notes.append("† another model is chosen")
        if len(ran) > len(shown):
            drawing.notes.append(f"The first {len(shown)} of {len(ran):,} variants")
        if len(groups) > len(panels):
            drawing.notes.append(f"{len(panels)} of {len(groups)} coefficients")
        if left_out := len(result.table) - len(ran):
            drawing.notes.append(f"Not drawn: {left_out:,} unchanged or failed")
    return drawing.figure
