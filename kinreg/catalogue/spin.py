"""Which columns are λ or follow from it, and so must not predict it."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from kinreg.catalogue.conventions import CLASS_COLUMNS
from kinreg.catalogue.derivation import lineage
from kinreg.catalogue.galaxies import Galaxies
from kinreg.catalogue.values import has, measurements
from kinreg.errors import KinregError

# With fewer galaxies, or fewer off a flag's usual value, a perfect order can be chance.
_ENOUGH_ROWS, _ENOUGH_APART = 30, 5
_FIRST = 1000  # rows


def is_spin(name: str) -> bool:
    """Whether a column's name is that of λ, as catalogued or after any correction.

    Examples
    --------
    >>> is_spin("lambda_r_edge_on"), is_spin("lambda_r_err")
    (True, False)
    """
    name = name.lower()
    return name == "lambda_r" or (name.startswith("lambda_r_") and not name.endswith("_err"))


def follows_spin(sample: Galaxies, name: str, outcome: str = "lambda_r") -> bool:
    """Whether a column is λ, a class, or something that was worked out from either.

    Parameters
    ----------
    sample : Sample
    name : str
        The column. If it is none of those by its name or its derivation, its values tell: they
        only rise, or only fall, with λ or the class.
    outcome : str
        A further column that holds λ, whatever its name.

    Returns
    -------
    bool

    Examples
    --------
    >>> import kinreg
    >>> sample = kinreg.load_survey("simulated", n=50).derive(low="lambda_r < 0.2")
    >>> follows_spin(sample, "low"), follows_spin(sample, "log_mass")
    (True, False)
    """
    table = sample.table
    behind = {source.lower() for source in lineage(sample.conventions, name)}
    classes = {f"{label}{suffix}" for label in CLASS_COLUMNS for suffix in ("", "_catalogued")}
    if behind & {*classes, outcome.lower()} or any(map(is_spin, behind)):
        return True
    spins = dict.fromkeys(
        [outcome, "slow", *(label for label in map(str, table) if is_spin(label))]
    )
    return has(table, name) and any(_is_monotonic(table, name, spin) for spin in spins)


def refuse_spin_predictors(sample: Galaxies, inputs: Sequence[str], outcome: str) -> None:
    for name in inputs:
        if name.lower() != outcome.lower() and follows_spin(sample, name, outcome):
            raise KinregError(
                f"{name!r} is λ or follows from it, so it cannot predict {outcome!r}. "
                "Remove it from the predictors."
            )


def _is_monotonic(table: pd.DataFrame, name: str, spin: str) -> bool:
    with suppress(KinregError):  # Text, and a column that is absent, are in no order.
        x, y = measurements(table, spin), measurements(table, name)
        known = ~np.isnan(x + y)
        x, y = x[known], y[known]
        # The first rows rule out nearly every column, and cheaply.
        if len(y) >= _ENOUGH_ROWS and _follows(x[:_FIRST], y[:_FIRST]) and _follows(x, y):
            return bool(np.sum(y != np.median(y)) >= _ENOUGH_APART)
    return False


def _follows(x: np.ndarray, y: np.ndarray) -> bool:
    order = np.argsort(x)
    steps, tied = np.diff(y[order]), np.diff(x[order]) == 0
    return not steps[tied].any() and bool((steps >= 0).all() or (steps <= 0).all())
