"""λ as it would be seen edge-on."""

import numpy as np
import pandas as pd

from kinreg import Conventions, Correction

# A rounder galaxy's inclination is unknown, and deprojecting it would make a giant elliptical a
# face-on disc. This floor gives the SAMI team's own edge-on values.
_ROUNDEST = 0.05
_FLATTEST = 0.95
_KAPPA = 1.1  # λ = κ (V/σ) / √(1 + κ² (V/σ)²)
_ANISOTROPY_SLOPE = 0.7  # δ = 0.7 ε_intrinsic
_HALVINGS = 14


class EdgeOn(Correction):
    """Deprojects λ, taking each galaxy for an oblate rotator."""

    name = "edge_on"
    citations = ("Cappellari et al. 2007, MNRAS, 379, 418",)
    order = 90
    needs = ("ellipticity",)

    def correct(self, table: pd.DataFrame, conventions: Conventions) -> np.ndarray:
        return project_edge_on(table["lambda_r"].to_numpy(), table["ellipticity"].to_numpy())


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
