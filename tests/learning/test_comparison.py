import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import kinreg
from kinreg.learning import compare_classifiers


@pytest.fixture(autouse=True)
def one_core():
    with kinreg.limit_cores(1):
        yield


def galaxies(log_odds, n=600):
    rng = np.random.default_rng(2)
    table = pd.DataFrame({"a": rng.normal(size=n), "b": rng.normal(size=n)}, np.arange(n)[::-1])
    return table.assign(slow=(rng.logistic(size=n) < log_odds(table["a"], table["b"])).astype(int))


def test_scores_are_scikit_learns_own_on_the_same_folds():
    table, peer = galaxies(lambda a, b: a - 1), LogisticRegression()
    table.loc[5, "a"] = np.nan
    folds = pd.Series(np.arange(600) % 4)  # matched by index, so in reverse
    classifiers = {"peer": peer, "chance": DummyClassifier(), "margin": LinearSVC()}
    found = compare_classifiers(table, predictors=["a", "b"], classifiers=classifiers, folds=folds)
    kept = table.dropna()
    x, y, split = kept[["a", "b"]], kept["slow"], PredefinedSplit(folds[kept.index])
    p = cross_val_predict(peer, x, y, cv=split, method="predict_proba")[:, 1]
    np.testing.assert_allclose(found.probabilities["peer"], p)
    np.testing.assert_allclose(found.probabilities["kinreg"], p, atol=0.02)
    row, ours = found.table.loc["peer"], found.probabilities["kinreg"]
    assert row["log_score"] == pytest.approx(-log_loss(y, p, normalize=False))
    gain = np.log(np.where(y, p / ours, (1 - p) / (1 - ours)))
    assert row["difference_se"] == pytest.approx(np.sqrt(599) * gain.std(ddof=1))
    assert row["auc"] == pytest.approx(roc_auc_score(y, p))
    assert row["top_yield"] == y.to_numpy()[np.argsort(-p)[:100]].sum()
    assert row["calibration_slope"] == pytest.approx(1, abs=0.1)
    assert found.table.loc["chance", "difference"] < -3 * found.table.loc["chance", "difference_se"]
    assert found.calibration.groupby("model")["n"].sum().eq(599).all()


@pytest.mark.slow
def test_the_default_classifiers_find_what_a_straight_line_misses():
    table = galaxies(lambda a, b: 3 * a * b - 1)
    found = compare_classifiers(table, predictors=["a", "b"], models={"true": ["a*b"]}, folds=2)
    assert found.verdict == "better"
    assert (found.table.loc[list(found.classifiers), "difference"] > 40).all()
    assert found.table["log_score"].idxmax() == "true"
    assert "better than kinreg" in repr(found)


def test_an_overconfident_tree_loses_by_a_finite_amount_among_three_classes():
    table = galaxies(lambda a, b: a, 300)
    table["kind"] = np.where(table["slow"], "slow", np.where(table["b"] > 0, "disc", "merger"))
    tree = {"tree": DecisionTreeClassifier()}
    options = {"outcome": "kind", "predictors": ["a"], "classifiers": tree, "folds": 2}
    found = compare_classifiers(table, **options)
    assert (found.verdict, found.sought) == ("worse", "slow")
    assert np.isfinite(found.table).all(axis=None)
    assert found.table.loc["tree", "calibration_slope"] < 0.5
    pd.testing.assert_frame_equal(found.table, compare_classifiers(table, **options).table)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"classifiers": [DummyClassifier()]}, "is a dict"),
        ({"classifiers": {"x": DummyClassifier}}, "must be a scikit-learn estimator"),
        ({"classifiers": {"x": LogisticRegression(C=-1)}}, "'x' failed"),
        ({"features": ["a", "slow"]}, "is the outcome"),
        ({"folds": "slow"}, "in one fold"),
        ({"outcome": "spin", "family": "beta"}, "needs each galaxy's class"),
    ],
)
def test_mistakes_are_named(options, cause):
    table = galaxies(lambda a, b: a, 60).assign(spin=np.linspace(0.1, 0.9, 60))
    with pytest.raises(kinreg.KinregError, match=cause):
        compare_classifiers(table, predictors=["a"], **{"folds": 2} | options)
