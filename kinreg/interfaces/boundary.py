"""Boundary: a table in, class labels out."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
import pandas as pd

from kinreg.interfaces.needs import ReadsColumns


class Boundary(ReadsColumns):
    """Gives each galaxy its kinematic class.

    One that reads other columns than λ and ε lists all that it reads in `needs`. A galaxy that
    lacks one of them gets no class, whatever `classify` says.

    Examples
    --------
    >>> import kinreg
    >>> class LowSpin(kinreg.Boundary):
    ...     name = "low_spin"
    ...     needs = ("lambda_r",)
    ...     def classify(self, table):
    ...         return table["lambda_r"] < 0.15
    >>> kinreg.classify({"lambda_r": [0.1, 0.6, None]}, LowSpin())["slow"].tolist()
    [True, False, <NA>]
    """

    kind = "boundary"
    needs: ClassVar[tuple[str, ...]] = ("lambda_r", "ellipticity")

    probabilistic: bool = False
    """Give each galaxy its probability of being slow under the error of its λ, `lambda_r_err`."""

    @abstractmethod
    def classify(self, table: pd.DataFrame) -> pd.Series:
        """The galaxies' classes.

        Parameters
        ----------
        table : pandas.DataFrame
            The galaxies. `lambda_r` is the value after the corrections that the study asks for.

        Returns
        -------
        pandas.Series
            Booleans (True is slow), each galaxy's probability of being slow, or a categorical
            whose first category is the reference.
        """

    def outline(self) -> tuple[np.ndarray, np.ndarray] | None:
        """ε and λ along the line between the classes, if there is one. NaN lifts the pen."""
        return None
