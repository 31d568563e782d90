"""Making a table ready for a model that was trained on another."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from kinreg.catalogue.conventions import BEARING, Conventions, in_words
from kinreg.catalogue.conversion import convert
from kinreg.catalogue.derivation import derive_flags, lineage, refresh, source_columns
from kinreg.catalogue.expressions import columns_in, evaluate
from kinreg.catalogue.mapping import blanked
from kinreg.catalogue.mismatches import check_sfr
from kinreg.catalogue.preparation import refuse_far
from kinreg.catalogue.sample import Sample, as_sample
from kinreg.catalogue.standard import STANDARD
from kinreg.catalogue.strays import distant_codes, far_values
from kinreg.catalogue.values import has, measurements
from kinreg.errors import KinregError, suggest
from kinreg.tables import find_column, origin


def align(
    data: Any,
    conventions: Conventions,
    *,
    needed: Sequence[str],
    accept: Collection[str] = (),
    ranges: Mapping[str, tuple[float, float]] | None = None,
) -> Sample:
    """A table, with every row and its index, as a model needs it.

    It is converted, and then the model's flags and derived columns are worked out from it.

    Parameters
    ----------
    data : Sample, table or path
    conventions : Conventions
        Those that the model was trained under.
    needed : sequence of str
        The columns that the model reads. One that the table cannot give is an error.
    accept : collection of str
        With "sfr_kind", a kind of star-formation rate that is not the model's is no error.
    ranges : mapping, optional
        The least and greatest training value of each numeric input. A spike of placeholders
        outside them, in a column that is not standard, is an error.

    Returns
    -------
    Sample
        Its notes gain what was converted and assumed.

    Examples
    --------
    >>> model = Conventions(derived={"log_ssfr": "log_sfr - log_mass"})
    >>> galaxy = {"log_sfr": [-1.0], "log_mass": [10.0]}
    >>> align(galaxy, model, needed=["log_ssfr"]).table["log_ssfr"].tolist()
    [-11.0]
    """
    behind = list(dict.fromkeys(n for name in needed for n in lineage(conventions, name)))
    sample = convert(_read_as_in_training(as_sample(data), conventions, behind), conventions)
    own = sample.conventions
    derived = {name: text for name, text in conventions.derived.items() if name in behind}
    # A flag that was the user's own in training is theirs here too, if the table brings one.
    flags = [flag for flag in conventions.own_flags if has(sample.table, flag)]
    sample = sample.stating(derived=own.derived | derived, own_flags=(*own.own_flags, *flags))
    sample = refresh(sample, needed)
    sample = replace(sample, table=derive_flags(sample.table, conventions))
    for name in dict.fromkeys([*needed, *source_columns(sample.conventions, needed, sample.table)]):
        _require(sample, name, conventions)
    for name, (least, greatest) in (ranges or {}).items():
        if name.lower() not in STANDARD and name in needed:
            _refuse_placeholders(sample.table, name, least, greatest)
    notes = []
    if assumed := in_words(sample.conventions, sample.undeclared, behind):
        notes.append(f"Assumed the model's conventions where the table declares none: {assumed}.")
    notes += [
        f"Assumed that the table's {name} is {text}, in the model's conventions."
        for name, text in derived.items()
        if name not in STANDARD and not has(sample.table, *columns_in(text))
    ]
    if set(BEARING["sfr_kind"]) & set(behind):
        notes += check_sfr(sample, conventions.sfr_kind, accept)
    return sample.noting(*(note for note in notes if note not in sample.notes))


def _read_as_in_training(sample: Sample, trained: Conventions, behind: Sequence[str]) -> Sample:
    """With the training table's placeholders blanked, and the measurements that it derived."""
    sample = sample.stating(real=tuple(dict.fromkeys(sample.conventions.real + trained.real)))
    table, notes = sample.to_frame(), []
    for name, missing in trained.missing.items():
        label = find_column(table, name, required=False)
        if label is not None and label not in sample.conventions.missing:
            column = blanked(table[label], missing)
            if count := column.isna().sum() - table[label].isna().sum():
                notes.append(
                    f"Blanked {count:,} of {label}'s values, which meant none in training."
                )
                table[label] = column
    for name, text in trained.derived.items():
        absent = name in STANDARD and name in behind and not has(table, name)
        if absent and has(table, *columns_in(text)):
            table[name] = evaluate(text, table)
    return replace(sample, table=table).noting(*notes)


def _refuse_placeholders(table: pd.DataFrame, name: str, least: float, greatest: float) -> None:
    values = measurements(table, name)
    if ((values < least) | (values > greatest)).any():
        far = np.union1d(far_values(values, strays=False), distant_codes(values, least, greatest))
        trained = f"the values in training ({least:.4g} to {greatest:.4g})"
        refuse_far(table, name, values, far[(far < least) | (far > greatest)], trained)


def _require(sample: Sample, name: str, wanted: Conventions) -> None:
    table, own = sample.table, sample.conventions
    if not has(table, name):
        # Of a flag or a derived column, what is wanting is a source.
        absent = next((s for s in source_columns(own, [name]) if not has(table, s)), name)
        meaning = f" ({STANDARD[absent].description})" if absent in STANDARD else ""
        purpose = "" if absent == name else f" to derive {name!r}"
        raise KinregError(
            f"{origin(table)} has no column {absent!r}{meaning}, which the model needs{purpose}. "
            f"Map one to it, with --column {absent}=NAME or the `columns` of the table survey. "
            f"{suggest(absent, table.columns)}"
        )
    if name == "log_re" and own.size != wanted.size:
        raise KinregError(
            f"log_re is the {own.size} radius and the model needs the {wanted.size} one. "
            "Converting it takes an ellipticity column: add or map one."
        )
    if name == "quenched" and own.quenched_log_ssfr != wanted.quenched_log_ssfr:
        raise KinregError(
            f"quenched means log sSFR < {own.quenched_log_ssfr:g} here and "
            f"< {wanted.quenched_log_ssfr:g} in the model. Add log_sfr and log_mass to redo it."
        )
