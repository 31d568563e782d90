"""A boundary's verdict on each galaxy: a class, or a probability of being slow."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from kinreg.errors import KinregError
from kinreg.interfaces.boundary import Boundary
from kinreg.interfaces.needs import needed_columns
from kinreg.tables import aligned

# The boundary is sought within this many errors of a galaxy's λ, to a 5,000th of one.
_REACH, _HALVINGS = 6.0, 16
# Galaxies, for a correlation of a half not to be chance.
_ENOUGH = 50


def verdicts(rule: Boundary, table: pd.DataFrame) -> pd.Series:
    """Nullable booleans, probabilities or a categorical, blank where a needed column is."""
    answer = rule.classify(table.copy(deep=False))
    if np.ndim(answer) != 1 or len(answer) != len(table):
        raise KinregError(f"The {rule.name} boundary must return one class for each galaxy.")
    classes = aligned(answer, table.index, f"What the {rule.name} boundary returns")
    classes = classes.where(table[list(needed_columns(rule))].notna().all(axis=1))
    if isinstance(classes.dtype, pd.CategoricalDtype):
        return classes
    given = classes.dropna()
    if classes.dtype.kind == "b" or given.astype(object).isin([0, 1]).all():
        return classes.astype("boolean")
    if not pd.to_numeric(given, "coerce").astype(float).between(0, 1).all():
        raise KinregError(
            f"The {rule.name} boundary must return booleans, probabilities between 0 and 1 or a "
            f"categorical, not other {classes.dtype} values."
        )
    chances = pd.to_numeric(classes).astype(float)
    if "lambda_r" in needed_columns(rule) and _rises_with(chances, table["lambda_r"]):
        raise KinregError(
            f"The {rule.name} boundary must return the probability of being slow, but its values "
            "rise with λ."
        )
    return chances


def _rises_with(chances: pd.Series, spin: pd.Series) -> bool:
    with np.errstate(all="ignore"):
        return chances.count() >= _ENOUGH and bool(chances.corr(spin) > 0.5)


def chance_of_slow(
    is_slow: Callable[[np.ndarray], pd.Series], spin: np.ndarray, errors: np.ndarray
) -> np.ndarray:
    """The probability that the true λ, normal about `spin`, is below the boundary.

    `is_slow` corrects and classifies any catalogued λ. Bisection finds where its answer changes.
    """
    from scipy.special import ndtr

    low, high = np.full(len(spin), -_REACH), np.full(len(spin), _REACH)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        slow = is_slow(np.clip(spin + middle * errors, 0, 1)).to_numpy(bool, na_value=False)
        low, high = np.where(slow, middle, low), np.where(slow, high, middle)
    return np.select([low == -_REACH, high == _REACH], [0, 1], ndtr((low + high) / 2))
