"""Maxima of simulated data, against statsmodels and closed forms."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st

from kinreg import Design, KinregError
from kinreg.interfaces.rows import Block
from kinreg.numerics import find_mode, maximise_likelihood

seeds = st.integers(0, 2**32 - 1)


def design_of(x, y, classes=2):
    x = np.column_stack([np.ones(len(y)), x])
    size = x.shape[1]
    columns = tuple(f"x{j}" for j in range(size))
    return Design(x, y, columns, np.full(size, -1.0), np.full(size, 2.0), tuple("abcd"[:classes]))


def simulate(seed, classes=2, galaxies=700):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(galaxies, 3))
    eta = x @ rng.normal(0, 0.6, (3, classes))
    return x, (eta + rng.gumbel(size=eta.shape)).argmax(axis=1)


@given(seeds, st.integers(2, 4))
def test_maximum_matches_statsmodels(seed, classes):
    design = design_of(*simulate(seed, classes), classes)
    expected = sm.MNLogit(design.y, design.x).fit(disp=False)
    found = maximise_likelihood(design)
    assert found.log_likelihood == pytest.approx(expected.llf, abs=1e-6)
    assert found.coefficients == pytest.approx(expected.params.T, abs=1e-4)
    assert found.n_parameters == 4 * (classes - 1)


@given(seeds, st.integers(-12, 12))
def test_units_offsets_and_redundant_columns_change_nothing(seed, exponent):
    x, y = simulate(seed)
    messy = np.column_stack([(x + 1e4) * 10.0**exponent, x[:, 0] - x[:, 1], 0 * y, 0 * y + 7])
    expected, found = (maximise_likelihood(design_of(columns, y)) for columns in (x, messy))
    assert found.log_likelihood == pytest.approx(expected.log_likelihood, abs=1e-6)
    assert found.n_parameters == expected.n_parameters


@given(seeds, st.integers(2, 4), st.integers(2, 600))
def test_complete_separation_reaches_zero(seed, classes, galaxies):
    x, _ = simulate(seed, galaxies=galaxies)
    y = (x @ np.random.default_rng(seed).normal(size=(3, classes))).argmax(axis=1)
    best = maximise_likelihood(design_of(x, y, classes))
    assert best.log_likelihood == pytest.approx(0, abs=1e-4)


@given(seeds)
def test_a_separating_flag_reaches_the_fit_of_the_other_rows(seed):
    x, y = simulate(seed)
    flag = np.arange(len(y)) % 2 == 0
    found = maximise_likelihood(design_of(np.column_stack([x, flag]), y * flag))
    expected = sm.Logit(y[flag], sm.add_constant(x[flag])).fit(disp=False)
    assert found.log_likelihood == pytest.approx(expected.llf, abs=1e-5)


@pytest.mark.parametrize("distance", [1e3, 1e6, 1e9])
def test_a_far_outlier_on_the_right_side_costs_nothing(distance):
    x, y = simulate(0)
    expected = maximise_likelihood(design_of(x, y))
    outlier = distance * expected.coefficients[:, 1:]
    found = maximise_likelihood(design_of(np.vstack([x, outlier]), np.r_[y, 1]))
    assert found.log_likelihood == pytest.approx(expected.log_likelihood, abs=1e-4)


@given(seeds, st.integers(2, 4))
def test_mode_balances_likelihood_and_prior(seed, classes):
    design = design_of(*simulate(seed, classes, 60), classes)
    mode = find_mode(design)
    model, flat = sm.MNLogit(design.y, design.x), mode.coefficients.ravel()
    assert model.score(flat) == pytest.approx((flat + 1) / 4, abs=1e-3)
    assert mode.curvature == pytest.approx(np.eye(len(flat)) / 4 - model.hessian(flat))


def test_blocks_are_refused():
    design = design_of(*simulate(0))
    with pytest.raises(KinregError, match="host"):
        maximise_likelihood(replace(design, blocks=(Block("host", 2, index=design.y),)))
