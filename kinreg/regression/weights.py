"""How much each galaxy counts, and what unequal weights are worth."""

import numpy as np
import pandas as pd

from kinreg.catalogue.values import numbers
from kinreg.errors import KinregError
from kinreg.tables import find_column


def effective_size(weights: np.ndarray) -> float:
    """The number of equally weighted galaxies that would be as informative (Kish 1965)."""
    return float(weights.sum() ** 2 / np.square(weights).sum())


def to_effective_size(weights: np.ndarray) -> np.ndarray:
    """The weights, scaled to add up to their `effective_size`.

    On that scale a weighted likelihood holds about as much information as the galaxies do, so
    that priors and scores keep their meaning.
    """
    return weights * (effective_size(weights) / weights.sum())


def has_weight(table: pd.DataFrame, column: str) -> np.ndarray:
    """Which galaxies count at all."""
    weights = numbers(table, find_column(table, column))
    if (negative := weights[weights < 0]).size:
        raise KinregError(
            f"{negative.size:,} of the weights in {column!r} are negative, such as "
            f"{negative[0]:g}. Correct them, or leave them blank to drop those galaxies."
        )
    return weights > 0


def relative_weights(table: pd.DataFrame, column: str | None) -> np.ndarray | None:
    """A column's weights on the scale of `to_effective_size`. None if all are equal."""
    if column is None:
        return None
    weights = numbers(table, find_column(table, column))
    weights /= weights.max()
    return None if (weights == 1).all() else to_effective_size(weights)
