"""The table of coefficients, as in the paper's Table 1, and how far their priors set them."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

import numpy as np
import pandas as pd

from kinreg.interfaces.posterior import Posterior

PERCENTILES = (2.5, 16, 50, 84, 97.5)
SET_BY_PRIOR = 1.0
"""The sensitivity past which a coefficient's mean and sd tell of its prior as much as the data."""


@dataclass(frozen=True)
class Bound:
    """All that the data say of a coefficient that its prior sets."""

    side: Literal["lower", "upper"] | None
    """Which end of its interval the data set. None if they set neither."""
    value: float
    """That end: the 2.5th or 97.5th percentile. NaN if there is none."""

    def __str__(self) -> str:
        if self.side is None:
            return "unconstrained"
        return f"{'>' if self.side == 'lower' else '<'} {self.value:+.2g}"


def coefficient_table(posterior: Posterior, order: list[int]) -> pd.DataFrame:
    """A row for each linear predictor and column of the design, with the columns in `order`."""
    own = dict(posterior.coefficient_diagnostics)
    if posterior.estimate is not None and posterior.standard_error is not None:
        own |= {"mean": posterior.estimate, "sd": posterior.standard_error}
    columns = _describe(posterior.flat, own)
    return pd.DataFrame({name: values[:, order].ravel() for name, values in columns.items()})


def parameter_table(posterior: Posterior, name: str) -> pd.DataFrame:
    """A row for each element of a family's parameter or a block's scale, indexed by its name."""
    draws = posterior.flat_parameters[name]
    size = draws.shape[1]
    names = [name] if size == 1 else [f"{name}[{k + 1}]" for k in range(size)]
    return pd.DataFrame(_describe(draws, posterior.parameter_diagnostics.get(name, {})), names)


def _describe(draws: np.ndarray, own: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    if "mean" in own:
        mean, sd = own["mean"], own["sd"]
        points = [mean + sd * NormalDist().inv_cdf(percent / 100) for percent in PERCENTILES]
    else:
        mean, sd = draws.mean(axis=0), draws.std(axis=0, ddof=1)
        points = list(np.percentile(draws, PERCENTILES, axis=0))
    percentiles = {f"q{percent}": point for percent, point in zip(PERCENTILES, points, strict=True)}
    return {"mean": mean, "sd": sd, **percentiles, **own}


def prior_response(draws: np.ndarray, priors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How each coefficient answers a widening of the priors, per unit of their log width.

    These are the shift of its mean, in sds, and the growth of its log variance. Both are
    covariances with the log prior, so they need no refit (power-scaling, Kallioinen et al. 2024).
    `priors` holds each column's mean and sd.
    """
    distance = np.square((draws - priors[:, 0]) / priors[:, 1]).sum(axis=(1, 2), keepdims=True)
    distance -= distance.mean()
    sd = draws.std(axis=0)
    standard = (draws - draws.mean(axis=0)) / np.where(sd > 0, sd, 1)
    return (standard * distance).mean(axis=0), (np.square(standard) * distance).mean(axis=0)


def bound(row: pd.Series, shift: float, prior_mean: float) -> Bound:
    """The end that the prior does not hold back, if that end excludes the prior's own centre."""
    if shift > 0 and row["q2.5"] > prior_mean:
        return Bound("lower", float(row["q2.5"]))
    if shift < 0 and row["q97.5"] < prior_mean:
        return Bound("upper", float(row["q97.5"]))
    return Bound(None, np.nan)
