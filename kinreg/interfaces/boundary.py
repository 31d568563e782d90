"""Boundary: a table in, class labels out."""

from abc import abstractmethod
from typing import ClassVar

import pandas as pd

from kinreg.interfaces.plugin import Plugin


class Boundary(Plugin):
    """Gives each galaxy its kinematic class."""

    kind = "boundary"
    needs: ClassVar[tuple[str, ...]] = ("lambda_r", "ellipticity")
    """A galaxy that lacks one of these columns gets no class, whatever `classify` says."""

    @abstractmethod
    def classify(self, table: pd.DataFrame) -> pd.Series:
        """Booleans (True is slow), or a categorical whose first category is the reference.

        In `table`, `lambda_r` is the value after the corrections that the study asks for.
        """
