"""Pareto smoothing of importance ratios (Vehtari et al. 2024, JMLR 25, 72)."""

import math

import numpy as np

from kinreg.numerics.compilation import helper, kernel

_FEWEST_IN_TAIL = 5
_PRIOR_K, _PRIOR_SIZE = 0.5, 10  # a weak prior on the shape, worth ten values, as in that paper


def pareto_smooth(ratios: np.ndarray, r_eff: float = 1.0) -> np.ndarray:
    """Smooth the largest of each row of `ratios` in place, and return each row's Pareto k.

    k is infinite with too few draws to judge, and minus infinity if the largest ratios are equal.
    """
    rows, draws = ratios.shape
    length = _tail_length(draws, r_eff)
    if length < _FEWEST_IN_TAIL:
        return np.full(rows, np.inf)
    row = np.arange(rows)[:, None]
    largest = np.argpartition(ratios, -length - 1, axis=1)[:, -length - 1 :]
    largest = largest[row, np.argsort(ratios[row, largest], axis=1)]
    tails, k = ratios[row, largest], np.empty(rows)
    _fit_tails(tails, k, True)
    ratios[row, largest] = tails
    return k


def pareto_k(ratios: np.ndarray) -> np.ndarray:
    """The k that `pareto_smooth` would give, sooner. `ratios` is left in another order."""
    length, k = _tail_length(ratios.shape[1], 1.0), np.full(len(ratios), np.inf)
    if length >= _FEWEST_IN_TAIL:
        ratios.partition(-length - 1)
        tails = ratios[:, -length - 1 :].astype(float, order="C")
        tails.sort()
        _fit_tails(tails, k, False)
    return k


def _tail_length(draws: int, r_eff: float) -> int:
    return math.ceil(min(draws / 5, 3 * math.sqrt(draws / r_eff)))


@kernel
def _fit_tails(tails: np.ndarray, k: np.ndarray, smooth: bool) -> None:
    """Fit each ascending row, whose first value is the cutoff, and perhaps put its quantiles in."""
    for row in range(len(tails)):
        cutoff, top = tails[row, 0], tails[row, -1]
        first = 1
        while first < tails.shape[1] and tails[row, first] <= cutoff:
            first += 1
        tail = tails[row, first:]
        if len(tail) < _FEWEST_IN_TAIL:
            k[row] = math.inf if top > 1.001 * cutoff else -math.inf
            continue
        for i in range(len(tail)):
            tail[i] = (tail[i] - cutoff) / (top - cutoff)
        shape, scale = _fit_pareto(tail)
        k[row] = shape
        for i in range(len(tail) if smooth else 0):
            quantile = math.expm1(-shape * math.log1p(-(i + 0.5) / len(tail))) * scale / shape
            tail[i] = cutoff + (top - cutoff) * (quantile if quantile < 1.0 else 1.0)


@helper
def _fit_pareto(excess: np.ndarray) -> tuple[float, float]:
    """Shape and scale of a generalised Pareto law (Zhang & Stephens 2009), from sorted values."""
    size = len(excess)
    grid = 30 + int(math.sqrt(size))
    quartile = excess[int(size / 4 + 0.5) - 1]
    peak, total, mean = -math.inf, 0.0, 0.0
    for j in range(grid):
        theta = 1 / excess[-1] + (1 - math.sqrt(grid / (j + 0.5))) / (3 * quartile)
        shape = _mean_log(excess, theta)
        profile = size * (math.log(-theta / shape) - shape - 1)
        if profile > peak:
            fade = math.exp(peak - profile)
            peak, total, mean = profile, total * fade, mean * fade
        weight = math.exp(profile - peak)
        total += weight
        mean += weight * theta
    theta = mean / total
    shape = _mean_log(excess, theta)
    if math.isnan(shape):
        return math.inf, 1.0
    return (size * shape + _PRIOR_SIZE * _PRIOR_K) / (size + _PRIOR_SIZE), -shape / theta


@helper
def _mean_log(excess: np.ndarray, theta: float) -> float:
    """The mean of log(1 - θx), through one logarithm unless the product leaves its range."""
    product = 1.0
    for i in range(len(excess)):
        product *= 1 - theta * excess[i]
    if 1e-300 < product < 1e300:
        return math.log(product) / len(excess)
    total = 0.0
    for i in range(len(excess)):
        total += math.log1p(-theta * excess[i])
    return total / len(excess)
