"""What holds for any data: seeds, units, threads, diagnostics, refusals. Data is simulated."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

import kinreg
from kinreg.numerics import find_mode
from kinreg_multinomial import Multinomial
from kinreg_native import Native, escalation
from kinreg_native.hamiltonian import hamiltonian_samples
from kinreg_native.importance import importance_samples
from kinreg_native.target import Target
from tests.benchmarks.native_accuracy import scatter_over_stated_error

seeds = st.integers(0, 2**32 - 1)


def test_draws_follow_the_seed_and_the_setting(simulate):
    design, _ = simulate(200, 2)
    posterior = Native().fit(design, 1)
    assert posterior.draws.shape == (4, 1000, 1, 3)
    assert posterior.coefficient_diagnostics["ess"].shape == design.shape
    assert np.array_equal(posterior.draws, Native().fit(design, 1).draws)
    assert not np.array_equal(posterior.draws, Native().fit(design, 2).draws)
    assert Native(draws=200).fit(design, 1).draws.shape == (4, 50, 1, 3)
    with pytest.raises(kinreg.KinregError, match="draws"):
        Native(draws=1001)


def test_threads_change_nothing(simulate):
    design, _ = simulate(20_000, 4)
    results = []
    for cores in (1, 3):
        with kinreg.limit_cores(cores):
            results.append((Native().fit(design, 1).draws, Native().loo(design, 1).pointwise))
    for alone, shared in zip(*results, strict=True):
        assert np.array_equal(alone, shared)


@given(seeds, st.integers(-9, 9))
def test_units_change_nothing(simulate, seed, exponent):
    design, _ = simulate(300, 3, seed=seed)
    unit = np.array([1, 1, 10.0**exponent, 1])
    scaled = replace(design, x=design.x * unit, prior_scale=design.prior_scale / unit)
    expected = Native().loo(design, 1).pointwise
    assert Native().loo(scaled, 1).pointwise == pytest.approx(expected, abs=1e-5)


@given(seeds)
def test_row_order_changes_nothing(simulate, seed):
    design, _ = simulate(700, 3, seed=seed)
    order = np.random.default_rng(seed).permutation(700)
    expected = Native().loo(design, 1).pointwise[order]
    assert Native().loo(design.take(order), 1).pointwise == pytest.approx(expected, abs=1e-4)


def test_two_class_multinomial_is_logistic(simulate):
    design, _ = simulate(200, 2)
    multinomial = replace(design, family=Multinomial())
    assert np.array_equal(Native().fit(multinomial, 1).draws, Native().fit(design, 1).draws)


@given(seeds, st.integers(1, 1100), st.integers(0, 8), st.integers(1, 3))
def test_kernels_match_the_plain_formula(simulate, seed, galaxies, predictors, others):
    design, _ = simulate(galaxies, predictors, (-1.0,) * others, seed=seed)
    target = Target(design)
    points = np.random.default_rng(seed).normal(0, 0.5, (9, target.dimensions))

    def log_density(points):
        draws = target.split(target.values(points))[0]
        log_prior = -0.5 * ((draws - design.prior_mean) / design.prior_scale) ** 2
        return design.log_likelihood(draws).sum(axis=0) + log_prior.sum(axis=(1, 2))

    values, gradients = target.differentiate(points)
    assert values == pytest.approx(log_density(points) - log_density(0 * points), abs=1e-3)
    assert target.log_density(points) == pytest.approx(values)
    outward = (log_density(1.0001 * points) - log_density(0.9999 * points)) / 0.0002
    assert (gradients * points).sum(axis=1) == pytest.approx(outward, abs=1e-3)


@pytest.mark.parametrize(
    ("galaxies", "predictors", "intercepts"),
    [(1000, 30, (-3.0,)), (260, 3, (0.0, -1.5, -2.8))],
    ids=["thirty predictors", "a rare class among four"],
)
def test_agrees_with_chains(simulate, assert_summary, galaxies, predictors, intercepts):
    design, _ = simulate(galaxies, predictors, intercepts, spread=0.3)
    target = Target(design)
    start = next(importance_samples(target, 256, 0, with_sums=False))
    chains = hamiltonian_samples(target, start, 0, 2**18, with_sums=False)
    points = next(sample for sample in chains if sample.ess > 15_000).points
    truth = target.values(points)
    posterior = Native().fit(design, 1)
    assert posterior.diagnostics["method"] == "importance"
    ends = np.quantile(truth, [0.025, 0.975], axis=0)
    assert_summary(posterior.flat.reshape(4000, -1), truth.mean(0), truth.std(0), *ends)


def test_loo_equals_refitting_every_galaxy(simulate):
    design, _ = simulate(60, 2, (0.0, -0.5, -1.0))
    exact = []
    for row in range(60):
        draws = Native().fit(design.take(np.arange(60) != row), row).flat
        exact.append(logsumexp(design.take([row]).log_likelihood(draws)) - np.log(4000))
    assert Native().loo(design, 1).pointwise.sum() == pytest.approx(sum(exact), abs=0.25)


@pytest.mark.parametrize(("galaxies", "intercept"), [(1500, 0.0), (1500, -3.5), (150, -2.0)])
def test_stated_error_covers_the_scatter_between_seeds(simulate, galaxies, intercept):
    design, _ = simulate(galaxies, 5, (intercept,))
    found = [Native().loo(design, seed) for seed in range(40)]
    stated = np.sqrt(np.mean([loo.mcse**2 for loo in found]))
    assert stated / 5 < np.std([loo.pointwise.sum() for loo in found]) < 1.4 * stated


def test_a_large_sample_is_gaussian_and_needs_no_weights(simulate, assert_summary):
    design, truth = simulate(200_000, 3, (-0.5,))
    mode = find_mode(design)
    peak, sd = mode.coefficients[0], np.sqrt(np.linalg.inv(mode.curvature).diagonal())
    posterior = Native().fit(design, 1)
    assert posterior.diagnostics["method"] == "gaussian"
    assert_summary(posterior.flat[:, 0], peak, sd, peak - 1.96 * sd, peak + 1.96 * sd)
    assert np.abs((peak - truth[0]) / sd).max() < 4
    # With this many galaxies, leaving each out costs one unit for each parameter.
    at_peak = design.log_likelihood(mode.coefficients[None]).sum()
    assert Native().loo(design, 1).pointwise.sum() == pytest.approx(at_peak - 4, abs=0.1)


def test_diagnostics_have_the_same_keys_on_every_path(simulate, make_design):
    easy, _ = simulate(500, 2)
    x = np.random.default_rng(0).normal(size=(20, 5))
    hard = make_design(x, x.sum(axis=1) > 0, scale=20)
    fits = [Native(draws=400).fit(design, 1).diagnostics for design in (easy, hard)]
    loos = [Native().loo(design, 1).diagnostics for design in (easy, hard)]
    assert [fit["method"] for fit in fits] == ["importance", "hamiltonian"]
    assert loos[0]["refits"] == 0 < loos[1]["refits"]
    assert fits[0].keys() == fits[1].keys()
    assert loos[0].keys() == loos[1].keys()


def test_refuses_what_no_sampler_reaches(make_design, monkeypatch):
    monkeypatch.setattr(escalation, "_MOST_CELLS", 1)  # chains get their shortest allowance
    x = np.random.default_rng(0).normal(size=(40, 6))
    with pytest.raises(kinreg.KinregError, match="smaller prior_scale"):
        Native(draws=400).fit(make_design(x, x.sum(axis=1) > 0, scale=1e4), 1)


def test_refuses_repeated_columns_under_a_flat_prior(simulate, make_design):
    design, _ = simulate(100, 1)
    with pytest.raises(kinreg.KinregError, match="repeat each other"):
        Native().fit(make_design(design.x[:, [1, 1]], design.y, scale=1e9), 1)


def test_stated_error_holds_where_refits_take_over():
    ratios = [scatter_over_stated_error(case) for case in (1, 2, 3, 6, 7, 9, 12, 16)]
    assert np.sqrt(np.mean(np.square(ratios))) < 1.4
