"""The two-class likelihood."""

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
        return -np.logaddexp(0.0, np.concatenate([eta, -eta]))
