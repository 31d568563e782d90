"""What one sample says about leaving each galaxy out, and how far that can be trusted.

A galaxy's leave-one-out density is its likelihood at the mode over the posterior mean of its
ratio (Gelfand, Dey & Chang 1992).
"""

import math

import numpy as np

from kinreg.numerics import pareto_smooth
from kinreg_native.sample import Sample, batch_error
from kinreg_native.surface import BATCHES, Surface

_NOISY = 0.5  # relative variance of a galaxy's ratios, above which their tail is examined
_SMALLEST_MEAN = 1e-3  # below it, ratio - 1 has lost too many digits
_CELLS = 2**20  # galaxies × points examined at a time


class Ratios:
    """Every galaxy's ratios across a sample."""

    def __init__(self, surface: Surface, sample: Sample, walled: bool) -> None:
        assert sample.sums is not None
        self._surface, self._sample, self._sums = surface, sample, sample.sums
        self._total = np.exp(sample.log_weights).sum()
        self._excess = self._sums.excess / self._total

        # Most of the error is from points lying a little too far out or in, all told. The control
        # variate measures that (Mira, Solgi & Imparato 2013), and a regression on it removes it.
        # A wall holds the control's balance in points too rare to be drawn, so there it is unused.
        self._controls, self._slopes = np.zeros(len(sample.points)), np.zeros(len(self._excess))
        if not walled and self._sums.controls.any():
            self._controls = sample.weights * self._sums.controls
            covariance = self._sums.with_control / self._total**2
            covariance -= self._excess * (sample.weights * self._controls).sum()
            self._slopes = covariance / np.square(self._controls).sum()
        self.mean = np.fmax(1 + self._excess - self._slopes * self._controls.sum(), _SMALLEST_MEAN)
        self.noise = np.sqrt(self._sums.squared / sample.efficiency) / (self._total * self.mean)
        """Each mean's relative error, were the points drawn at random."""

    def error(self, kept: np.ndarray) -> float:
        """The Monte Carlo error of the sum of these galaxies' log densities."""
        likelihood, weights = self._surface.likelihood, self._surface.design.weights
        counts = kept if weights is None else kept * weights
        factors = counts[likelihood.owners] * likelihood.signs / self.mean
        found = np.einsum("bi,i->b", self._sums.by_batch, factors) / self._total
        found -= (factors * self._slopes).sum() * self._controls.reshape(BATCHES, -1).sum(axis=1)
        shares = self._sample.weights.reshape(BATCHES, -1).sum(axis=1)
        return batch_error(found - shares * found.sum())

    def pareto_k(self) -> np.ndarray:
        """The tail shape of the noisy galaxies' weights, and minus infinity for the others."""
        sample = self._sample
        rows = np.flatnonzero(~(self.noise < math.sqrt(_NOISY / sample.ess)))
        k = np.full(len(self.noise), -np.inf)
        step = max(1, _CELLS // len(sample.points))
        for start in range(0, len(rows), step):
            some = rows[start : start + step]
            k[some] = pareto_smooth(
                self._surface.likelihood.ratios(some, sample.points) * sample.weights
            )
        k[self.mean <= _SMALLEST_MEAN] = np.inf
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
        wide = self._surface.weigh(points, log_proposal, with_sums=True)[1]
        assert wide is not None
        gain, noise = wide.excess / self._total - self._excess, np.sqrt(wide.squared) / self._total
        return gain > np.clip(2 * noise, 0.005 * self.mean, 0.03 * self.mean)
