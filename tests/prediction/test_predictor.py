import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, log_ndtr, ndtr, softmax

import kinreg
from kinreg.interfaces.logistic import Logistic
from kinreg.prediction.predictor import Predictor
from kinreg.prediction.simulation import Simulation
from kinreg_multinomial.family import Multinomial


class Probit(kinreg.Family):
    name = "probit"

    def log_probabilities(self, eta):
        return log_ndtr(np.concatenate([-eta, eta]))


def problem(seed, classes, columns, draws, spread, rows=40):
    rng = np.random.default_rng(seed)
    shape = classes - 1, columns
    x = np.column_stack([np.ones(rows), rng.normal(size=(rows, columns - 1))])
    return x, rng.normal(0, 2, shape) + rng.normal(0, spread, (draws, *shape))


problems = st.builds(
    problem,
    seed=st.integers(0, 99),
    classes=st.sampled_from([2, 2, 3, 5]),
    columns=st.sampled_from([1, 2, 5, 6, 11, 30]),
    draws=st.sampled_from([1, 3, 101, 1024, 2051]),
    spread=st.sampled_from([0.002, 0.3, 2, 20]),
)


@given(problems)
def test_agrees_with_double_precision_in_relative_terms(case):
    x, draws = case
    eta = x @ draws.transpose(1, 2, 0)
    p = softmax(np.concatenate([np.zeros_like(eta[:1]), eta]), axis=0)
    predictor = Predictor(Multinomial(), draws)
    assert predictor.family.is_softmax
    mean, sd = predictor.moments(x)
    np.testing.assert_allclose(predictor.probabilities(x), p, rtol=2e-5, atol=1e-300)
    np.testing.assert_allclose(mean, p.mean(axis=2), rtol=2e-5, atol=1e-300)
    np.testing.assert_allclose(sd, p.std(axis=2), rtol=1e-4, atol=1e-7)


@given(problems, st.integers(0, 39))
def test_a_row_gets_exactly_the_same_alone(case, row):
    x, draws = case
    predictor = Predictor(Multinomial(), draws)
    assert np.array_equal(predictor.moments(x)[:, :, [row]], predictor.moments(x[[row]]))


@pytest.mark.parametrize("log_odds", [-600, -200, -90, -60, -20, 20, 200])
def test_tiny_probabilities_and_their_sds_keep_their_digits(log_odds):
    draws = np.random.default_rng(0).normal(log_odds, 1.5, (4000, 1, 1))
    mean, sd = Predictor(Logistic(), draws).moments(np.ones((1, 1)))[:, int(log_odds < 0), 0]
    scaled = expit(-np.abs(draws)) * np.exp(abs(log_odds))
    found = np.array([mean, sd]) * np.exp(abs(log_odds))
    np.testing.assert_allclose(found, [scaled.mean(), scaled.std()], rtol=1e-5)


def test_huge_and_nearly_collinear_columns_lose_nothing():
    rng = np.random.default_rng(0)
    first = rng.normal(0, 1e12, 50)
    x = np.column_stack([np.ones(50), first, first + rng.normal(0, 1e6, 50)])
    swing = rng.normal(0, 1e-6, 500)
    draws = np.column_stack([rng.normal(size=500), swing + 1e-12, -swing])[:, None]
    mean = Predictor(Logistic(), draws).moments(x)[0, 1]
    np.testing.assert_allclose(mean, expit(x @ draws[:, 0].T).mean(axis=1), rtol=1e-5)


def test_another_link_goes_through_its_family():
    x, draws = problem(0, 2, 3, 200, 0.3)
    predictor = Predictor(Probit(), draws)
    assert not predictor.family.is_softmax
    np.testing.assert_allclose(predictor.moments(x)[0, 1], ndtr(x @ draws[:, 0].T).mean(axis=1))


def test_results_do_not_depend_on_threads():
    x, draws = problem(0, 2, 5, 4000, 0.3, rows=20_000)
    predictor, results = Predictor(Logistic(), draws), []
    assert len(predictor.tasks(len(x))) > 2
    for cores in (1, 3):
        with kinreg.limit_cores(cores):
            results.append((predictor.moments(x), Simulation(predictor, x, 0).tally().sums))
    assert all(map(np.array_equal, *results))
