"""Groups and smooths against Stan, quadrature, and brute force on the design's own likelihood."""

import json
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logsumexp
from scipy.stats import norm

import kinreg
from kinreg import Block, Design
from kinreg.numerics import constrain, free_priors
from kinreg.testing.problems import simulated_design
from kinreg_families import Beta, Ordinal, Probit
from kinreg_multinomial import Multinomial
from kinreg_native import Native
from kinreg_native.hierarchical import effects, leaving_out, run, singletons
from kinreg_native.hierarchical.likelihood import Likelihood
from kinreg_native.hierarchical.steering import OwnGradient, Tabulated


def watched(design, coefficients, parameters):
    """(draws, quantities): all coefficients and parameters, and each block's first effect."""
    # On scales that tame their tails, which 4,000 draws could not measure to these bounds.
    first = {block.name: np.tanh(parameters[block.name][:, :, 0]) for block in design.blocks}
    first |= {p.name: p.unconstrain(parameters[p.name]) for p in design.family_parameters}
    columns = [(parameters | first)[name] for name in design.parameter_shapes]
    return np.hstack([coefficients.reshape(len(coefficients), -1), *columns])


def summary(values, weights):
    """The mean, sd, 2.5% and 97.5% points of each column."""
    mean = weights @ values
    points = np.quantile(values, [0.025, 0.975], axis=0, weights=weights, method="inverted_cdf")
    return mean, np.sqrt(weights @ (values - mean) ** 2), *points


@cache
def brute_force(design, size=120_000):
    """Draws from the prior, weighed by the likelihood: a summary, and leave-one-out densities."""
    rng = np.random.default_rng(0)
    coefficients = rng.normal(design.prior_mean, design.prior_scale, (size, *design.shape))
    means, scales = free_priors(design)
    parameters = constrain(design, rng.normal(means, scales, (size, len(means))))
    for block in design.blocks:
        scale = np.abs(rng.normal(0, block.prior_scale, (size, 1)))
        standard = rng.normal(size=(size, design.shape[0], block.size))
        parameters |= {block.scale_name: scale, block.name: scale[:, :, None] * standard}
    pointwise = np.fmax(design.log_likelihood(coefficients, parameters), -1e4)
    weighted = pointwise * (1 if design.weights is None else design.weights[:, None])
    total = weighted.sum(axis=0)
    loo = logsumexp(total - weighted + pointwise, axis=1) - logsumexp(total - weighted, axis=1)
    weights = np.exp(total - logsumexp(total))
    assert 1 / (weights @ weights) > 3000
    return summary(watched(design, coefficients, parameters), weights), loo


def tiny(groups=3, smooth=False, galaxies=12, rows=1, **changes):
    rng = np.random.default_rng(3)
    x = np.column_stack([np.ones(galaxies * rows), rng.normal(size=galaxies * rows)])
    index = np.repeat(np.arange(galaxies) % groups, rows)
    blocks = [Block("host", groups, index=index)]
    if smooth:
        blocks.append(
            Block("gp(a)", 2, basis=np.column_stack([np.cos(x[:, 1]), np.sin(2 * x[:, 1])]))
        )
    y = (x[::rows, 1] + index[::rows] % 2 + rng.logistic(size=galaxies) > 0.5).astype(int)
    starts = None if rows == 1 else np.arange(galaxies + 1) * rows
    priors = np.array([-0.5, 0.2]), np.array([1.0, 0.7])
    design = Design(x, y, ("intercept", "a"), *priors, blocks=tuple(blocks), starts=starts)
    return replace(design, **changes)


