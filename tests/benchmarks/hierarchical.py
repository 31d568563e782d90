"""Calibration and held-out scores of group intercepts and smooth surfaces on `native`.

python tests/benchmarks/hierarchical.py calibration [DATA_SETS]
python tests/benchmarks/hierarchical.py held-out     (needs KINREG_TEST_DATA)
python tests/benchmarks/hierarchical.py straight [DATA_SETS]
"""

import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import kstest
from sklearn.model_selection import StratifiedKFold

import kinreg
from kinreg.regression.problem import Problem
from kinreg_native import Native

PAPER = ["log_mass", "log_sfr", "log_re", "round"]
SMOOTH = ["gp(log_mass, log_sfr, log_re, ellipticity)", "round"]
TERMS = {"groups": ["a", "(1|host)"], "smooths": ["gp(a, b)"]}
QUANTITIES = ["intercept", "slope", "scale", "effect", "log likelihood"]


def ranks(kind, seed):
    """Where the truth falls among the draws, from 0 to 1, for data simulated from the prior."""
    rng = np.random.default_rng([seed, kind == "groups"])
    size = rng.choice([40, 150, 400])
    hosts = rng.permutation(np.arange(size) % rng.choice([2, 9, size // 4, size // 2]))
    table = pd.DataFrame({"a": rng.normal(size=size), "b": rng.random(size), "host": hosts})
    table["slow"] = np.arange(size) % 2
    priors = {"intercept_mean": -1, "intercept_scale": 1.5, "prior_scale": 1.5}
    design = Problem.build(table, predictors=TERMS[kind], **priors).design
    coefficients = rng.normal(design.prior_mean, design.prior_scale, (1, *design.shape))
    truth = {}
    for block in design.blocks:
        truth[block.scale_name] = np.abs(rng.normal(0, block.prior_scale, (1, 1)))
        truth[block.name] = truth[block.scale_name] * rng.normal(size=(1, 1, block.size))
    design = replace(design, y=design.family.simulate(design.eta(coefficients, truth), rng)[:, 0])
    posterior, block = Native(draws=400).fit(design, seed), design.blocks[seed % len(design.blocks)]

    def quantities(draws, parameters):
        total = design.log_likelihood(draws, parameters).sum(axis=0)
        own = parameters[block.scale_name][:, 0], parameters[block.name][:, 0, 0]
        return np.array([*draws[:, 0, :2].T, *own, total])

    below = quantities(posterior.flat, posterior.flat_parameters) < quantities(coefficients, truth)
    return (below.sum(axis=1) + rng.random(len(below))) / (below.shape[1] + 1)


def calibration(data_sets=200):
    for kind in TERMS:
        found = np.array([ranks(kind, seed) for seed in range(data_sets)])
        inside = [f"{(np.abs(found - 0.5) < level / 2).mean():.1%}" for level in (0.5, 0.95)]
        tests = [f"{kstest(column, 'uniform').pvalue:.2f}" for column in found.T]
        print(kind, "in 50%, 95%:", *inside, dict(zip(QUANTITIES, tests, strict=True)), flush=True)


def held_out(table, predictors):
    """The log score of ten folds, each predicted by a model that never saw it."""
    total = 0.0
    for train, test in StratifiedKFold(10, shuffle=True, random_state=7).split(
        table, table["slow"]
    ):
        backend = Native(draws=1000)
        fit = kinreg.fit(table.iloc[train], predictors=predictors, backend=backend, seed=1)
        p, y = fit.predict(table.iloc[test])["p_slow"], table["slow"].iloc[test]
        total += np.log(np.where(y, p, 1 - p)).sum()
    return total


def reference(survey):
    folder = Path(os.environ.get("KINREG_TEST_DATA", "../shared")) / "reference"
    return pd.read_csv(folder / f"{survey}_sample.csv")


def gains():
    for survey in ("sami", "manga"):
        table = reference(survey)
        print(survey, f"{held_out(table, SMOOTH) - held_out(table, PAPER):+.1f}", flush=True)


def straight(data_sets=10):
    """The smooth model's loss in ELPD on SAMI's galaxies, with classes from the paper's model."""
    table, losses = reference("sami"), []
    fit = kinreg.fit(table, predictors=PAPER, seed=1)
    chances = expit(fit.design.x @ fit.posterior.flat[:, 0].mean(axis=0))
    for seed in range(data_sets):
        table["slow"] = np.random.default_rng(seed).random(len(table)) < chances
        plain, smooth = (
            kinreg.fit(table, predictors=p, seed=1).score().value for p in (PAPER, SMOOTH)
        )
        losses.append(plain - smooth)
    print(np.round(losses, 1), f"mean {np.mean(losses):.1f}")


if __name__ == "__main__":
    job, *sizes = sys.argv[1:]
    {"calibration": calibration, "held-out": gains, "straight": straight}[job](*map(int, sizes))
