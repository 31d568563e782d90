"""kinreg beside its peers, on the same jobs in the same run."""

import itertools
import json
import sys

import numpy as np
import pandas as pd

import kinreg
from kinreg.regression.problem import Problem
from kinreg.regression.terms import design_matrix
from kinreg.selection.exhaustive import search_subsets
from kinreg.selection.subsets import list_subsets
from tests.benchmarks import peers
from tests.benchmarks.timing import DATA, NINE, header, ratio, row, seconds, timed, warm

SAMI = pd.read_csv(DATA / "reference" / "sami_sample.csv")
PROBLEM = Problem.build(SAMI, predictors=NINE)
SUBSETS = list_subsets(PROBLEM.terms)
REFERENCE = {
    frozenset(model["predictors"]): model
    for model in json.loads((DATA / "reference" / "stan_subsets.json").read_text())
}


def drawn(subsets, count):
    return [subsets[i] for i in np.random.default_rng(0).choice(len(subsets), count, replace=False)]


# Four from each quarter of the search; the first quarter is what the reference covers.
TIMED = [
    (*subset, *extra)
    for subset, extra in zip(
        drawn([s for s in SUBSETS if frozenset(s) in REFERENCE], 16),
        itertools.cycle([(), ("log_age",), ("metallicity",), ("log_age", "metallicity")]),
    )
]


def errors(subsets, values, score="elpd_loo"):
    pairs = zip(map(frozenset, subsets), values, strict=True)
    return np.array([value - REFERENCE[s][score] for s, value in pairs if s in REFERENCE])


def accuracy(subsets, values, score="elpd_loo"):
    found = errors(subsets, values, score)
    return f"{np.abs(found).max():.3f} ({len(found)} models)"


def scaled(fit_one, subsets=TIMED, problem=PROBLEM, total=512):
    """Seconds for `total` subsets, from timing a few after one to warm up; and their results."""
    designs = [problem.with_predictors(subset).design for subset in subsets]
    fit_one(designs[0])
    took, values = timed(lambda: [fit_one(design) for design in designs])
    return took * total / len(subsets), values


def search():
    ours, found = warm(lambda: kinreg.search(SAMI, predictors=NINE))
    table = found.table
    elpd = errors(table["predictors"], table["elpd_loo"])
    criteria = [errors(table["predictors"], table[name], name) for name in ("aic", "bic")]
    # A time counts only if the accuracy bounds hold in the same run.
    assert np.abs(elpd).max() < 0.25
    assert np.sqrt(np.mean(elpd**2)) < 0.1
    assert np.abs(criteria).max() < 0.02

    def report(name, took, error):
        row(name, seconds(took), ratio(took / ours), error)
        return took

    def through(backend):
        search_subsets(PROBLEM, TIMED[:4], backend=backend, seed=1)
        took, result = timed(lambda: search_subsets(PROBLEM, TIMED, backend=backend).table)
        error = accuracy(result["predictors"], result["elpd_loo"])
        return report(f"kinreg, `{backend}`", took * 512 / len(TIMED), error)

    def peer(name, fit_one, subsets=TIMED):
        took, values = scaled(fit_one, subsets)
        return report(name, took, accuracy(subsets, values))

    header("512 subsets of the SAMI sample", "time", "against `native`", "largest ELPD error")
    report("**kinreg, `native`**", ours, accuracy(table["predictors"], table["elpd_loo"]))
    stan, pymc = through("stan"), through("pymc")
    peer("tuned Stan (dense metric) + `arviz.loo`", lambda d: peers.stan_elpd(d, "dense_e"))
    recipe = peer("the paper's recipe: Stan + `arviz.loo`", lambda d: peers.stan_elpd(d, "diag_e"))
    bambi = peer("Bambi with nutpie + `arviz.loo`", peers.bambi_elpd, TIMED[:8])
    runs = [peers.in_r("rstanarm", PROBLEM.with_predictors(s).design) for s in TIMED[:4]]
    if all(runs):
        times, values = zip(*runs, strict=True)
        report("rstanarm + loo", np.mean(times) * 512, accuracy(TIMED[:4], values))
    took, order = timed(lambda: peers.kulprit_path(PROBLEM.design))
    report(
        "kulprit (one forward path, not all subsets)", took, f"adds {', '.join(order[:3])} first"
    )
    print(
        f"\n`native`'s rms ELPD error is {np.sqrt(np.mean(elpd**2)):.3f}, and its largest in AIC "
        f"or BIC {np.abs(criteria).max():.4f}. A search through `stan` is {ratio(recipe / stan)} "
        f"faster than the paper's recipe, and one through `pymc` {ratio(bambi / pymc)} faster "
        "than Bambi."
    )


