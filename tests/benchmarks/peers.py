"""The same jobs done by other engines. Each gets kinreg's design, so its priors and centring."""

import logging
import shutil
import subprocess
import tempfile
import warnings
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import expit, log_expit

import kinreg
from kinreg.mcmc import Whitening, import_legacy_arviz
from kinreg.numerics import psis_loo
from kinreg.registry import create
from kinreg_stan.compilation import executable
from kinreg_stan.installation import find_cmdstan
from tests.benchmarks.timing import sized, timed

HERE = Path(__file__).parent
CORES = kinreg.available_cores()
ITERATIONS = sized(1000, 100)
"""Of warm-up, and then of draws, in each of four chains."""

warnings.simplefilter("ignore")
for noisy in ("cmdstanpy", "pymc", "bambi", "arviz"):
    logging.getLogger(noisy).disabled = True
_warmed = set()


def in_parallel(work, designs, total, *arguments):
    """Seconds for `total` such designs with one on each core at a time, and these ones' results."""
    runs = Parallel(CORES)(delayed(_on_one_core)(work, design, *arguments) for design in designs)
    times, results = zip(*runs, strict=True)
    return np.mean(times) * total / CORES, results


def _on_one_core(work, design, *arguments):
    with kinreg.limit_cores(1):
        if (work, arguments) not in _warmed:
            _warmed.add((work, arguments))
            work(design.take(slice(50)), *arguments)
        return timed(lambda: work(design, *arguments))


def whitened_elpd(design, backend="stan", chains=4):
    """One run of a sampler of kinreg's, with no convergence check, and then kinreg's own LOO."""
    sampler = create(kinreg.Backend, backend, chains=chains, warmup=ITERATIONS, draws=ITERATIONS)
    whitening = Whitening.of(design)
    z = sampler.run(design, whitening, 1).z.reshape(-1, whitening.size)
    draws, parameters = whitening.coefficients(z), whitening.parameters(design, z)
    return psis_loo(design, draws, parameters=parameters).pointwise.sum()


def one_stan_fit(design, chains=4):
    """Seconds for four chains spread over the cores, from timing `chains`, and the ELPD."""
    whitened_elpd(design.take(slice(20)), chains=2)
    took, elpd = timed(lambda: whitened_elpd(design, chains=chains))
    return took * 4 / chains, elpd


@cache
def _program(name):
    from cmdstanpy import CmdStanModel

    return CmdStanModel(exe_file=executable(find_cmdstan(), HERE / f"{name}.stan"))


def _stan_coefficients(name, data, chains=4, **options):
    with tempfile.TemporaryDirectory() as scratch:
        run = _program(name).sample(
            data,
            chains=chains,
            parallel_chains=kinreg.available_cores(),
            force_one_process_per_chain=True,
            iter_warmup=ITERATIONS,
            iter_sampling=ITERATIONS,
            seed=1,
            output_dir=scratch,
            show_progress=False,
            **options,
        )
        return run.stan_variable("beta")


def _by_hand(design, metric):
    data = {"N": len(design.y), "P": design.shape[1], "x": design.x, "y": design.y}
    data |= {"prior_mean": design.prior_mean, "prior_scale": design.prior_scale}
    return _stan_coefficients("peer", data, metric=metric)


def dense_elpd(design):
    """A Stan program written by hand, with a dense metric, and then kinreg's own LOO."""
    return psis_loo(design, _by_hand(design, "dense_e")[:, None]).pointwise.sum()


def recipe_elpd(design):
    """The same program with Stan's default metric, and then ArviZ's LOO."""
    import arviz_base
    import arviz_stats

    beta = _by_hand(design, "diag_e").reshape(4, ITERATIONS, -1)
    # In NumPy: writing it from Stan's generated quantities and reading it back is slower.
    log_likelihood = log_expit((beta @ design.x.T) * (2 * design.y - 1))
    groups = {"posterior": {"beta": beta}, "log_likelihood": {"y": log_likelihood}}
    return arviz_stats.loo(arviz_base.from_dict(groups)).elpd


