"""Running sums over weighted points, from which leave-one-out densities follow.

A galaxy's *ratio* at a point is its likelihood at the mode over its likelihood there: the
importance ratio that leaves it out. No table of points × galaxies is kept. For each ratio, with
excess = weight × (ratio - 1), the sums are of excess, excess², and excess × weight × control.
Taking 1 away keeps the rounding errors of a million near-certain galaxies from adding up.
"""

import math

import numpy as np

from kinreg.numerics import kernel
from kinreg.numerics.lanes import LANES, across, load

BATCHES = 8
"""Points come in this many equal runs, whose scatter measures the Monte Carlo error."""

EXCESS, SQUARED, WITH_CONTROL = range(3)
NO_SUMS = np.zeros((0, 3, 0), np.float32)


def new_sums(batches: int, ratios: int) -> np.ndarray:
    return np.zeros((batches, 3, ratios), np.float32)


@kernel
def add_to_sums(
    ratios: np.ndarray, log_weights: np.ndarray, controls: np.ndarray, sums: np.ndarray
) -> None:
    """Add ratios (ratios, LANES) at LANES points to one batch's sums."""
    scratch = np.empty((2, LANES), np.float32)
    for s in range(LANES):
        scratch[0, s] = weight = math.exp(log_weights[s])
        scratch[1, s] = weight * controls[s]
    weights, weighted_controls = load(scratch, 0), load(scratch, 1)
    for i in range(len(ratios)):
        excess = weights * load(ratios, i) - weights
        sums[EXCESS, i] += across(excess)
        sums[SQUARED, i] += across(excess * excess)
        sums[WITH_CONTROL, i] += across(excess * weighted_controls)


def batch_error(deviations: np.ndarray) -> float:
    """The error of a sum, from each batch's departure from its fair share of it."""
    return math.sqrt(deviations.dot(deviations) * BATCHES / (BATCHES - 1))
