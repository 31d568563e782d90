"""From an outcome column, however it is coded, to explicit classes or measurements."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from kinreg.catalogue.companions import flag_label, limit_sides
from kinreg.catalogue.values import numbers
from kinreg.errors import KinregError, suggest
from kinreg.options import Options
from kinreg.regression.levels import categories
from kinreg.tables import find_column

MAX_CLASSES = 12
SLOW_AND_FAST = ("fast", "slow")
END_MARGIN = 0.001
"""How far inside its range a measurement at an end is moved: the last digit of a published λ."""
_BINARY = {"false": "0", "no": "0", "0.0": "0", "true": "1", "yes": "1", "1.0": "1"}
_BLANK = {"nan", "none", "null", "na", "n/a", "--", "-", "?", "-99", "-999", "-9999"}


def spelling(label: object) -> str:
    """One spelling for all the ways to write a label: 1, 1.0 and True; slow and Slow."""
    text = str(label).strip().casefold()
    return _BINARY.get(text, text)


class Labels(Options):
    """The classes of a model, reference first, and the outcome's value for each.

    A continuous outcome has no classes.
    """

    outcome: str
    classes: tuple[str, ...]
    values: tuple[str, ...]
    support: tuple[float | None, float | None] = (None, None)
    """The open interval in which a continuous outcome lies. None is no bound."""

    @classmethod
    def measured(cls, outcome: str, support: tuple[float, float]) -> Labels:
        low, high = (float(end) if np.isfinite(end) else None for end in support)
        return cls(outcome=outcome, classes=(), values=(), support=(low, high))

    @classmethod
    def several(cls, table: pd.DataFrame, outcome: str, order: Sequence[object] | None) -> Labels:
        found = labels_in(table, outcome)
        classes = tuple(found.values() if order is None else map(str, order))
        values = tuple(map(spelling, classes))
        if sorted(values) != sorted(found):
            raise KinregError(
                f"classes must list each value of {outcome!r} once: {listed(list(found))}."
            )
        if outcome.lower() == "slow" and set(values) == {"0", "1"}:
            classes = tuple(SLOW_AND_FAST[int(value)] for value in values)
        return cls(outcome=outcome, classes=classes, values=values)

    def known(self, table: pd.DataFrame, column: str | None = None) -> np.ndarray:
        """Which galaxies have an outcome."""
        y = self.encode(table, column)
        return y >= 0 if self.classes else ~np.isnan(y)

    def probabilities(self, table: pd.DataFrame, column: str | None = None) -> np.ndarray | None:
        """(galaxies, classes) if the labels are probabilities, with NaN where there is none."""
        if sorted(self.values) != ["0", "1"] and self.classes != SLOW_AND_FAST:
            return None
        if (shares := shares_in(table, column or self.outcome)) is None:
            return None
        both = np.column_stack([1 - shares, shares])
        return both[:, ::-1] if self.values == ("1", "0") else both

    def at_ends(self, table: pd.DataFrame, column: str | None = None) -> int:
        """How many values of a continuous outcome `encode` moves in from an end of its range."""
        ends = [] if self.classes else [end for end in self.support if end is not None]
        return int(np.isin(_numbers(table, column or self.outcome), ends).sum()) if ends else 0

    def encode(self, table: pd.DataFrame, column: str | None = None) -> np.ndarray:
        """Each galaxy's position in `classes`, or -1 if it has no label.

        Where labels are probabilities that is the likeliest class. A continuous outcome gives its
        values, or NaN.
        """
        column = column or self.outcome
        if not self.classes:
            return self._measurements(table, column)
        if (shares := self.probabilities(table, column)) is not None:
            return np.where(np.isnan(shares[:, 0]), -1, shares.argmax(axis=1))
        known = dict.fromkeys(_BLANK, -1)
        if self.classes == SLOW_AND_FAST:
            known |= {"0": 0, "1": 1}
        for spellings in (self.classes, self.values):
            known |= {spelling(label): code for code, label in enumerate(spellings)}
        found = _categories(table, column)
        labels = found.categories
        if strange := [label for label in labels if spelling(label) not in known]:
            raise KinregError(
                f"The outcome {column!r} holds {listed(strange)}, but the model knows only "
                f"{listed(self.values)}. Recode those galaxies or leave them blank."
            )
        return np.array([*(known[spelling(label)] for label in labels), -1])[found.codes]

    def _measurements(self, table: pd.DataFrame, column: str) -> np.ndarray:
        values, (least, greatest) = _numbers(table, column), self.support
        low, high = -np.inf if least is None else least, np.inf if greatest is None else greatest
        if np.isfinite(margin := END_MARGIN * (high - low)):
            values[values == low], values[values == high] = low + margin, high - margin
        if (outside := values[(values <= low) | (values >= high)]).size:
            raise KinregError(
                f"The outcome {column!r} must lie between {low:g} and {high:g}, but "
                f"{outside.size:,} of its values do not, such as {outside[0]:.6g}. "
                "Correct them, or leave them blank."
            )
        return values


def _categories(table: pd.DataFrame, column: str) -> pd.Categorical:
    """`categories`, by a short cut for the plain flag that most outcomes are."""
    values = table[find_column(table, column)]
    if values.dtype.kind in "biuf":
        flags = values.to_numpy(dtype=float, na_value=np.nan)
        zeros, ones = flags == 0, flags == 1
        if zeros.any() and ones.any() and (zeros | ones | np.isnan(flags)).all():
            names = ["False", "True"] if values.dtype.kind == "b" else ["0", "1"]
            return pd.Categorical.from_codes(np.where(zeros | ones, ones, -1), pd.Index(names))
    return categories(table, column)


def _numbers(table: pd.DataFrame, column: str) -> np.ndarray:
    """The outcome's values. A limit is none."""
    values = numbers(table, label := find_column(table, column))
    flags = flag_label(table, label)
    return values if flags is None else np.where(limit_sides(table[flags]) == "", values, np.nan)


