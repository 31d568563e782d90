"""The likelihood for any number of classes."""

import numpy as np

from kinreg import Family


class Multinomial(Family):
    """Softmax against the first class, with a prior that expects no class to be rare."""

    name = "multinomial"
    scale = "log odds"
    is_softmax = True
    intercept_mean = 0.0

    def log_probabilities(self, eta: np.ndarray) -> np.ndarray:
        from scipy.special import log_softmax

        return log_softmax(np.concatenate([np.zeros_like(eta[:1]), eta]), axis=0)
