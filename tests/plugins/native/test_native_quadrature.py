"""Small, hard, invented cases against integration on a grid."""

import numpy as np
import pytest
from scipy.special import logsumexp

from kinreg_native import Native

rng = np.random.default_rng(1)
X = rng.normal(size=30)
TREND = rng.random(30) < 1 / (1 + np.exp(1 - 2 * X))
NOISE = rng.random(30) < 0.3

CASES = {
    "ordinary": (X, TREND, 5),
    "complete separation": (X, X > 0.5, 5),
    "separation under a wide prior": (X, X > 0.3, 100),
    "separation under a nearly flat prior": (X, X > 0.3, 10_000),
    "separation in small units": (1000 * X, X > 0.5, 5),
    "separation by a flag": (X > 0, TREND & (X > 0), 5),
    "one slow rotator": (X, np.arange(30) == 3, 5),
    "one slow rotator at the edge": (X, X.max() == X, 5),
    "no slow rotator": (X, np.zeros(30), 5),
    "a flag on one galaxy": (np.arange(30) == 5, TREND, 5),
    "an outlier against the trend": (np.r_[X, 100], np.r_[TREND, 0], 5),
    "a far outlier against the trend": (np.r_[X, 1e5], np.r_[TREND, 0], 5),
    "an outlier that cuts off negative slopes": (np.r_[X, 1000], np.r_[NOISE, 1], 5),
    "an outlier that cuts off positive slopes": (np.r_[X, 1000], np.r_[NOISE, 0], 5),
    "no slow rotator, and outliers on both sides": (np.r_[X, 500, -40], np.zeros(32), 5),
    "an unscaled column": (1e6 * X, TREND, 5),
    "a narrow prior": (X, TREND, 0.01),
    "a wide prior": (X, TREND, 1000),
    "three galaxies": (X[:3], [0, 1, 0], 5),
    "one galaxy": (X[:1], [1], 5),
}


def integrate(design):
    """Summaries and leave-one-out densities, on a grid that is finest near zero."""
    axes, log_cells = [], []
    for column, mean, scale in zip(design.x.T, design.prior_mean, design.prior_scale, strict=True):
        finest = min(1 / np.abs(column).max(), scale)
        centre = mean if scale < 1 else 0
        steps = np.linspace(-1, 1, 500) * np.arcsinh(7 * scale / finest)
        axes.append(centre + finest * np.sinh(steps))
        log_cells.append(np.log(np.cosh(steps)) - 0.5 * ((axes[-1] - mean) / scale) ** 2)
    eta = axes[0][:, None, None] + axes[1][:, None] * design.x[:, 1]
    log_p = -np.logaddexp(0, eta * (1 - 2 * design.y))
    log_mass = log_p.sum(axis=2) + log_cells[0][:, None] + log_cells[1]
    log_mass -= logsumexp(log_mass)
    pointwise = -logsumexp(log_mass[..., None] - log_p, axis=(0, 1))
    summaries = []
    for values, mass in zip(axes, (np.exp(log_mass).sum(1), np.exp(log_mass).sum(0)), strict=True):
        mean = mass @ values
        ends = np.interp([0.025, 0.975], np.cumsum(mass) - mass / 2, values)
        summaries.append([mean, np.sqrt(mass @ (values - mean) ** 2), *ends])
    return np.transpose(summaries), pointwise


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("case", CASES)
def test_agrees_with_quadrature(case, make_design, assert_summary):
    design = make_design(*CASES[case])
    summary, pointwise = integrate(design)
    for seed in (1, 2):
        assert_summary(Native().fit(design, seed).flat[:, 0], *summary)
        loo = Native().loo(design, seed)
        assert loo.pointwise.sum() == pytest.approx(pointwise.sum(), abs=0.2)
        assert loo.pointwise == pytest.approx(pointwise, abs=0.15)


def test_repeated_columns_share_one_effect(make_design, assert_summary):
    """Two copies of a column act as one with √2 times the prior width."""
    summary, pointwise = integrate(make_design(X, TREND, [5, 5 * np.sqrt(2)]))
    twice = make_design(np.column_stack([X, X]), TREND)
    draws = Native().fit(twice, 1).flat[:, 0]
    assert_summary(np.column_stack([draws[:, 0], draws[:, 1] + draws[:, 2]]), *summary)
    assert (draws[:, 1] - draws[:, 2]).std() == pytest.approx(5 * np.sqrt(2), rel=0.06)
    assert Native().loo(twice, 1).pointwise.sum() == pytest.approx(pointwise.sum(), abs=0.1)


def test_three_classes_with_one_rare(make_design, assert_summary):
    y = np.repeat([0, 1, 2], [20, 8, 1])
    design = make_design(np.empty((len(y), 0)), y, classes=3)
    axis = np.linspace(-35, 15, 801)
    eta = np.stack([np.zeros((801, 801)), *np.meshgrid(axis, axis, indexing="ij")])
    log_p = eta - logsumexp(eta, axis=0)
    log_mass = np.tensordot(np.bincount(y), log_p, 1) - 0.5 * (eta**2).sum(axis=0) / 25
    log_mass -= logsumexp(log_mass)
    masses = np.exp([logsumexp(log_mass, axis=1), logsumexp(log_mass, axis=0)])
    mean = masses @ axis
    ends = [np.interp([0.025, 0.975], np.cumsum(mass) - mass / 2, axis) for mass in masses]
    sd = np.sqrt(masses @ axis**2 - mean**2)
    assert_summary(Native().fit(design, 1).flat[..., 0], mean, sd, *np.transpose(ends))
    pointwise = -logsumexp(log_mass - log_p, axis=(1, 2))[y]
    assert Native().loo(design, 1).pointwise == pytest.approx(pointwise, abs=0.1)
