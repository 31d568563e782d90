"""The softmax likelihood at many points, through fused kernels."""

import numpy as np

from kinreg import Design
from kinreg.numerics import read_only
from kinreg_native import tiles


class SoftmaxLikelihood:
    """A point stands for the coefficients `mode + axes @ point`."""

    def __init__(self, design: Design, mode: np.ndarray, axes: np.ndarray) -> None:
        others, columns = design.shape
        maps = np.zeros((others + 1, columns, len(mode) + 1))
        maps[1:] = np.column_stack([axes, mode]).reshape(others, columns, -1)
        self.tiles = tiles.allocate(design.galaxies, others, len(mode))
        self.log_p = np.empty(design.galaxies)
        tiles.fill(read_only(design.x.T), read_only(design.y), maps, self.tiles, self.log_p)
        self.cost = self.tiles.size
        self.owners, self.signs = np.arange(design.galaxies), np.ones(design.galaxies)

    def new_sums(self, batches: int) -> np.ndarray:
        return np.zeros((batches, 3, len(self.tiles), self.tiles.shape[3]), np.float32)

    def weigh(
        self, points: np.ndarray, log_weights: np.ndarray, controls: np.ndarray, sums: np.ndarray
    ) -> None:
        tiles.weigh(self.tiles, points.astype(np.float32, order="C"), log_weights, controls, sums)

    def ratios(self, terms: np.ndarray, points: np.ndarray) -> np.ndarray:
        tile, place = np.divmod(terms, self.tiles.shape[3])
        a = self.tiles[tile, :, :, place]
        exponents = (
            a[..., : tiles.OFFSET] @ points.T.astype(np.float32) + a[..., tiles.OFFSET, None]
        )
        return a[:, 0, tiles.OWN, None] + np.exp(exponents.clip(-80, 80)).sum(axis=1)

    def differentiate(self, points: np.ndarray, values: np.ndarray, gradients: np.ndarray) -> None:
        tiles.differentiate(self.tiles, points.astype(np.float32, order="C"), values, gradients)
