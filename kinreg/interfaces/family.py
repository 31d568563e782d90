"""Family: how linear predictors become class probabilities."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from kinreg.interfaces.plugin import Plugin


class Family(Plugin):
    """A likelihood, with one linear predictor for each class but the reference."""

    kind = "family"
    intercept_mean: ClassVar[float] = 0.0
    """Default centre of the prior on each intercept."""

    @abstractmethod
    def log_probabilities(self, eta: np.ndarray) -> np.ndarray:
        """Log probabilities (classes, ...) from linear predictors (classes - 1, ...)."""
