"""The galaxies that the jobs work on."""

import json

import numpy as np
import pandas as pd

import kinreg
from tests.benchmarks.timing import DATA, FOUR, NINE, sized

SAMI = pd.read_csv(DATA / "reference" / "sami_sample.csv")
WITH_GAPS = pd.read_csv(DATA / "reference" / "sami_all.csv").dropna(subset="log_sigma5")
"""The 1,732 SAMI galaxies that have a density, with their hosts. 246 have no SFR."""


def references(name):
    """Long Stan runs, by their set of predictors."""
    models = json.loads((DATA / "reference" / f"stan_{name}.json").read_text())
    return {frozenset(model["predictors"]): model for model in models}


def drawn(subsets, count):
    """A seeded random sample, spread evenly over the subsets' sizes."""
    rng = np.random.default_rng(0)
    ordered = sorted((subsets[i] for i in rng.permutation(len(subsets))), key=len)
    count = sized(count, 2)
    return [ordered[int((i + 0.5) * len(ordered) / count)] for i in range(count)]


def simulated(rows, classes="rare", extra=0):
    """A table, nine predictors and `extra` correlated ones, and the keywords for its outcome."""
    sample = kinreg.load_survey("simulated", n=sized(rows, min(rows, 600)), seed=11)
    edges = {"balanced": [0.45], "four": [0.2, 0.4, 0.6]}.get(classes)
    table = kinreg.classify(
        sample, {"name": "lambda_bands", "edges": edges} if edges else "cappellari2016"
    )
    options = {}
    if classes == "balanced":
        table["slow"] = table.pop("kinematic_class").cat.codes == 0
    elif classes == "four":
        options = {"outcome": "kinematic_class", "family": "multinomial"}
    rng = np.random.default_rng(3)
    names = [f"x{i}" for i in range(extra)]
    for name in names:
        table[name] = 0.5 * table["log_mass"] + rng.normal(size=len(table))
    return table, [*FOUR, *(name for name in NINE if name not in FOUR), *names], options
