import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinreg import KinregError
from kinreg.prediction.bins import MAX_GROUPS, Grouping


def sizes(values, bins=None):
    groups = Grouping.of(pd.DataFrame({"x": values}), "x", bins).groups
    return {group.label: len(group.rows) for group in groups}


@given(st.lists(st.floats(-50, 50) | st.just(np.nan), min_size=1), st.integers(1, 12))
def test_every_measured_galaxy_is_in_exactly_one_bin(values, bins):
    values = np.array(values)
    grouping = Grouping.of(pd.DataFrame({"x": values}), "x", bins)
    rows = sorted(row for group in grouping.groups for row in group.rows)
    assert rows == np.flatnonzero(~np.isnan(values)).tolist()
    assert grouping.unbinned == {"x": np.isnan(values).sum()}
    assert len({group.label for group in grouping.groups}) == len(grouping.groups)
    for group in grouping.groups:
        assert group.lower <= values[group.rows].min() <= values[group.rows].max() <= group.upper


def test_given_edges_include_the_last():
    assert sizes([-1, 0, 1, 1.5, 2, 3], [0, 1, 2]) == {"0 to 1": 1, "1 to 2": 3}


def test_one_wild_value_does_not_empty_the_bins():
    assert min(sizes([*np.linspace(0, 1, 999), 1e6]).values()) > 100


def test_flags_text_and_few_values_are_groups():
    assert sizes([True, False, True]) == {"0": 1, "1": 2}
    assert sizes([10, 2, 2, -999]) == {"2": 2, "10": 1}
    assert sizes(["b", "a ", "a", None]) == {"a": 2, "b": 1}
    assert len(sizes(range(50), "each")) == 50
    assert len(sizes([str(value) for value in np.linspace(0, 1, 50)])) == 8


@pytest.mark.parametrize("bins", [0, -3, 2.5, [1], [2, 1], "many", [0, np.nan], MAX_GROUPS + 1])
def test_bad_bins_are_refused(bins):
    with pytest.raises(KinregError, match="'x'"):
        sizes([1.0, 2.0], bins)
