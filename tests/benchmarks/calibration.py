"""Simulation-based calibration of the native backend (Talts et al. 2018; Modrák et al. 2023).

Coefficients drawn from the prior make a simulated data set, which is then fitted. If the
posteriors are right, the true values rank uniformly among the draws, also within any group of
data sets chosen by looking at the data alone.

    python -m tests.benchmarks.calibration [DATA_SETS]
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import kstest

from kinreg import Backend, Design, map_threads
from kinreg.interfaces.logistic import Logistic
from kinreg.numerics import constrain, free_priors, maximise_likelihood
from kinreg_families import Beta, Ordinal, Probit
from kinreg_multinomial import Multinomial
from kinreg_native import Native

QUANTITIES = ["intercept", "slope", "parameter", "log likelihood"]
FAMILIES = {
    "logistic": (Logistic(), 2),
    "multinomial": (Multinomial(), 4),
    "probit": (Probit(), 2),
    "ordinal": (Ordinal(), 4),
    "beta": (Beta(), 0),
}
SHARES = [0.45, 0.15, 0.1, 0.1, 0.2]


def simulate(seed: int) -> tuple[Design, np.ndarray, dict[str, np.ndarray]]:
    """A data set of random family, size, rarity and signal, and the one draw that made it."""
    rng = np.random.default_rng(seed)
    family, classes = FAMILIES[rng.choice(list(FAMILIES), p=SHARES)]
    galaxies = round(10 ** rng.uniform(1, 3.3 if family.is_softmax else 2.7))
    x = rng.normal(size=(galaxies, rng.integers(2, 8 if classes == 2 else 5)))
    x[:, 0] = 1
    if rng.random() < 0.5:
        x[:, -1] = x[:, -1] > 0  # a flag, which often separates the classes in part
    mean, scale = np.zeros(x.shape[1]), np.full(x.shape[1], 0.5)
    if family.is_softmax:
        mean[0], scale[:] = rng.choice([0, -3, -5]), rng.choice([0.5, 2.0, 5.0])
    elif classes:
        mean[0], scale[:] = rng.choice([0, -1.7]), rng.choice([0.5, 2.0])
    columns = tuple(f"x{j}" for j in range(len(mean)))
    design = Design(x, np.zeros(galaxies), columns, mean, scale, tuple("abcd"[:classes]), family)
    truth = rng.normal(mean, scale, (1, *design.shape))
    parameters = constrain(design, rng.normal(*free_priors(design))[None])
    if rng.random() < 0.2:  # each galaxy's true row hides among three others
        rows = np.repeat(x, 4, axis=0)
        rows[:, 1] += rng.normal(0, 0.5, len(rows))
        design = replace(design, x=rows, starts=np.arange(0, len(rows) + 1, 4))
    eta = design.eta(truth, parameters)[:, :: len(design.x) // galaxies]
    y = family.simulate(eta, rng, **family.keywords(design.classes, parameters))[:, 0]
    if not classes and min(y.min(), 1 - y.max()) < 1e-12:
        # Floats cannot hold such outcomes. To choose by the data alone leaves the ranks uniform.
        return simulate(rng.integers(2**32))
    return replace(design, y=y), truth, parameters


def calibrate(backend: Backend, data_sets: int) -> pd.DataFrame:
    """A row for each data set: what it is like, and the ranks of the truth, from 0 to 1."""

    def one(seed: int) -> dict[str, object]:
        design, truth, true_parameters = simulate(seed)
        posterior = backend.fit(design, seed)
        draws = np.concatenate([truth, posterior.flat])
        parameters = {
            name: np.concatenate([true_parameters[name], values])
            for name, values in posterior.flat_parameters.items()
        }
        few = {name: values[:201] for name, values in parameters.items()}
        values = {
            "intercept": draws[:, -1, 0],
            "slope": draws[:, -1, -1],
            "log likelihood": design.log_likelihood(draws[:201], few).sum(axis=0),
        }
        if parameters:
            values["parameter"] = np.hstack(list(parameters.values()))[:, -1]
        jitter = np.random.default_rng([seed, 1]).random()  # makes whole ranks continuous
        counts = (
            np.bincount(design.y, minlength=len(design.classes)) if design.classes else [np.nan]
        )
        plain = design.classes and design.starts is None
        return {
            "family": design.family.name,
            "galaxies": design.galaxies,
            "rows": design.starts is not None,
            "rarest": min(counts),
            "separated": bool(plain and maximise_likelihood(design).log_likelihood > -1e-3),
            "method": posterior.diagnostics.get("method"),
            "parameter": np.nan,
            **{name: ((v < v[0]).sum() + jitter) / len(v) for name, v in values.items()},
        }

    return pd.DataFrame(map_threads(one, range(data_sets)))


def summarise(results: pd.DataFrame) -> pd.DataFrame:
    """For each group: how often intervals hold the truth, and p-values for uniform ranks."""
    groups = {
        "all": results,
        "under 100 galaxies": results.query("galaxies < 100"),
        "500 galaxies or more": results.query("galaxies >= 500"),
        "a class of 2 galaxies or fewer": results.query("rarest <= 2"),
        "completely separated": results.query("separated"),
        **{name: results[results["family"] == name] for name in FAMILIES},
        "possible rows": results.query("rows"),
        "fitted by chains": results.query("method == 'hamiltonian'"),
    }
    rows = {}
    for name, group in groups.items():
        if len(group):
            distances = np.abs(group[["intercept", "slope"]].to_numpy() - 0.5)
            rows[name] = {
                "data sets": len(group),
                "in 50%": (distances < 0.25).mean(),
                "in 95%": (distances < 0.475).mean(),
                **{
                    f"p, {key}": kstest(group[key].dropna(), "uniform").pvalue
                    for key in QUANTITIES
                    if group[key].notna().any()
                },
            }
    return pd.DataFrame.from_dict(rows, orient="index")


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 1200
    print(summarise(calibrate(Native(), count)).to_string(float_format="%.3f"))
