"""The mixture, its fit and its draws, against brute force and known truth."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from kinreg.regression.population.deconvolution import Deconvolution
from kinreg.regression.population.mixture import Mixture, Observed
from kinreg.regression.population.sampling import draw

MIXTURE = Mixture(
    np.array([0.6, 0.4]),
    np.array([[0.0, 1.0, 0.0], [0.8, -1.5, 0.5]]),
    np.array(
        [
            [[1.0, 0.4, 0.2], [0.4, 0.5, 0.0], [0.2, 0.0, 1.0]],
            [[0.6, 0.1, 0.4], [0.1, 0.3, -0.1], [0.4, -0.1, 0.8]],
        ]
    ),
)


def population(n, rng):
    component = rng.choice(2, n, p=MIXTURE.weights)
    roots = np.linalg.cholesky(MIXTURE.covariances)[component]
    return (MIXTURE.means[component] + np.einsum("nij,nj->ni", roots, rng.normal(size=(n, 3)))).T


def observed(values, errors=0.0, limited=False, flags=0):
    values = np.array(values, dtype=float).reshape(len(values), -1)
    shaped = (np.broadcast_to(np.transpose(a), values.T.shape).T.copy() for a in (errors, limited))
    return Observed(values, *shaped, np.arange(len(values)) < flags)


@pytest.mark.parametrize(
    ("values", "errors", "limited"),
    [
        ([0.5, -0.2, 1.0], [0.5, 0.8, 0.3], [False] * 3),
        ([1.5, np.nan, np.nan], [0.3, 0, 0], [False] * 3),
        ([np.nan] * 3, [0, 0, 0], [False] * 3),
        ([0.5, 0.3, 0.0], [0.4, 0, 0.4], [False, True, False]),
        ([0.5, -1.0, np.nan], [0.4, 0.5, 0], [False, True, False]),
        ([0.0, 0.0, 0.5], [0, 0, 0.4], [True, True, False]),
    ],
)
def test_draws_agree_with_weighting_a_large_population(values, errors, limited):
    true, weights = population(400_000, np.random.default_rng(1)), 1.0
    for row, value, error, is_limit in zip(true, values, errors, limited, strict=True):
        if not np.isnan(value):
            density = stats.norm.cdf if is_limit else stats.norm.pdf
            weights = weights * density((value - row) / max(error, 1e-9))
    weights = np.broadcast_to(weights, true.shape[1])
    drawn = draw(MIXTURE, observed(values, errors, limited), 4096)[:, 0]
    for function in (lambda x: x, np.square, lambda x: x > 0):
        expected = np.average(function(true), axis=1, weights=weights)
        np.testing.assert_allclose(function(drawn).mean(axis=1), expected, atol=0.03, rtol=0.02)
    hard = np.array(limited) & (np.array(errors) == 0)
    assert (drawn[hard] <= np.array(values)[hard, None] + 1e-5).all()


def test_a_limit_far_below_the_population_is_still_obeyed():
    drawn = draw(MIXTURE, observed([0, -40, 0], limited=[False, True, False]), 16)[1]
    assert ((drawn > -41) & (drawn < -40 + 1e-5)).all()


def test_a_galaxys_draws_do_not_depend_on_the_others():
    rng = np.random.default_rng(2)
    values = np.where(rng.random((3, 60)) < 0.2, np.nan, population(60, rng))
    errors = np.where(np.isnan(values), 0, rng.choice([0, 0.2, 0.4], (3, 60)))
    table = observed(values, errors, (rng.random((3, 60)) < 0.2) & ~np.isnan(values))
    together = draw(MIXTURE, table, 16)
    for galaxy in range(60):
        alone = draw(MIXTURE, table.take(np.array([galaxy])), 16)
        np.testing.assert_allclose(alone[:, 0], together[:, galaxy], atol=1e-6)


def test_deconvolution_finds_the_population_behind_errors_gaps_and_limits():
    rng = np.random.default_rng(3)
    errors = rng.uniform(0.3, 0.7, (3, 4000))
    values = population(4000, rng) + errors * rng.normal(size=errors.shape)
    limited = np.zeros(values.shape, dtype=bool)
    limited[1] = values[1] < -1.6
    values[1] = values[1].clip(-1.6)
    values[2, values[0] > 0.8] = np.nan
    found = Deconvolution(observed(values, errors, limited), np.ones(4000)).best()
    order = np.argsort(-found.weights)
    np.testing.assert_allclose(found.weights[order], MIXTURE.weights, atol=0.03)
    np.testing.assert_allclose(found.means[order], MIXTURE.means, atol=0.1)
    np.testing.assert_allclose(found.covariances[order], MIXTURE.covariances, atol=0.12)


@pytest.mark.filterwarnings("error")
@given(seed=st.integers(0, 2**32 - 1), unit=st.floats(-9, 9))
def test_any_mix_of_exact_noisy_limited_and_absent_values_is_drawn(seed, unit):
    rng = np.random.default_rng(seed)
    chances = rng.choice([0, 0.25], (3, 3, 1))
    noisy, limited, absent = rng.random((3, 3, 60)) < chances
    values = np.where(absent, np.nan, population(60, rng) * 10**unit)
    table = observed(values, 0.3 * 10**unit * (noisy & ~absent), limited & ~absent)
    drawn = draw(Deconvolution(table, np.ones(60)).best(), table, 4)
    assert np.isfinite(drawn).all()
    np.testing.assert_array_equal(drawn[table.exact, 0], values[table.exact])


def test_a_flag_informs_a_measurement_and_is_drawn_as_a_flag():
    rng = np.random.default_rng(4)
    flag = rng.random(3000) < 0.3
    table = observed([flag, rng.normal(flag, 1)], flags=1)
    found = Deconvolution(table, np.ones(3000)).best()
    drawn = draw(found, observed([[0, 1, np.nan], [np.nan, np.nan, 1.0]], flags=1), 1024)
    np.testing.assert_allclose(drawn[1, :2].mean(axis=1), [0, 1], atol=0.07)
    assert set(drawn[0, 2]) == {0, 1}
    assert drawn[0, 2].mean() == pytest.approx(0.3 / (0.3 + 0.7 * np.exp(-0.5)), abs=0.04)
