import numpy as np
import pandas as pd
import pytest

import kinreg
from kinreg.registry import create

# Points (ε, λ) just inside and just outside each boundary.
CASES = [
    ({"name": "cappellari2016"}, [(0, 0.079), (0.39, 0.177)], [(0, 0.08), (0.4, 0.01)]),
    ({"name": "vandesande2021"}, [(0, 0.119), (0.427, 0.22)], [(0.2, 0.171), (0.429, 0.01)]),
    ({"name": "vandesande2021", "lambda_start": 0.16}, [(0.453, 0.27)], [(0.455, 0.01)]),
    ({"name": "emsellem2011"}, [(0.25, 0.154), (0.81, 0.27)], [(0.25, 0.156), (0, 0.001)]),
    ({"name": "emsellem2007"}, [(0.9, 0.099)], [(0.1, 0.1)]),
]


def is_slow(boundary, points):
    table = pd.DataFrame(points, columns=["ellipticity", "lambda_r"])
    return kinreg.classify(table, boundary)["slow"]


@pytest.mark.parametrize(("boundary", "slow", "fast"), CASES)
def test_the_rule(boundary, slow, fast):
    assert is_slow(boundary, slow + fast).tolist() == [True] * len(slow) + [False] * len(fast)


@pytest.mark.parametrize("boundary", [case[0] for case in CASES])
def test_the_outline_runs_between_the_classes(boundary):
    corners = np.column_stack(create(kinreg.Boundary, boundary).outline())
    middles, step = ((corners[1:] + corners[:-1]) / 2)[-50:], np.array([1e-5, 1e-3])
    assert is_slow(boundary, middles - step).all()
    assert not is_slow(boundary, middles + step).any()
