import json
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, softmax
from threadpoolctl import threadpool_info, threadpool_limits

import kinreg

PREDICTORS = ["noise", "log_sfr", "log_mass"]
LAMBDAS = [0.5, 0.1, 0.02, 0.004]


@pytest.fixture(scope="module")
def glmnet(shared):
    return pd.read_csv(shared / "reference" / "glmnet_path.csv")


def test_path_and_cross_validation_agree_with_glmnet(sami, glmnet):
    names = list(glmnet.columns[4:])
    folds = np.arange(len(sami)) % 5
    path = kinreg.lasso(sami, predictors=names, folds=folds, lambdas=glmnet["lambda"])
    error = (path.table[names] - glmnet[names]) * sami[names].std()
    assert error.abs().max().max() < 0.01
    for column in ("cv_deviance", "cv_se"):
        np.testing.assert_allclose(path.table[column], glmnet[column], atol=1e-3)
    np.testing.assert_allclose(path.table["intercept"], glmnet["intercept"], atol=0.02)
    assert path.lambda_1se == pytest.approx(0.021397827)
    assert path.lambda_min == pytest.approx(0.001440962)
    entry = (glmnet[names].abs() > 1e-9).idxmax()
    assert entry[list(path.drop_order)].is_monotonic_decreasing


def test_default_lambdas_are_glmnets(sami, glmnet):
    path = kinreg.lasso(sami, predictors=list(glmnet.columns[4:]))
    # The path ends where a step gains under 1e-5, and the 79th gains 1.000e-5.
    assert len(path.lambdas) in (79, 80)
    np.testing.assert_allclose(path.lambdas[:79], glmnet["lambda"], rtol=1e-5)


@settings(max_examples=8)
@given(st.integers(0, 1000), st.sampled_from([1e-6, 1.0, 1e9]))
def test_solution_meets_the_optimality_conditions_in_any_units(seed, unit):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(120, 3)), columns=["a", "b", "c"])
    slow = rng.logistic(size=120) < 2 * table["a"] - table["b"]
    table["b"] = (table["b"] + 3) * unit
    path = kinreg.lasso(table.assign(slow=slow), predictors=list(table), folds=2, lambdas=LAMBDAS)
    z = (table - table.mean()) / table.std(ddof=0)
    for penalty, row in path.coefficients.iterrows():
        slopes = row[list(table)]
        pull = z.T @ (slow - expit(row["intercept"] + table @ slopes)) / len(table)
        assert (pull.abs() <= penalty + 1e-5).all()
        np.testing.assert_allclose(
            pull[slopes != 0], penalty * np.sign(slopes[slopes != 0]), atol=1e-5
        )


def test_noise_drops_out_first_and_the_result_says_so(galaxies):
    path = kinreg.lasso(kinreg.Sample(galaxies, simulated=True), predictors=PREDICTORS)
    assert path.drop_order[0] == "noise"
    assert path.selected == ("log_sfr", "log_mass")
    assert not path.coefficients[PREDICTORS].iloc[0].any()
    assert path.lambda_1se > path.lambda_min
    assert json.loads(json.dumps(path.to_dict()))["selected"] == ["log_sfr", "log_mass"]
    assert "400 simulated galaxies" in repr(path)


def test_fold_numbers_stay_with_their_rows_when_some_are_dropped(galaxies):
    folds = np.arange(400) % 4
    galaxies.loc[:6, "log_sfr"] = np.nan
    options = {"predictors": PREDICTORS, "lambdas": LAMBDAS}
    with_gaps = kinreg.lasso(galaxies, folds=folds, **options)
    without = kinreg.lasso(galaxies[7:], folds=folds[7:], **options)
    pd.testing.assert_frame_equal(with_gaps.table, without.table)
    assert with_gaps.cuts["removed"].sum() == 7


def test_seed_decides_the_folds_and_nothing_else_is_touched(galaxies):
    before, state = galaxies.copy(), np.random.get_state()[1:3]  # noqa: NPY002
    first, again, other = (
        kinreg.lasso(galaxies, predictors=PREDICTORS, lambdas=LAMBDAS, seed=seed).cv_deviance
        for seed in (1, 1, 2)
    )
    assert (first == again).all()
    assert (first != other).any()
    assert galaxies.equals(before)
    np.testing.assert_equal(np.random.get_state()[1:3], state)  # noqa: NPY002


