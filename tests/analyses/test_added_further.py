"""Several predictors together, λ beside the classes, and the tests of gaps and errors."""

import numpy as np
import pandas as pd
import pytest

import kinreg
from kinreg.analyses import added_value

OFF = {"enabled": False}


def environment(table, predictors, **settings):
    study = kinreg.run(
        kinreg.Settings(
            survey={"name": "table", "path": table},
            model={"outcome": "slow", "predictors": predictors},
            added_value={"simulations": 0} | settings,
            **dict.fromkeys(["search", "lasso", "checks", "straight_line", "attrition"], OFF),
        )
    )
    return study.added_value, study.results["added_value"].answers["What does environment add?"]


def test_two_near_copies_are_found_together_though_neither_alone(galaxies):
    table = galaxies(1, n=800, effect=0.8)
    table["y"] = table["x"] + 0.05 * table["noise0"]
    effect = added_value(table, predictor=["x", "y"], given=["log_mass", "x"], simulations=0)
    assert (effect.test, effect.given, effect.verdict) == ("joint", ("log_mass",), True)
    assert not effect.headline["excludes_zero"].any()


def test_the_joint_test_agrees_with_statsmodels(galaxies):
    from statsmodels.formula.api import logit

    table = galaxies(2, n=3000, effect=0.1).astype({"slow": int})
    tested = ["x", "noise0", "noise1"]
    effect = added_value(table, predictor=tested, given=["log_mass"], simulations=0)
    reference = logit(f"slow ~ log_mass + {' + '.join(tested)}", table).fit(disp=0)
    wald = reference.wald_test(", ".join(tested), scalar=True)
    assert effect.headline["joint_p"].iloc[0] == pytest.approx(float(wald.pvalue), rel=0.3)


def test_a_verdict_says_how_few_galaxies_it_leans_on(galaxies):
    table = galaxies(3, n=500).assign(x=lambda t: 0.3 * t["noise0"])
    unlikely = table.nsmallest(4, "log_mass").index
    table.loc[unlikely, ["x", "slow"]] = [1.3, True]
    effect = added_value(table, predictor="x", given=["log_mass"], simulations=0)
    assert effect.verdict
    assert 1 <= effect.leans_on <= 4
    strong = added_value(galaxies(3, 1500, 1.5), predictor="x", given=["log_mass"], simulations=0)
    assert (strong.verdict, strong.leans_on) == (True, None)


@pytest.mark.parametrize("spread", [0.0, 1.5])
def test_groups_are_tested_by_their_gain(galaxies, spread):
    rng = np.random.default_rng(4)
    host = rng.integers(8, size=400)
    effects = spread * np.linspace(-1.5, 1.5, 8)[host]
    table = galaxies(4, 400, log_odds=lambda mass: 2 * (mass - 10.5) + effects).assign(host=host)
    effect = added_value(table, predictor="(1|host)", given=["log_mass"], mass="absent")
    assert (effect.test, effect.verdict) == ("gain", spread > 0)


def test_spin_shows_an_effect_that_the_classes_cannot():
    rng = np.random.default_rng(5)
    mass, density = rng.normal(10.4, 0.4, 700), rng.normal(0.5, 0.7, 700)
    mean = 1 / (1 + np.exp(0.5 * (mass - 10.4) + 0.25 * (density - 0.5)))
    table = pd.DataFrame({"log_mass": mass, "log_sigma5": density})
    table["lambda_r"] = rng.beta(8 * mean, 8 * (1 - mean))
    table["slow"] = rng.logistic(size=700) < 2 * (mass - 11.3)
    effect, sentences = environment(table, ["log_mass"], stress=False)
    row = effect.spin.headline.iloc[0]
    assert (effect.verdict, effect.spin.verdict) == (False, True)
    assert row["low"] < -0.25 < row["high"]
    assert "do not show that local density adds information on the classes" in sentences[0]
    assert "on λ itself the data show an effect" in sentences[0]


def test_an_effect_that_errors_in_mass_invent_does_not_survive_them():
    rng, n = np.random.default_rng(6), 3000
    mass = rng.normal(10.5, 0.45, n)
    table = pd.DataFrame({"log_sigma5": 1.2 * (mass - 10.5) + rng.normal(0, 0.5, n)})
    table["slow"] = rng.logistic(size=n) < 3.5 * (mass - 10.5) - 1
    table = table.assign(log_mass=mass + rng.normal(0, 0.2, n), log_mass_err=0.2)
    effect, sentences = environment(table, ["log_mass"])
    assert (effect.verdict, effect.overturned_by) == (True, ("errors",))
    assert "does not survive measurement errors" in sentences[0]
    assert "the declared errors in stellar mass" in " ".join(sentences)


def test_galaxies_with_gaps_are_won_back_and_errors_are_stated_as_assumed():
    table = kinreg.classify(kinreg.load_survey("simulated", n=500)).drop(columns="lambda_r")
    table.loc[table["log_sigma5"] > table["log_sigma5"].quantile(0.8), "log_sfr"] = np.nan
    effect, sentences = environment(table, ["log_mass", "log_sfr"], spin=False)
    assert effect.stress.set_index("test")["galaxies"].to_dict() == {"kept": 500, "errors": 400}
    assumed = "assumed errors of 0.1 dex in stellar mass and 0.3 dex in star-formation rate"
    assert assumed in " ".join(sentences)


def test_an_error_column_without_values_declares_nothing():
    table = kinreg.classify(kinreg.load_survey("simulated", n=300)).assign(log_mass_err=np.nan)
    effect = added_value(table, given=["log_mass"], simulations=0, stress=True)
    assert effect.stress["condition"].item() == "assumed errors of 0.1 dex in stellar mass"


def test_the_formula_for_another_family_agrees_with_the_logistic_simulation(galaxies):
    options = {"predictor": "x", "given": ["log_mass"], "mass": "absent", "simulations": 200}
    logistic, ordinal = (
        added_value(galaxies(7), family=family, **options) for family in ("logistic", "ordinal")
    )
    assert not ordinal.sensitivity["simulations"].any()  # with two classes it is the same model
    assert ordinal.detectable == pytest.approx(logistic.detectable, rel=0.15)
