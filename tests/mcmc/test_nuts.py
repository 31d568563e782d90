from typing import ClassVar

import numpy as np
import pytest

import kinreg
from kinreg.mcmc import Chains, NutsBackend, Whitening, convergence
from kinreg.regression.problem import Problem


@pytest.fixture(autouse=True)
def arviz(need):
    need("arviz_stats")


def scripted(*faults, **settings):
    """A sampler of unit normals whose first runs have these faults, and the record of its runs."""
    runs = []

    class Scripted(NutsBackend):
        name: ClassVar = "scripted"

        def run(self, design, whitening, seed):
            fault = faults[len(runs)] if len(runs) < len(faults) else None
            runs.append((self.draws, round(self.target_accept, 6), seed))
            z = np.random.default_rng(seed).normal(size=(self.chains, self.draws, 2))
            z[0] += fault == "apart"
            z *= fault != "stuck"
            diverging = np.zeros(z.shape[:2], dtype=bool)
            diverging[0, 0] = fault == "diverges"
            return Chains(z, {"diverging": diverging})

    return Scripted(**settings), runs


def test_each_fault_gets_its_own_remedy_and_a_new_seed(galaxies):
    backend, runs = scripted("diverges", "apart")
    fit = kinreg.fit(galaxies, predictors=["log_mass"], backend=backend)
    assert [run[:2] for run in runs] == [(1000, 0.8), (1000, 0.96), (2000, 0.96)]
    assert len({run[2] for run in runs}) == 3
    assert fit.diagnostics["retries"] == 2
    assert {"r_hat", "ess_bulk", "ess_tail"} <= set(fit.summary())


@pytest.mark.parametrize(
    ("fault", "message"),
    [("diverges", "1 divergences"), ("apart", "R-hat 1.1"), ("stuck", "R-hat nan")],
)
def test_a_fault_that_stays_is_an_error(galaxies, fault, message):
    backend, runs = scripted(fault, fault, retries=1)
    with pytest.raises(kinreg.KinregError, match=f"did not converge on .*log_mass.*{message}"):
        kinreg.fit(galaxies, predictors=["log_mass"], backend=backend)
    assert len(runs) == 2


def test_effective_sample_size_of_an_autoregressive_chain():
    from scipy.signal import lfilter

    noise = np.random.default_rng(0).normal(size=(4, 5000, 1, 2))
    noise[..., 1] = lfilter([1], [1, -0.6], noise[..., 1], axis=1)
    expected = 20_000 * np.array([[1, 0.4 / 1.6]])
    np.testing.assert_allclose(convergence(noise)["ess_bulk"], expected, rtol=0.1)


def test_whitened_posterior_is_a_unit_normal_in_any_units(galaxies):
    table = galaxies.assign(tiny=galaxies["log_mass"] * 1e-8, huge=galaxies["log_sfr"] * 1e8)
    design = Problem.build(table, predictors=["tiny", "huge"]).design
    z = np.vstack([np.zeros(3), 0.01 * np.eye(3), -0.01 * np.eye(3), np.full(3, 0.01)])
    beta = Whitening.of(design).coefficients(z)
    prior = (((beta - design.prior_mean) / design.prior_scale) ** 2).sum(axis=(1, 2)) / 2
    cost = prior - design.log_likelihood(beta).sum(axis=0)
    np.testing.assert_allclose(cost - cost[0], (z**2).sum(axis=1) / 2, rtol=0.01)
