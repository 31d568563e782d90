"""Simulated galaxies with known coefficients, and the real SAMI sample."""

import numpy as np
import pandas as pd
import pytest

import kinreg
from kinreg.classification.classifying import classify_sample


@pytest.fixture(scope="session")
def galaxies():
    """galaxies(seed, n, effect): `x` follows mass, and has the true coefficient `effect`."""

    def simulate(seed, n=600, effect=0.0, log_odds=lambda mass: 2.5 * (mass - 10.5) - 1.5):
        rng = np.random.default_rng(seed)
        mass = rng.normal(10.5, 0.45, n)
        x = 1.2 * (mass - 10.5) + rng.normal(0, 0.7, n)
        slow = rng.logistic(size=n) < log_odds(mass) + effect * x
        noise = {f"noise{i}": rng.normal(size=n) for i in range(6)}
        return pd.DataFrame({"log_mass": mass, "x": x, "slow": slow} | noise)

    return simulate


@pytest.fixture(scope="session")
def three_classes():
    """three_classes(seed, effect): mass favours b and c over a, and `x` favours only c."""

    def simulate(seed, effect=0.0, n=400):
        rng = np.random.default_rng(seed)
        mass = rng.normal(0, 0.45, n)
        x = mass + rng.normal(0, 0.7, n)
        utility = np.array([0 * mass, mass, 2 * mass + effect * x]) + rng.gumbel(size=(3, n))
        kind = np.array(["a", "b", "c"])[utility.argmax(axis=0)]
        return pd.DataFrame({"log_mass": mass + 10.5, "x": x, "kind": kind})

    return simulate


@pytest.fixture(scope="session")
def sami_survey(shared):
    folder = shared / "data" / "sami"
    return {"name": "sami", "path": folder, "sfr_table": folder / "sfr.csv"}


@pytest.fixture(scope="session")
def sami_classified(sami_survey):
    return classify_sample(kinreg.load_survey(sami_survey))
