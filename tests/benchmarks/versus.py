"""The paper's other jobs, beside their peers."""

import numpy as np

import kinreg
from kinreg.regression.terms import model_rows
from tests.benchmarks import peers
from tests.benchmarks.galaxies import SAMI, drawn, simulated
from tests.benchmarks.timing import DATA, FOUR, NINE, beside, peak, sized, timed, warm


def criteria():
    options = {"predictors": NINE[: sized(9, 3)], "scorers": ["aic", "bic"]}
    ours, found = warm(lambda: kinreg.search(SAMI, **options))
    memory = peak()
    designs = [found.problem.with_predictors(each).design for each in found.table["predictors"]]
    theirs, values = peers.in_parallel(peers.statsmodels_aic, designs, len(designs))
    gap = np.abs(np.array(values) - found.table[["aic", "bic"]].to_numpy()).max()
    name = "512 subsets by AIC and BIC"
    beside(name, ours, memory, "statsmodels `Logit`", theirs, f"AIC within {gap:.1g}")


def fit_beside_stan(name, table, chains=4, **options):
    """One fit with LOO. Returns its time, its memory and the fit."""

    def fitted():
        fit = kinreg.fit(table, **options)
        fit.summary()  # in case any of the draws are made only when asked for
        return fit, fit.score().value

    ours, (fit, expected) = warm(fitted, repeats=3)
    memory = peak()
    theirs, elpd = peers.one_stan_fit(fit.design, chains)
    peer = "Stan" if chains == 4 else f"Stan, scaled up from {chains} chains"
    beside(name, ours, memory, peer, theirs, f"ELPD within {abs(elpd - expected):.2f}")
    return ours, memory, fit


def search_beside_stan(name, table, count, **options):
    """A search, with Stan's time scaled up from `count` subsets."""
    ours, found = warm(lambda: kinreg.search(table, **options), repeats=3)
    memory = peak()
    scores = dict(zip(found.table["predictors"], found.table["elpd_loo"], strict=True))
    subsets = drawn(list(scores), count)
    designs = [found.problem.with_predictors(subset).design for subset in subsets]
    theirs, values = peers.in_parallel(peers.whitened_elpd, designs, len(scores))
    gap = max(abs(scores[subset] - value) for subset, value in zip(subsets, values, strict=True))
    peer = f"Stan, scaled up from {len(subsets)} subsets"
    beside(name, ours, memory, peer, theirs, f"ELPD within {gap:.2f}")


def one_model():
    fit_beside_stan("the preferred model with LOO", SAMI, predictors=FOUR)


def four_classes():
    sample = kinreg.load_survey("atlas3d", path=DATA / "data" / "atlas3d")
    table = kinreg.classify(sample, "labels", column="visual_class")
    predictors = ["log_mass", "log_re", "ellipticity", "log_sigma3", "log_sigma10"][: sized(5, 2)]
    name = "32 subsets of ATLAS3D, four classes"
    search_beside_stan(name, table, 4, outcome="kinematic_class", predictors=predictors)


def lasso():
    _lasso("SAMI", SAMI, NINE[:7], {}, repeats=5)
    for rows, classes, words in [(10_000, "four", ", four classes"), (100_000, "rare", "")]:
        table, names, options = simulated(rows, classes)
        _lasso(f"{rows:,} simulated galaxies{words}", table, names[:7], options, repeats=1)


def _lasso(name, table, predictors, options, repeats):
    def path(data):
        return kinreg.lasso(data, predictors=predictors, folds=np.arange(len(data)) % 5, **options)

    path(table[:1000])
    ours, found = warm(lambda: path(table), repeats) if repeats > 1 else timed(lambda: path(table))
    outcome = table["kinematic_class"].cat.codes if options else table["slow"].astype(int)
    if run := peers.in_r(
        "glmnet", table[predictors].astype(float).assign(slow=outcome), predictors
    ):
        agreement = f"λ_1se {found.lambda_1se:.3g} and {run[1]:.3g}"
        beside(
            f"cross-validated LASSO: {name}", ours, peak(), "glmnet, on one core", run[0], agreement
        )


def predictions():
    model, rows, part = kinreg.load_model("sami-dr3"), sized(1_000_000, 1000), sized(50_000, 100)
    table = kinreg.load_survey("simulated", n=rows).table
    ours, found = warm(lambda: model.predict(table), repeats=1)
    x = np.ascontiguousarray(model_rows(model.card.terms, table[:part]).x)
    theirs, expected = timed(lambda: peers.numpy_predictions(x, model.posterior.flat[:, 0]))
    gap = np.abs(found[["p_slow", "p_slow_sd"]][:part].to_numpy().T - expected).max()
    name = "`predict`: 1,000,000 simulated galaxies × 4,000 draws"
    peer = f"NumPy, scaled from {part:,} galaxies to all the cores"
    beside(name, ours, peak(), peer, theirs * rows / part / peers.CORES, f"within {gap:.0e}")
