"""A linear map from a standard normal onto the target, learned from points and their gradients."""

import numpy as np

_TRUST = 0.02  # weight of the identity, for directions that few points say nothing about


class Metric:
    """It minimises the Fisher divergence, and so is exact for a normal target from any points.

    Its covariance is the geometric mean of the points' covariance and the inverse of the
    gradients'. It is full among the `dense` coordinates, and diagonal for the rest.
    """

    def __init__(self, points: np.ndarray, gradients: np.ndarray, dense: np.ndarray) -> None:
        self._dense = slice(len(dense)) if dense[-1] == len(dense) - 1 else dense
        self._is_full = len(dense) == len(points)
        self._scales = np.sqrt(points.std(axis=1) / gradients.std(axis=1))[:, None]
        scales, ridge = self._scales[dense], _TRUST * np.eye(len(dense))
        spread = np.linalg.cholesky(np.cov(points[dense] / scales) + ridge)
        stiffness = np.cov(gradients[dense] * scales) + ridge
        values, axes = np.linalg.eigh(spread.T @ stiffness @ spread)
        self._root = scales * (spread @ axes * values**-0.25)
        self._centre = points.mean(axis=1, keepdims=True)
        # One Newton step removes the noise in the mean, as the true mean gradient is zero.
        step = self.whitened(gradients.mean(axis=1, keepdims=True))
        self._centre = self.points(step.clip(-1, 1))

    def points(self, white: np.ndarray) -> np.ndarray:
        if self._is_full:
            return self._centre + self._root @ white
        points = self._scales * white
        points[self._dense] = self._root @ white[self._dense]
        points += self._centre
        return points

    def white(self, points: np.ndarray) -> np.ndarray:
        """The inverse of `points`."""
        white = (points - self._centre) / self._scales
        white[self._dense] = np.linalg.solve(self._root, (points - self._centre)[self._dense])
        return white

    def whitened(self, gradients: np.ndarray) -> np.ndarray:
        """Gradients by the white coordinates."""
        if self._is_full:
            return self._root.T @ gradients
        whitened = self._scales * gradients
        whitened[self._dense] = self._root.T @ gradients[self._dense]
        return whitened
