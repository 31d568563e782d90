"""The native backend's method for two classes, in plain NumPy: no compiled kernel, few self-checks.

Sobol points pass through tabulated slices of the posterior, and are weighted by importance.
"""

from functools import cache

import numpy as np
from scipy.special import expit
from scipy.stats import qmc

KNOTS = np.sinh(np.linspace(-3.4, 3.4, 33))  # in the mode's standard deviations
FLOOR = 2.5  # how far a slice may fall below the Gaussian at the mode
AIM = 0.05  # Monte Carlo error of the ELPD
BATCHES = 8


@cache
def sobol(dimensions):
    return qmc.Sobol(dimensions, rng=1).random(2**15)


def elpd(design):
    """The leave-one-out ELPD, from as many points as its Monte Carlo error needs."""
    signed = design.x * (2.0 * design.y - 1)[:, None]
    mean, precision = design.prior_mean, design.prior_scale**-2.0
    mode = mean.copy()
    for _ in range(100):
        miss = expit(-signed @ mode)
        curvature = (signed.T * (miss * (1 - miss))) @ signed + np.diag(precision)
        step = np.linalg.solve(curvature, miss @ signed - precision * (mode - mean))
        mode += step
        if step @ curvature @ step < 1e-8:
            break

    # Unit curvature, then a turn onto the axes that galaxies with an uncertain eta bend.
    axes = np.linalg.inv(np.linalg.cholesky(curvature)).T
    slopes = signed @ axes
    roughness = (slopes.T * (miss * (1 - miss) * (slopes**2).sum(axis=1))) @ slopes
    rough, turn = np.linalg.eigh(roughness)
    rough, axes = rough[::-1], axes @ turn[:, ::-1]
    slopes, size = signed @ axes, len(mode)
    tilts = -0.5 * (miss * (1 - miss) * (2 * miss - 1)) @ (slopes * _across(slopes))
    signed32 = signed.astype(np.float32)

    def evaluate(points):
        """The log posterior, and 1 / likelihood (points, galaxies)."""
        beta = mode + points @ axes.T
        ratios = 1 + np.exp(np.minimum(-beta.astype(np.float32) @ signed32.T, 60))
        return -np.log(ratios).sum(axis=1) - 0.5 * (beta - mean) ** 2 @ precision, ratios

    slices = evaluate((np.eye(size)[:, None] * KNOTS[:, None]).reshape(-1, size))[0]
    slices = np.maximum(slices - slices.max(), np.tile(-FLOOR - KNOTS**2 / 2, size))
    slices = slices.reshape(size, -1) + tilts.clip(-2, 2)[:, None] * KNOTS.clip(-4, 4)
    slices *= (1 / (1 + 0.6 * rough)).clip(0.5, 0.85)[:, None]  # wider, to bound the weights

    sums, shares, used = np.zeros((BATCHES, len(signed))), np.zeros(BATCHES), 0
    top = evaluate(np.zeros((1, size)))[0]
    for count in 2 ** np.arange(8, 16):
        points, log_proposal = _invert(slices, sobol(size)[used:count])
        for batch, run in enumerate(np.split(np.arange(count - used), BATCHES)):
            log_density, ratios = evaluate(points[run])
            weights = np.exp(log_density - top - log_proposal[run])
            sums[batch] += weights.astype(np.float32) @ ratios
            shares[batch] += weights.sum()
        used = count
        batches = -np.log(sums / shares[:, None]).sum(axis=1)
        if batches.std(ddof=1) / np.sqrt(BATCHES) < AIM:
            break
    return -np.log(sums.sum(axis=0) / shares.sum()).sum()


def _across(slopes):
    """Each galaxy's variance of eta along all the other axes."""
    return (slopes**2).sum(axis=1, keepdims=True) - slopes**2


def _invert(slices, uniforms):
    """Quantiles of densities whose logarithms are straight between the knots."""
    rise = np.diff(slices) / np.diff(KNOTS) + 1e-9
    density = np.exp(slices[:, :-1])
    masses = density * np.expm1(rise * np.diff(KNOTS)) / rise
    above = masses.cumsum(axis=1)
    mass = uniforms * above[:, -1]
    segment = (mass[..., None] > above[:, :-1]).sum(axis=2)
    at = np.arange(len(slices)), segment
    height = np.log(density[at] + rise[at] * (mass - (above - masses)[at]))
    return KNOTS[segment] + (height - slices[at]) / rise[at], height.sum(axis=1)
