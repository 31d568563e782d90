import numpy as np
import pytest
from scipy import stats

from kinreg.checks import Skill
from kinreg.checks.observed import Observed
from kinreg.checks.skill import calibration_table

BINARY = ("fast", "slow")


def both(slow):
    return np.array([1 - np.array(slow), slow])


def test_scores_worked_by_hand():
    skill = Skill.of(both([0.1, 0.4, 0.4, 0.8]), Observed.of(BINARY, np.array([0, 0, 1, 1])))
    assert skill.log_score == pytest.approx(np.log(0.9 * 0.6 * 0.4 * 0.8) / 4)
    assert skill.brier == pytest.approx((0.01 + 0.16 + 0.36 + 0.04) / 4)
    assert skill.auc == 3.5 / 4
    assert (skill.baseline_log_score, skill.baseline_brier) == pytest.approx((np.log(0.5), 0.25))


def test_several_classes():
    rng = np.random.default_rng(0)
    p, y = rng.dirichlet([1, 1, 1], 60).T, rng.integers(3, size=60)
    skill = Skill.of(p, Observed.of(("a", "b", "c"), y))
    areas = [
        stats.mannwhitneyu(p[k, y == k], p[k, y != k]).statistic / (y == k).sum() / (y != k).sum()
        for k in range(3)
    ]
    assert skill.auc == pytest.approx(np.mean(areas))
    assert skill.brier == pytest.approx(np.square(p.T - np.eye(3)[y]).sum() / 60)


def test_one_class_has_no_auc():
    assert np.isnan(Skill.of(both([0.1, 0.2]), Observed.of(BINARY, np.array([0, 0]))).auc)


def test_calibration_tells_true_probabilities_from_halved_ones():
    rng = np.random.default_rng(0)
    p = np.append(rng.beta(0.5, 1.5, 50_000), [0, 1])
    y = (rng.random(len(p)) < p).astype(int)
    true, halved = (
        calibration_table(both(p * factor), Observed.of(BINARY, y)) for factor in (1, 0.5)
    )
    assert (true["n"].sum(), true["count"].sum()) == (len(p), y.sum())
    width = true["observed_q84"] - true["observed_q16"]
    assert ((true["observed"] - true["predicted"]).abs() < 2 * width).all()
    assert (halved["observed_q16"] > 1.4 * halved["predicted"])[halved["n"] > 1].all()


def test_whole_weights_count_as_repeated_galaxies():
    rng = np.random.default_rng(0)
    p, y, weights = rng.random(50).round(1), rng.integers(2, size=50), rng.integers(1, 5, 50)
    weighted = Skill.of(both(p), Observed.of(BINARY, y, weights=weights)).to_dict()
    repeated = Skill.of(both(p.repeat(weights)), Observed.of(BINARY, y.repeat(weights))).to_dict()
    assert weighted.pop("log_score_se") > repeated.pop("log_score_se")
    assert weighted == pytest.approx(repeated)
