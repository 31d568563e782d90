"""A galaxy's leave-one-out density from new chains that run without it."""

from dataclasses import replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, log_expit, logsumexp

from kinreg import Design
from kinreg_native.hierarchical.chains import Chains, effective_sizes, out_of_reach
from kinreg_native.hierarchical.likelihood import Likelihood

_AIM = 0.04  # Monte Carlo error of one density
_TOLERABLE = 0.15
_FIRST_ITERATIONS, _MOST_ITERATIONS = 12, 400


def refit(
    design: Design, galaxy: int, with_it: np.ndarray, full: Chains, rng: np.random.Generator
) -> tuple[float, float]:
    """The log density and its error. `with_it` is its log likelihood at draws of the full fit.

    A surprising galaxy is explained by few points of the fit without it, and a galaxy that walls
    off a region hides it from the full fit. Bridge sampling between the two copes with both.
    """
    weights = full.target.likelihood.weights.copy()
    weight, weights[galaxy] = weights[galaxy], 0
    chains = full.following(Likelihood(replace(design, weights=weights)), rng)
    seen: list[np.ndarray] = []
    while len(seen) < _MOST_ITERATIONS:
        for _ in range(max(_FIRST_ITERATIONS, len(seen))):
            chains.move()
            seen.append(chains.pointwise[galaxy].astype(float))
        density, error = _bridge(np.array(seen), with_it.astype(float), weight)
        if error < (_AIM if len(seen) < _MOST_ITERATIONS else _TOLERABLE):
            return density, error
    raise out_of_reach(design, "leave-one-out densities")


def _bridge(without: np.ndarray, with_it: np.ndarray, weight: float) -> tuple[float, float]:
    """The optimal bridge (Meng & Wong 1996). `without` is (iterations, chains)."""
    pooled = np.append(without, with_it)
    tilts = weight * pooled
    # The odds that each point came from the full fit must account for that fit's draws.
    bracket = tilts.min() - 30, tilts.max() + 30
    shift = brentq(lambda shift: expit(tilts - shift).sum() - len(with_it), *bracket, maxiter=1000)
    log_weights, chances = log_expit(shift - tilts), expit(tilts - shift)
    density = logsumexp(log_weights + pooled) - logsumexp(log_weights)
    terms = np.exp(log_weights + pooled - density - logsumexp(log_weights)) - np.exp(
        log_weights - logsumexp(log_weights)
    )
    overlap = 1 / (chances @ (1 - chances) + 1e-300) - 1 / without.size - 1 / len(with_it)
    ess = effective_sizes(chances[: without.size].reshape(1, *without.shape))[0] or without.size
    return float(density), float(np.sqrt(max(overlap, terms @ terms) * max(without.size / ess, 1)))
