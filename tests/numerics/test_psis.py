"""Pareto-smoothed leave-one-out on simulated data, against ArviZ and a conjugate model."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit, logsumexp

from kinreg import Design
from kinreg.numerics import find_mode, loo_probabilities, pareto_smooth, psis_loo
from kinreg_multinomial import Multinomial


def design_and_draws(classes):
    rng = np.random.default_rng(classes)
    x = np.column_stack([np.ones(80), rng.standard_t(2, (80, 2))])
    x[0, 1] = 60  # an outlier, whose Pareto k is high
    y, names = rng.integers(classes, size=80), tuple("abcd"[:classes])
    design = Design(x, y, ("1", "u", "v"), np.zeros(3), np.full(3, 5.0), names, Multinomial())
    mode = find_mode(design)
    draws = rng.multivariate_normal(mode.coefficients.ravel(), np.linalg.inv(mode.curvature), 3600)
    return design, draws.reshape(-1, *design.shape)


def coin(slow, galaxies, seed=0):
    """An intercept with a uniform prior on the slow fraction, and exact draws."""
    y = np.arange(galaxies) < slow
    design = Design(np.ones((galaxies, 1)), y, ("1",), np.zeros(1), np.ones(1))
    fractions = np.random.default_rng(seed).beta(1 + slow, 1 + galaxies - slow, 4000)
    return design, logit(fractions)[:, None, None]


# The tails here have a whole length, since ArviZ's versions round it in opposite ways.
@pytest.mark.parametrize(("classes", "r_eff"), [(2, 1.0), (4, 0.25)])
def test_matches_arviz(need, classes, r_eff):
    need("arviz_stats")
    from arviz_stats.base import array_stats

    design, draws = design_and_draws(classes)
    log_p = design.log_likelihood(draws)
    log_weights, k = array_stats.psislw(log_p.copy(), r_eff=r_eff)
    loo = psis_loo(design, draws, r_eff)
    assert loo.pointwise == pytest.approx(logsumexp(log_weights + log_p, axis=1), abs=1e-6)
    assert loo.diagnostics["pareto_k"] == pytest.approx(k.max(), abs=1e-6)
    assert list(loo.unreliable) == list(np.flatnonzero(k > 0.7))
    assert loo.diagnostics["n_high_k"] == len(loo.unreliable) > 0


def test_error_matches_the_scatter_about_the_exact_value():
    exact = 10 * np.log(10 / 51) + 40 * np.log(40 / 51)
    found = [psis_loo(*coin(10, 50, seed)) for seed in range(40)]
    scatter = np.sqrt(np.mean([(loo.pointwise.sum() - exact) ** 2 for loo in found]))
    assert scatter == pytest.approx(np.mean([loo.mcse for loo in found]), rel=0.3)


def test_probabilities_leave_the_galaxy_out():
    design, draws = coin(10, 50)
    expected = np.where(design.y, 10 / 51, 11 / 51)
    probabilities = loo_probabilities(design, draws)
    assert probabilities == pytest.approx(np.column_stack([1 - expected, expected]), abs=3e-3)


def test_another_family_uses_its_own_probabilities():
    class Sharper(Multinomial):
        name = "sharper"

        def log_probabilities(self, eta):
            return super().log_probabilities(2 * eta)

    design, draws = design_and_draws(3)
    found = psis_loo(replace(design, family=Sharper()), draws / 2)
    assert found.pointwise == pytest.approx(psis_loo(design, draws).pointwise)


def test_certain_galaxies_are_reliable_and_too_few_draws_are_not():
    design, draws = coin(0, 5)
    certain = psis_loo(design, draws - 1000)
    assert certain.pointwise == pytest.approx(0, abs=1e-12)
    assert len(certain.unreliable) == 0
    assert len(psis_loo(design, draws[:10]).unreliable) == 5


@pytest.mark.parametrize("shape", [0.2, 0.7, 1.2])
def test_recovers_a_known_tail(shape):
    ratios = np.random.default_rng(0).random((50, 10_000)) ** -shape
    assert pareto_smooth(ratios).mean() == pytest.approx(shape, abs=0.05)
