"""Default priors never decide an answer, and one that does is shown."""

import inspect

import numpy as np
import pandas as pd
import pytest

import kinreg
from kinreg.regression.keywords import ModelKeywords
from kinreg.regression.problem import Problem
from kinreg.regression.specification import Specification


def slope(table, name, **options):
    return kinreg.fit(table, predictors=[name], **options).summary().loc[name]


def test_redshift_gets_its_maximum_likelihood_slope_under_any_name(sami):
    own = slope(sami, "redshift")
    assert own["mean"] == pytest.approx(40.6, abs=0.5)
    assert slope(sami.rename(columns={"redshift": "z"}), "z")["mean"] == own["mean"]
    paper = slope(sami, "redshift", prior_scale={"redshift": 5})
    assert paper["mean"] == pytest.approx(14.6, abs=0.3)
    assert own["prior_sensitivity"] < 0.1
    assert paper["prior_sensitivity"] > 1


def test_the_papers_other_columns_keep_the_papers_prior(sami):
    names = ["log_mass", "log_sigma5", "log_re", "log_sfr", "quenched", "round", "log_age"]
    assert set(Problem.build(sami, predictors=names).design.prior_scale) == {5}


@pytest.mark.parametrize("kind", ["log-normal", "wild", "counts"])
def test_heavy_tails_do_not_hide_a_slope(kind):
    rng = np.random.default_rng(1)
    x = {
        "log-normal": rng.lognormal(0, 2, 1500),
        "wild": rng.lognormal(0, 4, 1500),
        "counts": (rng.random(1500) < 0.3) * rng.geometric(0.4, 1500),
    }[kind]
    found = slope(pd.DataFrame({"x": x, "slow": rng.logistic(size=1500) < 0.5 - x}), "x")
    assert abs(found["mean"] + 1) < 3 * found["sd"] < 0.5


def test_sensitivity_is_what_a_refit_with_wider_priors_finds(sami):
    narrow, fit, wide = (
        kinreg.fit(sami, predictors=["log_mass", "round"], prior_width=np.exp(step))
        for step in (-0.2, 0, 0.2)
    )
    summary = fit.summary()
    moved = (wide.summary()["mean"] - narrow.summary()["mean"]).abs() / 0.4 / summary["sd"]
    grown = 2 * np.log(wide.summary()["sd"] / narrow.summary()["sd"]) / 0.4
    expected = np.maximum(moved, grown)
    np.testing.assert_allclose(summary["prior_sensitivity"], expected, rtol=0.15, atol=0.07)
    assert {name: bound.side for name, bound in fit.bounds.items()} == {
        "intercept": "upper",
        "round": "lower",
    }
    assert fit.bounds["round"].value == summary.loc["round", "q2.5"]


def test_a_large_slope_that_the_data_measure_is_not_a_bound(sami):
    few = sami[:500]
    fit = kinreg.fit(few, predictors=["log_mass", "log_sfr", "log_re", "round"])
    assert set(fit.bounds) == {"intercept", "round"}


def test_one_coefficient_can_be_given_a_published_prior(galaxies):
    options = {"prior_mean": {"NOISE": 0.7, "log_sfr": 9}, "prior_scale": {"noise": 0.01}}
    fit = kinreg.fit(galaxies, predictors=["log_mass", "noise"], **options)
    assert fit.card.priors == {"intercept": (-3, 5), "log_mass": (0, 5), "noise": (0.7, 0.01)}
    assert fit.summary().loc["noise", "mean"] == pytest.approx(0.7, abs=0.01)
    with pytest.raises(kinreg.KinregError, match=r"prior_mean names 'nois'.*noise"):
        kinreg.fit(galaxies, predictors=["noise"], prior_mean={"nois": 1})


def test_every_setting_is_a_keyword_of_fit():
    assert set(ModelKeywords.__annotations__) == set(Specification.model_fields)
    assert set(Specification.model_fields) < set(inspect.signature(kinreg.fit).parameters)
    assert "prior_mean\n    Prior mean" in kinreg.fit.__doc__
