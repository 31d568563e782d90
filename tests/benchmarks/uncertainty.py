"""How often intervals hold the truth in simulated surveys with errors, gaps, limits or weights.

python -m tests.benchmarks.uncertainty {errors,weights,cases} [SURVEYS] [GALAXIES]
"""

import logging
import sys

import numpy as np
import pandas as pd

import kinreg

TRUTH = pd.Series({"log_mass": 3.0, "log_sfr": -0.9, "log_sigma5": 0.0})
ERRORS = {"log_mass": "log_mass_err", "log_sfr": "log_sfr_err"}


def true_galaxies(rng, n):
    """Skewed masses, bimodal star formation, and a density that follows both but does nothing."""
    mass = 9.5 + rng.gamma(4, 0.22, n).clip(max=2.8)
    density = 1.1 * (mass - 10.4) + rng.normal(0.5, 0.6, n)
    passive = rng.logistic(size=n) < 1.5 * (mass - 10.4) + 0.8 * (density - 0.5)
    sfr = 0.6 * (mass - 10.4) + np.where(passive, rng.normal(-1.5, 0.4, n), rng.normal(0.2, 0.3, n))
    table = pd.DataFrame({"log_mass": mass, "log_sfr": sfr, "log_sigma5": density})
    eta = -1.8 + (table - [10.4, -0.6, 0.5]) @ TRUTH
    return table.assign(slow=(rng.logistic(size=n) < eta).astype(int))


def imperfect_survey(seed, n):
    """Errors that vary by galaxy, gaps that grow with density, and limits on faint rates."""
    rng = np.random.default_rng(seed)
    table = true_galaxies(rng, n)
    for column, typical in (("log_mass", 0.2), ("log_sfr", 0.3)):
        table[ERRORS[column]] = errors = typical * rng.uniform(0.5, 1.5, n)
        table[column] += errors * rng.normal(size=n)
    depth = rng.normal(-1.7, 0.3, n)
    gap = rng.logistic(size=n) < 1.5 * (table["log_sigma5"] - 0.5) - 1.8
    table["is_limit"] = (table["log_sfr"] < depth) & ~gap
    table["log_sfr"] = table["log_sfr"].clip(lower=depth).mask(gap)
    return table


def weighted_survey(seed, n, by_class=False):
    """A selection that favours massive galaxies, or slow rotators, and the weights that undo it."""
    rng = np.random.default_rng(seed)
    table = true_galaxies(rng, 20 * n)
    favour = 2.0 * table["slow"] if by_class else 1.5 * table["log_mass"].clip(upper=11.2)
    chance = np.exp(favour + rng.normal(0, 0.7, len(table)))
    chance = np.minimum(n * chance / chance.sum(), 1)
    return table.assign(weight=1 / chance)[rng.random(len(table)) < chance]


def summaries(kind, seed, n):
    """Those of the plain fit and of the one that allows for what the survey is."""
    if kind == "errors":
        table = imperfect_survey(seed, n)
        options = {"errors": ERRORS, "upper_limits": {"log_sfr": "is_limit"}, "missing": "model"}
    else:
        table, options = weighted_survey(seed, n, kind == "cases"), {"weights": "weight"}
    return {
        name: kinreg.fit(table, predictors=TRUTH.index, seed=seed, **own).summary().loc[TRUTH.index]
        for name, own in (("plain", {}), ("modelled", options))
    }


def study(kind, surveys=300, n=1000):
    """For each fit and coefficient: the mean estimate, its scatter and sd, and the coverage."""
    rows = pd.concat(
        [pd.concat(summaries(kind, seed, n), names=["fit"]) for seed in range(surveys)]
    )
    truth = TRUTH[rows.index.get_level_values(1)].to_numpy()
    rows["covered"] = (rows["q2.5"] < truth) & (truth < rows["q97.5"])
    return rows.groupby(level=[0, 1], sort=False).agg(
        mean=("mean", "mean"),
        scatter=("mean", "std"),
        sd=("sd", "mean"),
        covered=("covered", "mean"),
    )


if __name__ == "__main__":
    logging.getLogger("kinreg").setLevel(logging.ERROR)
    print(study(sys.argv[1], *map(int, sys.argv[2:])).round(3))
