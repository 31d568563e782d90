"""A galaxy counts once, however often a table lists it."""

import numpy as np
import pandas as pd
import pytest

from kinreg import KinregError
from kinreg.regression.problem import Problem


def used(table, predictors=("log_mass",), **options):
    return Problem.build(table, predictors=predictors, **options).design.galaxies


@pytest.fixture
def twice(galaxies):
    """Each galaxy measured twice."""
    again = galaxies.assign(log_mass=galaxies["log_mass"] + 0.01)
    return pd.concat([galaxies, again]).rename_axis("id").reset_index()


@pytest.mark.parametrize("name", ["id", "CATID", "mangaid"])
def test_copies_count_once_and_are_counted(galaxies, name):
    table = galaxies.assign(**{name: [f"G{k}" for k in range(400)]})
    problem = Problem.build(pd.concat([table] * 3), predictors=["log_mass"])
    assert problem.design.digest() == Problem.build(table, predictors=["log_mass"]).design.digest()
    assert problem.sample.cuts["removed"].tolist() == [800]


def test_rows_that_differ_need_a_choice(twice):
    spelled = twice.assign(id=[*map(str, range(400)), *(f"{k:05d}" for k in range(400))])
    for table in (twice, twice.set_index("id"), twice.astype({"id": float})):
        with pytest.raises(KinregError, match=r"400 rows repeat the id.*repeats="):
            used(table)
    assert used(twice, repeats="first") == 400
    assert used(twice, repeats="independent") == used(spelled) == 800


def test_honest_tables_keep_every_row(twice):
    assert used(twice.assign(survey=np.repeat(["a", "b"], 400))) == 800
    assert used(twice, ["log_mass", "(1|id)"]) == 800
    assert used(twice.drop(columns="id").assign(name=np.repeat(["Coma", "Virgo"], 400))) == 800
    for blank in (-99, None):
        assert used(twice.assign(id=twice["id"].where(twice.index < 400, blank))) == 800
