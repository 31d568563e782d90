"""From an outcome column, however it is coded, to explicit classes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from kinreg.errors import KinregError, suggest
from kinreg.options import Options
from kinreg.regression.factors import categories
from kinreg.tables import find_column

MAX_CLASSES = 12
_BINARY = {"0": "0", "1": "1", "false": "0", "true": "1", "0.0": "0", "1.0": "1"}
_BLANK = {"nan", "none", "null", "na", "n/a", "--", "-", "?", "-99", "-999", "-9999"}


def _spelling(label: object) -> str:
    """One spelling for all the ways to write a label: 1, 1.0 and True; slow and Slow."""
    text = str(label).strip().casefold()
    return _BINARY.get(text, text)


class Labels(Options):
    """The classes of a model, reference first, and the outcome's value for each."""

    outcome: str
    classes: tuple[str, ...]
    values: tuple[str, ...]

    @classmethod
    def slow_and_fast(cls, table: pd.DataFrame, outcome: str, positive: object = None) -> Labels:
        found = list(labels_in(table, outcome))
        if len(found) > 2:
            raise KinregError(
                f"The outcome {outcome!r} has {len(found)} values ({_listed(found)}), not two. "
                'Leave unlabelled galaxies blank, or pass family="multinomial".'
            )
        if positive is None and set(found) not in ({"0", "1"}, {"slow", "fast"}):
            raise KinregError(
                f"The outcome {outcome!r} holds {_listed(found)}. "
                "Say which marks a slow rotator with positive=."
            )
        slow = ("1" if "1" in found else "slow") if positive is None else _spelling(positive)
        if slow not in found:
            raise KinregError(f"positive={positive!r} is not in {outcome!r}: {_listed(found)}.")
        found.remove(slow)
        return cls(outcome=outcome, classes=("fast", "slow"), values=(found[0], slow))

    @classmethod
    def several(cls, table: pd.DataFrame, outcome: str, order: Sequence[object] | None) -> Labels:
        found = labels_in(table, outcome)
        classes = tuple(found.values() if order is None else map(str, order))
        values = tuple(map(_spelling, classes))
        if sorted(values) != sorted(found):
            raise KinregError(
                f"classes must list each value of {outcome!r} once: {_listed(list(found))}."
            )
        if outcome.lower() == "slow" and set(values) == {"0", "1"}:
            classes = tuple(("fast", "slow")[int(value)] for value in values)
        return cls(outcome=outcome, classes=classes, values=values)

    def encode(self, table: pd.DataFrame, column: str | None = None) -> np.ndarray:
        """Each galaxy's position in `classes`, or -1 if it has no label."""
        column = column or self.outcome
        known = dict.fromkeys(_BLANK, -1)
        for spellings in (("0", "1")[: 2 * (self.classes == ("fast", "slow"))], self.classes):
            known |= {_spelling(label): code for code, label in enumerate(spellings)}
        known |= {value: code for code, value in enumerate(self.values)}
        found = categories(table, column)
        labels = found.categories
        if strange := [label for label in labels if _spelling(label) not in known]:
            raise KinregError(
                f"The outcome {column!r} holds {_listed(strange)}, but the model knows only "
                f"{_listed(self.values)}. Recode those galaxies or leave them blank."
            )
        return np.array([*(known[_spelling(label)] for label in labels), -1])[found.codes]


def has_label(table: pd.DataFrame, outcome: str) -> np.ndarray:
    if outcome == "slow" and find_column(table, outcome, required=False) is None:
        raise KinregError(
            "The table has no column 'slow'. Give its galaxies classes with kinreg.classify, or "
            f"name the column that has them with outcome=. {suggest(outcome, table.columns)}"
        )
    labels = categories(table, outcome)
    return np.append(~labels.categories.str.lower().isin(_BLANK), False)[labels.codes]


def labels_in(table: pd.DataFrame, outcome: str) -> dict[str, str]:
    """The outcome's values in order, as {one spelling: as written}. All rows have a label."""
    found: dict[str, str] = {}
    for label in categories(table, outcome).categories:
        found.setdefault(_spelling(label), label)
    if len(found) == 1:
        raise KinregError(
            f"All {len(table):,} galaxies in the fit have {outcome} = {next(iter(found))}: there "
            "is only one class. Check the boundary, the cuts and the outcome column."
        )
    if len(found) > MAX_CLASSES:
        raise KinregError(
            f"The outcome {outcome!r} has {len(found):,} different values, and the limit is "
            f"{MAX_CLASSES} classes. Classify the galaxies first, or merge classes."
        )
    return found


def _listed(labels: Sequence[str]) -> str:
    return ", ".join(map(repr, labels[:MAX_CLASSES]))
