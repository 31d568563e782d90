"""Which of a table's rows a fit rests on. Every loss is a counted cut."""

import logging
from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext, suppress

import numpy as np
import pandas as pd

from kinreg.catalogue import Sample, has, identifier_keys
from kinreg.catalogue.values import numbers
from kinreg.errors import KinregError
from kinreg.tables import find_column

log = logging.getLogger("kinreg")

# What catalogues call the column that names a galaxy. The first that a table has is used.
_IDENTIFIERS = (
    *("id", "catid", "cataid", "mangaid", "plateifu", "objid", "specobjid", "gass"),
    *("galaxy_id", "galaxyid", "gal_id", "galid", "galaxy", "name"),
)
_MOST_VISITS = 10  # rows for each value, on average, of a column that names galaxies


def having(whole: Sample, needs: Mapping[str, np.ndarray]) -> Sample:
    """The galaxies that meet every need, each of which is a cut's reason and a mask."""
    sample, kept = whole, np.ones(len(whole), dtype=bool)
    for reason, wanted in needs.items():
        if not wanted[kept].all():
            sample = sample.keep(wanted[kept], reason)
            kept &= wanted
    if not len(sample):
        cuts = _describe_cuts(sample, 0) or "the table is empty"
        raise KinregError(
            f"No rows are left to fit ({cuts}). Relax that cut or drop that predictor."
        )
    return sample


def report_losses(whole: Sample, sample: Sample) -> None:
    if len(sample) < len(whole):
        cuts = _describe_cuts(sample, len(whole.history))
        log.warning("Using %s of %s galaxies: %s.", f"{len(sample):,}", f"{len(whole):,}", cuts)


def _describe_cuts(sample: Sample, start: int) -> str:
    cuts = (cut for cut in sample.history[start:] if len(cut.removed))
    return ", ".join(f'"{cut.reason}" removed {len(cut.removed):,}' for cut in cuts)


def each_once(sample: Sample, used: Sequence[str], groups: Collection[str], rule: str) -> Sample:
    """One row for each identifier. Rows that agree in all the `used` columns are mere copies.

    A model with an intercept for each galaxy, as its `groups`, allows for repeats itself.
    """
    table = sample.table
    if table.index.name is not None and not has(table, table.index.name):
        table = table.reset_index()
    name = next((name for name in _IDENTIFIERS if _identifies(table, name, used)), None)
    if rule == "independent" or name is None or name in map(str.lower, groups):
        return sample
    label = find_column(table, name)
    keys = _keys(table, table[label], is_standard=name == "id")
    if not (repeats := keys.duplicated().to_numpy() & keys[0].notna().to_numpy()).any():
        return sample
    values = table[list(dict.fromkeys(find_column(table, column) for column in used))]
    copies = pd.concat([keys, values.set_axis(keys.index)], axis=1, ignore_index=True).duplicated()
    if rule == "refuse" and (differing := repeats & ~copies.to_numpy()).any():
        raise KinregError(
            f"{differing.sum():,} rows repeat the {label} of an earlier row, such as "
            f"{table[label].iloc[differing.argmax()]}, with other values, and a galaxy must count "
            'once. Pass repeats="first" to keep the first row of each, or repeats="independent" '
            "if they are different galaxies."
        )
    return sample.keep(~repeats, f"first row of its {label}")


def _identifies(table: pd.DataFrame, name: str, used: Sequence[str]) -> bool:
    """`id` always does. Another such column may be a predictor, or name a cluster or a type."""
    if not has(table, name) or name == "id":
        return has(table, name)
    names = table[find_column(table, name)]
    return name not in map(str.lower, used) and names.nunique() * _MOST_VISITS >= names.count()


def _keys(table: pd.DataFrame, names: pd.Series, *, is_standard: bool) -> pd.DataFrame:
    """What tells galaxies apart. Each of several surveys numbers its own."""
    keys = pd.DataFrame({0: np.nan}, pd.RangeIndex(len(table)))
    if names.dtype.kind in "iu":
        keys[0] = np.where(
            np.isnan(numbers(names.to_frame(), names.name)), np.nan, names.factorize()[0]
        )
    else:
        # Identifiers that have lost digits cannot be compared, which is an error only for `id`.
        with nullcontext() if is_standard else suppress(KinregError):
            keys[0] = identifier_keys(names)[0].to_numpy()
    if has(table, "survey"):
        keys[1] = table[find_column(table, "survey")].to_numpy()
    return keys
