"""The exhaustive search: against Stan, and the properties that its ranking must have."""

import numpy as np
import pandas as pd
import pytest

import kinreg

SEVEN = ["log_mass", "log_sigma5", "log_re", "log_sfr", "redshift", "quenched", "round"]
THREE = ["log_mass", "log_sfr", "noise"]


def by_subset(found, column):
    return dict(zip(map(frozenset, found.table["predictors"]), found.table[column], strict=True))


@pytest.mark.parametrize("seed", range(3))
def test_all_128_scores_agree_with_stan_and_statsmodels(sami, stan_subsets, seed):
    found = kinreg.search(sami, predictors=SEVEN, prior_scale={"redshift": 5}, seed=seed)
    assert len(found.table) == len(stan_subsets) == 128
    errors = {
        name: np.array([v - stan_subsets[s][name] for s, v in by_subset(found, name).items()])
        for name in ("elpd_loo", "aic", "bic")
    }
    assert np.abs(errors["elpd_loo"]).max() < 0.25
    assert np.sqrt(np.mean(errors["elpd_loo"] ** 2)) < 0.1
    assert np.abs([errors["aic"], errors["bic"]]).max() < 0.02
    assert set(found.best("bic")) == {"log_mass", "log_sfr", "round"}
    top = {frozenset(subset) for subset in (found.best(), *found.ties())}
    assert {"log_mass", "log_sfr", "round"} in top
    assert {"log_mass", "log_sfr", "round", "log_re"} in top


def test_scores_depend_on_the_seed_but_not_on_cores_or_listing_order(galaxies):
    found = kinreg.search(galaxies, predictors=THREE, seed=1)
    with kinreg.limit_cores(1):
        again = kinreg.search(galaxies, predictors=THREE[::-1], seed=1)
    other = kinreg.search(galaxies, predictors=THREE, seed=2)
    assert by_subset(found, "elpd_loo") == by_subset(again, "elpd_loo")
    assert by_subset(found, "elpd_loo") != by_subset(other, "elpd_loo")


def test_the_ranking_is_the_same_in_any_units_of_a_joined_column(shared):
    sample = kinreg.load_survey(
        "sami", path=shared / "data/sami", sfr_table=shared / "data/sami/sfr.csv"
    )
    halo = sample.table["log_mass"] + np.random.default_rng(0).normal(2, 0.4, len(sample))
    rankings = []
    for unit in (1, 1e-6, 1e9):
        halos = pd.DataFrame({"id": sample.table["id"], "halo": halo * unit})[::-1]
        table = kinreg.classify(sample.join(halos, on="id"))
        found = kinreg.search(table, predictors=["halo", "log_mass", "log_sfr", "round"])
        rankings.append(list(found.table["predictors"]))
    assert rankings[0] == rankings[1] == rankings[2]


def test_paired_errors_are_those_of_the_pointwise_differences(galaxies):
    found = kinreg.search(galaxies, predictors=THREE)
    best, worse = (kinreg.fit(galaxies, predictors=p).score() for p in (found.best(), ["log_sfr"]))
    difference, key = worse.pointwise - best.pointwise, frozenset(["log_sfr"])
    assert by_subset(found, "elpd_loo_diff")[key] == pytest.approx(difference.sum())
    expected = pytest.approx(20 * difference.std(ddof=1), rel=1e-5)
    assert by_subset(found, "elpd_loo_diff_se")[key] == expected
    assert found.compare("best", ["log_sfr"])["diff_se"].iloc[1] == expected


def test_the_one_se_model_is_the_true_one(galaxies):
    found = kinreg.search(galaxies, predictors=THREE)
    assert found.one_se() == found.fit().predictors == ("log_mass", "log_sfr")
    assert found.best_by_size()["size"].tolist() == [0, 1, 2, 3]
    assert "log_mass + log_sfr" in repr(found)


def test_every_subset_uses_the_same_rows(galaxies):
    galaxies.loc[:49, "noise"] = np.nan
    found = kinreg.search(galaxies, predictors=THREE, scorers=["aic"])
    alone = kinreg.fit(galaxies[50:], predictors=["log_mass"]).score("aic")
    assert by_subset(found, "aic")[frozenset(["log_mass"])] == pytest.approx(alone.value)
    assert found.cuts["removed"].sum() == 50


def test_always_and_max_size(galaxies):
    found = kinreg.search(galaxies, predictors=THREE, always=["round"], max_size=2, scorers="aic")
    expected = {("round",), *((name, "round") for name in THREE)}
    assert set(found.table["predictors"]) == expected


def test_a_term_enters_whole_and_an_interaction_only_with_its_parts(galaxies):
    found = kinreg.search(galaxies, predictors=["cr(log_mass)*round"], scorers=["aic", "bic"])
    parameters = (found.table["bic"] - found.table["aic"]) / (np.log(400) - 2)
    assert dict(zip(found.table["predictors"], parameters.round(), strict=True)) == {
        (): 1,
        ("round",): 2,
        ("cr(log_mass)",): 4,
        ("cr(log_mass)", "round"): 5,
        ("cr(log_mass)", "round", "cr(log_mass):round"): 8,
    }
    with pytest.raises(kinreg.KinregError, match="needs its parts"):
        kinreg.search(galaxies, predictors=["log_mass", "log_mass:round"])


def test_a_search_past_the_limit_is_refused_with_the_way_out(galaxies):
    wide = galaxies.assign(**{f"x{i}": np.roll(galaxies.noise, i) for i in range(40)})
    with pytest.raises(kinreg.KinregError, match=r"1,099,511,627,776 subsets.*max_size.*LASSO"):
        kinreg.search(wide, predictors=[f"x{i}" for i in range(40)], method="exhaustive")


def test_a_scorer_that_the_backend_cannot_serve_is_refused_before_fitting(galaxies):
    class Untouchable(kinreg.Backend):
        name, bayesian = "untouchable", False

        def fit(self, design, seed):
            pytest.fail("fitted")

    with pytest.raises(kinreg.KinregError, match="needs a posterior"):
        kinreg.search(galaxies, predictors=THREE, backend=Untouchable(), scorers=["elpd_loo"])


@pytest.mark.parametrize(
    "spoil",
    [
        lambda table: table[1:],
        lambda table: table[::-1],
        lambda table: table.assign(slow=np.roll(table.slow, 1)),
        lambda table: table.assign(log_mass=np.roll(table.log_mass, 1)),
    ],
    ids=["rows", "order", "labels", "values"],
)
def test_fits_of_different_galaxies_do_not_compare(galaxies, spoil):
    first = kinreg.fit(galaxies, predictors=["log_mass"])
    assert list(kinreg.compare(first, kinreg.fit(galaxies, predictors=THREE)).index) == [1, 0]
    with pytest.raises(kinreg.KinregError, match="rows, row order or labels"):
        kinreg.compare(first, kinreg.fit(spoil(galaxies), predictors=THREE))
