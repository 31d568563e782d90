import json

import numpy as np
import pandas as pd
import pytest

import kinreg
from kinreg import KinregError
from tests.prediction.examples import CLASSES, bare, fitted, galaxies, plain_probabilities


@pytest.fixture
def other():
    return galaxies(2000, seed=5, selection="manga")


def test_the_simulations_match_plain_ones():
    table, check = galaxies(), fitted().check(by={"log_sigma5": [-9, 0, 1, 9]})
    p = plain_probabilities(fitted(), table)[1]
    slow = np.random.default_rng(0).random(p.shape) < p
    assert check.observed_count == table["slow"].sum()
    assert check.counts.draws.shape == (4000,)
    assert check.counts.mean == pytest.approx(slow.sum(axis=0).mean(), abs=0.6)
    assert check.counts.sd == pytest.approx(slow.sum(axis=0).std(), rel=0.05)
    for row in check.binned.itertuples():
        inside = table["log_sigma5"].between(row.lower, row.upper).to_numpy()
        assert (row.n, row.count) == (inside.sum(), table["slow"][inside].sum())
        assert row.predicted == pytest.approx(p[inside].mean())
        points = row.simulated_q16, row.simulated_q50, row.simulated_q84
        plain = np.percentile(slow[inside].mean(axis=0), [16, 50, 84])
        assert points == pytest.approx(plain, abs=1.01 / row.n)
        assert row.simulated_min < row.simulated_q16 < row.simulated_q84 < row.simulated_max


def test_a_true_model_passes_and_a_missing_predictor_shows():
    assert fitted().check(by=["log_sigma5", "round"]).binned["p_value"].min() > 0.01
    without_round = fitted("likelihood").check(by="round").binned.set_index("bin")
    assert without_round.loc["0", "p_value"] < 0.001


@pytest.mark.parametrize("kind", ["logistic", "several"])
def test_scores_are_left_out_ones(kind):
    fit = fitted(kind)
    check, in_sample = fit.check(), fit.validate(galaxies())
    assert check.log_score * check.used == pytest.approx(fit.score("elpd_loo").value)
    assert check.log_score < in_sample.log_score
    assert check.brier > in_sample.brier
    assert set(check.binned["column"]) == {*fit.inputs, "ellipticity"}
    assert (check.calibration.groupby("class")["n"].sum() == check.used).all()


def test_calibration_agrees_with_refitting_without_each_galaxy():
    table = galaxies(40, seed=2)
    options = {"outcome": "shape", "family": "multinomial", "predictors": ["log_mass"]}
    options |= {"classes": CLASSES, "prior_scale": 2}
    p = pd.concat(
        kinreg.fit(table.drop(row), **options).predict(table.loc[[row]]) for row in table.index
    )
    error = p[[f"p_{name}" for name in CLASSES]].to_numpy() - pd.get_dummies(table["shape"])
    expected = np.square(error.to_numpy()).sum(axis=1).mean()
    assert kinreg.fit(table, **options).check().brier == pytest.approx(expected, abs=0.003)


def test_validation_on_another_selection(other):
    result = fitted().validate(other, by="log_mass")
    p, slow = plain_probabilities(fitted(), other)[1].mean(axis=1), other["slow"].to_numpy(bool)
    assert (result.predicted, result.observed) == pytest.approx((p.mean(), slow.mean()))
    assert result.log_score == pytest.approx(np.log(np.where(slow, p, 1 - p)).mean())
    assert result.brier == pytest.approx(np.square(p - slow).mean())
    assert result.auc == pytest.approx((p[slow, None] > p[~slow]).mean())
    assert result.p_value > 0.01
    assert list(result.binned) == list(fitted().check().binned)
    assert json.loads(json.dumps(result.to_dict()))["overall"]["slow"]["count"] == slow.sum()


def test_validation_notices_wrong_masses(other):
    assert fitted().validate(other.assign(log_mass=other["log_mass"] - 0.4)).p_value < 0.01


def test_validation_counts_what_it_leaves_out(other):
    table = bare(other).assign(kind=other["slow"].map({True: "slow", False: "fast"}))
    table.loc[:9, "kind"] = None
    table.loc[5:24, "log_re"] = np.nan
    result = fitted().validate(table.drop(columns="slow"), outcome="kind")
    assert (result.used, result.missing, result.unlabelled) == (1975, 20, 5)
    assert result.observed_count == other["slow"][25:].sum()
    assert "5 galaxies for want of a label" in repr(result)
    assert "labels are defined" in " ".join(result.assumptions)


def test_another_label_definition_needs_consent(other):
    table = kinreg.classify(other, boundary="emsellem2007")
    with pytest.raises(KinregError, match="emsellem2007"):
        fitted().validate(table)
    assert "Accepted" in repr(fitted().validate(table, accept=["label"]))


def test_validation_needs_labels(other):
    with pytest.raises(KinregError, match="classify"):
        fitted().validate(other.drop(columns="slow"))
    with pytest.raises(KinregError, match="both a label"):
        fitted().validate(other.assign(slow=np.nan))


def test_validation_of_several_classes(other):
    result = fitted("several").validate(other)
    assert result.classes == CLASSES
    assert result.observed_count.tolist() == other["shape"].value_counts(sort=False).tolist()
    assert (result.counts.draws.sum(axis=1) == len(other)).all()
    assert result.p_value.min() > 0.005


def test_no_bins_are_needed():
    check = fitted("intercept").check()
    assert set(check.tables()) == {"overall", "calibration"}
    assert "simulated training galaxies" in check._repr_html_()
