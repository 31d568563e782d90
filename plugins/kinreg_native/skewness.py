"""Where a posterior departs from a Gaussian, judged from the likelihood's derivatives at the mode.

Sums run over galaxies and classes. A class has probability p, and slopes `a` that are centred on
their mean over the classes; |a|² is then the variance of its linear predictor.
"""

import numpy as np

from kinreg.numerics import fast_exp, kernel
from kinreg_native.tiles import OFFSET, OWN

_P, _VARIANCE = -2, -1


@kernel
def _centre(tile: np.ndarray, r: int, a: np.ndarray) -> None:
    """Write one class's centred slopes, p and |a|². After the rivals comes the galaxy's own."""
    rivals, terms, width = tile.shape
    for j in range(terms):
        for i in range(width):
            a[j, i] = 0
    for other in range(rivals):
        for i in range(width):
            a[_P, i] = fast_exp(tile[other, OFFSET, i])
        for j in range(terms - 2):
            for i in range(width):
                a[j, i] += (np.float32(other == r) - a[_P, i]) * tile[other, j, i]
    for j in range(terms - 2):
        for i in range(width):
            a[_VARIANCE, i] += a[j, i] * a[j, i]
    for i in range(width):
        a[_P, i] = fast_exp(tile[r, OFFSET, i]) if r < rivals else tile[0, OWN, i]


@kernel
def add_roughness(tiles: np.ndarray, matrix: np.ndarray) -> float:
    """Add Σ p |a|² a aᵀ to the lower half of `matrix`, and return the largest |a|².

    This is the curvature, with each galaxy weighted by how uncertain its linear predictor is.
    Its leading eigenvectors are the least Gaussian directions.
    """
    count, rivals, terms, width = tiles.shape
    a = np.empty((terms, width), np.float32)
    largest = np.float32(0)
    for t in range(count):
        for r in range(rivals + 1):
            _centre(tiles[t], r, a)
            for i in range(width):
                largest = a[_VARIANCE, i] if a[_VARIANCE, i] > largest else largest
                a[_P, i] *= a[_VARIANCE, i]
            for i in range(width if r < rivals else 0):
                # A far galaxy's wall has no curvature at the mode. Count its mean over a Gaussian.
                variance, offset = a[_VARIANCE, i] + np.float32(1e-6), tiles[t, r, OFFSET, i]
                density = fast_exp(np.float32(-0.5) * offset * offset / variance)
                wall = np.float32(0.4) * density * variance / np.sqrt(variance + np.float32(3))
                a[_P, i] = wall if wall > a[_P, i] else a[_P, i]
            for j in range(terms - 2):
                for m in range(j + 1):
                    total = np.float32(0)
                    for i in range(width):
                        total += a[_P, i] * a[j, i] * a[m, i]
                    matrix[j, m] += total
    return float(largest)


@kernel
def add_tilts(tiles: np.ndarray, axes: np.ndarray, tilts: np.ndarray) -> None:
    """Add -½ Σ p (|a|² - b²) b for each axis, where b is the part of `a` along it.

    A slice through the mode misses that the other directions widen or narrow along it. This is
    the slope that they add to the log of the marginal density, in Laplace's approximation.
    """
    count, rivals, terms, width = tiles.shape
    a, b = np.empty((terms, width), np.float32), np.empty((1, width), np.float32)
    for t in range(count):
        for r in range(rivals + 1):
            _centre(tiles[t], r, a)
            for axis in range(len(axes)):
                for i in range(width):
                    b[0, i] = 0
                for j in range(terms - 2):
                    factor = np.float32(axes[axis, j])
                    for i in range(width):
                        b[0, i] += factor * a[j, i]
                total = np.float32(0)
                for i in range(width):
                    total += a[_P, i] * (a[_VARIANCE, i] - b[0, i] * b[0, i]) * b[0, i]
                tilts[axis] -= 0.5 * total
