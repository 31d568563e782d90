"""The table of coefficients: the paper's Table 1."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
import pandas as pd

from kinreg.interfaces.posterior import Posterior

PERCENTILES = (2.5, 16, 50, 84, 97.5)


def summarise(posterior: Posterior, index: pd.Index, order: Sequence[int]) -> pd.DataFrame:
    """A row for each class and column of the design, with the columns taken in `order`."""
    if posterior.estimate is None or posterior.standard_error is None:
        mean, sd = posterior.flat.mean(axis=0), posterior.flat.std(axis=0, ddof=1)
        points = list(np.percentile(posterior.flat, PERCENTILES, axis=0))
    else:
        mean, sd = posterior.estimate, posterior.standard_error
        points = [mean + sd * NormalDist().inv_cdf(percent / 100) for percent in PERCENTILES]
    columns = {"mean": mean, "sd": sd}
    columns |= {f"q{percent}": point for percent, point in zip(PERCENTILES, points, strict=True)}
    columns |= posterior.coefficient_diagnostics
    return pd.DataFrame({name: value[:, order].ravel() for name, value in columns.items()}, index)
