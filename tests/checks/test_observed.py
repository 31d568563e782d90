import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from kinreg.checks import binned_fractions, binomial_interval
from tests.prediction.examples import CLASSES, fitted, galaxies


@given(st.integers(1, 5000), st.floats(0, 1), st.sampled_from([0.68, 0.95]))
def test_the_interval_is_wilsons_and_holds_the_fraction(n, share, level):
    count = round(n * share)
    lower, upper = binomial_interval(count, n, level)
    expected = stats.binomtest(count, n).proportion_ci(level, method="wilson")
    assert (lower, upper) == pytest.approx(expected)
    assert lower <= count / n <= upper


@pytest.mark.parametrize("slow", [[1, 0, np.nan, 1, 1], ["Slow", "fast", None, "slow", "slow"]])
def test_an_unlabelled_galaxy_is_not_counted_as_fast(slow):
    table = pd.DataFrame({"x": [0.1, 0.2, 0.3, 1.5, np.nan], "slow": slow})
    result = binned_fractions(table, "x", bins=[0, 1, 2])
    assert result[["class", "n", "count", "observed"]].to_numpy().tolist() == [
        ["slow", 2, 1, 0.5],
        ["slow", 1, 1, 1.0],
    ]


def test_several_classes_match_a_cross_tabulation():
    table = galaxies()
    result = binned_fractions(table, "field", outcome="shape")
    counts = result.pivot_table("count", "bin", "class")[list(CLASSES)]
    np.testing.assert_array_equal(counts, pd.crosstab(table["field"], table["shape"]))


def test_it_gives_the_first_columns_of_a_check():
    result = binned_fractions(galaxies(), "log_sigma5")
    pd.testing.assert_frame_equal(result, fitted().check("log_sigma5").binned[list(result)])


def test_a_table_with_one_class_only():
    table = pd.DataFrame({"x": [0, 0, 1], "slow": [False, False, False]})
    assert binned_fractions(table, "x")["observed"].tolist() == [0, 0]
