"""All 128 SAMI subsets, and six models of spin, against long Stan runs."""

import json
from dataclasses import replace

import numpy as np
import pytest

from kinreg.numerics import maximise_likelihood
from kinreg_families import Beta
from kinreg_native import Native


@pytest.fixture(scope="module")
def centred(sami):
    return sami - sami.mean().mask(sami.columns.isin(["quenched", "round"]), 0)


@pytest.fixture(scope="module")
def models(sami, centred, stan_subsets, make_design):
    return [
        (make_design(centred[sorted(subset)].to_numpy(), sami["slow"].to_numpy()), model)
        for subset, model in stan_subsets.items()
    ]


def summaries(model, *parameters):
    names = ["intercept", *sorted(model["predictors"]), *parameters]
    keys = ("mean", "sd", "q2.5", "q97.5")
    return np.array([[model["coefficients"][name][key] for name in names] for key in keys])


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_elpd(models, seed):
    found = [(Native().loo(design, seed), model) for design, model in models]
    errors = np.array([loo.pointwise.sum() - model["elpd_loo"] for loo, model in found])
    assert np.abs(errors).max() < 0.25
    assert np.sqrt(np.mean(errors**2)) < 0.1
    claimed = [loo.mcse**2 + model["elpd_mcse"] ** 2 for loo, model in found]
    assert np.mean(errors**2) < 1.5 * np.mean(claimed)


@pytest.mark.parametrize("seed", [1, 2])
def test_coefficients(models, seed, assert_summary):
    for design, model in models:
        assert_summary(Native().fit(design, seed).flat[:, 0], *summaries(model))


def test_information_criteria(models):
    for design, model in models:
        best = maximise_likelihood(design)
        for name, cost in (("aic", 2), ("bic", np.log(len(design.y)))):
            value = cost * best.n_parameters - 2 * best.log_likelihood
            assert value == pytest.approx(model[name], abs=0.02)


@pytest.mark.parametrize("seed", [1, 2])
def test_spin(shared, sami, centred, make_design, assert_summary, seed):
    for model in json.loads((shared / "reference" / "stan_spin.json").read_text()):
        design = make_design(centred[sorted(model["predictors"])].to_numpy(), sami["slow"])
        outcome = {"y": sami["lambda_r_edge_on"], "classes": (), "family": Beta()}
        design = replace(design, **outcome, prior_mean=0 * design.prior_mean)
        posterior = Native().fit(design, seed)
        draws = np.hstack([posterior.flat[:, 0], posterior.flat_parameters["precision"]])
        assert_summary(draws, *summaries(model, "precision"))
        elpd = Native().loo(design, seed).pointwise.sum()
        assert elpd == pytest.approx(model["elpd_loo"], abs=0.15)
