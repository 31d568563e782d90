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
_REFIT_COST = 2048  # in points
_STEEP = 3.0  # sd of a linear predictor, above which a galaxy can act as a wall


def leave_one_out(design: Design, seed: int) -> Loo:
    surface = Surface(design)
    proposal = Proposal(surface)
    walled = proposal.widest > _STEEP
    first = FEWEST_POINTS * (8 if walled else 1)
    for sample in improving_samples(surface, proposal, first, seed, with_sums=True):
        ratios = Ratios(surface, sample, walled)
        k = ratios.pareto_k()
        doubtful = (k > HIGH_K) | (ratios.noise > _NOISIEST)
        if walled:
            doubtful |= ratios.hidden_by_walls()
        error = ratios.error(~doubtful)
        accurate = error <= (_AIM if sample.ess < _ENOUGH else _TOLERABLE)
        # A larger sample may clear the doubts for less than the refits would cost.
        if accurate and (
            doubtful.sum() * _REFIT_COST <= len(sample.points) or sample.ess > _ENOUGH
        ):
            break
    else:
        raise out_of_reach(design, "leave-one-out densities")

    pointwise = surface.log_p - np.log(ratios.mean)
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