def latent_slopes(table, predictors, errors, chains):
    """Seconds for four chains with latent true values, from timing `chains`, and the draws.

    `errors` names the uncertain predictors. One with an error of 0 has only gaps.
    """
    exact = [name for name in predictors if name not in errors]
    names = [*exact, *errors]
    values = table[names] - table[names].mean().mask(table[names].isin([0, 1]).all(), 0)
    x = np.column_stack([np.ones(len(table)), values.fillna(0)])
    mean, scale = np.append(-3.0, np.zeros(len(names))), np.full(len(names) + 1, 5.0)
    plain = kinreg.Design(x, table["slow"], ("intercept", *names), mean, scale)
    whitening, known = Whitening.of(plain), len(exact) + 1
    data = {"N": len(x), "P": known, "U": len(errors), "y": plain.y}
    data |= {"x": x[:, :known], "measured": x[:, known:], "prior_mean": mean, "prior_scale": scale}
    data |= {"centre": whitening.origin, "axes": whitening.axes}
    data["error"] = np.where(values[list(errors)].isna(), -1.0, list(errors.values()))
    _program("peer_latent")
    took, beta = timed(lambda: _stan_coefficients("peer_latent", data, chains, inits=0.1))
    return took * 4 / chains, pd.DataFrame(beta[:, 1:], columns=names)


def installed(package):
    """Whether a Python package is here. If not, a line says so."""
    if not find_spec(package):
        print(f"{package} is not installed, so it was skipped.")
    return bool(find_spec(package))


def as_frame(design):
    return pd.DataFrame(design.x[:, 1:], columns=design.columns[1:]).assign(slow=design.y)


def bambi_fit(design):
    import_legacy_arviz()
    import bambi

    names = design.columns[1:]
    priors = {
        name: bambi.Prior("Normal", mu=mean, sigma=scale)
        for name, mean, scale in zip(
            ("Intercept", *names), design.prior_mean, design.prior_scale, strict=True
        )
    }
    model = bambi.Model(
        "slow ~ " + (" + ".join(names) or "1"),
        as_frame(design),
        family="bernoulli",
        priors=priors,
        center_predictors=False,
    )
    draws = model.fit(
        ITERATIONS,
        ITERATIONS,
        inference_method="nutpie",
        chains=4,
        cores=kinreg.available_cores(),
        random_seed=1,
        progressbar=False,
    )
    model.compute_log_likelihood(draws)
    return model, draws


def bambi_elpd(design):
    import arviz_stats

    return arviz_stats.loo(bambi_fit(design)[1]).elpd


def kulprit_path(design):
    """The predictors in the order that projection's forward search adds them."""
    import kulprit

    projection = kulprit.ProjectionPredictive(*bambi_fit(design))
    projection.project()
    return projection[len(projection) - 1].term_names


def statsmodels_aic(design):
    from statsmodels.discrete.discrete_model import Logit

    fit = Logit(design.y, design.x).fit(disp=0, warn_convergence=False)
    return fit.aic, fit.bic


def in_r(package, table, predictors):
    """Seconds taken inside R, without its start-up, and one result; None without the package."""
    probe = ["Rscript", "-e", f"library({package})"]
    if not shutil.which("Rscript") or subprocess.run(probe, capture_output=True).returncode:
        print(f"R's {package} is not installed, so it was skipped.")
        return None
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "table.csv")
        table.to_csv(path, index=False)
        command = ["Rscript", HERE / "peers.R", path, str(CORES), package, *predictors]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return tuple(map(float, output.split()[-2:]))


def numpy_predictions(x, draws):
    """Mean and sd of each galaxy's probability, in chunks that stay in the cache."""
    mean, sd = np.empty(len(x)), np.empty(len(x))
    for start in range(0, len(x), 100):
        p = expit(x[start : start + 100] @ draws.T)
        mean[start : start + 100], sd[start : start + 100] = p.mean(axis=1), p.std(axis=1)
    return mean, sd
