import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kinreg
from kinreg.analyses import attrition


def test_each_cut_is_compared_with_those_that_passed_it():
    table = pd.DataFrame({"log_mass": [9.0, 9.2, 10.0, 10.4, 11.0, -99], "bar": [1, 1, 0, 1, 0, 0]})
    sample = kinreg.Sample(table).keep(table.index > 1, "first")
    sample = sample.keep(sample.table.index != 2, "second")
    result = attrition(sample).table.set_index(["cut", "column"])
    first = result.loc["first", "log_mass"]
    lost, kept = np.array([9.0, 9.2]), np.array([10.0, 10.4, 11.0])
    assert list(first[["n_lost", "n_kept", "lost"]]) == pytest.approx([2, 3, 9.1])
    spread = np.sqrt((lost.var() + kept.var()) / 2)
    assert first["difference"] == pytest.approx((lost.mean() - kept.mean()) / spread)
    assert list(result.loc["second", "bar"][["kind", "lost", "kept"]]) == ["fraction", 0, 1 / 3]
    assert not result["notable"].any()


def test_a_fit_shows_what_its_missing_values_select(galaxies):
    table = galaxies(1).assign(field=["north", "south"] * 300)
    table.loc[(table["field"] == "south") & (table["log_mass"] > 10.6), "x"] = np.nan
    fit = kinreg.fit(table, predictors=["x"])
    assert list(attrition(fit).notable["column"]) == ["log_mass", "slow"]
    named = attrition(fit, ["field", "noise0"]).table.set_index("column")
    assert named.loc["field = south", "lost"] == 1
    assert list(named["notable"]) == [True, True, False]


def test_several_classes_have_a_fraction_each(three_classes):
    table = three_classes(1)
    table.loc[table.index[table["kind"] == "c"][:60], "x"] = np.nan
    result = attrition(kinreg.search(table, outcome="kind", predictors=["x"]))
    lost = result.table.set_index("column")["lost"]
    assert list(lost[["kind = a", "kind = b", "kind = c"]]) == [0, 0, 1]


@pytest.mark.slow
def test_random_losses_are_seldom_notable(galaxies):
    table = galaxies(2)
    masks = np.random.default_rng(0).random((100, len(table))) > 0.03
    samples = (kinreg.Sample(table).keep(mask, "chance") for mask in masks)
    assert np.mean([len(attrition(sample, table.columns).notable) > 0 for sample in samples]) < 0.1


@given(st.lists(st.tuples(st.booleans(), st.none() | st.integers(-5, 5)), min_size=1, max_size=12))
def test_any_cut_counts_each_known_value_once(rows):
    table = pd.DataFrame(rows, columns=["kept", "value"]).astype({"value": float})
    result = attrition(kinreg.Sample(table).keep(table["kept"], "cut"), "value")
    counts = table.dropna()["kept"].value_counts()
    expected = [[counts[False], counts[True]]] if len(counts) == 2 else []
    assert result.table[["n_lost", "n_kept"]].to_numpy().tolist() == expected
    assert "removed" in repr(result)


def test_no_cuts_and_no_such_column(galaxies):
    assert attrition(galaxies(1)).table.empty
    with pytest.raises(kinreg.KinregError, match="Did you mean 'log_mass'"):
        attrition(galaxies(1), ["logmass"])


def test_the_sami_sfr_cut_removes_almost_only_cluster_galaxies(sami_classified):
    fit = kinreg.fit(sami_classified, predictors=["log_sigma5", "log_sfr"])
    cluster = attrition(fit).notable.set_index(["cut", "column"]).loc["has log_sfr", "cluster"]
    assert cluster["lost"] > 0.95
    assert cluster["kept"] < 0.35
