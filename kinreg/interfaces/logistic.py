"""The two-class likelihood."""

from typing import Any

import numpy as np

from kinreg.interfaces.family import Family


class Logistic(Family):
    """Slow against fast rotators, with a prior that expects slow ones to be rare."""

    name = "logistic"
    outcome = "binary"
    scale = "log odds"
    intercept_mean = -3.0
    is_softmax = True

    def log_probabilities(self, eta: np.ndarray) -> np.ndarray:
        return np.minimum(np.concatenate([-eta, eta]), 0) - np.log1p(np.exp(-np.abs(eta)))

    def log_likelihood(self, y: np.ndarray, eta: np.ndarray, **parameters: Any) -> np.ndarray:
        own = (2 * y - 1) * eta[0]
        return np.minimum(own, 0) - np.log1p(np.exp(-np.abs(own)))
