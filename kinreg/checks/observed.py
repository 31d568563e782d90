"""Observed class fractions, with binomial intervals."""

from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from kinreg.catalogue import as_sample
from kinreg.errors import KinregError
from kinreg.prediction.bins import BIN_COLUMNS, Bins, By, Grouping
from kinreg.prediction.estimate import SLOW_AND_FAST, reported
from kinreg.regression.labels import Labels, has_label

OBSERVED_COLUMNS = ("class", "count", "observed", "observed_q16", "observed_q84")


def binomial_interval(count: Any, n: Any, level: float = 0.68) -> tuple[Any, Any]:
    """Wilson's (1927) score interval, which has a width even at 0 or n out of n."""
    z2 = NormalDist().inv_cdf((1 + level) / 2) ** 2
    centre = (count + z2 / 2) / (n + z2)
    half = np.sqrt(z2 * (count * (n - count) / n + z2 / 4)) / (n + z2)
    # Rounding must not leave the fraction outside its interval: error bars refuse that.
    return np.clip(centre - half, 0, count / n), np.clip(centre + half, count / n, 1)


def binned_fractions(
    data: Any, by: By, *, outcome: str | Labels = "slow", bins: Bins = None
) -> pd.DataFrame:
    """Each class's observed fraction in bins of the columns `by`, among labelled galaxies.

    A row for each bin and class ("slow" alone, for slow against fast). The columns are the first
    ones of a Check's `binned`. `outcome` is a column, or a model's `card.labels`.
    """
    table = as_sample(data).table
    labels = outcome if isinstance(outcome, Labels) else _labels(table, outcome)
    y = labels.encode(table)
    table, y = table[y >= 0], y[y >= 0]
    records = [
        group.record() | record
        for group in Grouping.of(table, by, bins).groups
        for record in observe(y[group.rows], labels.classes)
    ]
    return pd.DataFrame(records, columns=[*BIN_COLUMNS, *OBSERVED_COLUMNS])


def observe(y: np.ndarray, classes: tuple[str, ...]) -> list[dict[str, Any]]:
    """For each reported class: its count, its fraction and that fraction's 68% interval."""
    counts = np.bincount(y, minlength=len(classes))
    records = [observed(name, count, len(y)) for name, count in zip(classes, counts, strict=True)]
    return records[reported(classes)]


def observed(name: str, count: int, n: int) -> dict[str, Any]:
    values = name, count, count / n, *binomial_interval(count, n)
    return dict(zip(OBSERVED_COLUMNS, values, strict=True))


def _labels(table: pd.DataFrame, outcome: str) -> Labels:
    """Slow against fast if the column can be read so, and otherwise a class for each value."""
    binary = Labels(outcome=outcome, classes=SLOW_AND_FAST, values=("0", "1"))
    try:
        binary.encode(table)
    except KinregError:
        return Labels.several(table[has_label(table, outcome)], outcome, None)
    return binary
