"""Coordinates in which a posterior is close to a unit normal."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kinreg.interfaces.design import Design


@dataclass(frozen=True, eq=False)
class Whitening:
    """The linear map `beta = centre + axes @ z`, with the coefficients taken class by class.

    Sampling z changes no prior, but lets a sampler take long steps from its first iteration,
    whatever the columns' units and correlations.
    """

    centre: np.ndarray
    """The posterior mode (classes - 1, columns)."""
    axes: np.ndarray
    """A square root of the inverse Hessian there."""

    @classmethod
    def of(cls, design: Design) -> Whitening:
        from kinreg.numerics import find_mode

        mode = find_mode(design)
        # Principal axes in units of the prior. A direction that only the prior bounds, as under
        # separation, is then one coordinate, which even a diagonal metric can stretch.
        scale = np.tile(design.prior_scale, design.shape[0])
        curvature, directions = np.linalg.eigh(mode.curvature * np.outer(scale, scale))
        curvature = np.maximum(curvature, 1.0)  # the prior's own, which rounding can undercut
        axes = scale[:, None] * directions / np.sqrt(curvature)
        return cls(mode.coefficients, axes)

    def coefficients(self, z: np.ndarray) -> np.ndarray:
        """Coefficients (..., classes - 1, columns) from whitened values (..., coefficients)."""
        return self.centre + (z @ self.axes.T).reshape(*z.shape[:-1], *self.centre.shape)
