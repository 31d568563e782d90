"""Checks for a Correction."""

import numpy as np
import pandas as pd

from kinreg.catalogue import Conventions
from kinreg.interfaces.correction import Correction
from kinreg.testing.requirement import must_work, require


def _corrected(correction: Correction, table: pd.DataFrame) -> np.ndarray:
    return np.asarray(correction.correct(table.copy(), Conventions()), dtype=float)


def check_spin_form(correction: Correction, table: pd.DataFrame) -> None:
    """Each galaxy gets a λ between 0 and 1, or NaN, and most get a number."""
    spin = _corrected(correction, table)
    require(spin.shape == (len(table),), "correct must return one value a galaxy")
    require(np.isfinite(spin).mean() > 0.5, "most galaxies got no λ")
    outside = spin[(spin < 0) | (spin > 1)]
    require(not len(outside), f"it gave a λ of {outside[:3].round(3).tolist()}")


def check_needs(correction: Correction, table: pd.DataFrame) -> None:
    """`needs` lists every column besides λ that it cannot do without."""
    with must_work(f"correct reads more than needs = {correction.needs}"):
        _corrected(correction, table[list({"lambda_r", *correction.needs})])


def check_order_free(correction: Correction, table: pd.DataFrame) -> None:
    """A galaxy's λ does not depend on the order of rows."""
    forward, backward = _corrected(correction, table), _corrected(correction, table[::-1])
    require(np.allclose(forward, backward[::-1], equal_nan=True), "λ changes with the row order")


def check_table_untouched(correction: Correction, table: pd.DataFrame) -> None:
    """Correcting leaves the table as it was."""
    given = table.copy()
    correction.correct(given, Conventions())
    require(given.equals(table), "correct changed the table")


CHECKS = (check_spin_form, check_needs, check_order_free, check_table_untouched)
