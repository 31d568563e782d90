"""Corrections to the spin parameter λ, for seeing and for inclination."""

import numpy as np

DEFAULT_SERSIC_N = 4.0
CITATIONS = {
    "seeing": "Harborne et al. 2020, MNRAS, 497, 2018",
    "edge_on": "Cappellari et al. 2007, MNRAS, 379, 418",
}

_ROUNDEST, _FLATTEST = 0.01, 0.95
_FWHM_PER_SIGMA = 2.355
_KAPPA = 1.1  # λ = κ (V/σ) / √(1 + κ² (V/σ)²)
_ANISOTROPY_SLOPE = 0.7  # δ = 0.7 ε_intrinsic
_HALVINGS = 14


def correct_for_seeing(
    lambda_r: np.ndarray,
    ellipticity: np.ndarray,
    fwhm_over_re: np.ndarray,
    sersic_n: np.ndarray | float = DEFAULT_SERSIC_N,
) -> np.ndarray:
    """λ without beam smearing, in the form of Harborne et al. (2020).

    `fwhm_over_re` is the seeing over the major-axis half-light radius. The fit can overshoot for
    fast discs, so the result is capped at 1.
    """
    x = fwhm_over_re / _FWHM_PER_SIGMA
    with np.errstate(over="ignore"):
        blurring = 7.44 / (1 + np.exp(4.87 * x**1.68 + 3.03)) - 0.34
        shape = 0.011 * np.log10(np.maximum(ellipticity, _ROUNDEST)) - 0.278 * np.log10(sersic_n)
        return np.minimum(lambda_r * 10 ** -(blurring + x * (shape + 0.098)), 1.0)


def project_edge_on(lambda_r: np.ndarray, ellipticity: np.ndarray) -> np.ndarray:
    """λ as seen edge-on, for the oblate rotators of Cappellari et al. (2007)."""
    ellipticity = np.maximum(ellipticity, _ROUNDEST)
    intrinsic = _intrinsic_ellipticity(lambda_r, ellipticity)
    sin2 = _eccentricity2(ellipticity) / _eccentricity2(intrinsic)
    c2 = sin2 / (1 - _ANISOTROPY_SLOPE * intrinsic * (1 - sin2))
    return lambda_r / np.sqrt(c2 - lambda_r**2 * (c2 - 1))


def _intrinsic_ellipticity(lambda_r: np.ndarray, ellipticity: np.ndarray) -> np.ndarray:
    """The flattening at which the model has the observed λ, between ε and 0.95.

    The model's 1/λ² - 1 is a / e² + b, where e is the observed eccentricity and a and b depend on
    the intrinsic shape alone. They are tabulated once, so the bisection needs no trigonometry.
    """
    grid = np.linspace(_ROUNDEST, _FLATTEST, 2**_HALVINGS + 1)
    anisotropy = _ANISOTROPY_SLOPE * grid
    spin2 = _KAPPA**2 * _edge_on_v_over_sigma2(grid)
    a, b = _eccentricity2(grid) * (1 - anisotropy) / spin2, anisotropy / spin2
    e2 = _eccentricity2(ellipticity)
    target = 1 / np.maximum(lambda_r, 1e-9) ** 2 - 1

    def too_slow(node: np.ndarray) -> np.ndarray:
        return a[node] / e2 + b[node] - target

    below = np.zeros(np.shape(e2), dtype=np.intp)
    for halving in reversed(range(_HALVINGS)):
        node = below + 2**halving
        below = np.where((too_slow(node) > 0) | (grid[node] < ellipticity), node, below)
    left, right = too_slow(below), too_slow(below + 1)
    with np.errstate(divide="ignore"):
        part = np.clip(left / np.abs(left - right), 0, 1)
    return np.maximum(grid[below] + part * (grid[1] - grid[0]), ellipticity)


def _edge_on_v_over_sigma2(intrinsic: np.ndarray) -> np.ndarray:
    e, axis_ratio = np.sqrt(_eccentricity2(intrinsic)), 1 - intrinsic
    omega = 0.5 * (np.arcsin(e) / axis_ratio - e) / (e - np.arcsin(e) * axis_ratio)
    support = (1 - _ANISOTROPY_SLOPE * intrinsic) * omega
    return (support - 1) / (0.15 * support + 1)


def _eccentricity2(ellipticity: np.ndarray) -> np.ndarray:
    return ellipticity * (2 - ellipticity)
