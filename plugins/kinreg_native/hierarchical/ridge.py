"""The curve along which coefficients move as the scale of one-galaxy groups grows."""

import numpy as np

_ATTENUATION = 0.346  # scatter τ flattens a logistic by √(1 + 0.346 τ²) (Zeger et al. 1988)


class Ridge:
    """A shift of some coordinates that depends on one scale, and so straightens the curve.

    It mixes two known forms: common classes need steeper slopes, and rare ones a lower intercept.
    """

    def __init__(
        self, block: int, coordinates: np.ndarray, points: np.ndarray, tau: np.ndarray
    ) -> None:
        """Fitted to `points` (coordinates, count), whose scales (blocks, count) are `tau`."""
        self._block, self._coordinates = block, coordinates
        forms = np.vstack([self._forms(tau)[0], np.ones(tau.shape[1])])
        self._amounts = np.linalg.lstsq(forms.T, points[coordinates].T, rcond=1e-4)[0][:-1].T

    def shifted(self, points: np.ndarray, tau: np.ndarray, sign: int = 1) -> np.ndarray:
        points = points.copy()
        points[self._coordinates] += sign * self._amounts @ self._forms(tau)[0]
        return points

    def pull_back(self, gradient: np.ndarray, tau: np.ndarray, by_log_tau: np.ndarray) -> None:
        """Add what the shift gives to the gradient by log τ."""
        forces = self._amounts.T @ gradient[self._coordinates]
        by_log_tau[self._block] += (forces * self._forms(tau)[1]).sum(axis=0)

    def _forms(self, tau: np.ndarray) -> np.ndarray:
        """The two forms, and their derivatives by log τ."""
        square = _ATTENUATION * tau[self._block] ** 2
        root = np.sqrt(1 + square)
        return np.array([[root, square], [square / root, 2 * square]])
