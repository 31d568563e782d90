"""The same jobs done without kinreg. Each gets kinreg's design, so its priors and centring."""

import logging
import os
import shutil
import subprocess
import tempfile
import warnings
from functools import cache
from pathlib import Path

import arviz as az
import bambi
import cmdstanpy
import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.special import expit, log_expit, log_softmax

import kinreg
from kinreg_stan.installation import find_cmdstan

HERE = Path(__file__).parent
CORES = kinreg.available_cores()
SCRATCH = tempfile.TemporaryDirectory()

warnings.simplefilter("ignore")
for noisy in ("cmdstanpy", "pymc", "bambi"):
    logging.getLogger(noisy).disabled = True


@cache
def stan_program(name):
    cmdstan = find_cmdstan()
    os.environ.update(cmdstan.build_environment())
    cmdstanpy.set_cmdstan_path(str(cmdstan.folder))
    return cmdstanpy.CmdStanModel(stan_file=shutil.copy(HERE / f"{name}.stan", SCRATCH.name))


def stan_elpd(design, metric):
    """CmdStan, 4 × (1000 + 1000), then arviz.loo."""
    (n, p), k = design.x.shape, len(design.classes)
    data = {"N": n, "P": p, "K": k, "x": design.x, "y": design.y + (k > 2)}
    data |= {"prior_mean": design.prior_mean, "prior_scale": design.prior_scale}
    program = stan_program("peer" if k == 2 else "peer_classes")
    run = program.sample(
        data, chains=4, parallel_chains=CORES, seed=1, metric=metric, show_progress=False
    )
    beta = run.stan_variable("beta")
    # In NumPy: writing it from Stan's generated quantities and reading it back is slower.
    if k == 2:
        log_likelihood = log_expit((beta @ design.x.T) * (2 * design.y - 1))
    else:
        eta = np.pad(design.x @ beta, [(0, 0), (0, 0), (1, 0)])
        log_likelihood = log_softmax(eta, axis=2)[:, np.arange(n), design.y]
    groups = {
        "posterior": {"beta": beta.reshape(4, 1000, -1)},
        "log_likelihood": {"y": log_likelihood.reshape(4, 1000, n)},
    }
    return az.loo(az.from_dict(groups)).elpd


def as_frame(design):
    return pd.DataFrame(design.x[:, 1:], columns=design.columns[1:]).assign(slow=design.y)


def bambi_fit(design):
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
        1000,
        1000,
        inference_method="nutpie",
        chains=4,
        cores=CORES,
        random_seed=1,
        progressbar=False,
    )
    model.compute_log_likelihood(draws)
    return model, draws


def bambi_elpd(design):
    return az.loo(bambi_fit(design)[1]).elpd


def kulprit_path(design):
    """The predictors in the order that projection's forward search adds them."""
    import kulprit

    projection = kulprit.ProjectionPredictive(*bambi_fit(design))
    projection.project()
    return projection[len(projection) - 1].term_names


def statsmodels_aic(design):
    fit = sm.Logit(design.y, design.x).fit(disp=0)
    return fit.aic, fit.bic


def in_r(package, design):
    """Seconds taken inside R, without its start-up, and the result; None without the package."""
    probe = ["Rscript", "-e", f"library({package})"]
    if not shutil.which("Rscript") or subprocess.run(probe, capture_output=True).returncode:
        return None
    table = Path(SCRATCH.name, "table.csv")
    as_frame(design).to_csv(table, index=False)
    command = ["Rscript", HERE / "peers.R", table, str(CORES), package, *design.columns[1:]]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return tuple(map(float, output.split()[-2:]))


def numpy_predictions(x, draws):
    """Mean and sd of each galaxy's probability, in chunks that stay in the cache."""
    mean, sd = np.empty(len(x)), np.empty(len(x))
    for start in range(0, len(x), 100):
        p = expit(x[start : start + 100] @ draws.T)
        mean[start : start + 100], sd[start : start + 100] = p.mean(axis=1), p.std(axis=1)
    return mean, sd
