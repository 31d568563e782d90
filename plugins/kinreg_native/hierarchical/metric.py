"""A map from a standard normal onto the target, learned from points and their gradients."""

import numpy as np

from kinreg_native.hierarchical.skew import Skew

_TRUST = 0.02  # weight of the identity, for directions that few points say nothing about


class Metric:
    """It minimises the Fisher divergence, and so is exact for a normal target from any points.

    Its covariance is the geometric mean of the points' covariance and the inverse of the
    gradients'. It is full among the `dense` coordinates, and diagonal for the rest. One dense
    direction is skewed as well.
    """

    def __init__(self, points: np.ndarray, gradients: np.ndarray, dense: np.ndarray) -> None:
        self._dense = slice(len(dense)) if dense[-1] == len(dense) - 1 else dense
        self._scales = np.sqrt(points.std(axis=1) / gradients.std(axis=1))[:, None]
        scales, ridge = self._scales[dense], _TRUST * np.eye(len(dense))
        spread = np.linalg.cholesky(np.cov(points[dense] / scales) + ridge)
        stiffness = np.cov(gradients[dense] * scales) + ridge
        values, axes = np.linalg.eigh(spread.T @ stiffness @ spread)
        self._root = scales * (spread @ axes * values**-0.25)
        # One Newton step removes the noise in the mean, as the true mean gradient is zero.
        force = gradients.mean(axis=1, keepdims=True)
        step = self._scales * (self._scales * force).clip(-1, 1)
        step[dense] = self._root @ (self._root.T @ force[dense]).clip(-1, 1)
        self._centre = points.mean(axis=1, keepdims=True) + step
        self._skew = Skew(self._standard(points), self._root.T @ gradients[dense])

    def points(self, white: np.ndarray) -> np.ndarray:
        dense = self._root @ self._skew.bent(white[self._dense])
        return self._centre + self._joined(dense, white)

    def white(self, points: np.ndarray) -> np.ndarray:
        """The inverse of `points`."""
        white = (points - self._centre) / self._scales
        white[self._dense] = self._skew.straightened(self._standard(points))
        return white

    def log_jacobian(self, white: np.ndarray) -> np.ndarray:
        """What a log density gains in the white coordinates, up to a constant."""
        return self._skew.log_jacobian(white[self._dense])

    def whitened(self, gradients: np.ndarray, white: np.ndarray) -> np.ndarray:
        """The gradients of that density by the white coordinates."""
        dense = self._skew.pull_back(self._root.T @ gradients[self._dense], white[self._dense])
        return self._joined(dense, gradients)

    def _standard(self, points: np.ndarray) -> np.ndarray:
        return np.linalg.solve(self._root, points[self._dense] - self._centre[self._dense])

    def _joined(self, dense: np.ndarray, unscaled: np.ndarray) -> np.ndarray:
        if len(dense) == len(unscaled):
            return dense
        joined = self._scales * unscaled
        joined[self._dense] = dense
        return joined
