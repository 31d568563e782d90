"""Checks for a Boundary."""

import pandas as pd

from kinreg.interfaces.boundary import Boundary
from kinreg.testing.requirement import must_work, require


def check_labels_form(boundary: Boundary, table: pd.DataFrame) -> None:
    """Labels are booleans, probabilities or a categorical, on the table's own index."""
    labels = boundary.classify(table.copy())
    require(isinstance(labels, pd.Series), "classify must return a pandas Series")
    require(labels.index.equals(table.index), "the labels must keep the table's index")
    require(
        labels.dtype.kind in "bf" or isinstance(labels.dtype, pd.CategoricalDtype),
        f"the labels must be booleans, probabilities or a categorical, not {labels.dtype}",
    )
    if labels.dtype.kind == "f":
        require(labels.dropna().between(0, 1).all(), "probabilities must lie between 0 and 1")


def check_divides(boundary: Boundary, table: pd.DataFrame) -> None:
    """The galaxies fall into more than one class."""
    require(boundary.classify(table.copy()).nunique() > 1, "every galaxy got the same class")


def check_slow_is_true(boundary: Boundary, table: pd.DataFrame) -> None:
    """Among labels from λ, True or a high probability marks the galaxies of lower λ."""
    labels = boundary.classify(table.copy())
    if "lambda_r" in boundary.needs and labels.dtype.kind in "bf":
        require(not table["lambda_r"].cov(labels.astype(float)) > 0, "True must mean slow")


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
