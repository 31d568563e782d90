import numpy as np
import pytest
import statsmodels.api as sm

import kinreg


def test_aic_and_bic_are_those_of_statsmodels(galaxies):
    fit = kinreg.fit(galaxies, predictors=["log_mass", "noise"])
    peer = sm.Logit(galaxies.slow, sm.add_constant(galaxies[["log_mass", "noise"]])).fit(disp=0)
    assert fit.score("aic").value == pytest.approx(peer.aic, abs=1e-3)
    assert fit.score("bic").value == pytest.approx(peer.bic, abs=1e-3)


def test_kfold_with_a_fold_for_each_galaxy_is_leave_one_out(galaxies):
    fit = kinreg.fit(galaxies[:60], predictors=["log_mass"])
    kfold, loo = fit.score("kfold", folds=60), fit.score("elpd_loo")
    np.testing.assert_allclose(kfold.pointwise, loo.pointwise, atol=0.03)


def test_kfold_follows_the_seed(galaxies):
    fits = (kinreg.fit(galaxies, predictors=["log_mass"], seed=seed) for seed in (1, 1, 2))
    first, again, other = (fit.score("kfold", folds=4).value for fit in fits)
    assert first == again != other


def test_folds_share_out_a_rare_class():
    y = np.r_[np.ones(10, int), np.zeros(93, int)]
    folds = kinreg.stratified_folds(y, 5, seed=0)
    assert np.bincount(folds[y == 1]).tolist() == [2] * 5
    assert np.ptp(np.bincount(folds)) == 1
