"""Fits and predictions with errors, gaps and limits."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import kinreg
from kinreg import KinregError
from kinreg.numerics import find_mode
from kinreg.numerics.possible import with_enough_rows
from kinreg.regression.problem import Problem
from tests.benchmarks.uncertainty import ERRORS, TRUTH, imperfect_survey, true_galaxies

TWO = ["log_mass", "log_sfr"]
IMPERFECT = {"errors": ERRORS, "upper_limits": {"log_sfr": "is_limit"}, "missing": "model"}


def build(table, predictors=TWO, **options):
    return Problem.build(table, predictors=predictors, **options)


def rows_of(problem, galaxy, column):
    design = problem.design
    term = next(term for term in problem.terms if term.name == column)
    rows = slice(*design.starts[galaxy : galaxy + 2])
    return design.x[rows, design.columns.index(column)] + term.factors[0].centre


def z_scores(design, truth):
    mode = find_mode(design)
    sd = np.sqrt(np.linalg.inv(mode.curvature).diagonal())
    at = [design.columns.index(name) for name in truth]
    return (mode.coefficients[0, at] - list(truth.values())) / sd[at]


@pytest.fixture(scope="module")
def model():
    return kinreg.fit(true_galaxies(np.random.default_rng(0), 2000), predictors=TWO)


def test_no_errors_no_gaps_and_equal_weights_are_the_plain_fit(galaxies):
    table = galaxies.assign(zero=0.0, weight=3.0, limit=False)
    options = {"errors": {"log_mass": 0, "log_sfr": "zero"}, "upper_limits": {"log_sfr": "limit"}}
    same = build(table, **options, missing="model", auxiliary=["noise"], weights="weight")
    assert same.design.digest() == build(galaxies).design.digest()


def test_an_imperfect_survey_gives_the_truth_where_the_plain_fit_finds_an_environment():
    table, truth = imperfect_survey(1, 8000), dict(TRUTH)
    assert z_scores(build(table, truth).design, truth)[2] > 4
    assert np.abs(z_scores(build(table, truth, **IMPERFECT).design, truth)).max() < 2.5


@pytest.mark.parametrize("term", ["cluster", "C(place)"])
def test_errors_do_not_leak_into_a_flag_or_a_category(term):
    rng = np.random.default_rng(2)
    cluster = rng.random(8000) < 0.4
    mass = rng.normal(10.2 + 0.6 * cluster, 0.35)
    table = pd.DataFrame(
        {
            "slow": rng.logistic(size=8000) < 3 * (mass - 10.8),
            "log_mass": rng.normal(mass, 0.25),
            "cluster": cluster,
            "place": np.where(cluster, "town", "field"),
        }
    )
    truth = {"log_mass": 3, "cluster" if term == "cluster" else "C(place)[town]": 0}
    assert z_scores(build(table, ["log_mass", term]).design, truth)[1] > 5
    modelled = build(table, ["log_mass", term], errors={"log_mass": 0.25})
    assert np.abs(z_scores(modelled.design, truth)).max() < 2.5


def test_errors_are_judged_within_each_of_a_few_groups(galaxies):
    host = np.resize(["a", "b"], 400)
    table = galaxies.assign(host=host, log_mass=galaxies["log_mass"] / 2 + 5 + (host == "a"))
    problem = build(table, ["log_mass", "(1|host)"], errors={"log_mass": 0.2})
    assert (problem.design.blocks[0].index == problem.design.each_row(host == "b")).all()
    means = np.array([rows_of(problem, galaxy, "log_mass").mean() for galaxy in range(400)])
    np.testing.assert_allclose(
        pd.Series(means).groupby(host).mean(), table["log_mass"].groupby(host).mean(), atol=0.005
    )


def test_samis_gaps_agree_with_stans_joint_model(shared):
    table = pd.read_csv(shared / "reference" / "sami_all.csv")
    predictors = ["log_mass", "log_sfr", "log_re", "log_sigma5"]
    table = table[table["log_sigma5"].notna()]
    fit = kinreg.fit(table, predictors=[*predictors, "round"], missing="model")
    summary, sd = fit.summary().loc[predictors], np.array([0.50, 0.17, 0.88, 0.11])
    assert fit.card.galaxies == 1732
    assert (np.abs(summary["mean"] - [2.65, -0.92, 1.64, -0.08]) < 0.35 * sd).all()
    np.testing.assert_allclose(summary["sd"], sd, rtol=0.1)


def test_a_limit_means_the_same_however_it_is_written(galaxies):
    low = galaxies["log_sfr"] < -1.2
    table = galaxies.assign(log_sfr=galaxies["log_sfr"].clip(-1.2))
    flagged = build(table.assign(faint=low), upper_limits={"log_sfr": "faint"})
    written = table.assign(log_sfr=table["log_sfr"].astype(object).mask(low, "<-1.2"))
    for other in (table.assign(l_log_sfr=np.where(low, "<", "")), written):
        np.testing.assert_allclose(build(other).design.x, flagged.design.x, atol=1e-9)
    np.testing.assert_array_equal(np.diff(flagged.design.starts) > 1, low)
    assert rows_of(flagged, low.argmax(), "log_sfr").max() <= -1.2 + 1e-5
    assert f"upper limits for {low.sum()} galaxies" in flagged.sample.notes[-1]


def test_flags_and_derived_columns_follow_their_sources_row_by_row(galaxies):
    sample = kinreg.Sample(galaxies).derive(log_ssfr="log_sfr - log_mass")
    names = [*TWO, "log_ssfr", "quenched"]
    problem = build(sample, names, errors={"log_sfr": 0.4})
    galaxy = (galaxies["log_sfr"] - galaxies["log_mass"] + 11).abs().argmin()
    mass, sfr, ssfr, quenched = (rows_of(problem, galaxy, name) for name in names)
    np.testing.assert_allclose(ssfr, sfr - mass)
    np.testing.assert_array_equal(quenched, ssfr < -11)
    assert 0 < quenched.mean() < 1


def test_a_blank_category_is_filled_but_one_left_out_of_its_levels_is_not(galaxies):
    kind = pd.Series(np.where(galaxies["noise"] > 0, "high", "low"), dtype=object)
    kind[:10], kind[10:30] = None, "other"
    table = galaxies.assign(kind=kind)
    design = build(table, ["C(kind)"], missing="model").design
    assert design.galaxies == 400
    assert (design.x[:, 1:].sum(axis=1) <= 1).all()
    problem = build(table, ["C(kind, levels=['low', 'high'])"], missing="model")
    assert problem.design.galaxies == 380


def test_an_auxiliary_column_narrows_a_gap_and_stays_out_of_the_model(galaxies):
    table = galaxies.assign(proxy=galaxies["log_sfr"] + 0.1 * galaxies["noise"])
    table.loc[:50, "log_sfr"] = np.nan
    helped = build(table, missing="model", auxiliary=["proxy"])
    assert helped.design.columns == ("intercept", *TWO)
    assert rows_of(helped, 0, "log_sfr").std() == pytest.approx(0.1, rel=0.4)
    assert rows_of(build(table, missing="model"), 0, "log_sfr").std() == pytest.approx(0.8, rel=0.3)


def test_subsets_share_their_possible_rows(galaxies):
    whole = build(galaxies, [*TWO, "noise"], errors={"log_mass": 0.2})
    part = whole.with_predictors(["log_mass"]).design
    np.testing.assert_array_equal(part.x, whole.design.x[:, :2])
    exact = whole.with_predictors(["log_sfr"]).design
    assert exact.digest() == build(galaxies, ["log_sfr"]).design.digest()
    kept = whole.keep(np.arange(400) % 3 > 0, "kept")
    np.testing.assert_allclose(kept.redrawn(16).x, kept.design.x)


def test_a_sharp_likelihood_gets_more_rows():
    rng = np.random.default_rng(3)
    x = rng.normal(size=400)
    spin = expit(1.0 * x + rng.normal(0, 0.15, 400))
    table = pd.DataFrame({"lambda_r": spin, "x": np.where(np.arange(400) < 200, np.nan, x)})
    problem = with_enough_rows(build(table, ["x"], outcome="lambda_r", missing="model"))
    count = problem.imputation.count
    assert count == np.diff(problem.design.starts).max() > 16
    assert (
        abs(z_scores(problem.design, {"x": find_mode(problem.redrawn(2048)).coefficients[0, 1]}))
        < 0.3
    )


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"errors": {"log_mass": -0.1}}, "negative"),
        ({"e": [-0.1] + [0.1] * 399}, {"errors": {"log_mass": "e"}}, "1 of the errors.*negative"),
        ({}, {"errors": {"log_mass": 0.7}}, "wider than the column's whole spread"),
        ({"e": np.nan}, {"errors": {"log_mass": "e"}}, "holds no error"),
        ({}, {"errors": {"log_mas": 0.1}}, "not a column.*log_mass"),
        ({}, {"errors": {"log_mass": "absent"}}, "absent"),
        ({}, {"errors": {"round": 0.1}, "predictors": ["round"]}, "not a measurement"),
        ({"log_sfr": np.nan}, {"missing": "model"}, "'log_sfr' is measured for 0"),
        ({"f": True}, {"upper_limits": {"log_sfr": "f"}}, "'log_sfr' is measured for 0"),
        (
            {"f": True, "log_sfr": [np.nan] + [0.0] * 399},
            {"upper_limits": {"log_sfr": "f"}},
            "none",
        ),
        ({"f": False, "l_log_sfr": "<"}, {"upper_limits": {"log_sfr": "f"}}, "as measurements"),
        ({}, {"upper_limits": {"log_sfr": "noise"}}, "should be true"),
        ({}, {"auxiliary": ["slow"]}, "tell the model its outcome"),
        ({}, {"missing": "impute"}, "missing"),
    ],
)
def test_bad_errors_and_limits_are_refused(galaxies, change, options, message):
    with pytest.raises(KinregError, match=message):
        build(galaxies.assign(**change), **options)


def test_a_prediction_without_an_sfr_is_the_average_over_galaxies_of_that_mass(model):
    others = true_galaxies(np.random.default_rng(5), 100_000)
    alike = others[(others["log_mass"] - 10.8).abs() < 0.02]
    exact = model.predict(alike)
    without = model.predict({"log_mass": 10.8}, missing="model")
    assert without["p_slow"].item() == pytest.approx(exact["p_slow"].mean(), abs=0.02)
    assert "similar training galaxies" in without.attrs["assumptions"][-1]
    assert without["p_slow_sd"].item() > 3 * exact["p_slow_sd"].mean()


def test_a_saved_model_predicts_a_galaxy_alike_in_any_table(model, tmp_path):
    loaded, table = kinreg.load_model(model.save(tmp_path / "m.kinreg")), imperfect_survey(6, 50)
    together = model.predict(table, **IMPERFECT)["p_slow"]
    np.testing.assert_allclose(
        loaded.predict(table[::7], **IMPERFECT)["p_slow"], together[::7], 1e-4
    )
    assert together.notna().all()


def test_usual_values_can_be_an_unusual_combination(sami):
    fit = kinreg.fit(sami, predictors=["log_mass", "log_re"])
    odd = {"log_mass": [11.4, 11.4, 9.8], "log_re": [0.0, 1.0, 0.0]}
    assert fit.predict(odd)["extrapolated"].tolist() == [True, False, False]
    assert not fit.predict(sami)["extrapolated"].any()


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ({"mass": [10.0]}, {"missing": "model"}, "none of the model's inputs"),
        ({"log_mass": [10.0], "log_sfr": [0.0]}, {"errors": {"log_mass": 5}}, "wider"),
        ({"log_mass": [10.0], "age": [1]}, {"missing": "model", "auxiliary": "age"}, "nothing of"),
    ],
)
def test_a_prediction_that_could_only_mislead_is_refused(model, table, options, message):
    with pytest.raises(KinregError, match=message):
        model.predict(table, **options)
