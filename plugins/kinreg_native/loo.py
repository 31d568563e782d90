"""Leave-one-out densities by importance sampling, with exact refits where that fails."""

import math

import numpy as np

from kinreg import Design, Loo
from kinreg_native.escalation import FEWEST_POINTS, HIGH_K, improving_samples, out_of_reach
from kinreg_native.proposal import Proposal
from kinreg_native.ratios import Ratios
from kinreg_native.refit import refit
from kinreg_native.surface import Surface

_AIM = 0.05  # Monte Carlo error of the ELPD
_TOLERABLE = 0.12  # the same, once `_ENOUGH` effective points have not reached the aim
_ENOUGH = 12_000
_NOISIEST = 0.05  # relative error of one density
_HEAVY_K = 0.5  # above it the variance is infinite, and a sample understates the error
_REFIT_COST = 2048  # in points
_FEWEST_BY_WALLS = 1000  # effective points that it takes to notice a wall
_GENTLE = 0.5  # sd of a linear predictor, below which the likelihood is close to Gaussian
_STEEP = 3.0  # the same, above which a galaxy can act as a wall


def leave_one_out(design: Design, seed: int) -> Loo:
    surface = Surface(design)
    proposal, likelihood = Proposal(surface), surface.likelihood
    walled = proposal.widest > _STEEP
    first = _first_size(surface.dimensions, proposal.widest)
    for sample in improving_samples(surface, proposal, first, seed, with_sums=True):
        if walled and sample.ess < _FEWEST_BY_WALLS:
            continue
        ratios = Ratios(surface, sample, walled)
        k = ratios.pareto_k()
        doubtful = (k > HIGH_K) | (ratios.noise > np.where(k > _HEAVY_K, _NOISIEST / 3, _NOISIEST))
        if walled:
            doubtful |= ratios.hidden_by_walls()
        doubtful = np.bincount(likelihood.owners, doubtful, design.galaxies) > 0
        error = ratios.error(~doubtful)
        accurate = error <= (_AIM if sample.ess < _ENOUGH else _TOLERABLE)
        # A larger sample may clear the doubts for less than the refits would cost.
        if accurate and (
            doubtful.sum() * _REFIT_COST <= len(sample.points) or sample.ess > _ENOUGH
        ):
            break
    else:
        raise out_of_reach(design, "leave-one-out densities")

    pointwise = surface.log_p - np.bincount(
        likelihood.owners, likelihood.signs * np.log(ratios.mean)
    )
    rows = np.flatnonzero(doubtful)
    if len(rows):
        pointwise[rows], refit_error = refit(surface, sample, rows, seed, _AIM)
        error = math.hypot(error, refit_error)
    diagnostics: dict[str, float | str] = {
        "method": sample.method,
        "ess": sample.ess,
        "pareto_k": float(k[np.isfinite(k)].max(initial=0)),
        "n_high_k": int((k > HIGH_K).sum()),
        "refits": len(rows),
    }
    return Loo(pointwise, error, diagnostics)


def _first_size(dimensions: int, widest: float) -> int:
    """The points that will probably do, so that few samples are thrown away."""
    if widest > _STEEP:
        return 8 * FEWEST_POINTS
    if widest < _GENTLE or dimensions < 6:
        return FEWEST_POINTS
    return (2 if dimensions < 10 else 4) * FEWEST_POINTS
