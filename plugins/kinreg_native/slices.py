"""One-dimensional densities whose logarithms are straight between knots."""

import math

import numpy as np

from kinreg.numerics import kernel, precise_log
from kinreg_native.target import Target

KNOTS = np.array([1.0, 0.5, 1.6, 2.3, 3.2, 4.5, 7.0])
"""Where each ray from the mode is first evaluated, in the mode's standard deviations."""

_MOST_REFINEMENTS = 40
_SHARPEST_BEND = 6.0  # in log density, between neighbouring knots
_STEEPEST = 1e6  # fall in log density per unit of distance
_NEGLIGIBLE = 5e-3  # of a slice's mass
_TAIL = 40.0  # the fall in log density along the last segment
_FLOOR = 2.5  # how far a slice may fall below the Gaussian at the mode, in log density
_GUIDES = 128


def tabulate(target: Target, points: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, int]:
    """Distances from the mode along each ray, and how far the log density has dropped at each.

    `values` are the log densities at the `points` of `KNOTS`, knot by knot. More are added where
    they are needed. Returns a table (2, rays, room for knots), and how many knots it holds.
    """
    rays, count = len(points) // len(KNOTS), 1 + len(KNOTS)
    table, wanted = np.empty((2, rays, count + _MOST_REFINEMENTS + 1)), KNOTS.repeat(rays)
    needed = _refine(table, 1, wanted, values)
    while needed and count + 1 < table.shape[2]:
        values = target.log_density(wanted[:rays, None] * points[:rays])
        needed, count = _refine(table, count, wanted[:rays], values), count + 1
    return table, count + 1


@kernel
def _refine(table: np.ndarray, count: int, wanted: np.ndarray, values: np.ndarray) -> bool:
    """Insert the knots wanted, close each ray with a tail, and choose its next knot.

    Returns whether any ray needs one. Where the log density is concave, a straight tail lies above
    it. Between knots a straight line lies below it, by little unless there is a sharp bend.
    """
    rays, needed = table.shape[1], False
    for ray in range(rays):
        t, drop, end = table[0, ray], table[1, ray], count
        t[0] = drop[0] = 0.0
        for new in range(ray, len(wanted), rays):
            k = end
            while t[k - 1] > wanted[new]:
                t[k], drop[k] = t[k - 1], drop[k - 1]
                k -= 1
            steepest = _STEEPEST * (1 + wanted[new])
            t[k], drop[k] = wanted[new], -values[new] if -values[new] < steepest else steepest
            end += 1
        mass, doubt, slope = 0.0, 0.0, 0.0
        wanted[ray] = 2 * t[end - 1]
        for k in range(end - 1):
            width, fall = t[k + 1] - t[k], drop[k + 1] - drop[k]
            mass += width * math.exp(-drop[k + 1])
            if fall - slope * width > _SHARPEST_BEND and width * math.exp(-drop[k]) > doubt:
                doubt, wanted[ray] = width * math.exp(-drop[k]), t[k] + width / 2
            # A density that levels off, as under possible rows, keeps a tail that falls.
            slope = fall / width if fall / width > slope / 4 else slope / 4
        slope += 1e-12
        if math.exp(-drop[end - 1]) / slope > doubt:
            doubt, wanted[ray] = math.exp(-drop[end - 1]) / slope, 2 * t[end - 1]
        t[end], drop[end] = t[end - 1] + _TAIL / slope, drop[end - 1] + _TAIL
        needed |= doubt > _NEGLIGIBLE * (1 + mass)
    return needed


@kernel
def join(rays: np.ndarray, count: int, residuals: np.ndarray) -> np.ndarray:
    """The knots and heights (2, slices, knots) of opposite rays, each corrected to its marginal.

    A slice misses that the other directions widen or narrow along it. In Laplace's approximation
    (Tierney & Kadane 1986) that adds a slope to the log of the marginal density: half the sum of
    the third derivatives across it, which the `residuals` at each ray's unit point measure.
    """
    size = rays.shape[1] // 2
    slices = np.empty((2, size, 2 * count - 1))
    for j in range(size):
        slope = 0.0
        for ray in range(2 * size):
            slope += 0.5 * residuals[ray, j] if ray != j and ray != size + j else 0.0
        slope = slope if abs(slope) < 2 else math.copysign(2.0, slope)
        for k in range(2 * count - 1):
            ray, place = j if k < count else size + j, abs(k + 1 - count)
            slices[0, j, k] = t = -rays[0, ray, place] if k < count else rays[0, ray, place]
            # An edge that cuts a slice obliquely leaves mass beside it, which must be visited.
            drop, most = rays[1, ray, place], _FLOOR + 0.5 * t * t
            # The correction is of first order, so it is held level far from the mode.
            near = t if abs(t) < 4 else math.copysign(4.0, t)
            slices[1, j, k] = slope * near - (drop if drop < most else most)
    return slices


@kernel
def invert(
    slices: np.ndarray, tempering: np.ndarray, widening: float, uniforms: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Quantiles (slices, points) of the tempered slices, and the points' log density.

    A guide table finds each point's segment (Chen & Asau 1974).
    """
    knots, heights = slices[0], slices[1]
    segments, points = knots.shape[1] - 1, uniforms.shape[1]
    out, log_density = np.empty((len(knots), points)), np.empty(points)
    table, work = np.empty((3, segments + 1)), np.empty((3, points))
    below, slopes, densities = table[0], table[1], table[2]
    guide = np.empty(_GUIDES, np.uintp)
    for j in range(len(knots)):
        below[0], power = 0.0, 1 - widening * tempering[j]
        for k in range(segments):
            width = knots[j, k + 1] - knots[j, k]
            rise = power * (heights[j, k + 1] - heights[j, k])
            slopes[k] = (rise if abs(rise) > 1e-6 else 1e-6) / width
            densities[k] = math.exp(power * heights[j, k])
            gain = math.exp(power * heights[j, k] + slopes[k] * width) - densities[k]
            below[k + 1] = below[k] + gain / slopes[k]
        k = 0
        for cell in range(_GUIDES):
            while below[k + 1] < cell / _GUIDES * below[segments]:
                k += 1
            guide[cell] = k
        for s in range(points):
            mass, at = uniforms[j, s] * below[segments], guide[np.uintp(uniforms[j, s] * _GUIDES)]
            while below[at + np.uintp(1)] < mass:
                at += np.uintp(1)
            density = densities[at] + slopes[at] * (mass - below[at])
            work[0, s], work[1, s] = density if density > 1e-300 else 1e-300, slopes[at]
            work[2, s], out[j, s] = power * heights[j, at], knots[j, at]
        for s in range(points):
            height = precise_log(work[0, s])
            out[j, s] += (height - work[2, s]) / work[1, s]
            log_density[s] = log_density[s] + height if j else height
    return out, log_density
