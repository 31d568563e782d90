"""Every kind of model at ten times SAMI's size, through each method that users call."""

import numpy as np
import pandas as pd

import kinreg
from tests.benchmarks.timing import ERRORS, FOUR, row, seconds, sized, timed

MODELS = {
    "logistic": {},
    "probit": {"family": "probit"},
    "four classes": {"outcome": "band"},
    "four classes in order": {"outcome": "band", "family": "ordinal"},
    "λ": {"outcome": "lambda_r"},
    "40 groups": {"predictors": [*FOUR, "(1|host)"]},
    "a smooth of three inputs": {"predictors": ["gp(log_mass, log_sfr, log_re)", "round"]},
    "errors in mass and SFR": {"errors": ERRORS},
    "gaps in a fifth of a column": {"predictors": [*FOUR, "gappy"], "missing": "model"},
    "weights": {"weights": "uneven"},
    "probabilistic labels": {"outcome": "p_slow"},
}


def galaxies(n, seed):
    table = kinreg.classify(kinreg.load_survey("simulated", n=n, seed=seed, hosts=40))
    rng = np.random.default_rng(seed)
    return table.assign(
        band=pd.cut(table["lambda_r"], [-1, 0.2, 0.4, 0.6, 2], labels=list("abcd")),
        uneven=rng.lognormal(0, 0.5, n),
        gappy=table["log_sigma5"].mask(rng.random(n) < 0.2),
        p_slow=table["true_p_slow"],
    )


def times(options, training, other):
    described = {name: options[name] for name in ("errors", "missing") if name in options}
    took, fit = timed(lambda: kinreg.fit(training, **{"predictors": FOUR} | options))
    calls = [fit.score, fit.check]
    calls += [lambda: fit.predict(other, **described), lambda: fit.validate(other, **described)]
    return [took, *(timed(call)[0] for call in calls)]


def tenfold():
    small, large = galaxies(400, 0), [galaxies(sized(15_000, 400), seed) for seed in (1, 2)]
    for name, options in MODELS.items():
        times(options, small, small)
        row(name, *map(seconds, times(options, *large)))
