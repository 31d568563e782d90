"""The Bayesian backends against long Stan runs and each other."""

import json

import numpy as np
import pandas as pd
import pytest

import kinreg
from kinreg.mcmc import Whitening
from kinreg.registry import create
from kinreg.testing import checks_for
from kinreg.testing.problems import simulated_design
from kinreg_families import Beta, Ordinal, Probit
from kinreg_native import Native
from kinreg_pymc import PyMC
from kinreg_stan import Stan

PREFERRED = ["log_mass", "log_sfr", "log_re", "round"]


class SoftmaxStan(Stan):
    """For the checks that one family or two can stand for."""

    families, features = ("logistic", "multinomial"), ()


class SoftmaxPyMC(PyMC):
    """Each further family or feature costs a compilation."""

    families, features = ("logistic", "multinomial"), ()


@pytest.mark.slow
@pytest.mark.parametrize("check", [*checks_for(SoftmaxStan()), *checks_for(SoftmaxPyMC())], ids=str)
def test_samplers_conform(usable, check):
    usable(check.subject)
    check()


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["stan", "pymc"])
@pytest.mark.parametrize(
    ("family", "features"),
    [
        (Probit(), ["probabilistic_labels"]),
        (Ordinal(), ["smooths"]),
        (Beta(), ["groups", "possible_rows", "weights"]),
    ],
    ids=["probit", "ordinal", "beta"],
)
def test_samplers_agree_with_native_on_the_other_families(usable, backend, family, features):
    design = simulated_design(family, 60, features)
    sampler = create(kinreg.Backend, usable(backend), draws=2500)
    found, expected = sampler.fit(design, 1), Native(draws=20_000).fit(design, 1)
    assert {name: v.shape[2:] for name, v in found.parameters.items()} == design.parameter_shapes
    names = list(found.parameter_diagnostics)
    assert set(names) == design.parameter_shapes.keys() - {block.name for block in design.blocks}

    def table(posterior):
        draws = np.hstack([posterior.flat[:, 0], *(posterior.flat_parameters[n] for n in names)])
        return np.array([draws.mean(0), draws.std(0), *np.percentile(draws, [2.5, 97.5], axis=0)])

    errors = np.abs(table(found) - table(expected)) / table(expected)[1]
    np.testing.assert_array_less(errors.max(axis=1), [0.08, 0.06, 0.25, 0.25])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reference", "table", "options"),
    [
        ("stan_spin", "sami_sample", {"outcome": "lambda_r_edge_on"}),
        ("stan_groups", "sami_all", {}),
    ],
)
def test_stan_agrees_with_the_references_beyond_the_paper(
    usable, shared, reference, table, options
):
    model = json.loads((shared / "reference" / f"{reference}.json").read_text())[0]
    galaxies = pd.read_csv(shared / "reference" / f"{table}.csv").dropna(subset="log_sigma5")
    predictors = model["predictors"] + (["(1|host)"] if "groups" in model else [])
    fit = kinreg.fit(galaxies, predictors=predictors, backend=usable("stan"), seed=1, **options)
    assert_close(fit.summary(), pd.DataFrame(model["coefficients"]).T)
    assert fit.summary()["r_hat"].max() <= 1.01
    assert fit.score().value == pytest.approx(model["elpd_loo"], abs=0.25)


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["native", "stan", "pymc"])
def test_preferred_sami_model_agrees_with_the_reference_and_arviz(
    usable, sami, stan_subsets, backend
):
    fit = kinreg.fit(sami, predictors=PREFERRED, backend=usable(backend), seed=1)
    import arviz_stats

    reference, tree = stan_subsets[frozenset(PREFERRED)], fit.to_arviz()
    summary = fit.summary()
    for statistic, method, options in [
        ("mean", "mean", {}),
        ("sd", "sd", {}),
        ("q2.5", "quantile", {"prob": 0.025}),
        ("q97.5", "quantile", {"prob": 0.975}),
    ]:
        mcse = arviz_stats.mcse(tree, method=method, **options)["beta"].to_series()
        if statistic == "sd":
            # arviz-stats 0.8 takes this from the ESS of the draws, and not of their squares.
            beta = tree.posterior["beta"]
            squares = ((beta - beta.mean(["chain", "draw"])) ** 2).to_dataset()
            mcse = arviz_stats.mcse(squares, method="mean")["beta"].to_series() / summary["sd"] / 2
        # The reference has ten times the draws, and so a tenth of the variance.
        for name, expected in reference["coefficients"].items():
            assert (
                abs(summary.loc[name, statistic] - expected[statistic]) < 4 * mcse[name] * 1.1**0.5
            )

    score = fit.score("elpd_loo")
    assert abs(score.value - reference["elpd_loo"]) < 4 * np.hypot(
        score.mcse, reference["elpd_mcse"]
    )
    same_draws = kinreg.numerics.psis_loo(fit.design, fit.posterior.flat).pointwise.sum()
    assert same_draws == pytest.approx(arviz_stats.loo(tree).elpd, abs=0.05)


