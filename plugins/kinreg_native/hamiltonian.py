"""Hamiltonian Monte Carlo (Neal 2011), for posteriors that no product of slices can match.

Many short chains move together, so they tune one step size and one metric between them, and
their disagreement measures the effective sample size (Margossian et al. 2024).
"""

import math
from collections.abc import Iterator

import numpy as np

from kinreg_native.sample import Sample
from kinreg_native.sums import BATCHES, new_sums
from kinreg_native.target import Target

_CHAINS = 64
_WINDOW = 16  # iterations between updates of the metric
_MOST_WINDOWS = 30
_MOST_STEPS = 24
_ACCEPTANCE = 0.7


def hamiltonian_samples(
    target: Target, start: Sample, seed: int, most: int, *, with_sums: bool
) -> Iterator[Sample]:
    """Ever longer samples, up to `most` points, from chains that begin at points of `start`."""
    rng = np.random.default_rng(seed)
    chains = _Chains(target, rng.choice(start.points, _CHAINS, p=start.weights), rng)
    chains.warm_up()
    points, log_density = chains.run(2 * _WINDOW)
    while True:
        flat, log_proposal = points.reshape(-1, target.dimensions), log_density.ravel()
        sums = new_sums(BATCHES * with_sums, target.likelihood.size)
        controls = target.weigh(flat, log_proposal, sums)[1] if with_sums else None
        if not target.cheap_gradient:
            controls = None  # they rest on a Gaussian, whose tails the chains need not visit
        even = np.zeros(len(flat))
        yield Sample("hamiltonian", flat, log_proposal, even, controls, sums, _efficiency(points))
        if len(flat) >= most:
            return
        more_points, more_density = chains.run(points.shape[1] // 8 * 4)
        points = np.concatenate([points, more_points], axis=1)
        log_density = np.concatenate([log_density, more_density], axis=1)


def _efficiency(points: np.ndarray) -> float:
    """Effective over actual sample size, for the mean or variance that mixes worst."""
    centred = points - points.mean(axis=(0, 1))
    shares = [
        (values.var(axis=(0, 1)) / (values.mean(axis=1).var(axis=0, ddof=1) + 1e-300)).min()
        for values in (centred, centred**2)
    ]
    return min(1.0, min(shares) / points.shape[1])


class _Chains:
    def __init__(self, target: Target, points: np.ndarray, rng: np.random.Generator) -> None:
        self._target, self._rng = target, rng
        self._points = points
        self._values, self._gradients = target.differentiate(points)
        self._metric = np.eye(target.dimensions)  # a square root of the covariance
        self._step = 0.5

    def warm_up(self) -> None:
        """Tune until the chains' spread matches the metric, and has stopped changing."""
        size = self._target.dimensions
        settled = 0
        for _ in range(_MOST_WINDOWS):
            points = self.run(_WINDOW, tune=True)[0].reshape(-1, size)
            whitened = np.linalg.solve(self._metric, points.T)
            variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(whitened)))
            # In many dimensions, much of the difference from the old metric is noise.
            trust = len(points) / (len(points) + 8 * size)
            variances = trust * variances + (1 - trust)
            self._metric = self._metric @ (axes * np.sqrt(variances)) @ axes.T
            settled = settled + 1 if variances.max() < 1.4 + size / 30 else 0
            if settled == 2:
                break
        self.run(_WINDOW // 2, tune=True)

    def run(self, iterations: int, *, tune: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Points (chains, iterations, dimensions) and their log density."""
        points = np.empty((_CHAINS, iterations, self._target.dimensions))
        values = np.empty((_CHAINS, iterations))
        for iteration in range(iterations):
            acceptance = self._move()
            points[:, iteration], values[:, iteration] = self._points, self._values
            if tune:
                self._step *= math.exp((acceptance - _ACCEPTANCE) * 2 / math.sqrt(1 + iteration))
        return points, values

    def _move(self) -> float:
        """One leapfrog trajectory of about a quarter orbit; returns the mean acceptance."""
        # Steps of varied size keep the chains moving both beside sharp edges and far from them.
        step = self._step * self._rng.uniform(0.3, 1.5, (_CHAINS, 1))
        momenta = self._rng.standard_normal(self._points.shape)
        before = self._values - 0.5 * np.square(momenta).sum(axis=1)
        points, gradients = self._points, self._gradients
        momenta += 0.5 * step * self._forces(gradients)
        for _ in range(min(_MOST_STEPS, math.ceil(1.6 / self._step))):
            points = points + step * (momenta @ self._metric.T)
            values, gradients = self._target.differentiate(points)
            kick = step * self._forces(gradients)
            momenta += kick
        gain = values - 0.5 * np.square(momenta - 0.5 * kick).sum(axis=1) - before
        chance = np.exp(np.fmax(np.minimum(gain, 0), -np.inf))  # zero for NaN
        moved = self._rng.random(_CHAINS) < chance
        self._points[moved], self._values[moved] = points[moved], values[moved]
        self._gradients[moved] = gradients[moved]
        return float(chance.mean())

    def _forces(self, gradients: np.ndarray) -> np.ndarray:
        """Gradients of limited size, or a chain on a steep slope would be flung off and stuck.

        Any force that depends only on position leaves the Metropolis step exact.
        """
        forces = gradients @ self._metric
        limit = 5 + 3 * math.sqrt(forces.shape[1])
        return (
            forces
            * (limit / np.maximum(limit, np.einsum("cj,cj->c", forces, forces) ** 0.5))[:, None]
        )