SHARES = np.linspace(0, 1, 12)
THREE = {"galaxies": 7, "y": np.array([0, 1, 2, 0, 2, 0, 1]), "classes": ("a", "b", "c")}
CROSSED = Block("plate", 4, index=np.arange(12) // 3)
TINY = {
    "groups and a smooth": tiny(smooth=True),
    "crossed groups": tiny(blocks=(*tiny().blocks, CROSSED)),
    "a group for each galaxy": tiny(groups=12),
    "all but two alone": tiny(groups=12, galaxies=13),
    "possible rows and weights": tiny(smooth=True, rows=3, weights=np.linspace(0.2, 1.8, 12)),
    "uncertain labels": tiny(groups=6, label_probabilities=np.column_stack([1 - SHARES, SHARES])),
    "three classes": tiny(groups=4, family=Multinomial(), **THREE),
    "ordinal": tiny(family=Ordinal(), **THREE),
    "probit": tiny(groups=12, family=Probit()),
    "beta": tiny(galaxies=4, groups=2, family=Beta(), classes=(), y=np.array([0.2, 0.7, 0.1, 0.4])),
}


SPARSE = ["crossed groups", "all but two alone", "possible rows and weights", "three classes"]


@pytest.mark.parametrize(("name", "sparse"), [*product(TINY, [False]), *product(SPARSE, [True])])
def test_every_feature_against_brute_force(name, sparse, monkeypatch, assert_summary):
    design = TINY[name]
    monkeypatch.setattr(singletons, "_NEARLY_ALL", 0.8)
    if sparse:
        monkeypatch.setattr(effects, "_MOST_DENSE_GROUPS", 0)
    expected, loo = brute_force(design)
    posterior = Native().fit(design, 1)
    found = watched(design, posterior.flat, posterior.flat_parameters)
    assert_summary(found, *expected)
    np.testing.assert_allclose(posterior.loo.pointwise, loo, atol=0.1)
    assert posterior.loo.pointwise.sum() == pytest.approx(loo.sum(), abs=0.25)


@pytest.mark.parametrize("name", ["possible rows and weights", "uncertain labels", "three classes"])
@pytest.mark.parametrize("route", ["integrated", "refits"])
def test_the_dearer_routes_to_leave_one_out_agree(name, route, monkeypatch):
    monkeypatch.setattr(leaving_out, "_UNEVEN", -1)
    monkeypatch.setattr(leaving_out, "_NOTICEABLE", 0 if route == "integrated" else 1e-9)
    monkeypatch.setattr(leaving_out, "_HEAVY_K", np.inf)
    monkeypatch.setattr(leaving_out, "_HANDFUL", 0 if route == "integrated" else 20)
    monkeypatch.setattr(leaving_out, "_SMALL_GROUP", 30 if route == "integrated" else 0)
    loo = Native().loo(TINY[name], 1)
    assert loo.diagnostics[route] == TINY[name].galaxies
    np.testing.assert_allclose(loo.pointwise, brute_force(TINY[name])[1], atol=0.08)


def test_a_far_outlier_that_truncates_the_posterior_is_refitted():
    design = tiny()
    design.x[0, 1] = 300 * (1 - 2 * design.y[0])
    loo = Native().loo(design, 1)
    np.testing.assert_allclose(loo.pointwise, brute_force(design)[1], atol=0.1)


def test_a_table_gives_the_familys_own_slopes():
    classes = {"y": np.arange(600) % 3, "classes": ("a", "b", "c")}
    design = tiny(galaxies=600, family=Ordinal(), weights=np.linspace(0.5, 2, 600), **classes)
    rng = np.random.default_rng(0)
    eta, free = rng.normal(0, 3, (1, 600, 4)).astype(np.float32), rng.normal(0, 0.5, (1, 4))
    found, expected = Tabulated(design).slopes(eta, free), Likelihood(design).slopes(eta, free)
    np.testing.assert_allclose(found[0], expected[0], atol=0.015)
    np.testing.assert_allclose(found[1], expected[1], atol=1)


@pytest.mark.parametrize("features", [(), ("weights", "possible_rows")])
def test_a_familys_gradient_gives_the_slopes_of_its_likelihood(features):
    design, rng = simulated_design(Beta(), 50, features), np.random.default_rng(0)
    eta = rng.normal(0, 1, (1, len(design.x), 4)).astype(np.float32)
    free = rng.normal(2, 0.5, (1, 4))
    found, expected = OwnGradient(design).slopes(eta, free), Likelihood(design).slopes(eta, free)
    np.testing.assert_allclose(found[0], expected[0], atol=0.003)
    np.testing.assert_allclose(found[1], expected[1], atol=0.05)


def on_a_grid(slow, sizes):
    """An intercept and a scale by quadrature: their summary, and the ELPD."""
    intercept, scale = np.meshgrid(np.linspace(-6, 1, 176), np.linspace(0.02, 4.5, 113))
    nodes = np.linspace(-5, 5, 51)
    p = expit(intercept.reshape(-1, 1) + scale.reshape(-1, 1) * nodes)

    @cache
    def group(k, n):
        return np.log(p**k * (1 - p) ** (n - k) @ (norm.pdf(nodes) * 0.2) + 1e-300)

    kinds, counts = np.unique([slow, sizes], axis=1, return_counts=True)
    terms = {(k, n): group(k, n) for k, n in kinds.T}
    total = (
        counts @ list(terms.values())
        + norm.logpdf(intercept, -3, 5).ravel()
        - scale.ravel() ** 2 / 2
    )
    elpd = sum(
        count * members * (logsumexp(total) - logsumexp(total - own + group(k - y, n - 1)))
        for count, ((k, n), own) in zip(counts, terms.items(), strict=True)
        for y, members in ((1, k), (0, n - k))
        if members
    )
    values = np.column_stack([intercept.ravel(), scale.ravel()])
    return summary(values, np.exp(total - logsumexp(total))), elpd


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sizes", "absorb"),
    [([8] * 5, True), ([1, 2, 3, 10] * 40, True), ([1] * 300, True), ([1] * 300, False)],
)
def test_groups_against_quadrature(sizes, absorb, monkeypatch, assert_summary):
    if not absorb:
        monkeypatch.setattr(singletons, "_NEARLY_ALL", 2)
    rng = np.random.default_rng(1)
    index = np.repeat(np.arange(len(sizes)), sizes)
    y = rng.logistic(size=len(index)) < rng.normal(-1.5, 1, len(sizes))[index]
    table = pd.DataFrame({"slow": y, "host": index})
    fit = kinreg.fit(table, predictors=["(1|host)"], seed=1)
    expected, elpd = on_a_grid(np.bincount(index, y).astype(int), sizes)
    scale = fit.posterior.flat_parameters["sd(host)"]
    assert_summary(np.hstack([fit.posterior.flat[:, 0], scale]), *expected)
    assert fit.score().value == pytest.approx(elpd, abs=0.25)


