from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.othermod.betareg import BetaModel

import kinreg
from kinreg.testing.problems import simulated_design
from kinreg_families import Beta, Ordinal, Probit
from kinreg_multinomial.family import Multinomial
from kinreg_statsmodels import Statsmodels


def fit(table, *predictors, **options):
    return kinreg.fit(table, predictors=predictors, backend="statsmodels", **options)


def plain(table, *predictors, model=sm.Logit, outcome="slow"):
    x = table[list(predictors)]
    return model(table[outcome], sm.add_constant(x - x.mean())).fit(disp=False)


@pytest.fixture
def three(galaxies):
    return galaxies.assign(kind=galaxies["slow"] + (galaxies["noise"] > 0.3))


def test_estimates_errors_and_criteria_are_those_of_logit(galaxies):
    ours, theirs = fit(galaxies, "log_mass", "log_sfr"), plain(galaxies, "log_mass", "log_sfr")
    np.testing.assert_allclose(ours.summary()[["mean", "sd"]].T, [theirs.params, theirs.bse])
    assert ours.score("aic").value == pytest.approx(theirs.aic)
    assert ours.score("bic").value == pytest.approx(theirs.bic)
    assert not ours.diagnostics


def test_three_classes_match_mnlogit(three):
    ours = fit(three, "log_mass", "log_sfr", outcome="kind").posterior
    theirs = plain(three, "log_mass", "log_sfr", model=sm.MNLogit, outcome="kind")
    np.testing.assert_allclose(ours.estimate, theirs.params.T)
    np.testing.assert_allclose(ours.standard_error, theirs.bse.T)


def test_on_sami_round_is_named_and_the_rest_come_from_round_galaxies(sami, stan_subsets):
    others = ["log_mass", "log_sfr", "log_re"]
    ours, theirs = fit(sami, *others, "round"), plain(sami[sami["round"] == 1], *others)
    summary = ours.summary()
    assert ours.diagnostics == {"separation": "round"}
    assert summary.loc[["intercept", "round"]].isna().all().all()
    np.testing.assert_allclose(summary.loc[others, "mean"], theirs.params[others])
    np.testing.assert_allclose(summary.loc[others, "sd"], theirs.bse[others])
    assert ours.design.log_likelihood(ours.posterior.flat).sum() == pytest.approx(theirs.llf)
    reference = stan_subsets[frozenset([*others, "round"])]
    assert ours.score("aic").value == pytest.approx(reference["aic"], abs=0.02)


def test_a_flag_that_separates_at_one_leaves_the_intercept_finite(galaxies):
    table = galaxies.assign(barred=(galaxies["slow"] == 0) & (galaxies["noise"] > 1))
    summary = fit(table, "log_mass", "barred").summary()
    assert list(summary["mean"].isna()) == [False, False, True]


@pytest.mark.parametrize("unit", [1e-9, 1, 1e12])
def test_complete_separation_names_only_the_culprit_in_any_units(galaxies, unit):
    table = galaxies.assign(
        slow=galaxies["log_mass"] > 10.8, weight_like=galaxies["log_mass"] * unit
    )
    result = fit(table, "noise", "weight_like", "log_sfr")
    assert result.diagnostics == {"separation": "weight_like"}
    assert result.summary().isna().all().all()
    assert result.design.log_likelihood(result.posterior.flat).sum() == pytest.approx(0, abs=1e-9)


def test_separation_by_a_combination_names_both(galaxies):
    table = galaxies.assign(slow=galaxies["log_mass"] - galaxies["log_sfr"] > 11.5)
    assert (
        fit(table, "log_mass", "log_sfr", "noise").diagnostics["separation"] == "log_mass, log_sfr"
    )


def test_one_overlapping_galaxy_among_many_is_not_separation():
    table = pd.DataFrame({"x": np.linspace(-1, 1, 20_001)})
    table["slow"] = (table["x"] > 0) ^ (table.index == 10_003)
    result = fit(table, "x")
    assert not result.diagnostics
    assert np.isfinite(result.summary()).all().all()


def test_a_far_outlier_on_the_right_side_is_not_separation(galaxies):
    table = galaxies.assign(x=galaxies["log_mass"])
    table.loc[table["slow"].idxmax(), "x"] = 1e6
    expected = plain(table[table["x"] < 1e6], "x").params["x"]
    summary = fit(table, "x", columns={"x": {"real": True}}).summary()
    assert summary.loc["x", "mean"] == pytest.approx(expected)


def test_separation_of_one_class_leaves_the_other_estimated(three):
    table = three.assign(flag=(three["kind"] < 2) & (three["ellipticity"] > 0.5))
    result = fit(table, "log_mass", "flag", outcome="kind")
    theirs = sm.MNLogit(table["kind"], result.design.x).fit(
        maxiter=20, disp=False, warn_convergence=False
    )
    finite = np.isfinite(result.posterior.estimate)
    assert finite.tolist() == [[True, True, True], [True, False, True]]
    assert result.diagnostics == {"separation": "flag"}
    for ours, limit in [("estimate", theirs.params), ("standard_error", theirs.bse)]:
        values = getattr(result.posterior, ours)
        np.testing.assert_allclose(values[finite], limit.to_numpy().T[finite], rtol=1e-5)