@pytest.mark.parametrize("backend", ["native", "stan", "pymc", "statsmodels"])
def test_two_class_multinomial_is_logistic(usable, galaxies, backend):
    options = {"predictors": ["log_mass", "log_sfr"], "backend": usable(backend), "seed": 2}
    logistic = kinreg.fit(galaxies, **options)
    multinomial = kinreg.fit(galaxies, family="multinomial", intercept_mean=-3, **options)
    np.testing.assert_allclose(multinomial.posterior.draws, logistic.posterior.draws)
    for scorer in ["aic", "bic", "elpd_loo"][: 2 + logistic.backend.bayesian]:
        assert multinomial.score(scorer).value == pytest.approx(logistic.score(scorer).value)


def assert_close(summary, reference):
    """The tolerances that the native backend is held to."""
    error = (summary.loc[reference.index] - reference).div(reference["sd"], axis=0).abs().max()
    assert error["mean"] < 0.08
    assert error["sd"] < 0.06
    assert error[["q2.5", "q97.5"]].max() < 0.25


def assert_agree(fit, long_run):
    assert_close(fit.summary(), long_run.summary())
    assert fit.score("elpd_loo").value == pytest.approx(long_run.score("elpd_loo").value, abs=0.25)


@pytest.fixture(scope="module")
def atlas3d(usable, shared):
    """A way to fit ATLAS3D's four visual classes, and Stan's long run of it."""
    sample = kinreg.load_survey("atlas3d", path=shared / "data" / "atlas3d")
    table = kinreg.classify(sample, boundary="labels", column="visual_class")

    def fit(backend, seed=1):
        predictors = ["log_mass", "log_re", "round"]
        return kinreg.fit(
            table, outcome="kinematic_class", predictors=predictors, backend=backend, seed=seed
        )

    long_run = fit({"name": usable("stan"), "draws": 10_000})
    assert len(long_run.classes) == 4
    return fit, long_run


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_native_agrees_with_stan_on_four_classes(atlas3d, seed):
    fit, long_run = atlas3d
    assert_agree(fit("native", seed), long_run)


@pytest.mark.slow
def test_pymc_agrees_with_stan_on_four_classes(usable, atlas3d):
    fit, long_run = atlas3d
    assert_agree(fit({"name": usable("pymc"), "draws": 4000}), long_run)


@pytest.mark.parametrize("backend", ["stan", "pymc"])
def test_complete_separation_agrees_with_quadrature(usable, backend):
    x = np.linspace(-1, 1, 30)
    design = kinreg.Design(
        np.column_stack([np.ones(30), x]),
        x > 0.8,
        ("intercept", "x"),
        np.array([-3.0, 0]),
        np.full(2, 5.0),
    )
    grid = np.stack(np.meshgrid(*2 * [np.linspace(-35, 35, 400)]), axis=-1).reshape(-1, 1, 2)
    prior = (((grid - design.prior_mean) / 5) ** 2).sum(axis=(1, 2)) / 2
    weights = np.exp(design.log_likelihood(grid).sum(axis=0) - prior)
    mean = np.average(grid[:, 0], axis=0, weights=weights)
    sd = np.average((grid[:, 0] - mean) ** 2, axis=0, weights=weights) ** 0.5
    draws = {"stan": Stan, "pymc": PyMC}[usable(backend)](draws=5000).fit(design, 1).flat[:, 0]
    np.testing.assert_allclose((draws.mean(axis=0) - mean) / sd, 0, atol=0.08)
    np.testing.assert_allclose(draws.std(axis=0), sd, rtol=0.06)


def test_pymc_compiles_once_for_all_subsets(usable, galaxies):
    kinreg.fit(galaxies, predictors=[], backend=usable("pymc"))
    from kinreg_pymc.compilation import _compile
    from kinreg_pymc.model import translate

    compiled = _compile.cache_info().misses
    fit = kinreg.fit(galaxies[:99], predictors=["log_mass", "log_sfr", "noise"], backend="pymc")
    assert _compile.cache_info().misses == compiled
    function, _ = _compile(translate(fit.design, Whitening.of(fit.design))[0])
    assert len(function.signatures) == 1


@pytest.mark.slow
def test_a_stan_search_is_the_same_in_worker_processes(usable, galaxies):
    options = {"predictors": ["log_mass", "noise"], "backend": usable("stan"), "seed": 3}
    with kinreg.limit_cores(1):
        serial = kinreg.search(galaxies, **options).table
    with kinreg.limit_cores(2):
        parallel = kinreg.search(galaxies, **options).table
    assert list(serial["elpd_loo"]) == list(parallel["elpd_loo"])
    assert (serial["divergences"] == 0).all()
