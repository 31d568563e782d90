"""Large and awkward jobs, warm. Peak memory is the process's so far, making the input included."""

import numpy as np

import kinreg
from tests.benchmarks.galaxies import SAMI, WITH_GAPS, simulated
from tests.benchmarks.timing import DATA, ERRORS, FOUR, NINE, peak, row, seconds, sized, timed

MILLION = 1_000_000


def report(name, work, table):
    """Time `work` on the table, after a pass over a little of it has loaded the compiled code."""
    work(table[:500])
    took, result = timed(lambda: work(table))
    row(name, seconds(took), peak())
    return result


def search_time(table, predictors, **options):
    kinreg.search(table[:300], predictors=predictors[:2], **options)
    chosen = predictors[: sized(None, 3)]
    took, found = timed(lambda: kinreg.search(table, predictors=chosen, **options))
    assert found.failed.empty
    return took


def thirty():
    table, names, _ = simulated(1500, extra=21)
    kinreg.search(table[:300], predictors=names[:2])
    took, _ = timed(lambda: kinreg.search(table, predictors=names[: sized(30, 20)]))
    row("2^30 subsets of 1,500 galaxies", seconds(took), peak())


def category():
    levels = sized(60, 5)

    def scored(seed):
        table = SAMI.assign(plate=np.random.default_rng(seed).integers(levels, size=len(SAMI)))
        return timed(lambda: kinreg.fit(table, predictors=[*FOUR, "C(plate)"]).score())[0]

    took = np.median([scored(seed) for seed in range(sized(6, 2))][1:])
    row("a fit with LOO on SAMI, with a category of 60 levels", seconds(took), peak())


def small_samples():
    table, names, _ = simulated(200, extra=1)
    row("1,024 subsets of 200 galaxies, rare class", seconds(search_time(table, names)), peak())


def noisy_search():
    took = search_time(WITH_GAPS, NINE[:7], errors=ERRORS, missing="model")
    row("128 subsets of SAMI, with gaps and errors", seconds(took), peak())


def noisy_predictions():
    model = kinreg.load_model("sami-dr3")
    table = kinreg.load_survey("simulated", n=sized(MILLION, 600)).table[list(model.inputs)]
    name = "`predict`, 1,000,000 galaxies with errors in mass and SFR"
    report(name, lambda data: model.predict(data, errors=ERRORS), table)


def million(classes="rare", words=""):
    table, _, options = simulated(MILLION, classes)

    def fitted(data):
        fit = kinreg.fit(data, predictors=FOUR, **options)
        fit.summary()
        fit.score()
        return fit

    what = f"1,000,000 galaxies{words}"
    fit = report(f"a fit with LOO, {what}", fitted, table)
    report(f"`predict`, {what}", fit.predict, table)
    report(f"`fraction`, {what}", fit.fraction, table)
    fitted(table[:500]).check()
    row(f"`check`, {what}", seconds(timed(fit.check)[0]), peak())


def million_four():
    million("four", ", four classes")


def million_lasso():
    table, names, _ = simulated(MILLION)
    name = "cross-validated LASSO, 1,000,000 galaxies"
    report(name, lambda data: kinreg.lasso(data, predictors=names[:7]), table)


def study():
    folder = DATA / "data" / "sami"
    further = sized(["selection", "averaging", "robustness", "critical_mass"], [])
    settings = kinreg.Settings(
        survey={"name": "sami", "path": folder, "sfr_table": folder / "sfr.csv"},
        search={"predictors": sized(NINE, FOUR)},
        model={"predictors": FOUR},
        **{name: {"enabled": True} for name in further},
    )
    took, _ = timed(lambda: kinreg.run(settings))
    row("a study of SAMI, with four further analyses", seconds(took), peak())


def width():
    for rows, predictors in [(200, 3), (2000, 7), (2000, 10), (20_000, 7), (200_000, 4)]:
        times = []
        for classes in ("rare", "balanced", "four"):
            table, names, options = simulated(rows, classes, extra=1)
            times.append(seconds(search_time(table, names[:predictors], **options)))
        row(f"{rows:,}", f"{2**predictors:,}", *times)
