"""The search of 512 subsets on SAMI, by kinreg and by every other route."""

import numpy as np

import kinreg
from kinreg.regression.problem import Problem
from tests.benchmarks import peers, plain_numpy
from tests.benchmarks.galaxies import SAMI, drawn, references
from tests.benchmarks.timing import NINE, ratio, row, seconds, sized, timed, warm

PREDICTORS = NINE[: sized(9, 4)]
OPTIONS = {"predictors": PREDICTORS, "prior_scale": 5}  # the priors of the reference runs
PROBLEM = Problem.build(SAMI, **OPTIONS)
REFERENCE = references("subsets")
SEEDS = sized(6, 1)


def search(seed=0):
    return kinreg.search(SAMI, seed=seed, **OPTIONS).table


def errors(subsets, values, score="elpd_loo"):
    pairs = zip(map(frozenset, subsets), values, strict=True)
    return np.abs([value - REFERENCE[s][score] for s, value in pairs if s in REFERENCE])


def report(name, took, ours, subsets, values):
    found = errors(subsets, values)
    accuracy = f"{found.max():.3f} ({len(found)} models)" if len(found) else "–"
    row(name, seconds(took), ratio(took / ours), accuracy)
    return took


def scaled(name, ours, subsets, count, work, *arguments):
    """The time for all `subsets`, from `count` of them."""
    sample = drawn(subsets, count)
    designs = [PROBLEM.with_predictors(subset).design for subset in sample]
    took, values = peers.in_parallel(work, designs, len(subsets), *arguments)
    return report(f"{name}; scaled up from {len(sample)} subsets", took, ours, sample, values)


def headline():
    ours, table = warm(search, repeats=9)
    with kinreg.limit_cores(1):
        alone, _ = warm(search)
    # A time counts only if the accuracy bounds hold in the same run.
    tables = [search(seed) for seed in range(1, SEEDS + 1)]
    elpd = np.array([errors(each["predictors"], each["elpd_loo"]) for each in tables])
    rms = np.sqrt(np.mean(elpd**2, axis=1)).max()
    criteria = max(errors(table["predictors"], table[name], name).max() for name in ("aic", "bic"))
    assert elpd.max() < 0.25
    assert rms < 0.1
    assert criteria < 0.02

    accuracy = f"{elpd.max():.3f} ({elpd.shape[1]} models, {SEEDS} seeds)"
    row("**kinreg, `native`**", seconds(ours), "1×", accuracy)
    row("the same on one core", seconds(alone), f"{alone / ours:.2f}×", "the same")
    subsets = list(table["predictors"])
    numpy = scaled("its method in plain NumPy", ours, subsets, 128, plain_numpy.elpd)
    stan = min(
        scaled("Stan, whitened as in the `stan` backend", ours, subsets, 12, peers.whitened_elpd),
        scaled("Stan by hand, dense metric", ours, subsets, 12, peers.dense_elpd),
    )
    print(
        f"`native` is **{ratio(stan / ours)}** faster than the faster of these two Stan routes, "
        "which compile once, run a subset on each core and use kinreg's own LOO. The method gives "
        f"{ratio(stan / numpy)} of that, and the compiled kernels {ratio(numpy / ours)}. "
        f"{peers.CORES} cores are {alone / ours:.2f}× as fast as one. The largest error in AIC or "
        f"BIC is {criteria:.4f}."
    )


def samplers():
    ours, table = warm(search, repeats=9)
    subsets = list(table["predictors"])
    scaled("PyMC, whitened as in the `pymc` backend", ours, subsets, 8, peers.whitened_elpd, "pymc")
    scaled("the paper's recipe: Stan and ArviZ's LOO", ours, subsets, 4, peers.recipe_elpd)
    if peers.installed("bambi"):
        scaled("Bambi with nutpie, and ArviZ's LOO", ours, subsets, 4, peers.bambi_elpd)
    sample, runs = drawn(subsets, 2), []
    for subset in sample:
        design = PROBLEM.with_predictors(subset).design
        if not (run := peers.in_r("rstanarm", peers.as_frame(design), design.columns[1:])):
            break
        runs.append(run)
    else:
        times, values = zip(*runs, strict=True)
        name = "rstanarm and loo; scaled up from 2 subsets"
        report(name, np.mean(times) * len(subsets), ours, sample, values)
    if peers.installed("kulprit"):
        took, order = timed(lambda: peers.kulprit_path(PROBLEM.design))
        name = "kulprit: one forward path, not all subsets"
        row(name, seconds(took), ratio(took / ours), f"adds {', '.join(order[:3])} first")
