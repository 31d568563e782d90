"""Leave-one-out densities by importance sampling, with exact refits where that fails."""

import math

import numpy as np

from kinreg import Design, Loo
from kinreg.numerics import pareto_smooth
from kinreg_native.escalation import FEWEST_POINTS, improving_samples, out_of_reach
from kinreg_native.proposal import Proposal
from kinreg_native.refit import refit
from kinreg_native.sample import Sample, batch_error
from kinreg_native.surface import BATCHES, Surface

_AIM = 0.04  # Monte Carlo error of the ELPD
_TOLERABLE = 0.12  # the same, once `_ENOUGH` effective points have not reached the aim
_ENOUGH = 20_000
_HIGH_K = 0.7
_NOISY = 0.5  # relative variance of a galaxy's ratios, above which their tail is examined
_STEEP = 3.0  # sd of a linear predictor, above which a galaxy can act as a wall
_CELLS = 2**20  # galaxies × points examined at a time


def leave_one_out(design: Design, seed: int) -> Loo:
    surface = Surface(design)
    proposal = Proposal(surface)
    walled = proposal.widest > _STEEP
    first = FEWEST_POINTS * (4 if walled else 1)
    for sample in improving_samples(surface, proposal, first, seed, with_sums=True):
        ratios = _Ratios(surface, sample)
        k = ratios.pareto_k()
        doubtful = ~(k <= _HIGH_K)
        if walled:
            doubtful |= ratios.hidden_by_walls()
        error = ratios.error(~doubtful)
        accurate = error <= (_AIM if sample.ess < _ENOUGH else _TOLERABLE)
        # A larger sample may clear the doubts for less than the refits would cost.
        if accurate and (doubtful.sum() * first <= 4 * len(sample.points) or sample.ess > _ENOUGH):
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
        "pareto_k": float(k[~doubtful].max(initial=0)),
        "n_high_k": 0,
        "refits": len(rows),
    }
    return Loo(pointwise, error, diagnostics)


class _Ratios:
    """Each galaxy's likelihood at the mode over its likelihood at a point, across a sample.

    The posterior mean of that ratio turns the first into the leave-one-out density
    (Gelfand, Dey & Chang 1992).
    """

    def __init__(self, surface: Surface, sample: Sample) -> None:
        self._surface, self._sample = surface, sample
        self._total = np.exp(sample.log_weights).sum()
        self._excess, squares = sample.sums.sum(axis=0, dtype=float) / self._total
        self.mean = np.fmax(1 + self._excess, 1e-3)
        self._noise = np.sqrt(squares / self._total) / self.mean

    def error(self, kept: np.ndarray) -> float:
        """The Monte Carlo error of the sum of these galaxies' log densities."""
        factors = kept / self.mean
        shares = self._sample.weights.reshape(BATCHES, -1).sum(axis=1)
        found = np.einsum("bi,i->b", self._sample.sums[:, 0], factors) / self._total
        return batch_error(found - shares * found.sum())

    def pareto_k(self) -> np.ndarray:
        """The tail shape of the noisy galaxies' weights, and minus infinity for the others."""
        design, sample = self._surface.design, self._sample
        k = np.full(len(design.y), -np.inf)
        rows = np.flatnonzero(~(self._noise**2 * sample.ess < _NOISY * sample.efficiency))
        if len(rows):
            coefficients = self._surface.coefficients(sample.points)
            for some in np.array_split(rows, math.ceil(len(rows) * len(coefficients) / _CELLS)):
                log_ratios = sample.log_weights - design.with_rows(some).log_likelihood(coefficients)
                k[some] = pareto_smooth(np.exp(log_ratios - log_ratios.max(axis=1, keepdims=True)))
        k[self.mean <= 1e-3] = np.inf  # lost in the rounding of single precision
        return k

    def hidden_by_walls(self) -> np.ndarray:
        """Which galaxies alone fence off a region that the posterior would fill without them.

        No point lies behind such a wall, so its galaxy's ratios look harmless. The same points,
        spread wider, reach over it and find a larger mean.
        """
        sample, size = self._sample, self._surface.dimensions
        centre, stretch = sample.moments()[0], 1 + 1 / math.sqrt(size + 1)
        points = centre + stretch * (sample.points - centre)
        log_proposal = sample.log_proposal - size * math.log(stretch)
        sums = self._surface.weigh(points, log_proposal, with_sums=True)[1]
        excess, squares = sums.sum(axis=0, dtype=float) / self._total
        noise = np.sqrt(squares / self._total)
        return excess - self._excess > np.maximum(0.005 * self.mean, 2 * noise)
