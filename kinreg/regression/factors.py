"""Transforms of one column. They are plain data, so a saved model holds no code."""

from __future__ import annotations

from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from kinreg.catalogue import measurements
from kinreg.options import Options
from kinreg.regression.levels import level_codes


class Numeric(Options):
    """A measurement, centred on its training mean; a 0/1 flag stays as it is."""

    kind: Literal["continuous", "flag"]
    column: str
    centre: float = 0.0

    @property
    def suffixes(self) -> tuple[str, ...]:
        return ("",)

    def evaluate(self, table: pd.DataFrame) -> np.ndarray:
        values = measurements(table, self.column) - self.centre
        if self.kind == "flag":
            values = np.where((values == 0) | (values == 1), values, np.nan)
        return values[:, None]


class Spline(Options):
    """A B-spline (bs) or natural cubic (cr) basis, each column centred on its training mean."""

    kind: Literal["bs", "cr"]
    column: str
    knots: tuple[float, ...]
    bounds: tuple[float, float]
    degree: int = Field(3, ge=1, le=5)
    centres: tuple[float, ...]

    @model_validator(mode="after")
    def _is_basis(self) -> Spline:
        width = len(self.knots) + (self.degree if self.kind == "bs" else 1)
        points = [self.bounds[0], *self.knots, self.bounds[1]]
        if width != len(self.centres) or (np.diff(points) <= 0).any():
            raise ValueError("a term's factors do not fit together")
        return self

    @property
    def suffixes(self) -> tuple[str, ...]:
        return tuple(f"[{index + 1}]" for index in range(len(self.centres)))

    def basis(self, values: np.ndarray) -> np.ndarray:
        from formulaic.transforms import TRANSFORMS

        degree = {"degree": self.degree} if self.kind == "bs" else {}
        lower, upper = self.bounds
        columns = TRANSFORMS[self.kind](
            values,
            knots=list(self.knots),
            lower_bound=lower,
            upper_bound=upper,
            extrapolation="extend",
            _state={},
            **degree,
        )
        # A natural spline's columns sum to one, so its first would repeat the intercept.
        return np.column_stack(list(columns.values()))[:, int(self.kind == "cr") :]

    def evaluate(self, table: pd.DataFrame) -> np.ndarray:
        values = measurements(table, self.column)
        known = ~np.isnan(values)
        result = np.full((len(values), len(self.centres)), np.nan)
        if known.any():
            result[known] = self.basis(values[known]) - self.centres
        return result


class Categorical(Options):
    """A flag for each level but the first. A level unseen in training counts as missing."""

    kind: Literal["C"]
    column: str
    levels: tuple[str, ...]
    reference: bool = True
    """False if the first level has a flag too, as in `C(env):log_mass` without `log_mass`."""

    @property
    def suffixes(self) -> tuple[str, ...]:
        return tuple(f"[{level}]" for level in self.levels[self.reference :])

    def evaluate(self, table: pd.DataFrame) -> np.ndarray:
        codes = level_codes(table, self.column, self.levels)
        flags = codes[:, None] == np.arange(int(self.reference), len(self.levels))
        return np.where(codes[:, None] < 0, np.nan, flags)


Factor = Annotated[Numeric | Spline | Categorical, Field(discriminator="kind")]
