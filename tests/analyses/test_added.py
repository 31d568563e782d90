import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import kinreg
from kinreg.analyses import added_value
from kinreg.analyses.added import power
from kinreg.analyses.added.comparison import Comparison
from kinreg.registry import create
from kinreg.regression.problem import Problem


def quick(table, predictor="x", given="log_mass", **options):
    return added_value(table, predictor=predictor, given=given, **{"simulations": 0} | options)


def headline(table, predictor="x", backend="native"):
    """The one fit behind a verdict, for the tests that need hundreds of verdicts."""
    problem = Problem.build(table, predictors=[predictor, "log_mass"])
    comparison = Comparison.of(problem, [predictor], ["log_mass"])
    return comparison.fitted_evidence(create(kinreg.Backend, backend), 0, scored=False)


def rows(result):
    return result.table.set_index(["rows", "given"])


def test_a_stand_in_for_mass_matters_alone_but_not_given_mass(galaxies):
    result = quick(galaxies(1, n=1500))
    assert rows(result).loc[("study", "nothing"), "excludes_zero"]
    assert rows(result).loc[("study", "nothing"), "gain"] > 10
    assert result.verdict is False
    assert np.isnan(result.detectable)
    assert set(result.tables()) == {"added_value"}


def test_a_real_effect_is_recovered_and_its_gain_is_that_of_compare(galaxies):
    table = galaxies(2, n=1500, effect=0.7)
    result = quick(table)
    found = result.headline.iloc[0]
    assert result.verdict is True
    assert found["low"] < 0.7 < found["high"]
    fits = (kinreg.fit(table, predictors=p) for p in (["log_mass", "x"], ["log_mass"]))
    worse = kinreg.compare(*fits).loc[1]
    assert (found["gain"], found["gain_se"]) == pytest.approx((-worse["diff"], worse["diff_se"]))


def test_maximum_likelihood_gives_the_wald_interval_and_the_fall_in_aic(galaxies):
    table = galaxies(3, effect=0.5)
    result = quick(table, backend="statsmodels")
    full, null = (
        sm.Logit(table["slow"], sm.add_constant(table[columns])).fit(disp=0)
        for columns in (["log_mass", "x"], ["log_mass"])
    )
    found = result.headline.iloc[0]
    assert result.scorer == "aic"
    assert [found["low"], found["high"]] == pytest.approx(list(full.conf_int().loc["x"]), abs=1e-4)
    assert found["gain"] == pytest.approx(null.aic - full.aic, abs=1e-4)


def test_the_study_rows_are_complete_and_the_others_use_all_that_they_can(galaxies):
    table = galaxies(4)
    table.loc[:99, "noise0"] = np.nan
    table.loc[90:119, "noise1"] = np.nan
    table.loc[590:, "x"] = np.nan
    before = table.copy()
    result = quick(table, given=["log_mass", "noise1"], complete=["noise0"])
    assert list(result.table["galaxies"]) == [470, 470, 470, 590, 590, 560]
    assert result.cuts["removed"].sum() == 130
    pd.testing.assert_frame_equal(table, before)


def test_the_predictor_is_taken_out_of_the_model_that_it_is_tested_against(galaxies):
    table = galaxies(5, effect=1.0)
    result = quick(table, given=["log_mass*x", "cr(x, df=2)"])
    assert result.given == ("log_mass",)
    assert result.headline["gain"].iloc[0] > 10


def test_there_is_no_test_given_mass_without_mass_or_of_mass(galaxies):
    table = galaxies(6)
    for result in quick(table.drop(columns="log_mass"), given=()), quick(table, "log_mass", "x"):
        assert set(result.table["given"]) == {"nothing", "model"}


def test_each_class_is_reported_with_simultaneous_intervals(three_classes):
    result = quick(three_classes(1, effect=1.0), outcome="kind", simulations=40)
    found = result.headline.set_index("class")
    assert list(found["excludes_zero"]) == [False, True]
    assert (found["joint_low"] < found["low"]).all()
    assert list(result.sensitivity["class"]) == ["b", "c"]
    assert "1 of its 2 simultaneous" in repr(result)


