import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import kinreg
from kinreg.analyses import critical_mass
from kinreg.analyses.breaks.scan import Scan, p_value
from kinreg.numerics import maximise_likelihood
from kinreg.regression.problem import Problem


def bent(mass):
    return -2.0 + 6.0 * np.maximum(mass - 10.8, 0)


@pytest.fixture(scope="module")
def broken(galaxies):
    table = galaxies(1, n=3000, log_odds=bent)
    return table, critical_mass(table, predictors=["x"], extra=["log_mass:noise0"], simulations=39)


def test_a_real_break_is_found(broken):
    _, result = broken
    gains = result.table.set_index("model")
    assert result.verdict
    assert result.best_break == pytest.approx(10.8, abs=0.12)
    assert list(result.slopes.loc[0, ["below", "above"]]) == pytest.approx([0, 6], abs=1.2)
    assert (gains["gain"] > 3 * gains["gain_se"]).tolist() == [False, True, True, False]
    assert gains["predictors"].iloc[-1] == "log_mass + x + noise0 + log_mass:noise0"


def test_the_scan_is_the_likelihood_ratio_of_a_hinge(broken):
    table, result = broken
    x = sm.add_constant(table[["log_mass", "x"]])
    line = sm.Logit(table["slow"], x).fit(disp=0).llf
    for place, ratio in result.scan.to_numpy()[::5]:
        hinged = x.assign(hinge=np.maximum(x["log_mass"] - place, 0))
        expected = 2 * (sm.Logit(table["slow"], hinged).fit(disp=0).llf - line)
        assert ratio == pytest.approx(expected, abs=1e-4)


def test_the_curve_is_the_prediction_for_a_typical_slow_rotator(broken):
    table, result = broken
    assert result.held_at["x"] == pytest.approx(table["x"][table["slow"]].median(), abs=0.01)
    curve = result.curves[result.curves["model"] == "spline"]
    grid = pd.DataFrame({**result.held_at, "log_mass": curve["value"]})
    predicted = result.fits["spline"].predict(grid)["p_slow"]
    assert list(curve["p"]) == pytest.approx(list(predicted), abs=1e-3)


@pytest.mark.slow
def test_the_band_and_the_interval_of_the_break_cover_the_truth(galaxies):
    band, place = [], []
    for seed in range(40):
        table = galaxies(seed, n=3000, log_odds=bent)
        result = critical_mass(table, predictors=[], simulations=39)
        curve = result.curves[result.curves["model"] == "broken line"]
        truth = 1 / (1 + np.exp(-bent(curve["value"])))
        band.append(truth.between(curve["low"], curve["high"]).mean())
        place.append(result.break_interval[0] < 10.8 < result.break_interval[1])
    assert np.mean(band) > 0.9
    assert np.mean(place) > 0.85


@pytest.mark.slow
def test_the_p_value_allows_for_the_scan(galaxies):
    found, naive = [], []
    for seed in range(60):
        problem = Problem.build(galaxies(seed, n=300), predictors=["log_mass"])
        scan, line = Scan.of(problem, "log_mass", 15), maximise_likelihood(problem.design)
        best = scan.likelihood_ratios().max()
        found.append(p_value(best, scan.simulated_ratios((line.coefficients, {}), 39, seed)))
        naive.append(best > 3.84)
    assert np.mean(np.array(found) <= 0.05) <= 0.1 < np.mean(naive)
    for seed in range(2):
        whole = critical_mass(galaxies(seed, n=300), predictors=[], simulations=39, seed=seed)
        assert (whole.p_value, whole.verdict) == (found[seed], found[seed] <= 0.05)


def test_units_and_names_of_the_column_change_nothing(galaxies):
    table = galaxies(2, log_odds=bent)
    table["my mass"] = (table["log_mass"] - 12) * 1e-6
    first, second = (
        critical_mass(table, predictors=[], column=column, simulations=39)
        for column in ("log_mass", "my mass")
    )
    assert second.best_break * 1e6 + 12 == pytest.approx(first.best_break, abs=0.01)
    assert list(second.table["gain"]) == pytest.approx(list(first.table["gain"]), abs=0.3)


def test_several_classes_have_a_curve_each(three_classes):
    result = critical_mass(
        three_classes(1), outcome="kind", predictors=["cr(log_mass)", "x"], simulations=39
    )
    assert result.table["predictors"].iloc[0] == "log_mass + x"
    assert np.allclose(result.curves.groupby(["model", "value"])["p"].sum(), 1)


@pytest.mark.parametrize(("column", "message"), [("flag", "continuous"), ("level", "too few")])
def test_a_column_that_cannot_bend_is_refused(galaxies, column, message):
    table = galaxies(3).assign(flag=np.arange(600) % 2, level=np.arange(600) % 3)
    with pytest.raises(kinreg.KinregError, match=message):
        critical_mass(table, predictors=[], column=column)