def shares_in(table: pd.DataFrame, outcome: str) -> np.ndarray | None:
    """The outcome as numbers if it could be a probability: within 0 to 1, and not only those."""
    if table[find_column(table, outcome)].dtype.kind != "f":
        return None
    values = _numbers(table, outcome)
    if ((values < 0) | (values > 1)).any() or not ((values > 0) & (values < 1)).any():
        return None
    return values


def has_label(table: pd.DataFrame, outcome: str) -> np.ndarray:
    if outcome == "slow" and find_column(table, outcome, required=False) is None:
        raise KinregError(
            "The table has no column 'slow'. Give its galaxies classes with kinreg.classify, or "
            f"name the column that has them with outcome=. {suggest(outcome, table.columns)}"
        )
    if table[find_column(table, outcome)].dtype.kind == "f":
        return ~np.isnan(_numbers(table, outcome))
    labels = _categories(table, outcome)
    is_label = [name.lower() not in _BLANK for name in labels.categories]
    return np.array([*is_label, False])[labels.codes]


def labels_in(table: pd.DataFrame, outcome: str) -> dict[str, str]:
    """The outcome's values in order, as {one spelling: as written}. All rows have a label."""
    found: dict[str, str] = {}
    for label in _categories(table, outcome).categories:
        found.setdefault(spelling(label), label)
    if len(found) == 1:
        raise KinregError(
            f"All {len(table):,} galaxies in the fit have {outcome} = {next(iter(found))}: there "
            "is only one class. Check the boundary, the cuts and the outcome column."
        )
    if len(found) > MAX_CLASSES:
        raise KinregError(
            f"The outcome {outcome!r} has {len(found):,} different values, and the limit is "
            f"{MAX_CLASSES} classes. Classify the galaxies first, or merge classes. For a "
            'measurement between 0 and 1, pass family="beta".'
        )
    return found


def listed(labels: Sequence[str]) -> str:
    return ", ".join(map(repr, labels[:MAX_CLASSES]))
