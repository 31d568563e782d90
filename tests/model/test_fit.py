"""Properties that any fit must have, and the paths that the core takes for a plain backend."""

import logging

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.special import log_expit, logsumexp

import kinreg

PREDICTORS = ["log_mass", "log_sfr", "noise"]
with_fixture = settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])


def test_the_summary_has_the_papers_columns_and_finds_the_truth(galaxies):
    summary = kinreg.fit(galaxies, predictors=["noise", "log_sfr", "log_mass"]).summary()
    assert list(summary.index) == ["intercept", "noise", "log_sfr", "log_mass"]
    assert list(summary)[:7] == ["mean", "sd", "q2.5", "q16", "q50", "q84", "q97.5"]
    assert ((summary["mean"][1:] - [0, -1.2, 2.5]).abs() < 3 * summary["sd"][1:]).all()


@with_fixture
@given(seed=st.integers(0, 2**32 - 1))
def test_row_order_does_not_matter(galaxies, seed):
    shuffled = galaxies.sample(frac=1, random_state=seed)
    a, b = (kinreg.fit(t, predictors=PREDICTORS, seed=seed) for t in (galaxies, shuffled))
    assert ((a.summary()["mean"] - b.summary()["mean"]).abs() < 0.05 * a.summary()["sd"]).all()
    np.testing.assert_allclose(a.score().pointwise[shuffled.index], b.score().pointwise, atol=0.01)


@with_fixture
@given(shift=st.floats(-1e6, 1e6), unit=st.floats(-12, 12))
def test_the_origin_and_units_of_a_users_column_do_not_matter(galaxies, shift, unit):
    moved = galaxies.assign(noise=(galaxies.noise + shift) * 10**unit)
    a, b = (kinreg.fit(t, predictors=PREDICTORS).predict(t)["p_slow"] for t in (galaxies, moved))
    np.testing.assert_allclose(a, b, atol=2e-3)


def test_a_fit_is_immutable_and_leaves_global_state_alone(galaxies):
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    handlers = list(logging.getLogger().handlers)
    fit = kinreg.fit(galaxies, predictors=PREDICTORS)
    with pytest.raises(AttributeError):
        fit.seed = 3
    with pytest.raises(ValueError, match="read-only"):
        fit.posterior.draws[0] = 0
    np.testing.assert_array_equal(np.random.get_state()[1], state)  # noqa: NPY002
    assert logging.getLogger().handlers == handlers


def test_changing_the_table_afterwards_does_not_change_the_fit(galaxies):
    fit = kinreg.fit(galaxies, predictors=PREDICTORS)
    top = galaxies.log_mass.max()
    galaxies.loc[0, "log_mass"] = 12.9
    assert fit.card.ranges["log_mass"][1] == top


class DrawsOnly(kinreg.Backend):
    name = "draws-only"

    def fit(self, design, seed):
        from kinreg.registry import create

        return kinreg.Posterior(create(kinreg.Backend, "native").fit(design, seed).draws)


def test_a_backend_with_only_draws_gets_exact_refits_for_an_outlier():
    x = np.r_[np.linspace(-1, 1, 30), 25.0]
    table = pd.DataFrame({"x": x, "slow": np.r_[x[:30] + 0.4 * np.cos(40 * x[:30]) > 0, False]})
    fit = kinreg.fit(table, predictors=["x"], backend=DrawsOnly(), prior_scale=1.0)
    a, b = np.meshgrid(np.linspace(-8, 8, 500), np.linspace(-4, 7, 900))
    signs = 2 * table.slow.to_numpy() - 1
    likelihood = log_expit(signs * (a[..., None] + b[..., None] * (x - x.mean())))
    posterior = likelihood.sum(axis=-1) - (a + 3) ** 2 / 50 - b**2 / 2
    exact = logsumexp(posterior) - logsumexp(posterior[..., None] - likelihood, axis=(0, 1))
    score = fit.score("elpd_loo")
    assert score.diagnostics["refits"] >= 1
    assert abs(score.value - exact.sum()) < 3 * score.mcse + 0.1


def test_draws_of_the_wrong_shape_are_refused(galaxies):
    class Flat(kinreg.Backend):
        name = "flat"

        def fit(self, design, seed):
            return kinreg.Posterior(np.zeros((100, 2)))

    with pytest.raises(kinreg.KinregError, match=r"'flat'.*shape"):
        kinreg.fit(galaxies, predictors=["log_mass"], backend=Flat())
