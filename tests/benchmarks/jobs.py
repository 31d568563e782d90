"""Jobs that run in a fresh process, on simulated galaxies. Each prints the seconds it took."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import kinreg
from kinreg.tables import write_chunks
from tests.benchmarks.timing import DATA, NINE, timed

FOUR = ["log_mass", "log_sfr", "log_re", "round"]


def galaxies(rows, extra=0, classes="rare"):
    """A classified table, and the names of its nine predictors and of `extra` correlated ones."""
    sample = kinreg.load_survey("simulated", n=int(rows), seed=11)
    edges = {"balanced": [0.45], "four": [0.2, 0.4, 0.6]}.get(classes)
    table = kinreg.classify(
        sample, {"name": "lambda_bands", "edges": edges} if edges else "cappellari2016"
    )
    if classes == "balanced":
        table["slow"] = table.pop("kinematic_class").cat.codes == 0
    rng = np.random.default_rng(3)
    names = [f"x{i}" for i in range(extra)]
    for name in names:
        table[name] = 0.5 * table["log_mass"] + rng.normal(size=len(table))
    return table, [*FOUR, *(name for name in NINE if name not in FOUR), *names]


def sami_search():
    table = pd.read_csv(DATA / "reference" / "sami_sample.csv")
    return timed(lambda: kinreg.search(table, predictors=NINE))[0]


def search(rows, predictors, classes="rare"):
    table, names = galaxies(rows, max(0, int(predictors) - 9), classes)
    options = {"outcome": "kinematic_class" if classes == "four" else "slow"}
    kinreg.search(table[:300], predictors=names[:2], **options)
    took, found = timed(
        lambda: kinreg.search(table, predictors=names[: int(predictors)], **options)
    )
    assert found.failed.empty
    assert found.table["elpd_loo_diff_se"].notna().all()
    return took


def features(rows, classes):
    """Seconds for a fit with LOO, then predict, fraction, check and the LASSO."""
    table, names = galaxies(rows, 0, classes)
    outcome = "kinematic_class" if classes == "four" else "slow"
    for data in (table[:300], table):  # the first pass only loads compiled code
        took, fit = timed(lambda data=data: kinreg.fit(data, outcome=outcome, predictors=FOUR))
        times = [took + timed(fit.score)[0]]
        times += [timed(lambda f=f, data=data: f(data))[0] for f in (fit.predict, fit.fraction)]
        times.append(timed(fit.check)[0])
        if classes != "four":
            times.append(timed(lambda data=data: kinreg.lasso(data, predictors=names[:7]))[0])
    return " ".join(map(str, times))


def fit(rows):
    table, _ = galaxies(rows)
    return timed(lambda: kinreg.fit(table, predictors=FOUR).score())[0]


def predict(rows):
    table, model = galaxies(rows)[0], kinreg.load_model("sami-dr3")
    return timed(lambda: model.predict(table))[0]


def analyses():
    """The five analyses at their defaults, on the real SAMI tables."""
    folder, on = DATA / "data" / "sami", {"enabled": True}
    settings = kinreg.Settings(
        survey={"name": "sami", "path": folder, "sfr_table": folder / "sfr.csv"},
        search={"predictors": NINE},
        model={"predictors": FOUR},
        **dict.fromkeys(["selection", "averaging", "robustness", "critical_mass"], on),
    )
    return timed(lambda: kinreg.run(settings))[0]


def write_catalogue(path, rows):
    columns = ["id", "log_mass", "log_sfr", "log_re", "ellipticity"]
    piece = kinreg.load_survey("simulated", n=min(int(rows), 1_000_000)).table[columns].round(5)
    return timed(lambda: write_chunks([piece] * (int(rows) // len(piece)), Path(path)))[0]


if __name__ == "__main__":
    print(globals()[sys.argv[1]](*sys.argv[2:]))
