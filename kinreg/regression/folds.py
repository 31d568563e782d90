"""Splitting galaxies for cross-validation."""

import numpy as np
import pandas as pd

from kinreg.errors import KinregError
from kinreg.regression.levels import categories


def stratified_folds(y: np.ndarray, k: int, seed: int) -> np.ndarray:
    """Each galaxy's fold, 0 to k - 1, with every class spread as evenly as it can be.

    Parameters
    ----------
    y
        Each galaxy's class, or its value.
    k, seed
        The number of folds, and what deals them.

    Returns
    -------
    numpy.ndarray

    Examples
    --------
    >>> sorted(stratified_folds(np.array([0, 0, 1, 1]), 2, seed=0)[:2].tolist())
    [0, 1]
    """
    if not 2 <= k <= len(y):
        raise KinregError(f"folds must be between 2 and the {len(y):,} galaxies, not {k}.")
    shuffled = np.random.default_rng(seed).permutation(len(y))
    if y.dtype.kind == "f":  # each run of k neighbouring values is a class, dealt at random
        y = pd.Series(y).rank(method="first").to_numpy(dtype=np.int64) // k
    folds = np.empty(len(y), dtype=np.int64)
    folds[shuffled[np.argsort(y[shuffled], kind="stable")]] = np.arange(len(y)) % k
    return folds


def grouped_folds(table: pd.DataFrame, column: str, k: int, seed: int) -> np.ndarray:
    """Each galaxy's fold, with every group whole in one, and the folds as equal as that allows.

    Parameters
    ----------
    table, column
        The galaxies, and their groups. A galaxy with none is a group of its own.
    k, seed
        The most folds to make, and what deals groups of equal size.

    Returns
    -------
    numpy.ndarray

    Examples
    --------
    >>> grouped_folds(pd.DataFrame({"host": list("aabc")}), "host", 2, seed=0).tolist()
    [0, 0, 1, 1]
    """
    codes = categories(table, column).codes.astype(np.int64)
    _, groups, sizes = np.unique(
        np.where(codes < 0, -1 - np.arange(len(codes)), codes), False, True, True
    )
    if len(sizes) < 2:
        raise KinregError(f"Holding out whole groups takes at least two, and {column!r} has one.")
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    folds, filled = np.empty(len(sizes), dtype=np.int64), np.zeros(min(k, len(sizes)))
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        folds[group] = filled.argmin()
        filled[folds[group]] += sizes[group]
    return folds[groups]
