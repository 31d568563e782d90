"""Kernels that evaluate the likelihood at many points, vectorised over galaxies.

A galaxy's *ratio* at a point is its likelihood at the mode over its likelihood there:

    ratio = own + Σ exp(offset + slopes · point)

with `own` the probability of its class at the mode, and a term for each rival class. Ratios stay
near 1, so the likelihood comes from their running product, with no logarithm for each galaxy.
They are also the importance ratios that leave the galaxy out, so one pass serves both.

Galaxies are stored in tiles that fit the fastest cache, as float32
(tiles, rival classes, slopes + offset + own, galaxies). Padding has the ratio 1 everywhere.
"""

import math

import numpy as np

from kinreg.numerics import fast_exp, kernel

OFFSET, OWN = -2, -1
_WIDEST = 512
_LANES = 32  # a width that vectorised loops cover with no remainder
_BLOCK = 8  # points that visit a tile while it is in the cache


def allocate(galaxies: int, rivals: int, dimensions: int) -> np.ndarray:
    count = max(1, math.ceil(galaxies / _WIDEST))
    width = _LANES * max(1, math.ceil(galaxies / count / _LANES))
    tiles = np.zeros((count, rivals, dimensions + 2, width), np.float32)
    tiles[:, :, OFFSET], tiles[:, :, OWN] = -np.inf, 1.0
    return tiles


@kernel
def fill(
    x: np.ndarray, y: np.ndarray, maps: np.ndarray, tiles: np.ndarray, log_p: np.ndarray
) -> None:
    """Write the tiles, and each galaxy's log likelihood at the mode.

    `maps` (classes, columns, dimensions + 1) turns a point, with a 1 appended, into coefficients.
    """
    classes, columns, terms = maps.shape
    width = tiles.shape[3]
    eta = np.empty((classes, terms, width))
    for t in range(len(tiles)):
        labels = y[t * width : (t + 1) * width]
        for k in range(classes):
            for m in range(terms):
                for i in range(len(labels)):
                    eta[k, m, i] = 0.0
                for j in range(columns if k else 0):
                    factor, column = maps[k, j, m], x[j, t * width :]
                    for i in range(len(labels)):
                        eta[k, m, i] += factor * column[i]
        for i in range(len(labels)):
            own, top, total, own_term = labels[i], 0.0, 0.0, 0.0
            for k in range(classes):
                top = eta[k, -1, i] if eta[k, -1, i] > top else top
            for k in range(classes):
                term = math.exp(eta[k, -1, i] - top) if eta[k, -1, i] < top else 1.0
                total += term
                own_term = term if k == own else own_term
            log_p[t * width + i] = log_own = eta[own, -1, i] - top - math.log(total)
            tiles[t, 0, OWN, i] = own_term / total
            for r in range(classes - 1):
                k = r + (r >= own)
                for m in range(terms):
                    tiles[t, r, m, i] = eta[k, m, i] - eta[own, m, i]
                tiles[t, r, OFFSET, i] += log_own


@kernel
def _project(a: np.ndarray, z: np.ndarray, out: np.ndarray) -> None:
    """slopes · point for one rival class of one tile, in few sweeps over the galaxies."""
    width, done = len(out), len(z) % 4 or 4
    zero = np.float32(0)
    z0, z1 = z[0], z[1] if done > 1 else zero
    if done > 2:
        z2, z3 = z[2], z[3] if done > 3 else zero
        for i in range(width):
            out[i] = z0 * a[0, i] + z1 * a[1, i] + z2 * a[2, i] + z3 * a[done - 1, i]
    else:
        for i in range(width):
            out[i] = z0 * a[0, i] + z1 * a[done - 1, i]
    for j in range(done, len(z), 4):
        z0, z1, z2, z3 = z[j], z[j + 1], z[j + 2], z[j + 3]
        for i in range(width):
            out[i] += z0 * a[j, i] + z1 * a[j + 1, i] + z2 * a[j + 2, i] + z3 * a[j + 3, i]


@kernel
def _evaluate(
    tile: np.ndarray, z: np.ndarray, shifts: np.ndarray, terms: np.ndarray, ratios: np.ndarray
) -> float:
    """Write a tile's slopes · point, rival terms and ratios, and return its log likelihood."""
    width = len(ratios)
    product = np.float32(1)
    for r in range(len(tile)):
        _project(tile[r], z, shifts[r])
        product = np.float32(1)
        for i in range(width):
            terms[r, i] = term = fast_exp(tile[r, OFFSET, i] + shifts[r, i])
            ratios[i] = ratio = term + (ratios[i] if r else tile[0, OWN, i])
            product *= ratio
    if 1e-30 < product < 1e30:
        return -math.log(np.float64(product))
    total = 0.0
    for i in range(width):
        total -= math.log(ratios[i])
    return total


@kernel
def weigh(
    tiles: np.ndarray,
    points: np.ndarray,
    log_weights: np.ndarray,
    controls: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add the log likelihood to `log_weights` and, if `sums` has batches, do the rest.

    The rest is to add point · gradient to `controls`, and to fill `sums` (batches, 3, tiles,
    galaxies) for equal runs of points. With excess = weight × (ratio - 1), the sums are of excess,
    excess², and excess × weight × control. Taking 1 away keeps the rounding errors of a million
    near-certain galaxies from adding up.
    """
    count, rivals, _, width = tiles.shape
    ratios = np.empty((count, _BLOCK, width), np.float32)
    scratch = np.empty((2, rivals, width), np.float32)
    shifts, terms = scratch[0], scratch[1]
    for start in range(0, len(points), _BLOCK):
        size = min(_BLOCK, len(points) - start)
        for t in range(count):
            for s in range(size):
                point = start + s
                log_weights[point] += _evaluate(
                    tiles[t], points[point], shifts, terms, ratios[t, s]
                )
                for r in range(rivals if len(sums) else 0):
                    total = np.float32(0)
                    for i in range(width):
                        total += shifts[r, i] * (terms[r, i] / ratios[t, s, i])
                    controls[point] -= total
        for s in range(size if len(sums) else 0):
            weight = np.float32(math.exp(log_weights[start + s]))
            control = np.float32(weight * controls[start + s])
            batch = sums[(start + s) * len(sums) // len(points)]
            for t in range(count):
                for i in range(width):
                    excess = weight * (ratios[t, s, i] - np.float32(1))
                    batch[0, t, i] += excess
                    batch[1, t, i] += excess * excess
                    batch[2, t, i] += excess * control


@kernel
def differentiate(
    tiles: np.ndarray, points: np.ndarray, values: np.ndarray, gradients: np.ndarray
) -> None:
    """Add the log likelihood to `values`, and its gradient to `gradients`."""
    count, rivals, _, width = tiles.shape
    scratch = np.empty((3, rivals, width), np.float32)
    shifts, terms, ratios = scratch[0], scratch[1], scratch[2, 0]
    for t in range(count):
        for s in range(len(points)):
            values[s] += _evaluate(tiles[t], points[s], shifts, terms, ratios)
            for r in range(rivals):
                for i in range(width):
                    terms[r, i] /= ratios[i]
                for j in range(points.shape[1]):
                    total = np.float32(0)
                    for i in range(width):
                        total += terms[r, i] * tiles[t, r, j, i]
                    gradients[s, j] -= total
