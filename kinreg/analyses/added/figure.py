"""The tested coefficient under each condition."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from kinreg.analyses.added.result import AddedValue
from kinreg.drawing import marks, style
from kinreg.drawing.canvas import Canvas, Panels, canvas, expect

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_CONTEXTS = {"nothing": "alone", "mass": "given mass", "model": "given model"}
_STRESSES = {"kept": "model, all kept", "errors": "model, with errors"}


def added_value(effect: AddedValue, ax: Axes | Panels = None) -> Figure:
    """The tested coefficient's 95% intervals, over the values too small to be detected.

    Of several coefficients, the intervals are simultaneous. A test on λ gets a second panel,
    unless one Axes is given.

    Parameters
    ----------
    effect
        The result of `kinreg.added_value`.
    ax
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import kinreg
    >>> table = kinreg.classify(kinreg.load_survey("simulated", n=300))
    >>> figure = added_value(kinreg.added_value(table, given=["log_mass"], simulations=0))
    """
    expect(effect, AddedValue, "kinreg.added_value")
    both = effect.spin is not None and (ax is None or np.size(np.array(ax, dtype=object)) > 1)
    effects = [effect, effect.spin] if effect.spin is not None and both else [effect]
    tables = [_named_rows(each) for each in effects]
    height = max(
        marks.rows_height(
            rows["name"].nunique(), 0.06 + marks.row_height(rows["name"], rows["class"].nunique())
        )
        for rows in tables
    )
    with canvas(ax, effect.simulated, len(effects), height=height + 0.15) as drawing:
        for panel, each, rows in zip(drawing.axes, effects, tables, strict=True):
            order, classes = rows["name"].unique(), list(rows["class"].unique())
            marks.by_class(drawing, panel, marks.placed(rows, "name", order), classes)
            if each.sensitivity is not None:
                _undetectable(drawing, panel, each, rows)
            marks.name_rows(panel, order)
            tested = style.symbol(each.predictor) if len(each.predictors) == 1 else "each predictor"
            panel.set_xlabel(f"coefficient of {tested}\n{style.text(f'({each.scale})', 40)}")
        drawing.notes.append("Numbers of galaxies in brackets")
    return drawing.figure


def _named_rows(effect: AddedValue) -> pd.DataFrame:
    table = effect.table.dropna(subset="galaxies")
    table = table.drop_duplicates(["given", "galaxies", "class", "coefficient"])
    table = table.assign(name=table["given"].map(_CONTEXTS))
    if effect.stress is not None and len(stress := effect.stress.dropna(subset="galaxies")):
        table = pd.concat([table, stress.assign(name=stress["test"].map(_STRESSES))])
    names = table["name"] + table["galaxies"].map(" ({:,.0f})".format)
    if table["coefficient"].nunique() > 1:
        names = table["coefficient"].map(style.symbol) + "\n" + names
    table = table.assign(name=names, low=table["joint_low"], high=table["joint_high"])
    return table.reset_index(drop=True)


def _undetectable(drawing: Canvas, ax: Axes, effect: AddedValue, rows: pd.DataFrame) -> None:
    """Only the study's rows and model were simulated. An end out of reach is off the frame."""
    own = (rows["given"] == "model") & (rows["galaxies"] == effect.headline["galaxies"].iloc[0])
    places = np.flatnonzero(np.isin(rows["name"].unique(), rows["name"][own]))
    ends = np.array([effect.detectable_negative, effect.detectable])
    ax.update_datalim([(end, 0) for end in ends[np.isfinite(ends)]])
    ax.autoscale_view()
    left, right = np.clip(ends, *ax.set_xlim(ax.get_xlim()))
    drawing.key[f"detected under {effect.power:.0%} of the time"] = ax.barh(
        places, right - left, 0.9, left, color=style.BAND, zorder=0.5
    )
