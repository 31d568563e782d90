"""Observed class fractions, with binomial intervals."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from kinreg.catalogue import as_sample
from kinreg.errors import KinregError
from kinreg.prediction.bins import BIN_COLUMNS, Bins, By, Grouping
from kinreg.prediction.estimate import reported
from kinreg.regression.labels import SLOW_AND_FAST, Labels, has_label, labels_in
from kinreg.regression.outcome import flag_classes
from kinreg.regression.weights import effective_size

OBSERVED_COLUMNS = ("class", "count", "observed", "observed_q16", "observed_q84")


def binomial_interval(count: Any, n: Any, level: float = 0.68) -> tuple[Any, Any]:
    """Wilson's (1927) score interval, which has a width even at 0 or n out of n.

    Parameters
    ----------
    count, n
        The successes and the trials, as numbers or arrays.
    level
        The probability that the interval holds.

    Returns
    -------
    lower, upper

    Examples
    --------
    >>> round(float(binomial_interval(0, 10)[1]), 2)
    0.09
    """
    z2 = NormalDist().inv_cdf((1 + level) / 2) ** 2
    centre = (count + z2 / 2) / (n + z2)
    half = np.sqrt(z2 * (count * (n - count) / n + z2 / 4)) / (n + z2)
    # Rounding must not leave the fraction outside its interval: error bars refuse that.
    return np.clip(centre - half, 0, count / n), np.clip(centre + half, count / n, 1)


@dataclass(frozen=True, eq=False)
class Observed:
    """Some galaxies' classes and weights."""

    classes: tuple[str, ...]
    members: np.ndarray
    """(classes, galaxies): true for each galaxy's own class, or its probability of each."""
    weights: np.ndarray

    @classmethod
    def of(
        cls,
        classes: tuple[str, ...],
        y: np.ndarray,
        probabilities: np.ndarray | None = None,
        weights: np.ndarray | None = None,
    ) -> Observed:
        members = (
            y == np.arange(len(classes))[:, None] if probabilities is None else probabilities.T
        )
        return cls(classes, members, np.ones(len(y)) if weights is None else weights)

    @classmethod
    def labelled(
        cls,
        labels: Labels,
        table: pd.DataFrame,
        column: str | None = None,
        weights: np.ndarray | None = None,
    ) -> Observed:
        """Of a table in which every galaxy has a label."""
        y, probabilities = labels.encode(table, column), labels.probabilities(table, column)
        return cls.of(labels.classes, y, probabilities, weights)

    def take(self, rows: np.ndarray) -> Observed:
        return Observed(self.classes, self.members.take(rows, axis=1), self.weights[rows])

    def mean(self, values: np.ndarray) -> np.ndarray:
        """The weighted mean over galaxies, which are the last axis."""
        return (values * self.weights).sum(axis=-1) / self.weights.sum()

    def records(self) -> list[dict[str, Any]]:
        """For each class: its count, its weighted fraction and that fraction's 68% interval."""
        counts, fractions = self.members.sum(axis=1), self.mean(self.members).clip(0, 1)
        size = effective_size(self.weights)
        lower, upper = binomial_interval(fractions * size, size)
        ends = np.minimum(lower, fractions), np.maximum(upper, fractions)
        rows = zip(self.classes, counts, fractions, *ends, strict=True)
        return [dict(zip(OBSERVED_COLUMNS, row, strict=True)) for row in rows]


def binned_fractions(
    data: Any, by: By, *, outcome: str | Labels = "slow", bins: Bins = None
) -> pd.DataFrame:
    """Each class's observed fraction in bins, among labelled galaxies.

    Parameters
    ----------
    data
        A Sample, a table or a file.
    by, bins
        The columns and their bins, as for `Model.fraction`.
    outcome
        A column, or a model's `card.labels`.

    Returns
    -------
    pandas.DataFrame
        A row for each bin and class ("slow" alone, for slow against fast). The columns are the
        first ones of a Check's `binned`.

    Examples
    --------
    >>> table = {"round": [0, 0, 1, 1], "slow": [0, 0, 0, 1]}
    >>> binned_fractions(table, "round")["observed"].tolist()
    [0.0, 0.5]
    """
    table = as_sample(data).table
    labels = outcome if isinstance(outcome, Labels) else _labels(table, outcome)
    table = table[labels.known(table)]
    observed = Observed.labelled(labels, table)
    records = [
        group.record() | record
        for group in Grouping.of(table, by, bins).groups
        for record in observed.take(group.rows).records()[reported(labels.classes)]
    ]
    return pd.DataFrame(records, columns=[*BIN_COLUMNS, *OBSERVED_COLUMNS])


def _labels(table: pd.DataFrame, outcome: str) -> Labels:
    """The classes that a fit would give the column, even if only one is present."""
    binary = Labels(outcome=outcome, classes=flag_classes(outcome), values=("0", "1"))
    try:
        binary.encode(table)
    except KinregError:
        labelled = table[has_label(table, outcome)]
        if set(labels_in(labelled, outcome)) == set(SLOW_AND_FAST):
            return Labels(outcome=outcome, classes=SLOW_AND_FAST, values=SLOW_AND_FAST)
        return Labels.several(labelled, outcome, None)
    return binary