def test_separation_a_copied_column_and_a_rare_flag_are_handled(galaxies):
    table = galaxies.assign(
        slow=galaxies["log_mass"] > 11, copy=galaxies["log_mass"], rare=galaxies.index == 3
    )
    path = kinreg.lasso(table, predictors=["log_mass", "copy", "rare"])
    assert np.isfinite(path.table).all().all()
    assert path.cv_deviance.min() < 0.1 * path.cv_deviance[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "between 2 and"),
        ({"folds": [0, 1]}, "400 rows"),
        ({"folds": [np.nan] * 400}, "whole number"),
        ({"folds": [0] * 400}, "at least two folds"),
        ({"lambdas": [0.1, 0]}, "positive numbers"),
        ({"lambdas": "many"}, "positive numbers"),
        ({"predictors": []}, "at least one predictor"),
        ({"predictors": ["log_mass", "(1|kind)"]}, "no groups"),
        ({"prior_scale": 1}, "no priors"),
    ],
)
def test_bad_requests_are_explained(galaxies, options, message):
    table = galaxies.assign(kind=np.array(list("abc"))[galaxies.index % 3])
    with pytest.raises(kinreg.KinregError, match=message):
        kinreg.lasso(table, **{"predictors": PREDICTORS} | options)


@pytest.mark.parametrize("classes", ["abc", "abcd"])
def test_several_classes_meet_the_optimality_conditions(galaxies, classes):
    rng = np.random.default_rng(0)
    kind = pd.qcut(galaxies["log_mass"] + rng.normal(0, 0.4, 400), len(classes), list(classes))
    table = galaxies.assign(kind=kind)
    path = kinreg.lasso(table, outcome="kind", predictors=PREDICTORS, lambdas=LAMBDAS)
    x = table[PREDICTORS].to_numpy()
    for penalty, row in path.coefficients.iterrows():
        beta = row.to_numpy().reshape(4, len(classes))
        residuals = pd.get_dummies(kind).to_numpy() - softmax(beta[0] + x @ beta[1:], axis=1)
        pull = ((x - x.mean(axis=0)) / x.std(axis=0)).T @ residuals / 400
        assert (np.abs(pull) <= penalty + 1e-5).all()
        active = beta[1:] != 0
        np.testing.assert_allclose(pull[active], penalty * np.sign(beta[1:][active]), atol=1e-5)
    assert path.drop_order[-1].startswith("log_mass (")


@pytest.mark.parametrize("family", ["probit", "beta"])
def test_any_family_ends_at_its_maximum_likelihood(galaxies, family):
    spin = expit(10.5 - galaxies["log_mass"] + np.random.default_rng(0).normal(0, 0.5, 400))
    model = {"outcome": "lambda_r"} if family == "beta" else {"family": family}
    model |= {"data": galaxies.assign(lambda_r=spin), "predictors": PREDICTORS}
    path = kinreg.lasso(**model, lambdas=[2, 0.1, 1e-7], folds=2).coefficients[PREDICTORS]
    estimates = kinreg.fit(**model, backend="statsmodels").summary()["mean"]
    assert not path.iloc[0].any()
    np.testing.assert_allclose(path.iloc[-1], estimates[PREDICTORS], atol=1e-4)


def test_whole_weights_give_the_path_of_repeated_rows(galaxies):
    weights = np.random.default_rng(0).integers(1, 4, 400)
    options = {"predictors": PREDICTORS, "lambdas": LAMBDAS}
    weighted = kinreg.lasso(galaxies, weights=weights, **options)
    repeated = kinreg.lasso(galaxies.loc[galaxies.index.repeat(weights)], **options)
    np.testing.assert_allclose(weighted.coefficients, repeated.coefficients, atol=1e-4)


def test_concurrent_calls_leave_the_process_as_it_was(galaxies):
    def run(seed):
        return kinreg.lasso(galaxies, predictors=PREDICTORS, seed=seed)

    run(0)
    with threadpool_limits(2):
        before = list(warnings.filters), threadpool_info()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(run, range(8)))
        assert (warnings.filters, threadpool_info()) == before
