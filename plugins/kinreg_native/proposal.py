"""A distribution close to the posterior that is cheap to draw from.

It is a product of slices through the mode, along the axes on which the posterior is least
Gaussian. Each slice is tabulated, so it follows any skew or sharp edge, and is then inverted.
Where slices are dear and the posterior is nearly Gaussian, they are taken to be Gaussian.
"""

import math
from functools import lru_cache

import numpy as np
from scipy.linalg import lapack

from kinreg.numerics import kernel
from kinreg_native.slices import KNOTS, invert, join, tabulate
from kinreg_native.target import Target

_LARGEST_RESIDUAL = 4.0  # so that one sharp edge does not hide all else
_MOST_TEMPERING = 0.6  # summed in squares over the axes, which is about the log of the ESS lost
_SKEWED = 0.2  # an eigenvalue of the diagnostic matrix that is worth an axis of its own
_INERTIA = 4e-4  # which keeps an axis still if nothing along it is skewed
_GAUSSIAN = 0.2  # rms departure of the log density from a Gaussian's, below which that will do
_FEWEST_FOR_GAUSSIAN = 4  # dimensions, so that the probes lie two standard deviations out
_GAUSSIAN_KNOTS = np.concatenate([[-20], np.linspace(-3.5, 3.5, 15), [20]])


class Proposal:
    """Maps points of the unit cube to points of a target."""

    def __init__(self, target: Target) -> None:
        size = target.dimensions
        if not target.cheap_gradient and size >= _FEWEST_FOR_GAUSSIAN:
            probes = _sigma_points(size)
            excess = target.log_density(probes) + size / 2  # over a standard normal's
            if excess.dot(excess) < _GAUSSIAN**2 * len(probes):
                self._axes, self._tempering, self._slices = _gaussian(
                    excess.dot(probes) / len(probes)
                )
                return
        self._axes, self._tempering = _order(*_least_gaussian(target), _least_tempering(size))
        points = _along_axes(size).dot(self._axes)
        values, gradients = target.differentiate(points, 2 * size)
        rays, count = tabulate(target, points, values)
        self._slices = join(rays, count, _residuals(gradients, points).dot(self._axes.T))

    def draw(self, uniforms: np.ndarray, widening: float) -> tuple[np.ndarray, np.ndarray]:
        """Points and their unnormalised log density. `widening`, from 0 to 1, tempers slices."""
        along, log_density = invert(self._slices, self._tempering, widening, uniforms)
        return along.T.dot(self._axes), log_density


def _least_gaussian(target: Target) -> tuple[np.ndarray, np.ndarray]:
    """How far from Gaussian the target is along some axes, in sum over the probes, and the axes.

    They are the eigenvectors of the diagnostic matrix E[r rᵀ], where r is the gradient less a
    Gaussian's (Zahm et al. 2022). That mixes directions that are about as skewed as each other,
    such as a category's levels. The tensor power method on the third derivatives parts them, as
    in independent component analysis (Hyvärinen 1999).
    """
    size = target.dimensions
    probes = _sigma_points(size)
    residuals = _residuals(target.differentiate(probes)[1], probes)
    departures, vectors, _ = lapack.dsyev(residuals.T.dot(residuals))
    axes = vectors.T
    if size == 1 or departures[-2] < _SKEWED * len(probes):
        return departures, axes
    for _ in range(2 + size.bit_length() // 2):
        points = np.concatenate([axes, -axes])
        bends = _residuals(target.differentiate(points)[1], points).reshape(2, size, -1).sum(axis=0)
        skews = np.einsum("jk,jk->j", bends, axes)
        left, _, right, _ = lapack.dgesdd(skews[:, None] * bends + _INERTIA * axes)
        axes = left.dot(right)  # the nearest orthonormal ones
    departures = np.square(residuals.dot(axes.T)).sum(axis=0)
    order = departures.argsort()
    return departures[order], axes[order]


def _least_tempering(size: int) -> float:
    """Wider slices keep the weights bounded. Skewed axes need it most, and each axis pays."""
    return min(0.15, 0.6 / math.sqrt(size))


def _gaussian(means: np.ndarray) -> tuple[np.ndarray, ...]:
    """Axes, tempering and slices of a Gaussian of unit variance, with exponential tails."""
    size, knots = len(means), _GAUSSIAN_KNOTS
    heights = means[:, None] * knots - 0.5 * np.abs(knots) * np.minimum(np.abs(knots), 3.5)
    slices = np.array([np.broadcast_to(knots, heights.shape), heights])
    return np.eye(size), np.full(size, _least_tempering(size)), slices


@lru_cache(maxsize=64)
def _sigma_points(size: int) -> np.ndarray:
    """Pairs of points with a standard normal's mean and covariance, from the cosine transform."""
    steps = np.arange(size) + 0.5
    half = math.sqrt(2) * np.cos(np.pi / size * np.outer(steps, steps))
    return np.concatenate([half, -half])


@lru_cache(maxsize=16)
def _along_axes(size: int) -> np.ndarray:
    """Each knot's point on each half of each axis, beginning with those at unit distance."""
    return np.kron(KNOTS[:, None], np.concatenate([-np.eye(size), np.eye(size)]))


@kernel
def _residuals(gradients: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Overwrite the gradients with their departures from a standard normal's, of limited size."""
    for s in range(len(gradients)):
        square = 1e-300
        for j in range(gradients.shape[1]):
            gradients[s, j] += points[s, j]
            square += gradients[s, j] * gradients[s, j]
        factor = _LARGEST_RESIDUAL / math.sqrt(square)
        for j in range(gradients.shape[1]):
            gradients[s, j] *= factor if factor < 1 else 1.0
    return gradients


@kernel
def _order(
    departures: np.ndarray, vectors: np.ndarray, least: float
) -> tuple[np.ndarray, np.ndarray]:
    """Put the least Gaussian axis first, where Sobol points are best, and say how to widen each."""
    size, cost = len(vectors), 0.0
    axes, tempering = np.empty((size, size)), np.empty(size)
    for j in range(size):
        # Eigenvectors come with arbitrary signs, which rounding must not be able to flip.
        lean = 0.0
        for m in range(size):
            lean += vectors[size - 1 - j, m] * math.sqrt(m + 2)
        for m in range(size):
            axes[j, m] = math.copysign(1.0, lean) * vectors[size - 1 - j, m]
        wanted = 1 - 1 / (1 + 0.6 * departures[size - 1 - j] / (2 * size))
        tempering[j] = least if wanted < least else wanted if wanted < 0.5 else 0.5
        cost += tempering[j] * tempering[j]
    for j in range(size if cost > _MOST_TEMPERING else 0):
        tempering[j] *= math.sqrt(_MOST_TEMPERING / cost)
    return axes, tempering
