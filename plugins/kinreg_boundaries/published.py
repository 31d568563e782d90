"""Each boundary's rule, and its outline for figures."""

import numpy as np
import pandas as pd
from pydantic import Field

from kinreg import Boundary


class Cappellari2016(Boundary):
    """Slow if λ < 0.08 + ε/4 and ε < 0.4."""

    name = "cappellari2016"
    citations = ("Cappellari 2016, ARA&A, 54, 597",)

    def classify(self, table: pd.DataFrame) -> pd.Series:
        return _in_box(table, 0.08, 0.4)

    def outline(self) -> tuple[np.ndarray, np.ndarray]:
        return _box(0.08, 0.4)


class VanDeSande2021(Boundary):
    """Slow if λ < λ0 + ε/4 and ε < 0.35 + λ0/1.538."""

    name = "vandesande2021"
    citations = ("van de Sande et al. 2021, MNRAS, 505, 3078",)

    lambda_start: float = Field(0.12, gt=0, lt=1)
    """λ0, the boundary's height at ε = 0."""

    @property
    def _flattest(self) -> float:
        return 0.35 + self.lambda_start / 1.538

    def classify(self, table: pd.DataFrame) -> pd.Series:
        return _in_box(table, self.lambda_start, self._flattest)

    def outline(self) -> tuple[np.ndarray, np.ndarray]:
        return _box(self.lambda_start, self._flattest)


class Emsellem2011(Boundary):
    """Slow if λ < 0.31 √ε."""

    name = "emsellem2011"
    citations = ("Emsellem et al. 2011, MNRAS, 414, 888",)

    def classify(self, table: pd.DataFrame) -> pd.Series:
        return table["lambda_r"] < 0.31 * np.sqrt(table["ellipticity"])

    def outline(self) -> tuple[np.ndarray, np.ndarray]:
        root = np.linspace(0, 1, 101)
        return root**2, 0.31 * root


class Emsellem2007(Boundary):
    """Slow if λ < 0.1."""

    name = "emsellem2007"
    citations = ("Emsellem et al. 2007, MNRAS, 379, 401",)

    def classify(self, table: pd.DataFrame) -> pd.Series:
        return table["lambda_r"] < 0.1

    def outline(self) -> tuple[np.ndarray, np.ndarray]:
        return np.array([0.0, 1.0]), np.array([0.1, 0.1])


def _in_box(table: pd.DataFrame, start: float, flattest: float) -> pd.Series:
    ellipticity = table["ellipticity"]
    return (table["lambda_r"] < start + ellipticity / 4) & (ellipticity < flattest)


def _box(start: float, flattest: float) -> tuple[np.ndarray, np.ndarray]:
    return np.array([0, flattest, flattest]), np.array([start, start + flattest / 4, 0])
