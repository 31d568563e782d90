"""Other families, and uncertain or weighted data, against integration on a grid. Simulated."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from kinreg import Design, Family, KinregError
from kinreg.numerics import constrain, priors, psis_loo
from kinreg_families import Beta, Ordinal, Probit
from kinreg_multinomial import Multinomial
from kinreg_native import Native
from kinreg_native.sums import BATCHES, new_sums
from kinreg_native.target import Target
from tests.numerics.test_any_family import Cloglog

rng = np.random.default_rng(2)
X = np.column_stack([np.ones(40), rng.normal(size=40)])
LATENT = X @ [-1.0, 1.5] + rng.logistic(size=40)
PLAIN = Design(X, LATENT > 0, ("intercept", "x"), np.array([-3.0, 0]), np.full(2, 5.0))
SPIN = replace(PLAIN, y=1 / (1 + np.exp(-LATENT / 3)), classes=(), family=Beta())
BANDS = {"y": np.digitize(LATENT, [-1, 1.5]), "classes": ("a", "b", "c"), "family": Ordinal()}
WEIGHTS = {"weights": np.r_[6, 0, rng.gamma(2, 0.4, 38)]}
SLOW = (PLAIN.y + rng.normal(0, 0.2, 40)).clip(0, 1)
LABELS = {"label_probabilities": np.column_stack([1 - SLOW, SLOW])}


def possible_rows(x, error, seed=0):
    rng = np.random.default_rng(seed)
    counts = rng.choice([1, 3, 8], len(x))
    rows = np.repeat(x, counts, axis=0)
    rows[:, -1] += rng.normal(0, error, len(rows))
    return {"x": rows, "starts": np.append(0, counts.cumsum())}


WIDE, NARROW = [(-30, 15), (-15, 35)], [(-12, 4), (-4, 14)]
CASES = {
    "probit": (replace(PLAIN, family=Probit()), NARROW),
    "probit under separation": (replace(PLAIN, y=X[:, 1] > 0.4, family=Probit()), WIDE),
    "a careless cloglog": (replace(PLAIN, family=Cloglog()), NARROW),
    "beta": (SPIN, [(-1.3, 0.7), (-0.6, 1.6), (0.7, 4.3)]),
    "ordinal": (replace(PLAIN, **BANDS), [(-3, 3), (-1.5, 5), (-0.7, 2.3)]),
    "weights": (replace(PLAIN, **WEIGHTS), NARROW),
    "uncertain labels": (replace(PLAIN, **LABELS), NARROW),
    "possible rows": (replace(PLAIN, **possible_rows(X, 0.5)), WIDE),
    "rows so scattered that the likelihood levels off": (
        replace(PLAIN, **possible_rows(np.column_stack([X[:, 0], LATENT]), 3)),
        [(-6, 4), (-1, 14)],
    ),
    "all three": (replace(PLAIN, **possible_rows(X, 0.5), **WEIGHTS, **LABELS), WIDE),
    "weighted probit": (replace(PLAIN, **WEIGHTS, family=Probit()), NARROW),
}


def integrate(design, ranges):
    """Summaries of the coefficients and parameters, and leave-one-out densities."""
    axes = [np.linspace(*ends, 150 if len(ranges) == 2 else 40) for ends in ranges]
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))
    with np.errstate(all="ignore"):
        log_p = design.log_likelihood(grid[:, None, :2], constrain(design, grid[:, 2:])).clip(-1e6)
    weights = np.ones(design.galaxies) if design.weights is None else design.weights
    means, precisions = priors(design)
    log_mass = weights @ log_p - (grid - means) ** 2 @ precisions / 2
    without = log_mass - weights[:, None] * log_p
    pointwise = logsumexp(without + log_p, axis=1) - logsumexp(without, axis=1)
    mass = np.exp(log_mass - logsumexp(log_mass)).reshape([len(axis) for axis in axes])
    summaries = []
    for j, axis in enumerate(axes):
        marginal, values = np.moveaxis(mass, j, 0).reshape(len(axis), -1).sum(axis=1), axis
        assert marginal[[0, -1]].max() < 1e-5
        ends = np.interp([0.025, 0.975], marginal.cumsum(), axis + (axis[1] - axis[0]) / 2)
        if j == 2:
            values, ends = np.exp(axis), np.exp(ends)
        mean = marginal @ values
        summaries.append([mean, np.sqrt(marginal @ (values - mean) ** 2), *ends])
    return np.transpose(summaries), pointwise


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("case", CASES)
def test_agrees_with_quadrature(case, assert_summary):
    design, ranges = CASES[case]
    summary, pointwise = integrate(design, ranges)
    posterior, loo = Native().fit(design, 1), Native().loo(design, 1)
    parameters = posterior.flat_parameters
    assert_summary(np.hstack([posterior.flat[:, 0], *parameters.values()]), *summary)
    assert loo.pointwise.sum() == pytest.approx(pointwise.sum(), abs=0.15)
    assert loo.pointwise == pytest.approx(pointwise, abs=0.1)
    smoothed = psis_loo(design, posterior.flat, parameters=parameters)
    reliable = np.setdiff1d(np.arange(40), smoothed.unreliable)
    assert len(reliable) >= 10
    assert smoothed.pointwise[reliable] == pytest.approx(pointwise[reliable], abs=0.15)


def test_certain_data_in_uncertain_form_give_the_plain_result(simulate):
    design, _ = simulate(300, 3)
    rows = {"x": np.repeat(design.x, 2, axis=0), "starts": np.arange(0, 601, 2)}
    same = replace(design, **rows, weights=np.ones(300), label_probabilities=np.eye(2)[design.y])
    expected = Native().loo(design, 1).pointwise
    assert Native().loo(same, 1).pointwise == pytest.approx(expected, abs=1e-3)


@given(st.integers(0, 2**32 - 1), st.integers(2, 4), st.booleans(), st.booleans(), st.booleans())
def test_kernels_match_the_familys_own_code(simulate, seed, classes, rows, weights, labels):
    class Unfused(Multinomial):
        name = "unfused"

    rng = np.random.default_rng(seed)
    design, _ = simulate(130, 2, (-0.5,) * (classes - 1), seed=seed)
    design = replace(
        design,
        **possible_rows(design.x, 0.5, seed) if rows else {},
        weights=rng.gamma(2, 0.5, 130) if weights else None,
        label_probabilities=rng.dirichlet(np.ones(classes), 130) if labels else None,
    )
    results = []
    for family in (Multinomial(), Unfused()):
        target = Target(replace(design, family=family))
        points = np.random.default_rng(seed).normal(0, 0.5, (256, target.dimensions))
        sums = new_sums(BATCHES, target.likelihood.size)
        values, _ = target.weigh(points, np.zeros(256), sums)
        ratios = target.ratios(np.array([3, 70]), points)
        results.append([values, sums[:, :2], ratios, *target.differentiate(points[:5])])
    for fused, unfused in zip(*results, strict=True):
        assert np.allclose(fused, unfused, rtol=0.02, atol=0.02)


def test_a_category_of_many_sparse_levels(make_design):
    """Given the intercept the levels are independent, so a grid in two dimensions is exact."""
    slow = np.array([2, *[0] * 6, *[1] * 8, 2, 2, 3, 4, 6])
    level, y = np.repeat(np.arange(20), 15), (np.arange(15) < slow[:, None]).ravel()
    design = make_design(np.eye(20)[level][:, 1:], y)
    intercept, effect = np.linspace(-8, 3, 221)[:, None], np.linspace(-30, 15, 901)
    prior = np.exp(-(effect**2) / 50)

    def by_intercept(level, hits, misses, factor=1):
        eta = intercept + effect * (level > 0)
        likelihood = np.exp(-hits * np.logaddexp(0, -eta) - misses * np.logaddexp(0, eta))
        return (likelihood * prior * factor).sum(axis=1)

    levels = np.array([by_intercept(j, k, 15 - k) for j, k in enumerate(slow)])
    mass = levels.prod(axis=0) * np.exp(-((intercept[:, 0] + 3) ** 2) / 50)
    mass /= mass.sum()
    elpd = 0.0
    for j, k in enumerate(slow):
        for count, rest in ((k, (k - 1, 15 - k)), (15 - k, (k, 14 - k))):
            elpd -= count and count * np.log(mass @ (by_intercept(j, *rest) / levels[j]))
    first, second = (mass @ (by_intercept(1, 0, 15, effect**n) / levels[1]) for n in (1, 2))

    loo, empty = Native().loo(design, 1), Native().fit(design, 1).flat[:, 0, 1]
    assert loo.diagnostics["method"] == "importance"
    assert loo.pointwise.sum() == pytest.approx(elpd, abs=0.25)
    assert empty.mean() == pytest.approx(first, abs=0.08 * empty.std())
    assert empty.std() == pytest.approx(np.sqrt(second - first**2), rel=0.06)


def test_a_far_galaxy_of_little_weight_still_counts(assert_summary):
    x, weights = np.vstack([X, [1, 2000]]), np.r_[np.ones(40), 0.002]
    design = replace(PLAIN, x=x, y=np.r_[PLAIN.y, 0], weights=weights)
    summary, _ = integrate(design, [(-4, 2), (-2, 4)])
    assert_summary(Native().fit(design, 1).flat[:, 0], *summary)


def test_a_link_that_is_undefined_at_zero_is_fitted_and_impossible_outcomes_are_refused():
    class Log(Family):
        name = "log"

        def log_probabilities(self, eta):
            return np.concatenate([np.log(-np.expm1(eta)), eta])

    design = replace(PLAIN, family=Log()).with_columns([0])
    assert np.exp(Native().fit(design, 1).flat).mean() == pytest.approx(PLAIN.y.mean(), abs=0.02)
    with pytest.raises(KinregError, match="no finite likelihood"):
        Native().fit(replace(SPIN, y=SPIN.y + 1), 1)
