from functools import cache

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import kinreg
from kinreg import KinregError
from kinreg.interfaces.rows import Rows
from kinreg.prediction.measurement import RANGE, single_galaxy_range
from kinreg.prediction.predictor import Predictor


def spins(n, seed, skewed=False):
    """Simulated: λ is Beta about a logistic function of mass, or has a second peak near zero."""
    rng = np.random.default_rng(seed)
    mass = rng.normal(10.5, 0.5, n)
    mean = expit(0.2 - 0.9 * (mass - 10.5))
    spin = rng.beta(8 * mean, 8 * (1 - mean))
    if skewed:
        spin = np.where(rng.random(n) < 0.08, rng.uniform(0.03, 0.12, n), spin)
    return {"log_mass": mass, "lambda_r": spin}


@cache
def model(n=800, skewed=False):
    return kinreg.fit(spins(n, 0, skewed), outcome="lambda_r", predictors=["log_mass"])


@pytest.mark.parametrize("n", [30, 800])
def test_the_mean_and_range_are_those_of_the_mixture_over_draws(n):
    fit, mass = model(n), np.array([9.5, 10.5, 11.6, np.nan])
    found = fit.predict({"log_mass": mass})
    centre = fit.card.terms[0].factors[0].centre
    mean = expit(fit.posterior.flat[:, 0] @ [np.ones(3), mass[:3] - centre])
    precision = fit.posterior.flat_parameters["precision"]
    np.testing.assert_allclose(found["lambda_r_mean"][:3], mean.mean(axis=0))
    np.testing.assert_allclose(found["lambda_r_mean_sd"][:3], mean.std(axis=0))
    for percent in (2.5, 16, 84, 97.5):
        below = stats.beta.cdf(
            found[f"lambda_r_q{percent}"][:3], mean * precision, (1 - mean) * precision
        )
        np.testing.assert_allclose(100 * below.mean(axis=0), percent, atol=0.8 if n == 30 else 0.15)
    assert found.iloc[3].drop("extrapolated").isna().all()
    assert not found.filter(like="slow").size


class Normal(kinreg.ContinuousFamily):
    name = "normal"
    sd: float

    def log_likelihood(self, y, eta):
        return stats.norm.logpdf(y, eta[0], self.sd)

    def simulate(self, eta, rng):
        return rng.normal(eta[0], self.sd)

    def mean(self, eta):
        return eta[0]

    def cdf(self, y, eta):
        return stats.norm.cdf(y, eta[0], self.sd)


@pytest.mark.parametrize("sd", [0.2, 1, 30])
def test_the_range_is_found_on_an_open_support_and_between_two_peaks(sd):
    peaks = np.repeat([-4.0, 6.0], [256, 768])
    predictor = Predictor(Normal(sd=sd), (), peaks.reshape(-1, 1, 1), {})
    found = single_galaxy_range(predictor, Rows(np.ones((1, 1))))
    below = stats.norm.cdf(found, peaks, sd).mean(axis=1)
    np.testing.assert_allclose(100 * below, RANGE, atol=2e-3)


def test_it_gives_no_probability_of_being_slow():
    for method in (model().fraction, model().candidates, model().predict_draws):
        with pytest.raises(KinregError, match="too few slow rotators"):
            method(spins(5, 1))


def test_a_contrast_is_in_the_mean():
    contrast = model().contrast({"log_mass": 10.5}, {"log_mass": 11.5})
    assert contrast.mean == pytest.approx(expit(-0.7) - expit(0.2), abs=3 * contrast.sd)


def test_a_check_passes_the_true_model_and_sees_a_missed_tail():
    right, wrong = model().check(), model(skewed=True).check()
    assert right.overall["p_value"].min() > 0.02
    assert wrong.overall.set_index("statistic")["p_value"].iloc[2] < 0.01
    assert right.histogram["observed"].sum() == pytest.approx(1)
    means = right.binned.query("statistic == 'mean'")
    assert np.average(means["observed"], weights=means["n"]) == pytest.approx(
        spins(800, 0)["lambda_r"].mean()
    )
    assert "lambda_r" in repr(right)


def test_a_validation_scores_by_the_predictive_density():
    other = spins(3000, 1)
    result = model().validate(other)
    mean = expit(0.2 - 0.9 * (other["log_mass"] - 10.5))
    truth = stats.beta.logpdf(other["lambda_r"], 8 * mean, 8 * (1 - mean)).mean()
    assert result.log_score == pytest.approx(truth, abs=0.01)
    assert result.systematic_sd == pytest.approx(0.1 * 0.9 * (mean * (1 - mean)).mean(), rel=0.15)
