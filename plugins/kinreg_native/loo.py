"""Leave-one-out densities by importance sampling, with exact refits where that fails."""

import math
from typing import NamedTuple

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
from kinreg_native.sample import Sample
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


class _Verdict(NamedTuple):
    """What a sample that is good enough leaves to be refitted."""

    doubtful: list[int]
    departures: np.ndarray
    """Each batch's, from the ELPD of the other galaxies."""
    shapes: list[float]
    """The Pareto k of the galaxies examined."""


def leave_one_out(design: Design, seed: int) -> Loo:
    target = Target(design)
    steep = target.widest > _STEEP
    first = 4 * FEWEST_POINTS if steep else fewest_points(target)
    for sample in improving_samples(target, first, seed, with_sums=True):
        if steep and sample.ess < _FEWEST_IF_STEEP:
            continue
        threshold = math.sqrt(sample.efficiency * min(_NOISY / sample.ess, _NOISIEST**2))
        # A sharp edge holds the control's balance in points too rare to be drawn.
        ratios = Ratios(target, sample, threshold, with_control=not steep)
        if verdict := _judge(sample, ratios, steep=steep):
            break
    else:
        raise out_of_reach(design, "leave-one-out densities")

    pointwise, (doubtful, departures, shapes), own = ratios.pointwise, verdict, 0.0
    if doubtful:
        pointwise[doubtful], shared, own = refit(target, sample, doubtful, seed, _AIM)
        departures = departures + shared
    diagnostics: dict[str, float | str] = {
        "method": sample.method,
        "ess": sample.ess,
        "pareto_k": max([0.0, *filter(math.isfinite, shapes)]),
        "n_high_k": sum(k > HIGH_K for k in shapes),
        "refits": len(doubtful),
    }
    return Loo(pointwise, math.hypot(batch_error(departures), own), diagnostics)


def _judge(sample: Sample, ratios: Ratios, *, steep: bool) -> _Verdict | None:
    """None if a larger sample is needed, or would cost less than the refits. Cheap checks first."""
    enough = sample.ess >= _ENOUGH
    aim = _TOLERABLE if enough else _AIM
    affordable = math.inf if enough else len(sample.points) // _REFIT_COST
    if not affordable and not batch_error(ratios.departures) <= aim:
        return None
    doubtful, shapes, departures = [], [], ratios.departures
    if len(ratios.noisy):
        errors = ratios.examine(ratios.noisy)[0].tolist()
        if sum(not error <= _NOISIEST for error in errors) > affordable:
            return None
        shapes = ratios.pareto_k(ratios.noisy).tolist()
        doubtful = [
            galaxy
            for galaxy, error, k in zip(ratios.noisy.tolist(), errors, shapes, strict=True)
            if not (k <= HIGH_K and error <= (_NOISIEST / 3 if k > _HEAVY_K else _NOISIEST))
        ]
    if steep and len(doubtful) <= affordable:
        doubtful = sorted({*doubtful, *ratios.truncating().tolist()})
    if len(doubtful) > affordable:
        return None
    if doubtful:
        departures = departures - ratios.examine(np.array(doubtful))[1].sum(axis=0)
    return _Verdict(doubtful, departures, shapes) if batch_error(departures) <= aim else None
