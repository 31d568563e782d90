"""Separation (Albert & Anderson 1984), found by linear programming (Konis 2007).

A contrast is a galaxy's own linear predictor minus that of one rival class, as a linear function
of the coefficients. The likelihood has no maximum if some direction makes a contrast positive and
none negative.
"""

import numpy as np
from scipy.optimize import linprog

from kinreg import KinregError

_ZERO = 1e-8
_BATCH = 200


def contrasts(x: np.ndarray, y: np.ndarray, classes: int) -> np.ndarray:
    """An array (galaxies, rival classes, coefficients), the coefficients taken class by class."""
    indicator = np.eye(classes)[:, 1:]
    rivals = (y[:, None] + np.arange(1, classes)) % classes
    signs = indicator[y, None] - indicator[rivals]
    return (signs[..., None] * x[:, None, None]).reshape(len(y), classes - 1, -1)


def separate(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which of the contrasts in `rows` can grow without end, and a direction in which all do."""
    rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    separated = np.zeros(len(rows), dtype=bool)
    direction = np.zeros(rows.shape[1])
    while not separated.all():
        step = _furthest(rows, gain=rows[~separated].sum(axis=0))
        found = (rows @ step > _ZERO) & ~separated
        if not found.any():
            break
        separated |= found
        direction += step
    return separated, direction


def _furthest(rows: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """The point of the unit box with most `gain` at which no row is negative.

    Few rows bind, so they are added as they are violated: a million galaxies stay a small problem.
    """
    active = np.zeros(len(rows), dtype=bool)
    active[:: 1 + len(rows) // _BATCH] = True
    while True:
        result = linprog(
            -gain,
            A_ub=-rows[active],
            b_ub=np.zeros(active.sum()),
            bounds=(-1, 1),
            options={"primal_feasibility_tolerance": _ZERO / 100},
        )
        if not result.success:
            raise KinregError(
                f"The test for separation failed: {result.message} Use the native backend."
            )
        margins = rows @ result.x
        violated = np.flatnonzero((margins < -_ZERO / 100) & ~active)
        if not len(violated):
            return result.x
        active[violated[np.argsort(margins[violated])[:_BATCH]]] = True


def separating_columns(pairs: np.ndarray, separated: np.ndarray, suspects: list[int]) -> list[int]:
    """The `suspects` left after dropping each one that the separation can do without."""
    columns = pairs.shape[2] // pairs.shape[1]
    rows = pairs.reshape(separated.size, -1, columns)
    kept = np.ones(columns, dtype=bool)
    for column in reversed(suspects):
        kept[column] = False
        without, _ = separate(rows[:, :, kept].reshape(separated.size, -1))
        kept[column] = without.sum() < separated.sum()
    return [column for column in suspects if kept[column]]
