"""A likelihood whose probability nears 1 much faster than it nears 0."""

import numpy as np

from kinreg import Family


class ComplementaryLogLog(Family):
    """Slow against fast rotators, with p = 1 - exp(-exp(eta))."""

    name = "cloglog"
    outcome = "binary"
    scale = "log of the rate"
    intercept_mean = -3.0

    def log_probabilities(self, eta: np.ndarray) -> np.ndarray:
        rate = np.exp(eta.clip(-600, 600))  # neither 0 nor infinite
        return np.concatenate([-rate, np.log(-np.expm1(-rate))])