@pytest.mark.parametrize("model", [0, 1])
def test_samis_hosts_against_stan(shared, model, assert_summary):
    stan = json.loads((shared / "reference" / "stan_groups.json").read_text())[model]
    table = pd.read_csv(shared / "reference" / "sami_all.csv").dropna(subset="log_sigma5")
    errors = []
    for seed in (1, 2, 3):
        fit = kinreg.fit(
            table, predictors=[*stan["predictors"], "(1|host)"], prior_scale=5, seed=seed
        )
        rows = [stan["coefficients"][name] for name in (*fit.columns, "sd(host)")]
        expected = [[row[key] for row in rows] for key in ("mean", "sd", "q2.5", "q97.5")]
        scale = fit.posterior.flat_parameters["sd(host)"]
        assert_summary(np.hstack([fit.posterior.flat[:, 0], scale]), *np.array(expected))
        errors.append(fit.score().value - stan["elpd_loo"])
    assert np.abs(errors).max() < 0.25


def test_results_depend_on_the_seed_and_not_on_the_cores():
    design = TINY["groups and a smooth"]
    with kinreg.limit_cores(1):
        alone = Native().fit(design, 1)
    with kinreg.limit_cores(2):
        shared, loo = Native().fit(design, 1), Native().loo(design, 1)
    np.testing.assert_array_equal(alone.draws, shared.draws)
    np.testing.assert_array_equal(alone.loo.pointwise, loo.pointwise)
    assert (Native().fit(design, 2).draws != alone.draws).any()


def test_a_group_without_galaxies_keeps_its_prior():
    design = tiny(groups=40, galaxies=80)
    parameters = Native().fit(design.take(design.blocks[0].index != 0), 1).flat_parameters
    standard = parameters["host"][:, 0, 0] / parameters["sd(host)"][:, 0]
    assert (standard.mean(), standard.std()) == pytest.approx((0, 1), abs=0.06)


def test_thinned_points_stay_with_their_summaries(monkeypatch):
    monkeypatch.setattr(run, "_MOST_STORED", 1)
    sampled = run.Run(TINY["groups and a smooth"], 1, 4000, with_loo=False)
    reported = sampled.reported()
    assert reported.shape[1] < sampled.iterations * sampled.chains.count
    again = sampled.chains.target.reported(sampled.points(np.arange(reported.shape[1])))
    np.testing.assert_allclose(again, reported, atol=0.01)
