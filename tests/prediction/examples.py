"""Simulated galaxies, models of them, and the plain NumPy that predictions must agree with."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.special import softmax

import kinreg
from kinreg.catalogue import MARK
from kinreg.regression.terms import design_matrix

PREDICTORS = ("log_mass", "log_sfr", "log_re", "round")
CLASSES = ("disc", "lenticular", "spheroid")
TERMS = ("bs(log_mass, df=4)", "cr(log_sfr, df=3)", "C(field)", "log_re", "round", "log_re:round")


def galaxies(n=1500, seed=0, selection="sami"):
    """With `slow`, a `field`, and a three-way `shape` from a known softmax of mass."""
    table = kinreg.classify(kinreg.load_survey("simulated", n=n, seed=seed, selection=selection))
    rng = np.random.default_rng(seed)
    log_odds = np.outer(table["log_mass"] - 10.5, [0, 1, 2.5]) + np.array([0, -0.3, -1])
    shape = (log_odds + rng.gumbel(size=log_odds.shape)).argmax(axis=1)
    return table.assign(
        shape=pd.Categorical.from_codes(shape, CLASSES), field=rng.choice(["G09", "G12", "=G15"], n)
    )


@cache
def fitted(kind="logistic", draws=4000):
    options = {
        "logistic": {},
        "terms": {"predictors": TERMS},
        "several": {"outcome": "shape", "family": "multinomial"},
        "separated": {"backend": "statsmodels"},
        "likelihood": {"backend": "statsmodels", "predictors": PREDICTORS[:3]},
        "intercept": {"predictors": ()},
    }[kind]
    backend = {"name": options.pop("backend", "native"), "draws": draws}
    return kinreg.fit(galaxies(), **{"predictors": PREDICTORS} | options, backend=backend, seed=1)


def plain_probabilities(model, table):
    """(classes, galaxies, draws) in double precision."""
    eta = design_matrix(model.card.terms, table) @ model.posterior.flat.transpose(1, 2, 0)
    return softmax(np.concatenate([np.zeros_like(eta[:1]), eta]), axis=0)


def bare(table):
    """A table that declares nothing about itself, as a user's own does."""
    table = table.drop(columns=MARK, errors="ignore")
    table.attrs = {}
    return table
