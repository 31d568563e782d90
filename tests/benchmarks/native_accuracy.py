"""The native backend's worst errors against long Stan runs on the SAMI sample, over six seeds.

Also whether its stated error holds on small simulated samples.

python -m tests.benchmarks.native_accuracy
"""

import json

import numpy as np
import pandas as pd

import kinreg
from kinreg_native import Native
from tests.benchmarks.timing import DATA

SEEDS = range(1, 7)
REFERENCES = {"stan_subsets.json": "slow", "stan_spin.json": "lambda_r_edge_on"}


def errors(table, outcome, model, seed):
    """In the ELPD, and the largest in the summary, in units of each parameter's sd."""
    predictors = model["predictors"]
    priors = dict.fromkeys(predictors, 5)
    fit = kinreg.fit(table, outcome=outcome, predictors=predictors, prior_scale=priors, seed=seed)
    parameters = fit.posterior.flat_parameters
    draws = np.hstack([fit.posterior.flat[:, 0], *parameters.values()])
    stan = pd.DataFrame(model["coefficients"])[[*fit.design.columns, *parameters]]
    sd, ends = stan.loc["sd"].to_numpy(), stan.loc[["q2.5", "q97.5"]].to_numpy()
    return {
        "seed": seed,
        "ELPD": abs(fit.score().value - model["elpd_loo"]),
        "mean": (abs(draws.mean(axis=0) - stan.loc["mean"]) / sd).max(),
        "sd": abs(draws.std(axis=0) / sd - 1).max(),
        "ends": (abs(np.quantile(draws, [0.025, 0.975], axis=0) - ends) / sd).max(),
    }


def scatter_over_stated_error(case):
    """Of the ELPD between seeds, on simulated galaxies that are few for their predictors."""
    rng = np.random.default_rng(case)
    size = rng.integers(2, 9)
    x = rng.normal(size=(int(size * rng.uniform(4, 14)), size))
    x[:, 0] = 1
    if case % 2:
        x[:, -1] = x[:, -1] > 0.5
    eta = x @ np.append(rng.choice([0, -2, -3.5]), rng.normal(0, 0.8, size - 1))
    priors = np.append(-3.0, np.zeros(size - 1)), np.full(size, 5.0)
    design = kinreg.Design(x, rng.logistic(size=len(x)) < eta, tuple("abcdefgh"[:size]), *priors)
    found = [Native().loo(design, 100 * seed) for seed in SEEDS]
    variance = np.var([loo.pointwise.sum() for loo in found], ddof=1)
    return np.sqrt(variance / np.mean([loo.mcse**2 for loo in found]))


if __name__ == "__main__":
    sami = pd.read_csv(DATA / "reference" / "sami_sample.csv")
    for name, outcome in REFERENCES.items():
        models = json.loads((DATA / "reference" / name).read_text())
        found = pd.DataFrame(errors(sami, outcome, m, seed) for m in models for seed in SEEDS)
        rms = (found["ELPD"] ** 2).groupby(found.pop("seed")).mean().max() ** 0.5
        print(name, found.max().round(3).to_dict(), f"ELPD rms {rms:.3f}")
    ratios = [scatter_over_stated_error(case) for case in range(24)]
    print(f"scatter over stated error, rms: {np.sqrt(np.mean(np.square(ratios))):.2f}")
