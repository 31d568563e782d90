"""A galaxy's leave-one-out density from new chains that run without it."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, log_expit, log_softmax, logsumexp

from kinreg_native.hierarchical.chains import Chains
from kinreg_native.hierarchical.diagnostics import effective_sizes, out_of_reach

_AIM = 0.04  # Monte Carlo error of one density
_TOLERABLE = 0.15  # the same, after the most iterations
_FIRST_ITERATIONS, _MOST_ITERATIONS = 12, 300


def refit(
    full: Chains, galaxy: int, with_it: np.ndarray, rng: np.random.Generator
) -> tuple[float, float]:
    """The log density and its error. `with_it` is its log likelihood at draws of the full fit.

    A surprising galaxy is explained by few points of the fit without it, and a galaxy that cuts
    off a region hides it from the full fit. Bridge sampling between the two copes with both.
    """
    likelihood = full.target.likelihood
    chains = full.following(likelihood.without(galaxy), rng)
    seen: list[np.ndarray] = []
    while len(seen) < _MOST_ITERATIONS:
        for _ in range(max(_FIRST_ITERATIONS, len(seen))):
            chains.move()
            seen.append(chains.pointwise[galaxy].astype(float))
        density, error = _bridge(np.array(seen), with_it, likelihood.weights[galaxy])
        if error < (_AIM if len(seen) < _MOST_ITERATIONS else _TOLERABLE):
            return density, error
    raise out_of_reach(likelihood.given, "leave-one-out densities")


def _bridge(without: np.ndarray, with_it: np.ndarray, weight: float) -> tuple[float, float]:
    """The optimal bridge (Meng & Wong 1996). `without` is (iterations, chains)."""
    pooled = np.append(without, with_it).clip(min=-1e6)
    log_ratios = weight * pooled
    # The chances that each point came from the full fit must add up to that fit's draws.
    bracket = log_ratios.min() - 30, log_ratios.max() + 30
    shift = brentq(lambda shift: expit(log_ratios - shift).sum() - len(with_it), *bracket)
    chances, log_weights = expit(log_ratios - shift), log_softmax(log_expit(shift - log_ratios))
    density = logsumexp(log_weights + pooled)
    influence = np.exp(log_weights + pooled - density) - np.exp(log_weights)
    overlap = 1 / (chances @ (1 - chances) + 1e-300) - 1 / without.size - 1 / len(with_it)
    ess = effective_sizes(chances[: without.size].reshape(1, *without.shape))[0] or without.size
    variance = max(overlap, influence @ influence) * max(without.size / ess, 1)
    return float(density), float(np.sqrt(variance))
