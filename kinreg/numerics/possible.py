"""Checking that uncertain galaxies have enough possible rows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kinreg.errors import KinregError
from kinreg.interfaces.design import Design
from kinreg.numerics.calibration import Axes
from kinreg.numerics.likelihood import find_mode
from kinreg.regression.problem import Problem

MAX_ROWS = 1024
# How far, in its own sds, any coefficient may move under more rows: the aim, and the most allowed.
ROWS_AIM, ROWS_LIMIT = 0.15, 0.5
_RICHER = 4
_MOST_RICHER_CELLS = 2**26


def with_enough_rows(problem: Problem) -> Problem:
    """The problem with so many possible rows that more would not move its posterior's peak."""
    imputation = problem.imputation
    if imputation is None or imputation.error is not None:
        return problem
    count, design = imputation.count, problem.design
    while (error := _rows_error(problem, design, count)) > ROWS_AIM:
        if count >= MAX_ROWS or 2 * _RICHER * design.x.size > _MOST_RICHER_CELLS:
            break
        design = problem.redrawn(count := 2 * count)
    if error > ROWS_LIMIT:
        raise KinregError(
            f"Even with {count} possible rows for each uncertain galaxy, more would move a "
            f"coefficient by {error:.1f} of its sd. Model the errors and gaps of fewer inputs."
        )
    return replace(problem, design=design, imputation=replace(imputation, count=count, error=error))


def _rows_error(problem: Problem, design: Design, count: int) -> float:
    """One Newton step from the peak, under several times as many rows that are drawn afresh."""
    richer = _RICHER if _RICHER * design.x.size <= _MOST_RICHER_CELLS else 1
    # The slopes tell whether rows are enough, and need no effects with a learned scale to do so.
    design, other = (
        replace(d, blocks=()) for d in (design, problem.redrawn(richer * count, None, 1))
    )
    mode = find_mode(design)
    scale = np.sqrt(np.abs(mode.curvature.diagonal()))
    curvatures, vectors = np.linalg.eigh(mode.curvature / scale / scale[:, None])
    directions = (vectors / np.sqrt(np.abs(curvatures))).T / scale
    axes = Axes(np.append(mode.coefficients, mode.free), directions, {})
    shift = (axes.gradient(other) - axes.gradient(design)) @ directions
    return float(np.abs(shift / np.linalg.norm(directions, axis=0)).max())


def replicates(problem: Problem) -> Iterator[Design]:
    """The design as each of the populations that the galaxies allow would have made it."""
    if (imputation := problem.imputation) is not None:
        for turn, mixture in enumerate(imputation.replicates()):
            yield problem.redrawn(imputation.count, mixture, variation=2 + turn)
