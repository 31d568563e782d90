"""An uncertain number, known through its draws."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kinreg.display import Readable
from kinreg.errors import KinregError
from kinreg.regression.labels import SLOW_AND_FAST, Labels
from kinreg.regression.summary import PERCENTILES


def output_names(labels: Labels) -> tuple[str, ...]:
    """What a model predicts: its classes, or its one measurement."""
    return labels.classes or (labels.outcome,)


def reported(classes: Sequence[str]) -> slice:
    """The classes that results show: "slow" alone beside "fast", and "x" alone beside "not_x"."""
    is_flag = len(classes) == 2 and classes[0] == f"not_{classes[1]}"
    return slice(1 if is_flag or tuple(classes) == SLOW_AND_FAST else 0, None)


@dataclass(frozen=True, eq=False, repr=False)
class Estimate(Readable):
    """One number, or one for each of several classes. Those come as a Series, by class."""

    values: np.ndarray
    """(classes, draws)."""
    classes: tuple[str, ...]

    def __post_init__(self) -> None:
        self.values.flags.writeable = False

    @classmethod
    def of(cls, values: np.ndarray, classes: tuple[str, ...]) -> Estimate:
        """From draws for all of a model's outputs."""
        return cls(values[reported(classes)], classes[reported(classes)])

    @property
    def draws(self) -> np.ndarray:
        """(draws,), or (draws, classes)."""
        return self.values[0] if len(self.classes) == 1 else self.values.T

    @property
    def mean(self) -> Any:
        return self.by_class(self.values.mean(axis=1))

    @property
    def sd(self) -> Any:
        return self.by_class(self.values.std(axis=1))

    def interval(self, level: float = 0.95) -> tuple[Any, Any]:
        """The ends of the central interval that holds this share of the draws."""
        if not 0 < level < 1:
            raise KinregError(f"level must lie between 0 and 1, such as 0.9, not {level!r}.")
        lower, upper = np.quantile(self.values, [(1 - level) / 2, (1 + level) / 2], axis=1)
        return self.by_class(lower), self.by_class(upper)

    def records(self) -> list[dict[str, Any]]:
        """For each class: its name, and the mean, sd and percentiles."""
        points = np.percentile(self.values, PERCENTILES, axis=1).T
        return [
            {"class": name, "mean": draws.mean(), "sd": draws.std()}
            | {f"q{percent}": point for percent, point in zip(PERCENTILES, row, strict=True)}
            for name, draws, row in zip(self.classes, self.values, points, strict=True)
        ]

    def summary(self) -> pd.DataFrame:
        return pd.DataFrame(self.records()).set_index("class")

    def to_dict(self) -> dict[str, Any]:
        """The summary, as {class: {statistic: value}}."""
        return {record.pop("class"): record for record in self.records()}

    def describe(self) -> list[str | pd.DataFrame]:
        return [self.summary()]

    def by_class(self, values: np.ndarray) -> Any:
        """One value for each of its classes, as a number or a Series."""
        return float(values[0]) if len(values) == 1 else pd.Series(values, list(self.classes))
