"""Leave-one-out densities by importance sampling, with exact refits where that fails."""

import math

import numpy as np

from kinreg import Design, Loo
from kinreg_native.escalation import (
    FEWEST_POINTS,
    HIGH_K,
    fewest_points,
    improving_samples,
    out_of_reach,
)
from kinreg_native.ratios import Ratios
from kinreg_native.refit import refit
from kinreg_native.sums import batch_error
from kinreg_native.target import Target

_AIM = 0.05  # Monte Carlo error of the ELPD
_TOLERABLE = 0.12  # the same, once `_ENOUGH` effective points have not reached the aim
_ENOUGH = 12_000
_NOISY = 0.5  # relative variance of a galaxy's ratios, above which their tail is examined
_NOISIEST = 0.05  # relative error of one density
_HEAVY_K = 0.5  # above it the variance is infinite, and a sample understates the error
_REFIT_COST = 2048  # in points
_STEEP = 3.0  # sd of a linear predictor, above which one galaxy can truncate the posterior
_FEWEST_IF_STEEP = 1000  # effective points that it takes to notice that


def leave_one_out(design: Design, seed: int) -> Loo:
    target = Target(design)
    steep = target.widest > _STEEP
    first = 4 * FEWEST_POINTS if steep else fewest_points(target)
    for sample in improving_samples(target, first, seed, with_sums=True):
        if steep and sample.ess < _FEWEST_IF_STEEP:
            continue
        # A sharp edge holds the control's balance in points too rare to be drawn.
        ratios = Ratios(target, sample, with_control=not steep)
        most = _AIM if sample.ess < _ENOUGH else _TOLERABLE
        threshold = math.sqrt(_NOISY * sample.efficiency / sample.ess)
        noisy = doubtful = np.flatnonzero(ratios.noise > min(threshold, _NOISIEST))
        k = np.zeros(len(noisy))
        # A larger sample may clear the doubts for less than the refits would cost.
        affordable = len(sample.points) // _REFIT_COST if sample.ess < _ENOUGH else math.inf
        if not affordable and (error := batch_error(ratios.departures(noisy[:0]))) > most:
            continue
        if len(noisy):
            errors = ratios.errors(noisy)
            if (errors > _NOISIEST).sum() > affordable:
                continue
            k = ratios.pareto_k(noisy)
            limits = np.where(k > _HEAVY_K, _NOISIEST / 3, _NOISIEST)
            doubtful = noisy[(k > HIGH_K) | (errors > limits)]
        if steep and len(doubtful) <= affordable:
            doubtful = np.union1d(doubtful, ratios.truncating())
        if len(doubtful) <= affordable:
            error = batch_error(ratios.departures(doubtful)) if affordable else error
            if error <= most:
                break
    else:
        raise out_of_reach(design, "leave-one-out densities")

    pointwise = target.likelihood.at_mode - ratios.pointwise
    if len(doubtful):
        pointwise[doubtful], shared, own = refit(target, sample, doubtful, seed, _AIM)
        error = math.hypot(batch_error(ratios.departures(doubtful) + shared), own)
    shapes = k.tolist()
    diagnostics: dict[str, float | str] = {
        "method": sample.method,
        "ess": sample.ess,
        "pareto_k": max([0.0, *filter(math.isfinite, shapes)]),
        "n_high_k": sum(shape > HIGH_K for shape in shapes),
        "refits": len(doubtful),
    }
    return Loo(pointwise, error, diagnostics)
