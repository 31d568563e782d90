"""Separation (Albert & Anderson 1984), found by linear programming (Konis 2007).

A contrast is a galaxy's own linear predictor minus that of one other class, or its distance from
one of its class's cutpoints, as a linear function of the values that are fitted. The likelihood has
no maximum if some direction makes a contrast positive and none negative.
"""

import numpy as np
from scipy.optimize import linprog

from kinreg import Design, KinregError

_ZERO = 1e-8
_BATCH = 200


def contrasts(design: Design, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An array (galaxies, contrasts, values) for the columns `x`, and which of its rows exist.

    The values are the coefficients, class by class, and then any cutpoints.
    """
    y, classes = design.y, len(design.classes)
    if design.family.name == "ordinal":
        return _to_cutpoints(design, x)
    indicator = np.eye(classes)[:, 1:]
    others = (y[:, None] + np.arange(1, classes)) % classes
    signs = indicator[y, None] - indicator[others]
    pairs = (signs[..., None] * x[:, None, None]).reshape(len(y), classes - 1, -1)
    return pairs, np.ones(pairs.shape[:2], dtype=bool)


def _to_cutpoints(design: Design, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    y, classes = design.y, len(design.classes)
    if empty := [name for position, name in enumerate(design.classes) if position not in y]:
        raise KinregError(
            f"No galaxy is in the class {empty[0]!r}, so its cutpoints have no maximum-likelihood "
            "estimate. Merge it with a neighbour, or use the native backend."
        )
    # Row k picks the cutpoint below class k. The first is 0, and no value.
    below = np.eye(classes + 1, classes - 2, k=-2)
    pairs = np.stack([np.hstack([x, -below[y]]), np.hstack([-x, below[y + 1]])], axis=1)
    return pairs, np.column_stack([y > 0, y < classes - 1])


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


def separating_columns(rows: np.ndarray, column_of: np.ndarray, suspects: list[int]) -> list[int]:
    """The `suspects` left after dropping each one that the separation can do without."""
    separated, dropped = separate(rows)[0].sum(), list[int]()
    for column in reversed(suspects):
        without, _ = separate(rows[:, ~np.isin(column_of, [*dropped, column])])
        if without.sum() >= separated:
            dropped.append(column)
    return [column for column in suspects if column not in dropped]
