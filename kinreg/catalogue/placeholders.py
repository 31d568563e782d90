"""The well-known numbers that stand for "no value"."""

import numpy as np

from kinreg.catalogue.strays import DOUBTFUL, among, far_values

_NINES = [10**digits - gap for digits in range(2, 10) for gap in (1, 0.1, 0.01)]
# The ends of the integer types, NumPy's fill value, netCDF's, CDF's and other customary giants.
_EXTREMES: list[float] = [
    2**15,
    2**15 - 1,
    2**31,
    2**31 - 1,
    1e20,
    1e30,
    1e31,
    9.96921e36,
    3.4028235e38,
]
_FILLS = np.array(
    [
        *(-value for value in _NINES),
        # Longer runs of nines are a power of ten in single precision, which may be a real mass.
        *(value for value in _NINES if value >= 9999 and np.float32(value) % 10),
        *(sign * value for value in _EXTREMES for sign in (1, -1)),
        *(2**16 - 1, -(2**63), 2**63 - 1),
    ],
    dtype="f4",
)
_DOUBLE_FILLS = (99_999_999, 999_999_999, 1e99, -1e99, np.finfo("f8").max, np.finfo("f8").min)
WITHOUT_FILLS = (-98.0, 9998.0)
"""A range that holds none of these."""


def fill_values(values: np.ndarray) -> np.ndarray:
    """Where an array holds a number that catalogues write for "no value".

    Those are -99, -999, ±9999 and longer runs of nines, the ends of the integer types such as
    -32768, and the fill values of NumPy (1e20), netCDF and their kin.

    Parameters
    ----------
    values : numpy.ndarray
        Numbers, in one dimension.

    Returns
    -------
    numpy.ndarray
        True at each fill value.

    Examples
    --------
    >>> fill_values(np.array([1e20, -32768, 1e9, 0])).tolist()
    [True, True, False, False]
    """
    found = np.zeros(len(values), dtype=bool)
    large = np.flatnonzero((values < WITHOUT_FILLS[0]) | (values > WITHOUT_FILLS[1]))
    if large.size:
        found[large] = among(values[large], _FILLS) | np.isin(values[large], _DOUBLE_FILLS)
    return found


def distant_fill_values(values: np.ndarray) -> np.ndarray:
    """Where `values` holds 99, 999, -9.99 or the like, far from all its other values."""
    found = among(values, DOUBTFUL)
    return found & np.isin(values, far_values(values)) if found.any() else found
