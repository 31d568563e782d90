"""Group intercepts and smooth surfaces, as a user meets them."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import kstest

import kinreg
from tests.benchmarks.hierarchical import PAPER, SMOOTH, TERMS, ranks

QUICK = {"name": "native", "draws": 400}
EFFECTS = {"a": -1.5, "b": 0.0, "c": 1.5}


@pytest.fixture(scope="module")
def table():
    """Simulated galaxies with known group effects, and log odds that bend."""
    rng = np.random.default_rng(2)
    table = pd.DataFrame({"x": rng.uniform(-2, 2, 1500), "host": rng.choice([*EFFECTS], 1500)})
    table["eta"] = 1.5 * np.cos(1.5 * table["x"]) + table["host"].map(EFFECTS)
    return table.assign(slow=rng.logistic(size=1500) < table["eta"])


@pytest.fixture(scope="module")
def fit(table):
    return kinreg.fit(table, predictors=["gp(x)", "(1|host)"], backend=QUICK, seed=1)


def test_the_true_curve_and_effects_come_back(table, fit):
    effects = fit.group_effects()["mean"]
    assert (effects - effects.mean()).to_dict() == pytest.approx(EFFECTS, abs=0.25)
    errors = fit.predict(table)["p_slow"] - expit(table["eta"])
    assert errors.abs().mean() < 0.03


def test_a_saved_model_gives_the_same(table, fit, tmp_path):
    model = kinreg.load_model(fit.save(tmp_path / "model.kinreg"))
    pd.testing.assert_frame_equal(model.group_effects(), fit.group_effects())
    pd.testing.assert_frame_equal(model.predict(table[:20]), fit.predict(table[:20]))


def test_group_effects_need_one_column_of_groups(table):
    table = table[:200].assign(plate=np.arange(200) % 5)
    with pytest.raises(kinreg.KinregError, match="no groups"):
        kinreg.fit(table, predictors=["x"], backend=QUICK).group_effects()
    crossed = kinreg.fit(table, predictors=["(1|host)", "(1|plate)"], backend=QUICK)
    assert list(crossed.group_effects("plate").index) == [*"01234"]
    with pytest.raises(kinreg.KinregError, match="'host', 'plate'"):
        crossed.group_effects()


def test_too_many_groups_are_refused():
    table = pd.DataFrame({"host": np.arange(20_001), "slow": np.arange(20_001) % 2})
    with pytest.raises(kinreg.KinregError, match="20,001 groups, and the limit is 20,000"):
        kinreg.fit(table, predictors=["(1|host)"])


def test_a_search_takes_a_smooth_only_with_its_listed_slope(table):
    found = kinreg.search(table[:200], predictors=["x", "gp(x)"], seed=1)
    assert set(found.table["predictors"]) == {(), ("x",), ("x", "gp(x)")}


@pytest.mark.parametrize(("survey", "gain"), [("sami", 15), ("manga", 28)])
def test_the_smooth_model_beats_the_papers_on_real_galaxies(shared, survey, gain):
    table = pd.read_csv(shared / "reference" / f"{survey}_sample.csv")
    plain, smooth = (kinreg.fit(table, predictors=p, seed=1).score().value for p in (PAPER, SMOOTH))
    assert smooth - plain > gain


@pytest.mark.parametrize("kind", TERMS)
def test_simulation_based_calibration(kind):
    found = np.array([ranks(kind, seed) for seed in range(30)])
    assert min(kstest(column, "uniform").pvalue for column in found.T) > 0.002
