"""How two measurements of the same galaxies differ, when some pairs are not the same galaxy."""

from statistics import NormalDist

import numpy as np

# In standard deviations. Tukey's biweight is then 95% efficient for Gaussian differences, and
# gives no weight at all to a pair beyond it (Beaton & Tukey 1974).
BIWEIGHT_CUTOFF = 4.685
_MAD_OF_GAUSSIAN = NormalDist().inv_cdf(0.75)
_ITERATIONS = 100
# Differences below this share of the values are the rounding of single precision.
_RESOLUTION = 1e-6


def robust_sd(values: np.ndarray) -> float:
    """The median absolute deviation, scaled to be a Gaussian's standard deviation."""
    return float(np.median(np.abs(values - np.median(values)))) / _MAD_OF_GAUSSIAN


def measure(reference: np.ndarray, other: np.ndarray) -> dict[str, float]:
    """The offset of `other` from `reference`, and its trend, each with its standard error.

    The trend is the slope of the difference against the pair's mean (Bland & Altman 1986).
    """
    difference, mean = other - reference, (other + reference) / 2
    centre, spread, scatter = np.median(mean), robust_sd(mean), robust_sd(difference)
    offset, error, trend, trend_error = np.median(difference), 0.0, 0.0, 0.0
    if scatter > _RESOLUTION * np.median(np.abs(mean)):
        line = np.column_stack([np.ones(len(mean)), mean - centre])
        (offset,), (error,) = _biweight(line[:, :1], difference, scatter)
        trend = trend_error = np.nan
        if spread > 0:
            fitted, errors = _biweight(line, difference, scatter)
            # Noise in one catalogue alone also tilts the line, by up to this much either way.
            # Nothing tells whose the noise is, so it counts as a uniform uncertainty.
            tilt = (robust_sd(difference - line @ fitted) / spread) ** 2 / 2
            trend, trend_error = fitted[1], np.hypot(errors[1], tilt / np.sqrt(3))
    return {
        "offset": offset,
        "error": error,
        "scatter": scatter,
        "trend": trend,
        "trend_error": trend_error,
        "centre": centre,
        "spread": spread,
        "n": len(mean),
    }


def _biweight(x: np.ndarray, y: np.ndarray, scale: float) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients by reweighted least squares from the median, and their sandwich errors."""
    n, size = x.shape
    coefficients = np.append(np.median(y), np.zeros(size - 1))
    for _ in range(_ITERATIONS):
        residuals = y - x @ coefficients
        squared = np.minimum((residuals / (BIWEIGHT_CUTOFF * scale)) ** 2, 1)
        step = np.linalg.lstsq(x * (1 - squared)[:, None], residuals * (1 - squared))[0]
        coefficients += step
        if np.abs(x @ step).max() < _RESOLUTION * scale:
            break
    scores = x * (residuals * (1 - squared) ** 2)[:, None]
    bread = np.linalg.pinv(x.T @ (x * ((1 - squared) * (1 - 5 * squared))[:, None]))
    variances = np.diag(bread @ scores.T @ scores @ bread)
    # The variance of Student's t, since few pairs also leave the scatter uncertain.
    return coefficients, np.sqrt(variances * n / (n - size - 2))
