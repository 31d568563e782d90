"""The native backend's worst errors against long Stan runs on the SAMI sample, over six seeds.

python -m tests.benchmarks.native_accuracy
"""

import json

import numpy as np
import pandas as pd

import kinreg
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


if __name__ == "__main__":
    sami = pd.read_csv(DATA / "reference" / "sami_sample.csv")
    for name, outcome in REFERENCES.items():
        models = json.loads((DATA / "reference" / name).read_text())
        found = pd.DataFrame(errors(sami, outcome, m, seed) for m in models for seed in SEEDS)
        rms = (found["ELPD"] ** 2).groupby(found.pop("seed")).mean().max() ** 0.5
        print(name, found.max().round(3).to_dict(), f"ELPD rms {rms:.3f}")
