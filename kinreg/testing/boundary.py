"""Checks for a Boundary."""

import numpy as np
import pandas as pd

from kinreg.interfaces.boundary import Boundary
from kinreg.testing.requirement import must_work, require


def galaxies() -> pd.DataFrame:
    """Simulated points all over the λ–ε plane, under an index that is not their position."""
    rng = np.random.default_rng(0)
    values = rng.uniform(0.01, 0.9, size=(400, 2))
    return pd.DataFrame(values, 10 + rng.permutation(400), ["lambda_r", "ellipticity"])


def check_labels_form(boundary: Boundary, table: pd.DataFrame) -> None:
    """Labels are booleans or a categorical, on the table's own index."""
    labels = boundary.classify(table.copy())
    require(isinstance(labels, pd.Series), "classify must return a pandas Series")
    require(labels.index.equals(table.index), "the labels must keep the table's index")
    require(
        pd.api.types.is_bool_dtype(labels.dtype) or isinstance(labels.dtype, pd.CategoricalDtype),
        f"the labels must be booleans or a categorical, not {labels.dtype}",
    )


def check_divides(boundary: Boundary, table: pd.DataFrame) -> None:
    """The galaxies fall into more than one class."""
    require(boundary.classify(table.copy()).nunique() > 1, "every galaxy got the same class")


def check_slow_is_true(boundary: Boundary, table: pd.DataFrame) -> None:
    """Among booleans from λ, True marks the galaxies of lower λ."""
    labels = boundary.classify(table.copy())
    if "lambda_r" in boundary.needs and pd.api.types.is_bool_dtype(labels.dtype):
        means = table["lambda_r"].groupby(labels).mean().reindex([True, False]).to_numpy()
        require(not means[0] > means[1], "True must mean slow")


def check_needs(boundary: Boundary, table: pd.DataFrame) -> None:
    """`needs` lists every column that is read, so that a galaxy lacking one gets no class."""
    with must_work(f"classify reads more than needs = {boundary.needs}"):
        narrow = boundary.classify(table[list(boundary.needs)])
    require(narrow.equals(boundary.classify(table.copy())), "a column outside needs has a say")


def check_order_free(boundary: Boundary, table: pd.DataFrame) -> None:
    """Neither a galaxy's class nor the order of the classes depends on the order of rows."""
    forward = boundary.classify(table.copy())
    backward = boundary.classify(table[::-1].copy())[::-1]
    require(forward.astype(str).equals(backward.astype(str)), "classes change with the row order")
    if isinstance(forward.dtype, pd.CategoricalDtype):
        same = forward.cat.categories.equals(backward.cat.categories)
        require(same, "the order of the classes changes with the row order")


def check_table_untouched(boundary: Boundary, table: pd.DataFrame) -> None:
    """Classifying leaves the table as it was."""
    given = table.copy()
    boundary.classify(given)
    require(given.equals(table), "classify changed the table")


CHECKS = (
    check_labels_form,
    check_divides,
    check_slow_is_true,
    check_needs,
    check_order_free,
    check_table_untouched,
)