def others():
    header("job", "kinreg", "peer", "peer's time", "kinreg's lead", "agreement")
    for job in (_criteria, _one_model, _lasso, _four_classes, _predictions):
        for name, ours, peer, theirs, agreement in job():
            row(name, seconds(ours), peer, seconds(theirs), ratio(theirs / ours), agreement)


def _criteria():
    ours, found = warm(lambda: kinreg.search(SAMI, predictors=NINE, scorers=["aic", "bic"]))
    subsets = list(found.table["predictors"])
    theirs, values = scaled(peers.statsmodels_aic, subsets)
    gap = np.abs(np.array(values) - found.table[["aic", "bic"]].to_numpy()).max()
    yield "512 subsets by AIC and BIC", ours, "statsmodels `Logit`", theirs, f"AIC within {gap:.1g}"


def _one_model():
    four = ("log_mass", "log_sfr", "log_re", "round")
    ours, score = warm(lambda: kinreg.fit(SAMI, predictors=four).score())
    theirs, (elpd,) = scaled(lambda design: peers.stan_elpd(design, "dense_e"), [four], total=1)
    agreement = f"ELPD within {abs(elpd - score.value):.2f}"
    yield "the preferred model with LOO", ours, "tuned Stan + `arviz.loo`", theirs, agreement


def _lasso():
    folds = np.arange(len(SAMI)) % 5
    ours, path = warm(lambda: kinreg.lasso(SAMI, predictors=NINE[:7], folds=folds))
    if run := peers.in_r("glmnet", PROBLEM.with_predictors(NINE[:7]).design):
        agreement = f"λ_1se {path.lambda_1se:.4f} and {run[1]:.4f}"
        yield "cross-validated LASSO", ours, "glmnet", run[0], agreement


def _four_classes():
    sample = kinreg.load_survey("atlas3d", path=DATA / "data" / "atlas3d")
    table = kinreg.classify(sample, "labels", column="visual_class")
    predictors = ["log_mass", "log_re", "ellipticity", "log_sigma3", "log_sigma10"]
    options = {"outcome": "kinematic_class", "predictors": predictors}
    ours, found = warm(lambda: kinreg.search(table, **options))
    scores = dict(zip(found.table["predictors"], found.table["elpd_loo"], strict=True))
    subsets = drawn(list(scores), 8)
    theirs, values = scaled(
        lambda design: peers.stan_elpd(design, "dense_e"), subsets, found.problem, len(scores)
    )
    gap = max(abs(scores[subset] - value) for subset, value in zip(subsets, values, strict=True))
    name = f"{len(scores)} subsets of ATLAS3D, four classes"
    yield name, ours, "tuned Stan + `arviz.loo`", theirs, f"ELPD within {gap:.2f}"


def _predictions():
    model = kinreg.load_model("sami-dr3")
    table = kinreg.load_survey("simulated", n=1_000_000).table
    ours, found = warm(lambda: model.predict(table), repeats=3)
    x, draws = design_matrix(model.card.terms, table), model.posterior.flat[:, 0]
    theirs, expected = timed(lambda: peers.numpy_predictions(np.ascontiguousarray(x), draws))
    gap = np.abs(found[["p_slow", "p_slow_sd"]].to_numpy().T - expected).max()
    name = "1,000,000 simulated galaxies × 4,000 draws"
    yield name, ours, "chunked NumPy with `expit`", theirs, f"within {gap:.0e}"


if __name__ == "__main__":
    globals()[sys.argv[1]]()
