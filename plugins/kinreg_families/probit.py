"""Two classes, through the normal distribution function."""

from typing import Any

import numpy as np

from kinreg import Family


class Probit(Family):
    """Slow against fast rotators, with the probit link."""

    name = "probit"
    outcome = "binary"
    scale = "probit"
    intercept_mean = -1.7  # the same 5% as the logistic family's -3

    def log_probabilities(self, eta: np.ndarray) -> np.ndarray:
        from scipy.special import log_ndtr

        return log_ndtr(np.concatenate([-eta, eta]))

    def probabilities(self, eta: np.ndarray, **parameters: Any) -> np.ndarray:
        from scipy.special import ndtr

        rarer = ndtr(-np.abs(eta))
        return np.abs(np.concatenate([eta < 0, eta >= 0]) - rarer)

    def log_likelihood(self, y: np.ndarray, eta: np.ndarray, **parameters: Any) -> np.ndarray:
        from scipy.special import log_ndtr

        return log_ndtr((2 * y - 1) * eta[0])
