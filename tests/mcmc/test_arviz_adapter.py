import numpy as np
import pytest

import kinreg
from kinreg.mcmc import arviz_adapter, to_arviz

pytestmark = [
    pytest.mark.filterwarnings(r"ignore:\s*ArviZ is undergoing"),
    pytest.mark.filterwarnings("ignore::DeprecationWarning:arviz"),
]


@pytest.fixture
def az(need):
    need("arviz")
    import arviz
    import matplotlib.pyplot as plt

    yield arviz
    plt.close("all")


def elpd(result):
    return result.elpd if hasattr(result, "elpd") else result.elpd_loo


# The outcome decides the tree's dimensions, and the backend only its sampler's statistics.
@pytest.mark.parametrize(
    ("backend", "outcome"),
    [("native", "slow"), ("native", "kind"), ("stan", "kind"), ("pymc", "slow")],
)
def test_summary_loo_and_plots_work(az, usable, galaxies, backend, outcome):
    table = galaxies.assign(kind=galaxies["slow"] + (galaxies["noise"] > 0.3))[:150]
    fit = kinreg.fit(table, outcome=outcome, predictors=["log_mass"], backend=usable(backend))
    tree = fit.to_arviz()
    summary = az.summary(tree, round_to="none")
    assert "log_mass" in summary.index[1]
    np.testing.assert_allclose(summary["mean"], fit.summary()["mean"])
    assert elpd(az.loo(tree)) == pytest.approx(fit.score("elpd_loo").value, abs=0.25)
    az.plot_trace(tree)
    az.plot_forest(tree)
    if backend != "native":
        az.plot_energy(tree)


def test_a_galaxy_classified_beyond_doubt_does_not_stop_loo(az, galaxies):
    table = galaxies.assign(x=galaxies["log_mass"])
    table.loc[table["slow"].idxmax(), "x"] = 5000
    options = {"prior_scale": 5, "intercept_scale": 100, "columns": {"x": {"real": True}}}
    fit = kinreg.fit(table, predictors=["x"], **options)
    assert (np.ptp(fit.design.log_likelihood(fit.posterior.flat), axis=1) == 0).any()
    loo = az.loo(fit.to_arviz(), pointwise=True)
    assert elpd(loo) == pytest.approx(fit.score("elpd_loo").value, abs=0.25)
    assert (loo.pareto_k < 0.7).all()


def test_a_model_without_its_galaxies_gives_only_the_posterior(az, galaxies):
    fit = kinreg.fit(galaxies, predictors=["log_mass"])
    tree = kinreg.Model(fit.card, fit.posterior).to_arviz()
    assert "log_likelihood" not in tree
    tree["posterior"]["beta"].values[:] = 0
    assert fit.posterior.draws.all()


def test_point_estimates_and_huge_matrices_are_refused(az, galaxies, monkeypatch):
    with pytest.raises(kinreg.KinregError, match="needs a posterior"):
        kinreg.fit(galaxies, predictors=["log_mass"], backend="statsmodels").to_arviz()
    monkeypatch.setattr(arviz_adapter, "MAX_LOG_LIKELIHOODS", 1000)
    fit = kinreg.fit(galaxies, predictors=["log_mass"])
    with pytest.raises(kinreg.KinregError, match="log_likelihood=False"):
        fit.to_arviz()
    assert "log_likelihood" not in to_arviz(fit, log_likelihood=False)


def test_every_parameter_is_carried_under_its_name(az, galaxies):
    spin = np.random.default_rng(0).beta(4, 4, len(galaxies))
    table = galaxies.assign(lambda_r=spin, host=list("abcd") * 100)[:80]
    fit = kinreg.fit(table, outcome="lambda_r", predictors=["log_mass", "(1|host)"])
    tree = fit.to_arviz()
    posterior = tree["posterior"]
    assert set(posterior.data_vars) == {"beta", "precision", "sd(host)", "host"}
    assert posterior["precision"].dims == ("chain", "draw")
    np.testing.assert_array_equal(
        posterior["host"].sel(host_level="c"), fit.posterior.parameters["host"][:, :, 0, 2]
    )
    assert elpd(az.loo(tree)) == pytest.approx(fit.score("elpd_loo").value, abs=0.25)
