"""Correction: λ in, a better λ out."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
import pandas as pd

from kinreg.catalogue.conventions import Conventions
from kinreg.interfaces.needs import ReadsColumns


class Correction(ReadsColumns):
    """Removes one effect, such as the seeing, from the spin parameter λ.

    A catalogue names those that its λ holds already in `lambda_corrections`, and no effect is
    then corrected for again. List the other columns that are read in `needs`.

    Examples
    --------
    >>> import kinreg
    >>> class Aperture(kinreg.Correction):
    ...     name = "aperture"
    ...     def correct(self, table, conventions):
    ...         return 0.9 * table["lambda_r"]
    >>> galaxy = pd.DataFrame({"lambda_r": [0.5], "ellipticity": [0.2]})
    >>> kinreg.classify(galaxy, corrections=[Aperture()])["lambda_r_aperture"].tolist()
    [0.45]
    """

    kind = "correction"
    effect: ClassVar[str] = ""
    """What it corrects for, if that is not its name. It writes the column `lambda_r_` + effect."""
    order: ClassVar[int] = 50
    """Corrections run from the lowest to the highest. Seeing has 10 and edge-on 90."""

    @abstractmethod
    def correct(self, table: pd.DataFrame, conventions: Conventions) -> np.ndarray | pd.Series:
        """Each galaxy's corrected λ, between 0 and 1, or NaN if it has none.

        Parameters
        ----------
        table : pandas.DataFrame
            The galaxies. `lambda_r` is the value after the corrections that run earlier.
        conventions : Conventions
            The cosmology and kind of radius behind the table.
        """

    def assumptions(self, table: pd.DataFrame) -> list[str]:
        """What was assumed in correcting these galaxies, as phrases that follow "assumes"."""
        return []
