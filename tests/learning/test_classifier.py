import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import kinreg
from kinreg.learning import KinregClassifier

INPUTS = ["log_mass", "log_sfr", "ellipticity"]


@pytest.fixture(scope="module")
def table():
    return kinreg.classify(kinreg.load_survey("simulated", n=1500)).dropna(subset=INPUTS)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_passes_scikit_learns_checks():
    results = check_estimator(KinregClassifier(), on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert failed == {}
    assert len(results) > 40


def test_agrees_with_unpenalised_logistic_regression(table):
    x, y = table[INPUTS].to_numpy(), table["slow"].astype(int)
    theirs = LogisticRegression(C=np.inf, max_iter=1000).fit(x, y).predict_proba(x)
    np.testing.assert_allclose(KinregClassifier().fit(x, y).predict_proba(x), theirs, atol=0.03)


def test_a_scaled_column_is_not_taken_for_a_physical_one(table):
    x, y = table[INPUTS], np.where(table["slow"], "slow", "fast")
    scaled = make_pipeline(StandardScaler().set_output(transform="pandas"), KinregClassifier())
    plain = KinregClassifier().fit(x, y)
    np.testing.assert_allclose(scaled.fit(x, y).predict_proba(x), plain.predict_proba(x), atol=0.01)
    assert len(scaled[-1].model_.design.y) == len(x)
    assert list(plain.summary().index) == ["intercept", *INPUTS]


def test_a_value_that_looks_like_a_placeholder_is_a_value():
    x = np.linspace(-120, 120, 241)[:, None]
    y = np.random.default_rng(0).random(241) < 1 / (1 + np.exp(-x[:, 0] / 60))
    p = KinregClassifier().fit(x, y).predict_proba([[-100], [-99], [-98]])[:, 1]
    assert p[0] < p[1] < p[2]


def test_terms_and_categories_go_by_a_frames_names_in_a_grid_search(table):
    x = table[INPUTS].rename(columns={"log_sfr": "log SFR"})
    x = x.assign(
        site=np.resize(["north", "south"], len(x)), unused=np.resize([0, 1, np.nan], len(x))
    )
    grid = {"predictors": [["site"], ["cr(log_mass, df=3)", "`log SFR`:ellipticity", "C(site)"]]}
    y = table["slow"].astype(int)
    found = GridSearchCV(KinregClassifier(), grid, scoring="neg_log_loss", cv=2).fit(x, y)
    assert found.best_params_["predictors"] == grid["predictors"][1]
    with pytest.raises(kinreg.KinregError, match="Did you mean 'log_mass'"):
        KinregClassifier(["cr(log_mas)"]).fit(x, y)
    with pytest.raises(ValueError, match="NaN"):
        KinregClassifier().fit(x, y)


def test_several_classes_and_a_column_that_is_constant_in_a_fold():
    rng = np.random.default_rng(1)
    x = pd.DataFrame({"a": rng.normal(size=300), "rare": np.arange(300) == 0})
    y = np.digitize(3 * x["a"] + rng.logistic(size=300), [-2, 2])
    for family in (None, "ordinal"):
        assert cross_val_score(KinregClassifier(family=family), x, y, cv=2).min() > 0.6
