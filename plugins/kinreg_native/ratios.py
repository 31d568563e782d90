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
_CELLS = 2**22  # galaxies × points examined at a time
_UNWEIGHTED = np.empty(0)
_MEAN, _NOISE, _SLOPE, _FACTOR = EXCESS, SQUARED, WITH_CONTROL, 3  # each made from that sum


class Ratios:
    """Every galaxy's ratios across a sample.

    Attributes
    ----------
    pointwise
        Each galaxy's leave-one-out log density.
    departures
        Each batch's departure from its fair share of their weighted sum.
    noisy
        The galaxies whose mean ratio would have a relative error above `threshold`, were the
        points independent.
    """

    def __init__(
        self, target: Target, sample: Sample, threshold: float, *, with_control: bool
    ) -> None:
        self._target, self._sample, weights = target, sample, target.design.weights
        controls = sample.controls
        if controls is None or not with_control:
            controls = np.zeros(len(sample.points))
        self._weights = _UNWEIGHTED if weights is None else np.array(weights, dtype=float)
        self.pointwise = target.likelihood.at_mode.copy()
        self._table, self._batches = np.zeros((4, target.likelihood.size)), np.zeros((3, BATCHES))
        self.noisy = _summarise(
            sample.sums,
            sample.total,
            sample.weights,
            controls,
            self._weights,
            threshold,
            self._table,
            self._batches,
            self.pointwise,
        )
        self.departures = self._batches[2]

    def examine(self, galaxies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """These galaxies' own Monte Carlo errors, and parts (galaxies, batches) of `departures`."""
        sample, out = self._sample, np.zeros((len(galaxies), 1 + BATCHES))
        independent = math.inf if sample.method == "importance" else sample.efficiency
        arrays = self._table, self._batches, self._weights, galaxies
        _examine(sample.sums, sample.total, *arrays, independent, out)
        return out[:, 0], out[:, 1:]

    def pareto_k(self, galaxies: np.ndarray) -> np.ndarray:
        """The tail shape of each of these galaxies' weights."""
        sample, k = self._sample, np.empty(len(galaxies))
        step = max(1, _CELLS // len(sample.points))
        for start in range(0, len(galaxies), step):
            ratios = self._target.ratios(galaxies[start : start + step], sample.points)
            k[start : start + step] = pareto_k(ratios * sample.weights)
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
        galaxies = slice(len(self.pointwise))
        wide, mean = sums[..., galaxies].sum(axis=0, dtype=float), self._table[_MEAN, galaxies]
        gain, noise = 1 + wide[EXCESS] / sample.total - mean, np.sqrt(wide[SQUARED]) / sample.total
        return np.flatnonzero(gain > np.clip(2 * noise, 0.005 * mean, 0.03 * mean))


@kernel
def _summarise(
    sums: np.ndarray,
    total: float,
    point_weights: np.ndarray,
    controls: np.ndarray,
    weights: np.ndarray,
    threshold: float,
    table: np.ndarray,
    batches: np.ndarray,
    pointwise: np.ndarray,
) -> np.ndarray:
    """Fill the zeroed `table` and `batches`, finish `pointwise`, and return the noisy galaxies.

    Most of the error is from points lying a little too far out or in, all told. The control
    variate measures that (Mira, Solgi & Imparato 2013), and a regression on it removes it.
    """
    size, galaxies = sums.shape[2], len(pointwise)
    shares, batch_controls, departures = batches[0], batches[1], batches[2]
    control, weighted, squared = 0.0, 0.0, 1e-300
    for s in range(len(controls)):
        term, b = point_weights[s] * controls[s], s * BATCHES // len(controls)
        shares[b] += point_weights[s]
        batch_controls[b] += term
        control, weighted = control + term, weighted + point_weights[s] * term
        squared += term * term
    for b in range(len(sums)):
        for kind in range(sums.shape[1]):
            for i in range(size):
                table[kind, i] += sums[b, kind, i]
    mean, noise, slopes, factors = table[_MEAN], table[_NOISE], table[_SLOPE], table[_FACTOR]
    scale, per_square = 1 / total, 1 / squared
    for i in range(size):
        slope = (slopes[i] * scale - mean[i] * weighted) * scale * per_square if control else 0.0
        found = 1 + mean[i] * scale - slope * control
        usable = (found > _SMALLEST_MEAN) & (found < math.inf)
        mean[i], slopes[i] = found if usable else 1.0, slope if usable else 0.0
        factors[i] = 1 / found if usable else 0.0
        noise[i] = math.sqrt(noise[i]) * scale * factors[i] if usable else math.inf
    for half in range(size // galaxies):  # see `Likelihood` on weights
        sign, means, counts = 2.0 * half - 1, mean[half * galaxies :], factors[half * galaxies :]
        for i in range(galaxies):
            pointwise[i] += sign * precise_log(means[i])
            counts[i] *= sign * weights[i] if len(weights) else sign
    by_slope, by_mean = 0.0, 0.0
    for i in range(size):
        by_slope += factors[i] * slopes[i]
        by_mean += factors[i] * (mean[i] - 1)
    for b in range(len(sums)):
        found = 0.0
        for i in range(size):
            found += factors[i] * sums[b, EXCESS, i] if factors[i] else 0.0
        departures[b] = found * scale - by_slope * batch_controls[b] - by_mean * shares[b]
    noisy, count = np.empty(galaxies, np.int64), 0
    for i in range(galaxies):
        if not (noise[i] <= threshold and noise[size - galaxies + i] <= threshold):
            noisy[count] = i
            count += 1
    return noisy[:count]


@kernel
def _examine(
    sums: np.ndarray,
    total: float,
    table: np.ndarray,
    batches: np.ndarray,
    weights: np.ndarray,
    galaxies: np.ndarray,
    efficiency: float,
    out: np.ndarray,
) -> None:
    """Write each galaxy's error and then its departures. Sobol points have infinite `efficiency`.

    Those do better than independent points, but eight batches measure that only roughly.
    """
    size = sums.shape[2]
    for n in range(len(galaxies)):
        noise, squares = 0.0, 0.0
        for i in range(galaxies[n], size, len(weights) if len(weights) else size):
            noise = noise if table[_NOISE, i] <= noise else table[_NOISE, i]
            for b in range(len(sums) if table[_FACTOR, i] else 0):
                found = sums[b, EXCESS, i] / total - table[_SLOPE, i] * batches[1, b]
                out[n, 1 + b] += table[_FACTOR, i] * (found - batches[0, b] * (table[_MEAN, i] - 1))
        for b in range(len(sums)):
            squares += out[n, 1 + b] * out[n, 1 + b] * (BATCHES / (BATCHES - 1))
        scatter = math.sqrt(squares) / (weights[galaxies[n]] if len(weights) else 1.0)
        measured = noise / 2 if scatter < noise / 2 else scatter if scatter < noise else noise
        out[n, 0] = measured if efficiency == math.inf else noise / math.sqrt(efficiency)
