"""Splitting galaxies for cross-validation."""

import numpy as np

from kinreg.errors import KinregError


def stratified_folds(y: np.ndarray, k: int, seed: int) -> np.ndarray:
    """Each galaxy's fold, 0 to k - 1, with every class spread as evenly as it can be."""
    if not 2 <= k <= len(y):
        raise KinregError(f"folds must be between 2 and the {len(y):,} galaxies, not {k}.")
    shuffled = np.random.default_rng(seed).permutation(len(y))
    folds = np.empty(len(y), dtype=np.int64)
    folds[shuffled[np.argsort(y[shuffled], kind="stable")]] = np.arange(len(y)) % k
    return folds
