"""Coordinates in which a posterior is close to a unit normal."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from kinreg import numerics
from kinreg.interfaces.design import Design
from kinreg.mcmc.effects import NO_EFFECTS, Effects


@dataclass(frozen=True, eq=False)
class Whitening:
    """The linear map `origin + axes @ z` to the coefficients, one linear predictor after another.

    Sampling z changes no prior, but lets a sampler take long steps from its first iteration,
    whatever the columns' units and correlations. The free values of a family's parameters follow
    the coefficients. For a design with blocks, z goes on with the coordinates of `effects`.

    Examples
    --------
    >>> import kinreg
    >>> table = kinreg.classify(kinreg.load_survey("simulated"))
    >>> whitening = Whitening.of(kinreg.fit(table, predictors=["log_mass"]).design)
    >>> whitening.coefficients(np.zeros((10, whitening.size))).shape
    (10, 1, 2)
    """

    centre: np.ndarray
    """The coefficients at the posterior's mode (linear predictors, columns)."""
    axes: np.ndarray
    """A square root of the inverse Hessian there."""
    free: np.ndarray = field(default_factory=lambda: np.empty(0))
    """The free values of the family's parameters there."""
    effects: Effects = NO_EFFECTS

    @classmethod
    def of(cls, design: Design) -> Whitening:
        """The whitening of a design whose labels are certain."""
        mode = numerics.find_mode(replace(design, blocks=()))
        _, scale = cls.priors(design)
        curvature, effects = mode.curvature, NO_EFFECTS
        if design.blocks:
            effects, information = Effects.of(design, mode.coefficients, mode.free)
            count = len(information)
            curvature = np.diag(np.append(scale[:count] ** -2.0, curvature.diagonal()[count:]))
            curvature[:count, :count] += information
        # Principal axes in units of the prior. A direction that only the prior bounds, as under
        # separation, is then one coordinate, which even a diagonal metric can stretch.
        bends, directions = np.linalg.eigh(curvature * np.outer(scale, scale))
        bends = np.maximum(bends, 1.0)  # the prior's own, which rounding can undercut
        axes = scale[:, None] * directions / np.sqrt(bends)
        coupling = effects.coupling @ axes[: effects.coupling.shape[1]]
        return cls(mode.coefficients, axes, mode.free, replace(effects, coupling=coupling))

    @staticmethod
    def priors(design: Design) -> np.ndarray:
        """The means and scales (2, values) of the normal priors on what `origin` holds."""
        columns = np.tile([design.prior_mean, design.prior_scale], design.shape[0])
        return np.hstack([columns, numerics.free_priors(design)])

    @property
    def origin(self) -> np.ndarray:
        """The flattened `centre`, and then `free`."""
        return np.append(self.centre, self.free)

    @property
    def size(self) -> int:
        """The length of z."""
        return len(self.axes) + len(self.effects.blocks) + len(self.effects.pull)

    def coefficients(self, z: np.ndarray) -> np.ndarray:
        """Coefficients (..., linear predictors, columns) from z (..., size)."""
        values = self._values(z)[..., : self.centre.size]
        return values.reshape(*z.shape[:-1], *self.centre.shape)

    def parameters(self, design: Design, z: np.ndarray) -> dict[str, np.ndarray]:
        """All else that z (..., size) stands for, as `Posterior.parameters` holds it."""
        found = numerics.constrain(design, self._values(z)[..., self.centre.size :])
        if design.blocks:
            found |= self.effects.parameters(*np.split(z, [len(self.axes)], axis=-1))
        return {name: found[name] for name in design.parameter_shapes}

    def _values(self, z: np.ndarray) -> np.ndarray:
        return self.origin + z[..., : len(self.axes)] @ self.axes.T
