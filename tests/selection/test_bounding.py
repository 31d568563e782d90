"""Branch and bound against scoring every subset."""

import numpy as np
import pandas as pd
import pytest

import kinreg
from kinreg.selection import bounding


def varied_problem(seed, most=14):
    """Simulated, with correlated, copied and separating predictors, categories and interactions."""
    rng = np.random.default_rng(seed)
    n, p = rng.choice([60, 200, 600]), rng.integers(5, most + 1)
    shared = rng.uniform(0, 0.95)
    x = shared * rng.normal(size=(n, 1)) + (1 - shared**2) ** 0.5 * rng.normal(size=(n, p))
    eta = x @ (rng.normal(0, rng.choice([0.3, 1]), p) * (rng.random(p) < 0.5)) - rng.uniform(0, 2)
    table = pd.DataFrame(x, columns=[f"x{j}" for j in range(p)])
    table["slow"] = rng.logistic(size=n) < eta
    options = {"predictors": list(table)[:p]}
    match seed % 8:
        case 1:
            table["x0"] = table["slow"] | (rng.random(n) < 0.6)
        case 2:
            table["x1"] = 3 * table["x2"]
        case 3:
            table["x0"] = pd.qcut(table["x0"], 4, labels=list("abcd"))
        case 4:
            options["predictors"][-2:] = ["x0:x1", "x1:x2"]
        case 5:
            options |= {"always": ["x3"], "max_size": 4}
        case 6:
            table["kind"] = pd.qcut(eta + rng.logistic(size=n), 3, labels=list("abc"))
            options["outcome"] = "kind"
        case 7:
            options |= {"family": "probit", "predictors": options["predictors"][:7]}
    return table, options


def assert_same_winners(seed, most, scorers):
    table, options = varied_problem(seed, most)
    every, bounded = (
        kinreg.search(table, scorers=scorers, method=method, **options)
        for method in ("exhaustive", "branch_and_bound")
    )
    for name in scorers:
        assert bounded.ranked(name)[name].iloc[0] == pytest.approx(every.ranked(name)[name].iloc[0])
    for name in ("aic", "bic"):
        by_size = bounded.best_by_size(name)[name]
        np.testing.assert_allclose(by_size, every.best_by_size(name)[name][: len(by_size)])
        close = every.table[f"{name}_diff"] < bounded.proof.margins[name]
        assert set(every.table["predictors"][close]) <= set(bounded.table["predictors"])
    assert set(bounded.table["predictors"]) <= set(every.table["predictors"])


@pytest.mark.parametrize("seed", range(16))
def test_it_proves_what_listing_everything_finds(seed):
    assert_same_winners(seed, 10, ["aic", "bic"])


@pytest.mark.parametrize("seed", [0, 9])
def test_the_shortlist_holds_the_best_by_leave_one_out(seed):
    assert_same_winners(seed, 8, ["elpd_loo", "aic", "bic"])


@pytest.fixture(scope="module")
def wide():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(400, 45)), columns=[f"x{j}" for j in range(45)])
    return table.assign(slow=rng.logistic(size=400) < 2 * table["x3"] - 2 * table["x11"])


def test_a_wide_search_says_what_it_proved(wide):
    found = kinreg.search(wide, predictors=list(wide)[:20], scorers=["bic", "aic"])
    assert found.best() == ("x3", "x11")
    assert len(found.predictors) == 20
    assert "Proved by branch and bound over 1,048,576 subsets" in repr(found)
    with pytest.raises(kinreg.KinregError, match="every subset's score"):
        found.require_exhaustive("Averaging")


def test_too_many_predictors_are_refused_at_once(wide):
    with pytest.raises(kinreg.KinregError, match="at most 40 candidates"):
        kinreg.search(wide, predictors=list(wide)[:45])


def test_it_resumes_from_its_checkpoint(wide, tmp_path, monkeypatch):
    options = {"predictors": list(wide)[:18], "scorers": ["aic"]}
    explore, calls = bounding.Tree.explore, []

    def counted(tree, *arguments):
        calls.append(1)
        if len(calls) == interrupt_at:
            raise KeyboardInterrupt
        return explore(tree, *arguments)

    monkeypatch.setattr(bounding.Tree, "explore", counted)
    monkeypatch.setattr(bounding, "_SECONDS_BETWEEN_SAVES", -1)
    monkeypatch.setattr(bounding, "_FITS_PER_TASK", 50)
    with kinreg.limit_cores(1):
        interrupt_at, whole = 0, None
        whole, needed = kinreg.search(wide, **options), len(calls)
        interrupt_at = 2 * needed - 1
        with pytest.raises(KeyboardInterrupt):
            kinreg.search(wide, checkpoint=tmp_path / "search.db", **options)
        calls.clear()
        resumed = kinreg.search(wide, checkpoint=tmp_path / "search.db", **options)
    assert len(calls) < needed / 2
    pd.testing.assert_frame_equal(resumed.table, whole.table)
