"""Leave-one-out densities: by importance sampling, then by quadrature, then by refitting."""

import math

import numpy as np

from kinreg import Design, KinregError, Loo, Posterior, map_threads
from kinreg_native.hierarchical.chains import Chains
from kinreg_native.hierarchical.draws import Draws
from kinreg_native.hierarchical.integration import NODES, SmallestGroups
from kinreg_native.hierarchical.likelihood import Likelihood
from kinreg_native.hierarchical.ratios import RatioSums, Smoothed
from kinreg_native.hierarchical.refit import refit

AIM = 0.1
"""The Monte Carlo error of the ELPD that is worth more work."""

_HIGH_K = 0.7
_UNEVEN = 0.7  # sd of a galaxy's ratios over their mean, above which their tail is examined
_NOISIEST = 0.06  # error of one density
_NOTICEABLE = 0.02  # the same, above which a heavy tail matters
_SMALL_GROUP = 30
_STEEP = 3.0  # sd of a linear predictor, above which a galaxy can act as a wall
_MOST_REFITS = 100
_MOST_NODES = 2e8  # galaxies × nodes × draws of a logistic model's quadrature
_FEWEST_DRAWS = 500
_CELLS = 2**18  # rows × draws at a time


def leave_one_out(design: Design, posterior: Posterior, sums: RatioSums, chains: Chains) -> Loo:
    """`sums` are those of the `chains` that gave the `posterior`."""
    draws, weights = (
        Draws(posterior.flat, posterior.flat_parameters),
        chains.target.likelihood.weights,
    )
    pointwise, noise, k = sums.densities, sums.noise, np.zeros(design.galaxies)
    groups, ess = SmallestGroups(design), float(posterior.diagnostics["ess"])

    # Which galaxies' effects to integrate out: the doubtful, then any that keep the sum noisy.
    small, steep = groups.sizes <= _SMALL_GROUP, chains.spreads() > _STEEP
    suspect = (sums.variation > _UNEVEN) & (noise > _NOTICEABLE)
    integrated = small & (suspect | steep)
    affordable = _MOST_NODES / (NODES * chains.target.likelihood.value_cost)
    if sums.error(~integrated) > AIM:
        integrated |= groups.sizes <= 2

    doubtful = np.zeros(design.galaxies, dtype=bool)
    errors = np.zeros(design.galaxies)
    some = draws.first(max(_FEWEST_DRAWS, int(affordable / (groups.sizes[integrated].sum() + 1))))
    influence = np.zeros(len(some))
    inflation = math.sqrt(max(1, len(some) / ess))
    for galaxies, found in groups.integrate(np.flatnonzero(integrated), some):
        pointwise[galaxies], k[galaxies] = found.densities, found.pareto_k
        noise[galaxies] = found.noise * inflation
        doubtful[galaxies] = _is_doubtful(k[galaxies], noise[galaxies], len(draws) / len(some))
        influence += (weights * ~doubtful)[galaxies] @ found.influence
    step = max(1, _CELLS * design.galaxies // (len(design.x) * len(draws)))
    examined = np.flatnonzero((suspect | steep) & ~integrated)
    for galaxies in (examined[start : start + step] for start in range(0, len(examined), step)):
        values, walls = _log_likelihoods(design.take(galaxies), draws, steep[galaxies].any())
        k[galaxies] = Smoothed.of(-weights[galaxies, None] * values, values).pareto_k
        doubtful[galaxies] = _is_doubtful(k[galaxies], noise[galaxies]) | (walls & steep[galaxies])

    refitted = np.flatnonzero(doubtful)
    if len(refitted) > _MOST_REFITS:
        raise KinregError(
            f"Leave-one-out would need {len(refitted):,} refits, and the limit is {_MOST_REFITS}. "
            'Use fewer predictors, or the "kfold" scorer.'
        )

    def without(task: tuple[int, np.random.Generator]) -> tuple[float, float]:
        galaxy, rng = task
        with_it = _log_likelihoods(design.take(np.array([galaxy])), draws, False)[0][0]
        return refit(design, galaxy, with_it, chains, rng)

    tasks = zip(refitted, chains.rng.spawn(len(refitted)), strict=True)
    for galaxy, result in zip(refitted, map_threads(without, tasks), strict=True):
        pointwise[galaxy], errors[galaxy] = result
    # The first two errors come from the same draws, so they are not taken to be independent.
    shared = sums.error(~integrated & ~doubtful) + inflation * np.linalg.norm(influence)
    diagnostics: dict[str, float | str] = {
        "method": posterior.diagnostics["method"],
        "ess": ess,
        "pareto_k": float(k[np.isfinite(k)].max(initial=0)),
        "n_high_k": int((k > _HIGH_K).sum()),
        "integrated": int(integrated.sum()),
        "refits": len(refitted),
    }
    return Loo(pointwise, math.hypot(shared, np.linalg.norm(weights * errors)), diagnostics)


def _is_doubtful(k: np.ndarray, noise: np.ndarray, thinning: float = 1.0) -> np.ndarray:
    noise = noise / math.sqrt(thinning)
    return ~(noise < np.where(k > _HIGH_K, _NOTICEABLE, _NOISIEST))


def _log_likelihoods(design: Design, draws: Draws, walls: bool) -> tuple[np.ndarray, np.ndarray]:
    """Log likelihoods (galaxies, draws), and which galaxies wall off a region beside the draws.

    A far outlier can fit every draw and yet forbid much of what the others allow. It shows when
    the draws are spread a little wider.
    """
    likelihood = Likelihood(design)
    eta, free = draws.inputs(likelihood.design)
    values = likelihood.pointwise(eta, free)
    if not walls:
        return values, np.zeros(len(values), dtype=bool)
    wider = likelihood.pointwise(eta + (eta - eta.mean(axis=2, keepdims=True)) / 2, free)
    return values, (wider < values.min(axis=1, keepdims=True) - 3).mean(axis=1) > 0.01
