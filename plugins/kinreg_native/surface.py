"""The log posterior around its mode, ready to be evaluated at many points.

Points are whitened: the origin is the mode, and the curvature there is the identity. Single
precision is then enough, and nothing that follows can depend on a column's units.
"""

from collections.abc import Callable

import numpy as np

from kinreg import Design, KinregError, map_threads
from kinreg.numerics import find_mode, read_only
from kinreg_native import tiles

BATCHES = 8
"""Points come in this many equal runs, whose scatter measures the Monte Carlo error."""

_WORTH_THREADS = 2e7  # slopes × points


class Surface:
    """One design's log posterior, measured from its value at the mode."""

    def __init__(self, design: Design) -> None:
        self.design = design
        mode = find_mode(design)
        rivals, columns = design.shape
        self.dimensions = rivals * columns
        self._mode = mode.coefficients.ravel()
        root = _cholesky(mode.curvature, design)
        self._axes = np.linalg.inv(root).T

        maps = np.zeros(((rivals + 1) * columns, self.dimensions + 1))
        maps[columns:, :-1], maps[columns:, -1] = self._axes, self._mode
        maps = maps.reshape(rivals + 1, columns, -1)
        self.tiles = tiles.allocate(len(design.y), rivals, self.dimensions)
        self.log_p = np.empty(len(design.y))
        """Each galaxy's log likelihood at the mode."""
        tiles.fill(read_only(design.x.T), read_only(design.y), maps, self.tiles, self.log_p)

        scaled = (maps[1:, :, :-1] / design.prior_scale[:, None]).reshape(self.dimensions, -1)
        offset = ((mode.coefficients - design.prior_mean) / design.prior_scale).ravel()
        self._prior_slope, self._prior_curvature = -offset @ scaled, scaled.T @ scaled
        self.log_scale = self.log_p.sum() - 0.5 * offset @ offset - np.log(root.diagonal()).sum()
        """Add this to the log of an integral over points, to compare it between sets of rows."""

    def coefficients(self, points: np.ndarray) -> np.ndarray:
        """(points, classes - 1, columns)."""
        return (self._mode + points @ self._axes.T).reshape(-1, *self.design.shape)

    def log_density(self, points: np.ndarray) -> np.ndarray:
        return self.weigh(points, 0.0, with_sums=False)[0]

    def weigh(
        self, points: np.ndarray, log_proposal: np.ndarray | float, *, with_sums: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Log importance weights and, if asked for, sums (batches, 2, galaxies) over the points.

        The sums are of weight × (ratio - 1) and of its square.
        """
        log_weights = self._log_prior(points)[0] - log_proposal
        single = points.astype(np.float32, order="C")
        count, _, _, width = self.tiles.shape
        sums = np.zeros((BATCHES * with_sums, 2, count, width), np.float32)

        def work(run: slice, batches: slice) -> None:
            tiles.weigh(self.tiles, single[run], log_weights[run], sums[batches])

        self._share_out(work, len(points))
        return log_weights, sums.reshape(len(sums), 2, count * width)[..., : len(self.log_p)]

    def differentiate(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log density and its gradient."""
        values, bend = self._log_prior(points)
        gradients = self._prior_slope - bend
        single = points.astype(np.float32, order="C")

        def work(run: slice, _: slice) -> None:
            tiles.differentiate(self.tiles, single[run], values[run], gradients[run])

        self._share_out(work, len(points))
        return values, gradients

    def _share_out(self, work: Callable[[slice, slice], None], size: int) -> None:
        """Call `work` on runs of points and their batches. How they are split changes nothing."""
        if self.tiles.size * size < _WORTH_THREADS:
            work(slice(None), slice(None))
        else:
            edges = [batch * size // BATCHES for batch in range(BATCHES + 1)]
            map_threads(lambda b: work(slice(*edges[b : b + 2]), slice(b, b + 1)), range(BATCHES))

    def _log_prior(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        bend = points @ self._prior_curvature
        return np.einsum("sj,sj->s", points, self._prior_slope - 0.5 * bend), bend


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
