"""Real data for tests that have it, and the rule that CI skips nothing it could install."""

import gc
import importlib.util
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

from kinreg.registry import registry

settings.register_profile("kinreg", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("kinreg")


def pytest_collection_finish():
    gc.freeze()  # or every full collection would go through all the libraries' objects


@pytest.fixture(scope="module", autouse=True)
def own_plugins():
    """What one file's tests or examples register is unknown to the next file's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(registry(), "_claims", dict(registry()._claims))
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of real catalogues and reference results, which is not part of the project."""
    default = Path(__file__).parents[2] / "shared"
    folder = Path(os.environ.get("KINREG_TEST_DATA", default)).resolve()
    if not (folder / "reference").is_dir():
        pytest.skip("real data is absent: set KINREG_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def sami(shared):
    """The 1,486 galaxies of the SAMI recipe."""
    return pd.read_csv(shared / "reference" / "sami_sample.csv")


@pytest.fixture(scope="session")
def stan_subsets(shared):
    """Long Stan runs of all 128 subsets, keyed by frozenset of predictors."""
    models = json.loads((shared / "reference" / "stan_subsets.json").read_text())
    return {frozenset(model["predictors"]): model for model in models}


@pytest.fixture(scope="session")
def need():
    """need("pymc") or need("CmdStan", present=...): skip if it is absent, but fail in CI."""

    def check(what, present=None):
        if not (importlib.util.find_spec(what) if present is None else present):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")

    return check


@pytest.fixture
def galaxies():
    """400 simulated galaxies whose class depends on mass and SFR, but not on `noise`."""
    rng = np.random.default_rng(5)
    table = pd.DataFrame(
        {
            "log_mass": rng.normal(10.5, 0.5, 400),
            "log_sfr": rng.normal(-0.5, 0.8, 400),
            "noise": rng.normal(size=400),
            "ellipticity": rng.uniform(0, 0.8, 400),
        }
    )
    eta = -1.5 + 2.5 * (table["log_mass"] - 10.5) - 1.2 * (table["log_sfr"] + 0.5)
    return table.assign(slow=(rng.logistic(size=400) < eta).astype(int))
