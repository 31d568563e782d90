"""Which family an outcome gets, what its classes are called, and what the summary shows."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import kinreg
from kinreg import KinregError
from kinreg.regression.problem import Problem


def build(table, outcome, predictors=("log_mass",), **options):
    return Problem.build(table, outcome=outcome, predictors=predictors, **options)


@pytest.fixture
def spins(galaxies):
    mean = expit(-0.8 * (galaxies["log_mass"] - 10.5))
    return galaxies.assign(lambda_r=np.random.default_rng(0).beta(12 * mean, 12 * (1 - mean)))


@pytest.mark.parametrize(
    ("name", "positive", "classes"),
    [
        ("is_slow", None, ("fast", "slow")),
        ("SlowRotator", None, ("fast", "slow")),
        ("SR", None, ("fast", "slow")),
        ("not_fast", None, ("fast", "slow")),
        ("fast", None, ("slow", "fast")),
        ("fast", 1, ("slow", "fast")),
        ("isfast", None, ("slow", "fast")),
        ("not_slow", None, ("slow", "fast")),
        ("barred", None, ("not_barred", "barred")),
        ("is_central", None, ("not_central", "central")),
        ("label", 1, ("fast", "slow")),
    ],
)
def test_a_flags_name_says_what_its_ones_are(galaxies, name, positive, classes):
    design = build(galaxies.rename(columns={"slow": name}), name, positive=positive).design
    assert design.classes == classes
    np.testing.assert_array_equal(design.y, galaxies["slow"])
    assert design.prior_mean[0] == (-3 if classes[1] == "slow" else 0)


def test_another_flag_is_never_reported_as_slow(galaxies):
    table = galaxies.assign(barred=np.where(galaxies.pop("slow"), "yes", "no"))
    result = kinreg.fit(table, outcome="barred", predictors=["log_mass"]).predict(table)
    assert "p_slow" not in result
    assert result["p_barred"].mean() == pytest.approx((table["barred"] == "yes").mean(), abs=0.01)


def test_spin_implies_beta_and_its_precision_is_in_the_summary(spins):
    summary = kinreg.fit(spins, outcome="lambda_r", predictors=["log_mass"]).summary()
    assert list(summary.index) == ["intercept", "log_mass", "precision"]
    assert ((summary["mean"][1:] - [-0.8, 12]).abs() < 3 * summary["sd"][1:]).all()


def test_spins_at_an_end_are_moved_in_and_counted(spins):
    spins.loc[:3, "lambda_r"] = [0, 0, 1, -99]
    problem = build(spins, "lambda_r")
    assert problem.design.y[:3].tolist() == [0.001, 0.001, 0.999]
    assert "Moved 3 values of lambda_r" in problem.sample.notes[-1]
    assert problem.design.galaxies == 399


def test_a_limit_on_the_outcome_is_no_measurement(spins):
    table = spins.assign(l_lambda_r=["<"] * 5 + [""] * 395)
    assert build(table, "lambda_r").sample.cuts["removed"].tolist() == [5]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"lambda_r": lambda t: t.lambda_r.mask(t.index == 0, 1.2)}, {}, "between 0 and 1.*1.2"),
        ({"lambda_r": 0.5}, {}, "All 400 galaxies"),
        ({}, {"predictors": ["slow"]}, "follows from it"),
        ({"low": lambda t: t.lambda_r < 0.4}, {"predictors": ["low"]}, "follows from it"),
        ({}, {"family": "logistic"}, "is a measurement"),
        ({}, {"positive": 1}, "no classes"),
        ({"mine": lambda t: t.lambda_r}, {"outcome": "mine"}, 'family="beta"'),
        (
            {"spin": lambda t: t.lambda_r},
            {"outcome": "spin", "family": "beta", "predictors": ["lambda_r"]},
            "follows from it",
        ),
        ({"k": list("bac") * 133 + ["a"]}, {"outcome": "k", "family": "ordinal"}, "classes="),
        ({}, {"predictors": None}, "list of names"),
    ],
)
def test_an_outcome_that_cannot_be_meant_is_refused(spins, change, options, message):
    with pytest.raises(KinregError, match=message):
        build(spins.assign(**change), **{"outcome": "lambda_r"} | options)


def test_ordered_classes_share_their_slopes(spins):
    bands = pd.cut(spins["lambda_r"], [0, 0.3, 0.45, 0.6, 1], labels=list("dcba"))
    fit = kinreg.fit(
        spins.assign(band=bands), outcome="band", predictors=["log_mass"], family="ordinal"
    )
    assert fit.classes == tuple("dcba")
    assert list(fit.summary().index) == ["intercept", "log_mass", "cutpoint[1]", "cutpoint[2]"]


def test_true_probabilities_as_labels_give_the_true_coefficients(galaxies):
    table = galaxies.assign(slow=expit(2.5 * (galaxies["log_mass"] - 11)))
    fit = kinreg.fit(table, predictors=["log_mass"])
    assert fit.max_likelihood.coefficients[0, 1] == pytest.approx(2.5, abs=1e-3)
    flipped = build(table.assign(p_fast=1 - table["slow"]), "p_fast", positive=0).design
    np.testing.assert_allclose(flipped.label_probabilities, fit.design.label_probabilities)


class Scaled(kinreg.Family):
    name = "scaled-logistic"
    steepness: float = 1.0

    def log_probabilities(self, eta):
        return -np.logaddexp(0, self.steepness * np.concatenate([eta, -eta]))


def test_a_plain_plugin_behaves_as_logistic_does_and_keeps_its_settings(galaxies):
    table = galaxies.assign(slow=galaxies["slow"].map({0: "FR", 1: "SR"}))
    options = {"predictors": ["log_mass"], "positive": "SR"}
    fit = kinreg.fit(table, family=Scaled(steepness=2), **options)
    logistic = kinreg.fit(table, **options)
    assert fit.card.family_settings == {"steepness": 2}
    assert fit.summary().index.equals(logistic.summary().index)
    pd.testing.assert_frame_equal(fit.predict(table), logistic.predict(table), atol=0.01)
