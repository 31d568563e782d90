import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, log_ndtr, ndtr, softmax

import kinreg
from kinreg.interfaces.logistic import Logistic
from kinreg.interfaces.rows import Block, Rows
from kinreg.prediction.predictor import Predictor
from kinreg.prediction.simulation import Simulation
from kinreg_multinomial.family import Multinomial


class Probit(kinreg.Family):
    name = "probit"

    def log_probabilities(self, eta):
        return log_ndtr(np.concatenate([-eta, eta]))


def predictor_for(family, draws, **parameters):
    return Predictor(family, tuple("abcde"[: draws.shape[1] + 1]), draws, parameters)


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
    predictor = predictor_for(Multinomial(), draws)
    assert predictor.family.is_softmax
    mean, sd = predictor.moments(Rows(x))
    np.testing.assert_allclose(predictor.values(Rows(x)), p, rtol=2e-5, atol=1e-300)
    np.testing.assert_allclose(mean, p.mean(axis=2), rtol=2e-5, atol=1e-300)
    np.testing.assert_allclose(sd, p.std(axis=2), rtol=1e-4, atol=1e-7)


@given(problems, st.integers(0, 39))
def test_a_row_gets_exactly_the_same_alone(case, row):
    x, draws = case
    predictor = predictor_for(Multinomial(), draws)
    assert np.array_equal(
        predictor.moments(Rows(x))[:, :, [row]], predictor.moments(Rows(x[[row]]))
    )


@pytest.mark.parametrize("log_odds", [-600, -200, -90, -60, -20, 20, 200])
def test_tiny_probabilities_and_their_sds_keep_their_digits(log_odds):
    draws = np.random.default_rng(0).normal(log_odds, 1.5, (4000, 1, 1))
    mean, sd = predictor_for(Logistic(), draws).moments(Rows(np.ones((1, 1))))[
        :, int(log_odds < 0), 0
    ]
    scaled = expit(-np.abs(draws)) * np.exp(abs(log_odds))
    found = np.array([mean, sd]) * np.exp(abs(log_odds))
    np.testing.assert_allclose(found, [scaled.mean(), scaled.std()], rtol=1e-5)


def test_huge_and_nearly_collinear_columns_lose_nothing():
    rng = np.random.default_rng(0)
    first = rng.normal(0, 1e12, 50)
    x = np.column_stack([np.ones(50), first, first + rng.normal(0, 1e6, 50)])
    swing = rng.normal(0, 1e-6, 500)
    draws = np.column_stack([rng.normal(size=500), swing + 1e-12, -swing])[:, None]
    mean = predictor_for(Logistic(), draws).moments(Rows(x))[0, 1]
    np.testing.assert_allclose(mean, expit(x @ draws[:, 0].T).mean(axis=1), rtol=1e-5)


def test_another_link_goes_through_its_family():
    x, draws = problem(0, 2, 3, 200, 0.3)
    predictor = predictor_for(Probit(), draws)
    assert not predictor.family.is_softmax
    np.testing.assert_allclose(
        predictor.moments(Rows(x))[0, 1], ndtr(x @ draws[:, 0].T).mean(axis=1)
    )


def test_results_do_not_depend_on_threads():
    x, draws = problem(0, 2, 5, 4000, 0.3, rows=40_000)
    predictor, results = predictor_for(Logistic(), draws), []
    assert len(predictor.tasks(len(x))) > 2
    for cores in (1, 3):
        with kinreg.limit_cores(cores):
            results.append(
                (predictor.moments(Rows(x)), Simulation(predictor, Rows(x), 0).tally().sums)
            )
    assert all(map(np.array_equal, *results))


@pytest.mark.parametrize("family", [Logistic(), Probit()], ids=lambda family: family.name)
@pytest.mark.parametrize("count", [1, 4000])
def test_possible_rows_are_averaged_and_widen_the_spread(family, count):
    x, draws = problem(0, 2, 3, count, 0.05, rows=65)
    rows = Rows(x, starts=np.array([0, 32, 33, 65]))
    p = np.exp(family.log_probabilities(x @ draws.transpose(1, 2, 0)))[1]
    mean, sd = predictor_for(family, draws).moments(rows)[:, 1]
    parts = np.split(p, rows.starts[1:-1])
    np.testing.assert_allclose(mean, [part.mean() for part in parts], atol=1e-3)
    np.testing.assert_allclose(sd, [part.std() for part in parts], atol=2e-3)


@pytest.mark.parametrize("family", [Logistic(), Probit()], ids=lambda family: family.name)
def test_seen_groups_use_their_effects_and_new_ones_are_integrated_over(family):
    rng = np.random.default_rng(0)
    draws, effects = np.full((4000, 1, 1), -2.0), rng.normal([1, -1], 0.2, (4000, 1, 2))
    predictor = predictor_for(family, draws, **{"g": effects, "sd(g)": np.full((4000, 1), 1.5)})
    rows = Rows(np.ones((3, 1)), blocks=(Block("g", 2, index=np.array([1, -7, 0])),))
    link = expit if family.is_softmax else ndtr
    nodes, weights = np.polynomial.hermite_e.hermegauss(60)
    new = weights @ link(-2 + 1.5 * nodes) / weights.sum()
    expected = [link(effects[:, 0, 1] - 2).mean(), new, link(effects[:, 0, 0] - 2).mean()]
    np.testing.assert_allclose(predictor.moments(rows)[0, 1], expected, rtol=1e-3)


def test_galaxies_of_one_new_group_share_its_luck():
    parameters = {"g": np.zeros((4000, 1, 1)), "sd(g)": np.ones((4000, 1))}
    predictor = predictor_for(Logistic(), np.zeros((4000, 1, 1)), **parameters)

    def spread(index):
        rows = Rows(np.ones((100, 1)), blocks=(Block("g", 1, index=index),))
        return Simulation(predictor, rows, 0).tally().expected()[1].std()

    together, apart = spread(np.full(100, -1)), spread(-1 - np.arange(100))
    assert together == pytest.approx(expit(np.random.default_rng(0).normal(size=10**5)).std(), 0.02)
    assert apart == pytest.approx(together / 10, rel=0.25)


def test_a_smooth_block_adds_its_basis():
    x, draws = problem(0, 3, 4, 500, 0.3)
    block = Block("s", 2, basis=x[:, 2:])
    split = predictor_for(Multinomial(), draws[:, :, :2], s=draws[:, :, 2:])
    whole = predictor_for(Multinomial(), draws).moments(Rows(x))
    np.testing.assert_allclose(split.moments(Rows(x[:, :2], blocks=(block,))), whole, rtol=1e-6)
