"""Boundary: a table in, class labels out."""

from abc import abstractmethod

import numpy as np
import pandas as pd

from kinreg.interfaces.plugin import Plugin


class Boundary(Plugin):
    """Gives each galaxy its kinematic class."""

    kind = "boundary"

    @property
    def needs(self) -> tuple[str, ...]:
        """A galaxy that lacks one of these columns gets no class, whatever `classify` says."""
        return ("lambda_r", "ellipticity")

    @abstractmethod
    def classify(self, table: pd.DataFrame) -> pd.Series:
        """Booleans (True is slow), or a categorical whose first category is the reference.

        In `table`, `lambda_r` is the value after the corrections that the study asks for.
        """

    def outline(self) -> tuple[np.ndarray, np.ndarray] | None:
        """ε and λ along the line between the classes, if there is one. NaN lifts the pen."""
        return None