def test_collinear_columns_are_named_and_the_others_estimated(galaxies):
    result = fit(galaxies.assign(twice=2 * galaxies["log_mass"]), "log_mass", "twice", "log_sfr")
    assert result.diagnostics == {"collinear": "log_mass, twice"}
    theirs = plain(galaxies, "log_mass", "log_sfr")
    expected = [theirs.params["const"], np.nan, np.nan, theirs.params["log_sfr"]]
    np.testing.assert_allclose(result.summary()["mean"], expected)


@pytest.mark.parametrize("family", [Multinomial(), Probit(), Ordinal()], ids=lambda f: f.name)
@given(st.integers(0, 10_000), st.integers(2, 4), st.integers(4, 40))
def test_the_point_always_reaches_the_likelihoods_supremum(family, seed, classes, galaxies):
    rng = np.random.default_rng(seed)
    classes = 2 if family.outcome == "binary" else classes
    x = np.column_stack([np.ones(galaxies), rng.normal(size=galaxies), rng.random(galaxies) < 0.3])
    y = (x[:, 1:2] * np.arange(classes) + rng.gumbel(size=(galaxies, classes))).argmax(axis=1)
    if family.name == "ordinal":
        y[:classes] = range(classes)
    names = tuple("abcd"[:classes])
    design = kinreg.Design(x, y, ("intercept", "x", "f"), np.zeros(3), np.ones(3), names, family)
    posterior = Statsmodels().fit(design, 0)
    point = posterior.flat.mean(axis=0, keepdims=True)
    parameters = {
        each.name: each.constrain(each.unconstrain(posterior.parameters[each.name]).mean(axis=1))
        for each in design.family_parameters
    }
    supremum = kinreg.numerics.maximise_likelihood(design).log_likelihood
    assert design.log_likelihood(point, parameters).sum() == pytest.approx(supremum, abs=1e-4)


def test_a_search_covers_separated_models_and_refuses_loo(galaxies):
    table = galaxies.assign(flag=(galaxies["slow"] == 1) | (galaxies["noise"] > 0))
    options = {"predictors": ["log_mass", "flag"], "backend": "statsmodels"}
    with kinreg.limit_cores(1):
        found = kinreg.search(table, scorers=["aic", "bic"], **options)
    assert np.isfinite(found.table[["aic", "bic"]]).all().all()
    assert found.best() == ("log_mass", "flag")
    with pytest.raises(kinreg.KinregError, match="needs a posterior"):
        kinreg.search(table, scorers=["elpd_loo"], **options)


def test_probit_is_statsmodels_own():
    design = simulated_design(Probit())
    ours, theirs = Statsmodels().fit(design, 0), sm.Probit(design.y, design.x).fit(disp=False)
    np.testing.assert_allclose(
        [ours.estimate[0], ours.standard_error[0]], [theirs.params, theirs.bse]
    )


def test_probit_feels_an_outlier_beyond_the_reach_of_doubles():
    design = simulated_design(Probit(), 5000).with_columns([0, 1])
    design.x[design.y.argmin(), 1] = 30
    expected = kinreg.numerics.maximise_likelihood(design).coefficients
    assert expected[0] @ [1, 30] > 9
    np.testing.assert_allclose(Statsmodels().fit(design, 0).estimate, expected, rtol=1e-5)


def test_ordinal_matches_ordered_model():
    design = simulated_design(Ordinal())
    ours = Statsmodels().fit(design, 0)
    theirs = OrderedModel(design.y, design.x[:, 1:], distr="logit").fit(method="newton", disp=False)
    *slopes, first, log_step = theirs.params
    *errors, first_error, log_step_error = theirs.bse
    np.testing.assert_allclose(ours.estimate[0], [-first, *slopes], rtol=1e-4)
    np.testing.assert_allclose(ours.standard_error[0], [first_error, *errors], rtol=1e-3)
    cutpoint = ours.parameter_diagnostics["cutpoint"]
    assert cutpoint["mean"] == pytest.approx(np.exp(log_step), rel=1e-4)
    assert cutpoint["sd"] / cutpoint["mean"] == pytest.approx(log_step_error, rel=1e-3)
    assert np.log(ours.parameters["cutpoint"]).std() == pytest.approx(log_step_error, rel=0.05)


def test_ordinal_names_separation_and_refuses_an_empty_class():
    design = simulated_design(Ordinal(), 200)
    design.x[:, 2] = (design.y == 2) & (design.x[:, 1] > 0)
    posterior = Statsmodels().fit(design, 0)
    assert posterior.diagnostics == {"separation": "second"}
    assert np.isnan(posterior.estimate[0]).tolist() == [False, False, True]
    with pytest.raises(kinreg.KinregError, match="No galaxy is in the class 'slow'"):
        Statsmodels().fit(design.take(design.y != 1), 0)


def test_beta_matches_beta_model_and_names_collinear_columns():
    design = simulated_design(Beta())
    ours, theirs = Statsmodels().fit(design, 0), BetaModel(design.y, design.x).fit(disp=False)
    precision = ours.parameter_diagnostics["precision"]
    estimates = [*ours.estimate[0], *np.log(precision["mean"])]
    errors = [*ours.standard_error[0], *precision["sd"] / precision["mean"]]
    np.testing.assert_allclose([estimates, errors], [theirs.params, theirs.bse], rtol=1e-3)
    twice = Statsmodels().fit(replace(design, x=design.x[:, [0, 1, 1]]), 0)
    assert twice.diagnostics == {"collinear": "first, second"}
