"""All 128 SAMI subsets against long Stan runs."""

import numpy as np
import pytest

from kinreg.numerics import maximise_likelihood
from kinreg_native import Native


@pytest.fixture(scope="module")
def models(sami, stan_subsets, make_design):
    flags = ["quenched", "round"]
    centred = sami - sami.mean().mask(sami.columns.isin(flags), 0)
    return [
        (make_design(centred[sorted(subset)].to_numpy(), sami["slow"].to_numpy()), model)
        for subset, model in stan_subsets.items()
    ]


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
        rows = [model["coefficients"][name] for name in ["intercept", *sorted(model["predictors"])]]
        expected = [[row[key] for row in rows] for key in ("mean", "sd", "q2.5", "q97.5")]
        assert_summary(Native().fit(design, seed).flat[:, 0], *np.array(expected))


def test_information_criteria(models):
    for design, model in models:
        best = maximise_likelihood(design)
        for name, cost in (("aic", 2), ("bic", np.log(len(design.y)))):
            value = cost * best.n_parameters - 2 * best.log_likelihood
            assert value == pytest.approx(model[name], abs=0.02)