@pytest.mark.parametrize(("predictor", "backend"), [("x", "native"), ("C(group)", "statsmodels")])
@pytest.mark.parametrize("effect", [0.0, 1.0])
def test_the_verdict_is_that_of_one_fit(galaxies, predictor, backend, effect):
    table = galaxies(1, effect=effect).assign(group=lambda t: pd.qcut(t["x"], 4, labels=False))
    result, alone = quick(table, predictor, backend=backend), headline(table, predictor, backend)
    pd.testing.assert_frame_equal(result.headline[alone.columns].reset_index(drop=True), alone)
    assert result.verdict == alone["supported"].any() == (effect > 0)


@pytest.mark.slow
def test_many_coefficients_do_not_inflate_the_verdict(galaxies):
    verdicts, singly = [], []
    for seed in range(60):
        table = galaxies(seed).assign(group=np.arange(600) % 9)
        found = headline(table, "C(group)", "statsmodels")
        verdicts.append(found["supported"].any())
        singly.append(((found["low"] > 0) | (found["high"] < 0)).any())
    assert np.mean(verdicts) <= 0.1 < np.mean(singly)


def test_the_detectable_effect_is_near_the_large_sample_formula(galaxies):
    result = quick(galaxies(7, n=2000), backend="statsmodels", simulations=150)
    expected = (1.96 + 0.84) * result.headline["sd"].iloc[0]
    assert result.detectable == pytest.approx(expected, rel=0.12)
    assert result.detectable_negative == pytest.approx(-expected, rel=0.12)
    assert "simulated with the native backend" in repr(result)


def test_no_effect_is_detectable_against_a_flag_that_few_galaxies_have(galaxies):
    table = galaxies(8, n=300, log_odds=lambda mass: -3.0 + 0 * mass)
    result = quick(table.assign(rare=np.arange(300) < 5), "rare", simulations=20)
    assert result.detectable_negative == -np.inf
    assert 2 < result.detectable < 8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"predictor": "y"}, "no column 'y'"),
        ({"predictor": []}, "at least one predictor"),
        ({"predictor": "sum", "given": ["x", "log_mass"]}, "linear combination"),
        ({"predictor": "flag", "backend": "statsmodels"}, "no finite maximum-likelihood"),
        ({"power": 80}, "power"),
    ],
)
def test_what_cannot_be_tested_is_refused(galaxies, options, message):
    table = galaxies(9)
    table = table.assign(sum=table["x"] + table["log_mass"], flag=table["slow"] | (table["x"] > 0))
    with pytest.raises(kinreg.KinregError, match=message):
        quick(table, **options)


@pytest.mark.slow
def test_the_test_fires_one_time_in_twenty_with_no_effect(galaxies):
    fired = [headline(galaxies(1000 + n, n=1000))["supported"].item() for n in range(500)]
    assert 0.03 <= np.mean(fired) <= 0.07


@pytest.mark.slow
def test_the_test_fires_four_times_in_five_at_the_effect_it_called_detectable(
    galaxies, monkeypatch
):
    """Five samples each name an effect, and 100 new samples are drawn with each."""
    monkeypatch.setattr(power, "SIDES", {"above": 1})
    called = [quick(galaxies(2000 + n, n=1000), simulations=1000, seed=n) for n in range(5)]
    tables = (galaxies(3000 + n, n=1000, effect=called[n % 5].detectable) for n in range(500))
    assert 0.75 <= np.mean([headline(table)["supported"].item() for table in tables]) <= 0.85


def test_density_adds_nothing_in_sami(shared):
    model, table = ["log_mass", "log_sfr", "round"], shared / "reference" / "sami_all.csv"
    result = quick(table, "log_sigma5", model, complete=["log_age", "metallicity"])
    given_mass = rows(result).xs("mass", level="given")
    assert not result.verdict
    assert list(given_mass["galaxies"]) == [1486, 1732]
    assert list(given_mass["mean"]) == pytest.approx([-0.12, -0.02], abs=0.015)
