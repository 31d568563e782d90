"""The log posterior around its mode, ready to be evaluated at many points.

Points are whitened: the origin is the mode, and the curvature there is the identity. So nothing
that follows can depend on a column's units.
"""

from collections.abc import Callable

import numpy as np

from kinreg import Design, KinregError, map_threads
from kinreg.numerics import constrain, find_mode, priors, read_only
from kinreg.numerics.lanes import LANES
from kinreg_native.gaussian import add_normal, largest_sd, whiten
from kinreg_native.likelihood import NO_GRADIENTS, Likelihood
from kinreg_native.softmax import SoftmaxLikelihood
from kinreg_native.sums import BATCHES, NO_SUMS

_NEAR = 2e-3  # of the peak, in log density: all that follows is exact around any centre
_WORTH_THREADS = 3e7  # multiplications
# Variance inflation factors: a coefficient's variance, over what it would be were the others known.
_MOST_IN_SINGLE_PRECISION = 1e8
_MOST_INFLATION = 1e13
# Single precision ends at e^±80. A plain galaxy that far off rules its point out anyway, but a
# light one does not. So under weights the linear predictors must have a smaller sd than this.
_WIDEST_IN_SINGLE_PRECISION = 12.0


class Target:
    """One design's log posterior, measured from its value at the mode."""

    def __init__(self, design: Design) -> None:
        self.design, self._mode = design, find_mode(design, near=_NEAR)
        mode, self._prior = self._mode, priors(design)
        self.dimensions = len(mode.curvature)
        self._centre, self._axes = mode.coefficients.ravel(), np.zeros(mode.curvature.shape)
        if len(mode.free):
            self._centre = np.append(self._centre, mode.free)
        self._prior[0] -= self._centre  # its mean, as a move
        inflation = whiten(mode.curvature, self._axes)
        if not inflation < _MOST_INFLATION:
            raise KinregError(
                f"Some of the columns {', '.join(design.columns)} repeat each other, and their "
                "priors are too wide to tell them apart. Drop one, or give a smaller prior_scale."
            )
        fast = design.family.is_softmax and inflation < _MOST_IN_SINGLE_PRECISION
        if fast and (design.weights is not None or design.label_probabilities is not None):
            fast = self.widest < _WIDEST_IN_SINGLE_PRECISION
        self.likelihood = (SoftmaxLikelihood if fast else Likelihood)(design, self._mode)
        self.cheap_gradient = self.likelihood.cheap_gradient
        self.cost = self.likelihood.cost_per_row * len(design.x)
        """The rough work of one point, in multiplications."""

    @property
    def widest(self) -> float:
        """The largest standard deviation of any row's linear predictor, near the mode."""
        return largest_sd(read_only(self.design.x.T), self._axes, len(self._mode.coefficients))

    @property
    def log_scale(self) -> float:
        """Add this to the log of an integral over points, to compare it between sets of rows."""
        weights = 1.0 if self.design.weights is None else self.design.weights
        log_prior = -0.5 * self._prior[1] @ self._prior[0] ** 2
        volume = np.log(self._axes.diagonal()).sum()
        return float((weights * self.likelihood.at_mode).sum() + log_prior + volume)

    def values(self, points: np.ndarray) -> np.ndarray:
        """The flattened coefficients, and then the free values of the family's parameters."""
        return self._centre + points @ self._axes.T

    def split(self, values: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """`values` as coefficients (..., linear predictors, columns) and parameters."""
        at = self._mode.coefficients
        coefficients = values[..., : at.size].reshape(*values.shape[:-1], *at.shape)
        return coefficients, constrain(self.design, values[..., at.size :])

    def log_density(self, points: np.ndarray) -> np.ndarray:
        return self.weigh(points, np.zeros(len(points)), NO_SUMS)[0]

    def weigh(
        self, points: np.ndarray, log_proposal: np.ndarray, sums: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Log importance weights and controls. Equal runs of points go to the batches of `sums`.

        Controls are computed only with `sums`, and their posterior mean is exactly zero. By Stein's
        identity, point · gradient + dimensions is one. Failing that, the same for a standard normal
        is one too, once it is multiplied by the normal's density over the posterior's.
        """
        log_weights = -log_proposal
        moves, controls = self._add_prior(points, log_weights, NO_GRADIENTS)
        if len(sums) and not self.cheap_gradient:
            squares = np.square(points).sum(axis=1)
            controls = (self.dimensions - squares) * np.exp(-0.5 * squares - log_proposal)
        self._share_out(self.likelihood.add, (moves, log_weights, controls), sums)
        return log_weights, controls

    def differentiate(
        self, points: np.ndarray, count: int | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The log density, and its gradient at the first `count` points, or at all."""
        values, gradients = np.zeros(len(points)), np.empty((count or len(points), self.dimensions))
        moves, _ = self._add_prior(points, values, gradients)
        self._share_out(self.likelihood.add_with_gradients, (moves, values, gradients))
        return values, gradients.dot(self._axes)

    def ratios(self, galaxies: np.ndarray, points: np.ndarray) -> np.ndarray:
        """The ratios (galaxies, points) that leave out each of a few galaxies."""
        return self.likelihood.ratios(galaxies, points.dot(self._axes.T))

    def _add_prior(
        self, points: np.ndarray, values: np.ndarray, gradients: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        moves, controls = points.dot(self._axes.T), np.empty(len(points))
        add_normal(moves, self._prior, values, controls, gradients)
        return moves, controls

    def _share_out(
        self, work: Callable[..., None], by_point: tuple[np.ndarray, ...], *by_batch: np.ndarray
    ) -> None:
        """Call `work` on runs of points and their batches, the same on any number of threads."""
        size = len(by_point[0])
        if self.cost * size < _WORTH_THREADS:
            work(*by_point, *by_batch)
            return
        parts = max(map(len, by_batch), default=0) or BATCHES
        edges = [-(-part * size // (parts * LANES)) * LANES for part in range(parts + 1)]

        def one(part: int) -> None:
            run, batch = slice(*edges[part : part + 2]), slice(part, part + 1)
            work(*(array[run] for array in by_point), *(array[batch] for array in by_batch))

        map_threads(one, [p for p in range(parts) if edges[p] < min(size, edges[p + 1])])
