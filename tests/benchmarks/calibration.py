"""Simulation-based calibration of the native backend (Talts et al. 2018; Modrák et al. 2023).

Coefficients drawn from the prior make a simulated data set, which is then fitted. If the
posteriors are right, the true values rank uniformly among the draws, also within any group of
data sets chosen by looking at the data alone.

    python tests/benchmarks/calibration.py [DATA_SETS]
"""

import sys

import numpy as np
import pandas as pd
from scipy.stats import kstest

from kinreg import Backend, Design, map_threads
from kinreg.interfaces.logistic import Logistic
from kinreg.numerics import maximise_likelihood
from kinreg_multinomial import Multinomial
from kinreg_native import Native

QUANTITIES = ["intercept", "slope", "log likelihood"]


def simulate(seed: int) -> tuple[Design, np.ndarray]:
    """A data set of random size, rarity and signal, and the coefficients that made it."""
    rng = np.random.default_rng(seed)
    galaxies = round(10 ** rng.uniform(1, 3.3))
    classes = ("a", "b", "c", "d") if rng.random() < 0.2 else ("a", "b")
    x = rng.normal(size=(galaxies, rng.integers(2, 8 if len(classes) == 2 else 5)))
    x[:, 0] = 1
    if rng.random() < 0.5:
        x[:, -1] = x[:, -1] > 0  # a flag, which often separates the classes in part
    mean = np.zeros(x.shape[1])
    mean[0] = rng.choice([0, -3, -5])
    scale = np.full(x.shape[1], rng.choice([0.5, 2.0, 5.0]))
    truth = rng.normal(mean, scale, (len(classes) - 1, len(mean)))
    eta = np.column_stack([np.zeros(galaxies), x @ truth.T])
    y = (eta + rng.gumbel(size=eta.shape)).argmax(axis=1)
    columns = tuple(f"x{j}" for j in range(len(mean)))
    family = Logistic() if len(classes) == 2 else Multinomial()
    return Design(x, y, columns, mean, scale, classes, family), truth


def calibrate(backend: Backend, data_sets: int) -> pd.DataFrame:
    """A row for each data set: what it is like, and the ranks of the truth, from 0 to 1."""

    def one(seed: int) -> dict[str, object]:
        design, truth = simulate(seed)
        posterior = backend.fit(design, seed)
        draws = np.concatenate([truth[None], posterior.flat])
        log_likelihood = design.log_likelihood(draws[:201]).sum(axis=0)
        values = (draws[:, -1, 0], draws[:, -1, -1], log_likelihood)
        jitter = np.random.default_rng([seed, 1]).random()  # makes whole ranks continuous
        ranks = [((value < value[0]).sum() + jitter) / len(value) for value in values]
        return {
            "galaxies": len(design.y),
            "classes": len(design.classes),
            "rarest": np.bincount(design.y, minlength=len(design.classes)).min(),
            "separated": maximise_likelihood(design).log_likelihood > -1e-3,
            "method": posterior.diagnostics.get("method"),
            **dict(zip(QUANTITIES, ranks, strict=True)),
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
        "four classes": results.query("classes == 4"),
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
                **{f"p, {key}": kstest(group[key], "uniform").pvalue for key in QUANTITIES},
            }
    return pd.DataFrame.from_dict(rows, orient="index")


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 1200
    print(summarise(calibrate(Native(), count)).to_string(float_format="%.3f"))
