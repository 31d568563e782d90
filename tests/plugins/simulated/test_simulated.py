import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import logit

import kinreg
from kinreg.catalogue import STANDARD, measurements
from kinreg_simulated.survey import Simulated


@pytest.mark.parametrize(("selection", "effect"), [("sami", 0), ("manga", 0.6), ("volume", 0)])
def test_labels_follow_the_stated_model(selection, effect):
    survey = Simulated(n=100_000, selection=selection, environment_effect=effect)
    table = kinreg.classify(survey.load())
    assert not table["slow"][table["round"] == 0].any()
    table = table[table["round"] == 1].assign(intercept=1.0)
    truth = pd.Series(survey.coefficients | dict.fromkeys(["log_age", "redshift", "quenched"], 0))
    found = sm.Logit(table["slow"].astype(float), table[truth.index]).fit(disp=False)
    assert (abs(found.params - truth) < 3.5 * found.bse).all()
    log_odds = table[truth.index] @ truth
    np.testing.assert_allclose(table["true_p_slow"], 1 / (1 + np.exp(-log_odds)))


def test_density_correlates_with_mass_quenching_and_so_with_class():
    table = kinreg.classify(kinreg.load_survey("simulated", n=20_000))
    correlations = table[["log_mass", "quenched", "slow"]].astype(float).corrwith(table.log_sigma5)
    assert (correlations > 0.1).all()


def test_weights_undo_the_flat_selection():
    flat, volume = (Simulated(n=200_000, selection=s).load().table for s in ("manga", "volume"))
    weighted = np.average(flat["true_p_slow"], weights=flat["weight"])
    assert weighted == pytest.approx(volume["true_p_slow"].mean(), rel=0.04)
    assert flat["true_p_slow"].mean() > 3 * weighted


def test_it_is_seeded_complete_and_says_that_it_is_simulated():
    sample = kinreg.load_survey("simulated", seed=3)
    assert sample.simulated
    assert sample.table.equals(kinreg.load_survey("simulated", seed=3).table)
    assert not sample.table.equals(kinreg.load_survey("simulated", seed=4).table)
    for name in [n for n, column in STANDARD.items() if column.is_predictor] + ["lambda_r"]:
        assert np.isfinite(measurements(sample.table, name)).all()


def test_hosts_add_their_stated_effects():
    survey = Simulated(n=3000, hosts=5, host_scale=1)
    plain, table = Simulated(n=3000).load().table, survey.load().table
    both = (plain["round"] == 1) & (table["round"] == 1)
    gain = logit(table["true_p_slow"][both]) - logit(plain["true_p_slow"][both])
    np.testing.assert_allclose(gain, table["host"][both].map(survey.host_effects), atol=1e-9)


def test_errors_scatter_a_column_and_leave_the_truth_alone():
    exact, noisy = (Simulated(n=100_000, errors=e).load().table for e in ({}, {"log_mass": 0.2}))
    assert noisy["true_log_mass"].equals(exact["log_mass"])
    assert noisy["lambda_r"].equals(exact["lambda_r"])
    pulls = (noisy["log_mass"] - exact["log_mass"]) / noisy["log_mass_err"]
    assert pulls.std() == pytest.approx(1, abs=0.01)
