"""The galaxies lost against those kept."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from kinreg import wording as say
from kinreg.analyses.bias.attrition import NOTABLE_DIFFERENCE, Attrition
from kinreg.drawing import marks, style
from kinreg.drawing.canvas import Panels, canvas, expect
from kinreg.errors import KinregError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_CUTS = 4


def attrition(result: Attrition, axes: Panels = None) -> Figure:
    """How the galaxies lost differ from those kept: a panel for each of the largest four cuts.

    Parameters
    ----------
    result
        The result of `kinreg.attrition`.
    axes
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import kinreg
    >>> figure = attrition(kinreg.attrition(kinreg.load_survey("simulated", min_log_mass=10)))
    """
    table = expect(result, Attrition, "kinreg.attrition").table
    cuts = result.cuts[result.cuts["cut"].isin(table["cut"])].drop_duplicates("cut")
    if cuts.empty:
        raise KinregError("No cut removed a galaxy, so there is nothing to draw.")
    largest = cuts.nlargest(MOST_CUTS, "removed").sort_index()
    order = table.loc[table["cut"].isin(largest["cut"]), "column"].unique()
    names = [style.symbol(name, 40 if len(largest) > 1 else 24) for name in order]
    height = 0.35 + marks.rows_height(len(names), marks.row_height(names, 1) - 0.04)
    with canvas(axes, result.simulated, len(largest), height=height, shared_rows=True) as drawing:
        for ax, cut, removed in zip(drawing.axes, largest["cut"], largest["removed"], strict=True):
            rows = marks.placed(table[table["cut"] == cut], "column", order)
            # A flag that only the lost or only the kept have differs by infinitely many sd.
            gap, notable = rows["difference"].clip(-3, 3), rows["notable"]
            band = -NOTABLE_DIFFERENCE, NOTABLE_DIFFERENCE
            ax.axvspan(*band, color=style.BAND, linewidth=0, zorder=0)
            ax.hlines(
                rows["place"], 0, gap, np.where(notable, style.RED, style.GREY).tolist(), lw=0.9
            )
            (drawing.key["stands out"],) = ax.plot(
                gap[notable], rows["place"][notable], "s", color=style.RED, ms=3.5
            )
            (drawing.key["small, or within chance"],) = ax.plot(
                gap[~notable], rows["place"][~notable], "o", color=style.GREY, mfc="white", ms=3.5
            )
            marks.name_rows(ax, names)
            ax.set(xlim=(-3.3, 3.3), xticks=[-2, 0, 2], xlabel="(lost − kept) / SD")
            ax.set_title(style.text(f"{removed:,} lost {say.cut(cut)}", 26))
        if table["difference"].abs().max() > 3:
            drawing.notes.append("Differences beyond 3 are drawn at 3")
    return drawing.figure
