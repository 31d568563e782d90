"""Weighted samples: the luck of which galaxies were drawn, and a few that stand for all."""

import numpy as np

from kinreg.regression.weights import effective_size


def population_fraction(
    expected: np.ndarray, p: np.ndarray, weights: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The fraction (classes, draws) among all galaxies of which these are a random sample.

    Under each draw it is a Beta variate about the `expected` fraction, with the jackknife variance
    of the weighted mean of `p` (classes, galaxies). When a few galaxies carry the weight, that
    variance rests on those few, so it is itself drawn from a scaled inverse χ², as in Student's t
    (Korn & Graubard 1998). One galaxy says nothing of it, and gives NaN.
    """
    if len(weights) < 2:
        return np.full_like(expected, np.nan)
    shares = weights / weights.sum()
    mean = (p * shares).sum(axis=1, keepdims=True)
    leverage = shares / np.maximum(1 - shares, 1 / len(weights))
    jackknife = np.square(leverage * (p - mean)).sum(axis=1, keepdims=True)
    # Satterthwaite's (1946) degrees of freedom of a weighted sum of squares.
    degrees = effective_size(np.square(shares))
    variance = jackknife * degrees / rng.chisquare(degrees, expected.shape[1])
    with np.errstate(divide="ignore", invalid="ignore"):
        size = np.broadcast_to(mean * (1 - mean) / variance - 1, expected.shape)
    varies = (variance > 0) & (expected > 0) & (expected < 1)
    centre, size, result = expected[varies], np.maximum(size[varies], 1e-3), expected.copy()
    result[varies] = rng.beta(centre * size, (1 - centre) * size)
    return result


def representative(weights: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """At most so many positions, and their weights, by systematic resampling (Kitagawa 1996)."""
    if len(weights) <= most:
        return np.arange(len(weights)), weights
    points = (np.arange(most) + 0.5) / most * weights.sum()
    chosen, repeats = np.unique(np.searchsorted(weights.cumsum(), points), return_counts=True)
    return chosen, repeats.astype(float)
