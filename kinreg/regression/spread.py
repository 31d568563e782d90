"""Where a column lies and how widely it spreads, in ways that a few far values cannot set."""

import numpy as np

_MAD_TO_SD = 1.4826  # for a normal distribution
_HEAVY_TAILS = 1.5  # an sd over this many robust ones belongs to the tails and not to the bulk


def spread(values: np.ndarray) -> float:
    """The sd of an ordinary column, and the width of the bulk of one with heavy tails.

    Values that equal the median do not count towards the bulk's width, so that a count with many
    zeros still has one.
    """
    return _spread(values, float(np.median(values)))


def centre(values: np.ndarray) -> float:
    """The mean, unless far values drag it out of the bulk; then the median.

    The intercept's prior holds at the centre, so that must be where the galaxies are.
    """
    mean, median = float(values.mean()), float(np.median(values))
    return mean if abs(mean - median) <= _spread(values, median) else median


def _spread(values: np.ndarray, median: float) -> float:
    deviations = np.abs(values - median)
    if not deviations.any():
        return 0.0
    robust = _MAD_TO_SD * np.median(deviations[deviations > 0])
    return float(min(values.std(ddof=1), _HEAVY_TAILS * robust))
