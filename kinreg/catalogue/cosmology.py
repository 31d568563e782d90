"""Angles to lengths in flat ΛCDM."""

import numpy as np
from numpy.typing import ArrayLike

SPEED_OF_LIGHT = 299_792.458  # km/s
_KPC_PER_MPC_ARCSEC = 1000 * np.pi / (180 * 3600)


def kpc_per_arcsec(z: ArrayLike, h: float = 0.7, omega_m: float = 0.3) -> np.ndarray:
    """Proper kpc in an arcsecond, in flat ΛCDM (Hogg 1999).

    The mean of 1/E(z) up to z is tabulated on one fixed grid, which is good to one part in 10⁷
    and gives a galaxy the same answer in any batch.

    Parameters
    ----------
    z : array-like
        Redshifts.
    h, omega_m : float
        H0 over 100 km/s/Mpc, and the matter density.

    Returns
    -------
    numpy.ndarray
        NaN unless 0 < z ≤ 20.

    Examples
    --------
    >>> kpc_per_arcsec([0.05]).round(3).tolist()
    [0.977]
    """
    z = np.asarray(z, dtype=float)
    z = np.where((z > 0) & (z <= 20), z, np.nan)
    grid = np.expm1(np.linspace(0, np.log(21), 8192))
    inverse_e = (omega_m * (1 + grid) ** 3 + 1 - omega_m) ** -0.5
    integral = np.cumsum(np.diff(grid) * (inverse_e[1:] + inverse_e[:-1]) / 2)
    mean = np.interp(z, grid, np.append(1, integral / grid[1:]))
    return SPEED_OF_LIGHT / (100 * h) * mean * z / (1 + z) * _KPC_PER_MPC_ARCSEC
