"""The log posterior around its mode, ready to be evaluated at many points.

Points are whitened: the origin is the mode, and the curvature there is the identity. Single
precision is then enough, and nothing that follows can depend on a column's units.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kinreg import Design, KinregError, map_threads
from kinreg.numerics import constrain, find_mode, free_priors, is_plain_softmax
from kinreg_native.general import GeneralLikelihood
from kinreg_native.softmax import SoftmaxLikelihood

BATCHES = 8
"""Points come in this many equal runs, whose scatter measures the Monte Carlo error."""

_WORTH_THREADS = 2e7  # slopes × points


class Sums(NamedTuple):
    """Sums over weighted points, for each galaxy, of excess = weight × (ratio - 1)."""

    controls: np.ndarray
    """At each point, point · gradient + dimensions. Its posterior mean is exactly zero."""
    by_batch: np.ndarray
    excess: np.ndarray
    squared: np.ndarray
    with_control: np.ndarray
    """The sum of excess × weight × control."""


class Surface:
    """One design's log posterior, measured from its value at the mode."""

    def __init__(self, design: Design) -> None:
        self.design = design
        mode = find_mode(design)
        self._mode = np.append(mode.coefficients, mode.free)
        self.dimensions = len(self._mode)
        root = _cholesky(mode.curvature, design)
        self._axes = np.linalg.inv(root).T
        kind = SoftmaxLikelihood if is_plain_softmax(design) else GeneralLikelihood
        self.likelihood = kind(design, self._mode, self._axes)
        self.log_p = self.likelihood.log_p
        """Each galaxy's log likelihood at the mode."""

        priors = np.tile([design.prior_mean, design.prior_scale], design.shape[0])
        means, scales = np.hstack([priors, free_priors(design)])
        scaled, offset = self._axes / scales[:, None], (self._mode - means) / scales
        self._prior_slope, self._prior_curvature = -offset @ scaled, scaled.T @ scaled
        at_mode = self.log_p.sum() if design.weights is None else design.weights @ self.log_p
        self.log_scale = at_mode - 0.5 * offset @ offset - np.log(root.diagonal()).sum()
        """Add this to the log of an integral over points, to compare it between sets of rows."""

    def values(self, points: np.ndarray) -> np.ndarray:
        """The flattened coefficients, then the free values of the family's parameters."""
        return self._mode + points @ self._axes.T

    def split(self, values: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Coefficients (..., linear predictors, columns), and the family's parameters."""
        shape = self.design.shape
        size = shape[0] * shape[1]
        coefficients = values[..., :size].reshape(*values.shape[:-1], *shape)
        return coefficients, constrain(self.design, values[..., size:])

    def coefficients(self, points: np.ndarray) -> np.ndarray:
        return self.split(self.values(points))[0]

    def log_density(self, points: np.ndarray) -> np.ndarray:
        return self.weigh(points, 0.0, with_sums=False)[0]

    def weigh(
        self, points: np.ndarray, log_proposal: np.ndarray | float, *, with_sums: bool
    ) -> tuple[np.ndarray, Sums | None]:
        """Log importance weights and, if asked for, what leave-one-out needs."""
        linear, quadratic, _ = self._prior_terms(points)
        log_weights = linear - 0.5 * quadratic - log_proposal
        controls = linear - quadratic + self.dimensions
        sums = self.likelihood.new_sums(BATCHES * with_sums)

        def work(run: slice, batches: slice) -> None:
            self.likelihood.weigh(points[run], log_weights[run], controls[run], sums[batches])

        self._share_out(work, len(points))
        if not with_sums:
            return log_weights, None
        by_batch = sums.reshape(BATCHES, 3, -1)[..., : len(self.likelihood.owners)]
        return log_weights, Sums(controls, by_batch[:, 0], *by_batch.sum(axis=0, dtype=float))

    def differentiate(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log density and its gradient."""
        linear, quadratic, bend = self._prior_terms(points)
        values, gradients = linear - 0.5 * quadratic, self._prior_slope - bend

        def work(run: slice, _: slice) -> None:
            self.likelihood.differentiate(points[run], values[run], gradients[run])

        self._share_out(work, len(points))
        return values, gradients

    def _share_out(self, work: Callable[[slice, slice], None], size: int) -> None:
        """Call `work` on runs of points and their batches. How they are split changes nothing."""
        if self.likelihood.cost * size < _WORTH_THREADS:
            work(slice(None), slice(None))
        else:
            edges = [batch * size // BATCHES for batch in range(BATCHES + 1)]
            map_threads(lambda b: work(slice(*edges[b : b + 2]), slice(b, b + 1)), range(BATCHES))

    def _prior_terms(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The log prior is linear - quadratic / 2; the third term is the latter's gradient."""
        bend = points @ self._prior_curvature
        return points @ self._prior_slope, np.einsum("sj,sj->s", points, bend), bend


def _cholesky(curvature: np.ndarray, design: Design) -> np.ndarray:
    try:
        root = np.linalg.cholesky(curvature)
        if (root.diagonal() ** 2 > 1e-13 * curvature.diagonal()).all():
            return root
    except np.linalg.LinAlgError:
        pass
    raise KinregError(
        f"Some of the columns {', '.join(design.columns)} repeat each other, and their priors are "
        "too wide to tell them apart. Drop one, or give a smaller prior_scale."
    )
