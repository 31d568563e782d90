"""A distribution close to the posterior that is cheap to draw from.

It is a product of slices through the mode, along the axes on which the posterior is least
Gaussian. Each slice is tabulated, so it follows any skew or wall, and is then inverted.
"""

import math

import numpy as np
from scipy.fft import dct

from kinreg.numerics import kernel
from kinreg_native.skewness import add_roughness, add_tilts
from kinreg_native.softmax import SoftmaxLikelihood
from kinreg_native.surface import Surface

_KNOTS = np.array([0.0, 0.5, 1.0, 1.6, 2.3, 3.2, 4.5, 7.0])  # in the mode's standard deviations
_MOST_REFINEMENTS = 40
_SHARPEST_BEND = 6.0  # in log density, between neighbouring knots
_FLOOR = 2.5  # how far a slice may fall below the Gaussian at the mode, in log density
_NEGLIGIBLE = 5e-3  # of a slice's mass


class Proposal:
    """Maps points of the unit cube to points of a surface."""

    def __init__(self, surface: Surface) -> None:
        size = surface.dimensions
        roughness, tilts = np.zeros((size, size)), np.zeros(size)
        likelihood = surface.likelihood
        if isinstance(likelihood, SoftmaxLikelihood):
            self.widest = math.sqrt(add_roughness(likelihood.tiles, roughness))
        else:
            self.widest = likelihood.widest()
            probes = dct(np.eye(size), norm="ortho", type=4) * math.sqrt(size)
            residuals = _residuals(surface, np.concatenate([probes, -probes]))
            roughness = residuals.T @ residuals / len(residuals)
        rough, axes = np.linalg.eigh(roughness)
        rough, axes = rough[::-1], axes.T[::-1].copy()  # Sobol's first coordinates are its best
        # Wider slices keep the weights bounded. Rough axes need it most, and each axis pays.
        self._slack = (1 - 1 / (1 + 0.6 * rough)).clip(min(0.15, 0.6 / math.sqrt(size)), 0.5)
        # Eigenvectors come with arbitrary signs, which rounding must not be able to flip.
        self._axes = axes * np.copysign(1, axes @ np.sqrt(np.arange(2, size + 2)))[:, None]
        if isinstance(likelihood, SoftmaxLikelihood):
            add_tilts(likelihood.tiles, self._axes, tilts)
        else:
            residuals = _residuals(surface, np.concatenate([self._axes, -self._axes]))
            across = (residuals[:size] + residuals[size:]) @ self._axes.T / 2
            tilts = across.sum(axis=0) - across.diagonal()

        distances, drops = _tabulate(surface, np.concatenate([-self._axes, self._axes]))
        self._knots = np.concatenate([-distances[:size, :0:-1], distances[size:]], axis=1)
        drops = np.concatenate([drops[:size, :0:-1], drops[size:]], axis=1)
        # A wall that cuts a slice obliquely leaves mass beside it, which must still be visited.
        drops = np.minimum(drops, _FLOOR + 0.5 * self._knots**2)
        # The tilt is a first-order term, so it is held level far from the mode.
        self._heights = tilts.clip(-2, 2)[:, None] * self._knots.clip(-4, 4) - drops

    def draw(self, uniforms: np.ndarray, widening: float) -> tuple[np.ndarray, np.ndarray]:
        """Points and their unnormalised log density. `widening`, from 0 to 1, tempers slices."""
        heights = (1 - widening * self._slack)[:, None] * self._heights
        along, log_density = np.empty(uniforms.shape), np.zeros(len(uniforms))
        _invert(self._knots, heights, uniforms, along, log_density)
        return along @ self._axes, log_density


def _residuals(surface: Surface, points: np.ndarray) -> np.ndarray:
    """The gradient less a Gaussian's, of limited size."""
    residuals = surface.differentiate(points)[1] + points
    return residuals * 4 / np.maximum(4, np.linalg.norm(residuals, axis=1, keepdims=True))


def _tabulate(surface: Surface, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Distances (rays, knots) from the mode, and how far the log density has dropped at each."""

    def drop(distances: np.ndarray) -> np.ndarray:
        points = (distances[:, :, None] * rays[:, None]).reshape(-1, surface.dimensions)
        return np.minimum(-surface.log_density(points), 1e6 * distances.ravel()).reshape(
            distances.shape
        )

    distances, drops = np.zeros((2, len(rays), len(_KNOTS) + _MOST_REFINEMENTS + 1))
    count = len(_KNOTS)
    distances[:, :count] = _KNOTS
    drops[:, 1:count] = drop(distances[:, 1:count])
    wanted = np.empty(len(rays))
    while _review(distances, drops, count, wanted) and count + 1 < distances.shape[1]:
        distances[:, count], drops[:, count] = wanted, drop(wanted[:, None])[:, 0]
        count += 1
        order = np.argsort(distances[:, :count])
        for table in (distances, drops):
            table[:, :count] = np.take_along_axis(table, order, axis=1)
    return distances[:, : count + 1].copy(), drops[:, : count + 1].copy()


@kernel
def _review(distances: np.ndarray, drops: np.ndarray, count: int, wanted: np.ndarray) -> bool:
    """Close each ray with a tail, choose its next knot, and say if any ray needs one.

    The log density is concave, so a straight tail lies above it. Between knots a straight line
    lies below it, by little unless there is a sharp bend.
    """
    needed = False
    for ray in range(len(distances)):
        t, drop = distances[ray], drops[ray]
        mass, doubt, slope = 0.0, 0.0, 0.0
        wanted[ray] = 2 * t[count - 1]
        for k in range(count - 1):
            width, fall = t[k + 1] - t[k], drop[k + 1] - drop[k]
            mass += width * math.exp(-drop[k + 1])
            if fall - slope * width > _SHARPEST_BEND and width * math.exp(-drop[k]) > doubt:
                doubt, wanted[ray] = width * math.exp(-drop[k]), t[k] + width / 2
            slope = fall / width if fall / width > 0.25 * slope else 0.25 * slope
        slope += 1e-12
        if math.exp(-drop[count - 1]) / slope > doubt:
            doubt, wanted[ray] = math.exp(-drop[count - 1]) / slope, 2 * t[count - 1]
        t[count], drop[count] = t[count - 1] + 40 / slope, drop[count - 1] + 40
        needed |= doubt > _NEGLIGIBLE * (1 + mass)
    return needed


@kernel
def _invert(
    knots: np.ndarray, heights: np.ndarray, uniforms: np.ndarray, out: np.ndarray, log_q: np.ndarray
) -> None:
    """Quantiles of densities whose logarithms are straight between knots."""
    segments = knots.shape[1] - 1
    table = np.empty((3, segments + 1))
    below, slopes, densities = table[0], table[1], table[2]
    for j in range(len(knots)):
        below[0] = 0.0
        for k in range(segments):
            width, rise = knots[j, k + 1] - knots[j, k], heights[j, k + 1] - heights[j, k]
            slopes[k] = (rise if abs(rise) > 1e-6 else 1e-6) / width
            densities[k] = math.exp(heights[j, k])
            gain = math.exp(heights[j, k] + slopes[k] * width) - densities[k]
            below[k + 1] = below[k] + gain / slopes[k]
        for s in range(len(uniforms)):
            mass, k = uniforms[s, j] * below[segments], 0
            for edge in range(1, segments):
                k += below[edge] < mass
            height = math.log(densities[k] + slopes[k] * (mass - below[k]))
            out[s, j] = knots[j, k] + (height - heights[j, k]) / slopes[k]
            log_q[s] += height
