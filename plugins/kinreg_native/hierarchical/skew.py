"""A bend of one direction, such as that of a flag that separates the classes."""

import numpy as np
from scipy.optimize import leastsq

_MOST_SKEW = 0.8


class Skew:
    """Maps standard normal points onto ones with one sharp edge and one long tail.

    Along its direction, s becomes `shift + width * (s + skew * √(s² + 1))`.
    """

    def __init__(self, points: np.ndarray, gradients: np.ndarray) -> None:
        """Fitted to roughly standard points, along the direction that a normal explains least."""
        residuals = gradients + points
        self._axis = np.linalg.eigh(residuals @ residuals.T)[1][:, -1]
        along, force = self._axis @ points, self._axis @ gradients

        def unexplained(free: np.ndarray) -> np.ndarray:
            self._set(free)
            s = self._straight(along)
            slope, bend = self._derivatives(s)
            # The last three pull gently towards no bend at all.
            return np.append(force * slope + bend + s, free)

        with np.errstate(all="ignore"):
            self._set(
                np.nan_to_num(leastsq(unexplained, np.zeros(3), ftol=1e-3, full_output=True)[0])
            )

    def bent(self, white: np.ndarray) -> np.ndarray:
        s = self._axis @ white
        moved = self._shift + self._width * (s + self._skew * np.hypot(s, 1))
        return white + self._axis[:, None] * (moved - s)

    def straightened(self, points: np.ndarray) -> np.ndarray:
        """The inverse of `bent`."""
        along = self._axis @ points
        return points + self._axis[:, None] * (self._straight(along) - along)

    def log_jacobian(self, white: np.ndarray) -> np.ndarray:
        return np.log(self._derivatives(self._axis @ white)[0])

    def pull_back(self, gradients: np.ndarray, white: np.ndarray) -> np.ndarray:
        """The gradient by `white` of a log density and the log Jacobian."""
        slope, bend = self._derivatives(self._axis @ white)
        return gradients + self._axis[:, None] * ((slope - 1) * (self._axis @ gradients) + bend)

    def _set(self, free: np.ndarray) -> None:
        shift, log_width, skew = np.tanh(free)
        self._width, self._skew = np.exp(log_width), _MOST_SKEW * skew
        self._shift = 2 * shift - self._width * self._skew

    def _straight(self, along: np.ndarray) -> np.ndarray:
        t, room = (along - self._shift) / self._width, 1 - self._skew**2
        return (t - self._skew * np.sqrt(t * t + room)) / room

    def _derivatives(self, s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The map's slope, and the slope of the log of that."""
        root = np.hypot(s, 1)
        stretch = 1 + self._skew * s / root
        return self._width * stretch, self._skew / (root**3 * stretch)
