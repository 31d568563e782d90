"""Finding the galaxies that two catalogues share, and the measurements that both hold."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
from pydantic import Field

from kinreg.catalogue import MARK, STANDARD, has, identifiers, match_rows, measurements
from kinreg.catalogue.conventions import CLASS_COLUMNS
from kinreg.errors import KinregError
from kinreg.options import Options
from kinreg.tables import find_column

# These describe an observation or a selection, or are themselves classes.
_NOT_MEASUREMENTS = ("id", "ra", "dec", "psf_fwhm", "weight", *CLASS_COLUMNS, MARK)
_FEWEST_TO_CORRELATE = 10
# How rarely unrelated galaxies may pass for the same ones.
_FALSE_MATCH_RATE = 0.001


class Matching(Options):
    """How to tell that two rows of different catalogues are one galaxy."""

    on: str | None = None
    """"sky", or a column of identifiers that both have. By default the sky if both have
    positions, and else `id`."""
    radius_arcsec: float = Field(default=2.0, gt=0, le=3600)
    """On the sky, how far apart the two may be."""

    def key(self, first: pd.DataFrame, second: pd.DataFrame) -> str | None:
        """What these two tables are matched by, or None if they have nothing to match by."""
        if self.on:
            return self.on
        if all(
            has(table, "ra", "dec") and table[find_column(table, "ra")].notna().any()
            for table in (first, second)
        ):
            return "sky"
        return "id" if has(first, "id") and has(second, "id") else None

    def pairs(self, first: pd.DataFrame, second: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The places of the shared galaxies in each table. No row is in two pairs."""
        if (key := self.key(first, second)) is None:
            return np.empty(0, int), np.empty(0, int)
        names = ("ra", "dec") if key == "sky" else (key,)
        labels = [find_column(second, name) for name in names]
        distinct = np.flatnonzero(~second.duplicated(labels))
        rows = match_rows(first, second.iloc[distinct], on=key, radius_arcsec=self.radius_arcsec)
        ours = np.flatnonzero((rows >= 0) & ~pd.Series(rows).duplicated())
        return ours, distinct[rows[ours]]

    def only_share_numbers(self, first: pd.DataFrame, second: pd.DataFrame) -> bool:
        """Whether paired rows are unrelated, as when two tables both number theirs from 1."""
        key = self.key(first, second)
        if key in ("sky", None) or first.empty:
            return False
        values = [both_measured(first, second, name) for name in shared_columns(first, second)]
        if len(first) >= _FEWEST_TO_CORRELATE:
            return bool(values) and not _correlate(values)
        is_name = ~identifiers(first[find_column(first, key)]).str.isdigit()
        return not (is_name.all() or any(len(a) and np.allclose(a, b) for a, b in values))


def shared_columns(first: pd.DataFrame, second: pd.DataFrame) -> list[str]:
    """The continuous measurements of both tables. Flags, counts and errors have no zero point."""
    names = []
    for label in first.columns.drop_duplicates():
        name = str(label).lower() if str(label).lower() in STANDARD else str(label)
        is_error = name.lower().endswith("_err") or name.startswith("e_")
        if is_error or name in _NOT_MEASUREMENTS or not has(second, name):
            continue
        with suppress(KinregError):  # Text, or junk in a column that nobody asked for.
            if all(np.any(measurements(table, name) % 1 > 0) for table in (first, second)):
                names.append(name)
    predictors = [name for name in STANDARD if STANDARD[name].is_predictor and name in names]
    return list(dict.fromkeys([*predictors, *names]))


def both_measured(
    first: pd.DataFrame, second: pd.DataFrame, name: str
) -> tuple[np.ndarray, np.ndarray]:
    """A column of two tables of paired rows, where both have a measurement."""
    ours, theirs = measurements(first, name), measurements(second, name)
    known = ~np.isnan(ours + theirs)
    return ours[known], theirs[known]


def _correlate(values: Sequence[tuple[np.ndarray, np.ndarray]]) -> bool:
    from scipy.stats import spearmanr

    return any(
        spearmanr(a, b, alternative="greater").pvalue < _FALSE_MATCH_RATE / len(values)
        for a, b in values
        if len(a) >= _FEWEST_TO_CORRELATE and np.ptp(a) and np.ptp(b)
    )
