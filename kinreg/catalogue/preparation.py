"""Making a table ready for a fit: nothing stale, no placeholder, one meaning for each column."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from kinreg.catalogue import marks
from kinreg.catalogue.conventions import BEARING, LabelDefinition
from kinreg.catalogue.derivation import derive_flags, lineage, refresh, source_columns
from kinreg.catalogue.expressions import is_truth
from kinreg.catalogue.sample import Sample
from kinreg.catalogue.spin import is_spin, refuse_spin_predictors
from kinreg.catalogue.strays import far_values
from kinreg.catalogue.values import (
    blanking_notes,
    describe_column,
    has,
    is_real,
    measurements,
    numbers,
    values_and_sides,
)
from kinreg.errors import KinregError
from kinreg.tables import find_column


def prepare(
    sample: Sample,
    inputs: Sequence[str],
    *,
    outcome: str | None = None,
    categories: Sequence[str] = (),
) -> Sample:
    """A sample whose columns can be trusted in a fit, with every row.

    Flags and derived columns are worked out afresh, and fill values are counted in the notes.
    These are refused: values far from the rest that would decide the fit, rows that differ in what
    a column means, and predictors that follow from λ if the outcome is λ.

    Parameters
    ----------
    sample : Sample
    inputs : sequence of str
        The columns that enter as numbers. One that the table lacks is left to the caller.
    outcome : str, optional
        Only rows that have it are judged.
    categories : sequence of str
        The columns that enter as categories or groups.

    Returns
    -------
    Sample

    Examples
    --------
    >>> sample = Sample(pd.DataFrame({"halo": [12.1, 13.4, 9999]}))
    >>> prepare(sample, ["halo"]).notes
    ("Blanked 1 of halo's values: sentinels, impossible or not convertible.",)
    """
    used = [*inputs, *categories]
    sample = refresh(sample, [*used, *([outcome] if outcome else [])], ask=True)
    table, own = derive_flags(sample.table, sample.conventions), sample.conventions
    judged = np.ones(len(table), dtype=bool)
    if outcome and has(table, outcome):
        judged = table[find_column(table, outcome)].notna().to_numpy()
        if is_spin(outcome):
            refuse_spin_predictors(sample, used, outcome)
    _refuse_mixed(sample, [*used, *([outcome] if outcome else [])], judged)

    notes = []
    for name in dict.fromkeys(name for name in inputs if has(table, name)):
        values, sides = values_and_sides(table, name)
        label = find_column(table, name)
        notes += blanking_notes(label, table[label], values)
        values[~judged if sides is None else ~judged | (sides != "")] = np.nan
        if is_truth(values):  # A comparison may be there to find its source's placeholders.
            continue
        refuse_far(table, name, values, far_values(values))
        # Arithmetic smears them.
        for source in source_columns(own, [name], table) if own.derived else ():
            if source != name and table[find_column(table, source)].dtype.kind in "iuf":
                behind = np.where(np.isnan(values), np.nan, measurements(table, source))
                refuse_far(table, source, behind, far_values(behind, strays=False))
    return replace(sample, table=table, notes=tuple(dict.fromkeys([*sample.notes, *notes])))


def _refuse_mixed(sample: Sample, names: Sequence[str], rows: np.ndarray) -> None:
    """Refuse pooled rows that differ in what one of the named columns means."""
    table = sample.table
    behind = {source.lower() for name in names for source in lineage(sample.conventions, name)}
    for key in reversed(sample.mixed):  # the label first, which matters most
        for name in BEARING.get(key, ()):
            if name in behind and has(table, name):
                known = table[find_column(table, name)].notna().to_numpy()
                records = marks.read_marks(table[known & rows])[1]
                if len(values := marks.declared_values(records, key)) > 1:
                    raise KinregError(_mixture(key, name, values))


def _mixture(key: str, name: str, values: list[Any]) -> str:
    if key == "label":
        definitions = " and ".join(f"({LabelDefinition(**value)})" for value in values)
        return (
            f"The rows of {name!r} follow different definitions: {definitions}. Pool the samples "
            "with kinreg.combine, or classify them all with the same boundary and corrections=."
        )
    if key == "sfr_kind":
        return (
            f"The rows of {name!r} have different kinds of star-formation rate: "
            f"{' and '.join(values)}. Convert one with kinreg.cross_calibrate, or pool them with "
            'kinreg.combine(..., accept=["sfr_kind"]).'
        )
    held = " and ".join(f"({', '.join(value) or 'none'})" for value in values)
    return (
        f"The rows of {name!r} hold different corrections: {held}. Classify them with the same "
        "corrections=, and use the corrected column, such as lambda_r_seeing."
    )


def refuse_far(
    table: pd.DataFrame, name: str, values: np.ndarray, far: np.ndarray, others: str = ""
) -> None:
    """Refuse the `far` ones among a column's `values`, unless they were said to be real."""
    label = find_column(table, name)
    if is_real(table, label) or not far.size:
        return
    apart = np.isin(values, far)
    rest = values[~apart & ~np.isnan(values)]
    others = others or f"its other values ({rest.min():.4g} to {rest.max():.4g})"
    listed = ", ".join(f"{value:.9g}" for value in far[:5]) + (", ..." if far.size > 5 else "")
    # `real` would let its fill values in too.
    given, kept = numbers(table, label, real=True), numbers(table, label)
    fills = ", ".join(f"{fill:.9g}" for fill in np.setdiff1d(given[~np.isnan(given)], kept))
    real = f'"real": True, "missing": [{fills}]' if fills else '"real": True'
    raise KinregError(
        f"{describe_column(table, label)} holds {listed} in {apart.sum():,} of its rows, far from "
        f'{others}, which would decide the result. If that means "no value", say so with '
        f'columns={{"{label}": {{"missing": [{listed}]}}}}, or with `missing` in its mapping. If '
        f"it is measured, say {{{real}}}."
    )
