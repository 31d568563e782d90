"""Family: how linear predictors become class probabilities."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from kinreg.interfaces.plugin import Plugin


class Family(Plugin):
    """A likelihood, with one linear predictor for each class but the reference."""

    kind = "family"
    intercept_mean: ClassVar[float] = 0.0
    """Default centre of the prior on each intercept."""
    is_softmax: ClassVar[bool] = False
    """True if the probabilities are the softmax of (0, eta), for which kinreg has fast kernels."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # Never inherited: a subclass may change the link, and the kernels would not notice.
        cls.is_softmax = vars(cls).get("is_softmax", False)

    @abstractmethod
    def log_probabilities(self, eta: np.ndarray) -> np.ndarray:
        """Log probabilities (classes, ...) from linear predictors (classes - 1, ...)."""
