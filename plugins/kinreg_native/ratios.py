"""What one sample says about leaving each galaxy out, and how far that can be trusted.

A galaxy's leave-one-out density is its likelihood at the mode over the posterior mean of its
ratio (Gelfand, Dey & Chang 1992).
"""

import math

import numpy as np

from kinreg.numerics import kernel, pareto_k, precise_log
from kinreg_native.sample import Sample
from kinreg_native.sums import BATCHES, EXCESS, SQUARED, WITH_CONTROL, new_sums
from kinreg_native.target import Target

_SMALLEST_MEAN = 1e-3  # below it, ratio - 1 has lost too many digits
_CELLS = 2**20  # galaxies × points examined at a time


class Ratios:
    """Every galaxy's ratios across a sample."""

    def __init__(self, target: Target, sample: Sample, *, with_control: bool) -> None:
        self._target, self._sample = target, sample
        size, weights = target.likelihood.size, target.design.weights
        self._table, deviations = np.empty((4, size)), np.empty((BATCHES, size))
        controls = sample.controls
        if controls is None or not with_control:
            controls = np.zeros(len(sample.points))
        _summarise(sample.sums, sample.total, sample.weights, controls, self._table, deviations)
        self.pointwise = self._table[_LOG_MEAN]
        """Each galaxy's log likelihood at the mode, less its leave-one-out density."""
        self.noise = self._table[_NOISE]
        """The relative error of each galaxy's mean ratio, were the points independent."""
        if weights is not None:
            self.pointwise = np.subtract(*self.pointwise.reshape(2, -1))
            self.noise = self.noise.reshape(2, -1).max(axis=0)
            deviations = weights * (deviations[:, : size // 2] - deviations[:, size // 2 :])
        self._deviations = deviations

    def departures(self, left_out: np.ndarray) -> np.ndarray:
        """Each batch's departure from its share of the weighted ELPD, but for these galaxies."""
        kept = np.ones(len(self.noise))
        kept[left_out] = 0
        return -self._deviations.dot(kept)

    def errors(self, galaxies: np.ndarray) -> np.ndarray:
        """The Monte Carlo error of each of these galaxies' log densities."""
        noise = self.noise[galaxies]
        if self._sample.method != "importance":
            return noise / math.sqrt(self._sample.efficiency)
        # Sobol points do better than independent ones, but eight batches measure that roughly.
        scatter = self._table[_SCATTER].reshape(-1, len(self.noise))[0, galaxies]
        return np.minimum(np.maximum(scatter, noise / 2), noise)

    def pareto_k(self, galaxies: np.ndarray) -> np.ndarray:
        """The tail shape of each of these galaxies' weights."""
        sample, k = self._sample, np.empty(len(galaxies))
        step = max(1, _CELLS // len(sample.points))
        for start in range(0, len(galaxies), step):
            ratios = self._target.ratios(galaxies[start : start + step], sample.points)
            k[start : start + step] = pareto_k(ratios[0] * sample.weights)
        k[np.isinf(self.noise[galaxies])] = np.inf
        return k

    def truncating(self) -> np.ndarray:
        """The galaxies that alone cut off a region which the posterior would fill without them.

        No point lies beyond such an edge, so its galaxy's ratios look harmless. The same points,
        spread wider, reach over it and find a larger mean.
        """
        sample, size = self._sample, self._target.dimensions
        centre, stretch = sample.weights.dot(sample.points), 1 + 1 / math.sqrt(size + 1)
        points = centre + stretch * (sample.points - centre)
        sums = new_sums(BATCHES, self._target.likelihood.size)
        self._target.weigh(points, sample.log_proposal - size * math.log(stretch), sums)
        galaxies = slice(len(self.noise))
        wide, mean = sums[..., galaxies].sum(axis=0, dtype=float), self._table[_MEAN, galaxies]
        gain, noise = 1 + wide[EXCESS] / sample.total - mean, np.sqrt(wide[SQUARED]) / sample.total
        return np.flatnonzero(gain > np.clip(2 * noise, 0.005 * mean, 0.03 * mean))


_MEAN, _LOG_MEAN, _NOISE, _SCATTER = range(4)


@kernel
def _summarise(
    sums: np.ndarray,
    total: float,
    weights: np.ndarray,
    controls: np.ndarray,
    table: np.ndarray,
    deviations: np.ndarray,
) -> None:
    """Write the `table`, and each batch's departure from its fair share of each log mean.

    Most of the error is from points lying a little too far out or in, all told. The control
    variate measures that (Mira, Solgi & Imparato 2013), and a regression on it removes it.
    """
    size, batch = sums.shape[2], len(weights) // BATCHES
    shares, batch_controls = np.empty(BATCHES), np.empty(BATCHES)
    control, weighted, squared = 0.0, 0.0, 0.0
    for b in range(BATCHES):
        shares[b] = batch_controls[b] = 0.0
        for s in range(b * batch, (b + 1) * batch):
            term = weights[s] * controls[s]
            shares[b] += weights[s]
            batch_controls[b] += term
            weighted, squared = weighted + weights[s] * term, squared + term * term
        control += batch_controls[b]
    per_total, per_square = 1 / total, 1 / squared if squared > 0 else 0.0
    mean, noise, scatter, slopes = table[_MEAN], table[_NOISE], table[_SCATTER], table[_LOG_MEAN]
    for i in range(size):
        mean[i] = noise[i] = slopes[i] = scatter[i] = 0.0
    for b in range(BATCHES):
        for i in range(size):
            mean[i] += sums[b, EXCESS, i] * per_total
        for i in range(size):
            noise[i] += sums[b, SQUARED, i]
        for i in range(size):
            slopes[i] += sums[b, WITH_CONTROL, i] * per_total
    for i in range(size):
        slopes[i] = (slopes[i] * per_total - mean[i] * weighted) * per_square if squared else 0.0
        mean[i] += 1 - slopes[i] * control
    for b in range(BATCHES):
        for i in range(size):
            found = sums[b, EXCESS, i] * per_total - slopes[i] * batch_controls[b]
            usable = _SMALLEST_MEAN < mean[i] < math.inf
            deviations[b, i] = (found - shares[b] * (mean[i] - 1)) / mean[i] if usable else 0.0
        for i in range(size):
            scatter[i] += deviations[b, i] * deviations[b, i]
    for i in range(size):
        usable = _SMALLEST_MEAN < mean[i] < math.inf
        noise[i] = math.sqrt(noise[i]) * per_total / mean[i] if usable else math.inf
        scatter[i] = math.sqrt(scatter[i] * (BATCHES / (BATCHES - 1)))
    for i in range(size):
        table[_LOG_MEAN, i] = precise_log(mean[i] if mean[i] > _SMALLEST_MEAN else _SMALLEST_MEAN)
