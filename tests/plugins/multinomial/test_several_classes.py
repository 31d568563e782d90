import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import kinreg
from kinreg import KinregError
from kinreg.interfaces.logistic import Logistic
from kinreg_multinomial.family import Multinomial


@given(arrays(float, (3, 4, 2), elements=st.floats(-800, 800)))
def test_the_family_is_softmax_and_with_two_classes_logistic(eta):
    scores = np.concatenate([np.zeros((1, 4, 2)), eta])
    expected = scores - np.logaddexp.reduce(scores)
    np.testing.assert_allclose(Multinomial().log_probabilities(eta), expected, atol=1e-12)
    two = Multinomial().log_probabilities(eta[:1])
    np.testing.assert_allclose(two, Logistic().log_probabilities(eta[:1]), atol=1e-12)


def labelled(labels, **options):
    return kinreg.classify(pd.DataFrame({"Type": labels}), "labels", column="type", **options)


def test_labels_are_merged_ordered_and_left_blank():
    labels = ["E", " s0", "Sb", "U", None, "", "sb", "Irr"]
    options = {"merge": {"E": "early", "S0": "early"}, "unlabelled": ["U"], "reference": "sb"}
    classes = labelled(labels, **options)["kinematic_class"]
    assert list(classes.cat.categories) == ["Sb", "Irr", "early"]
    assert classes.cat.codes.tolist() == [2, 2, 0, -1, -1, -1, 0, 1]


def test_numbers_keep_their_order_and_sentinels_are_not_classes():
    classes = labelled([10, 2, -99, 0.5, np.nan, -999.0])["kinematic_class"]
    assert list(classes.cat.categories) == ["0.5", "2", "10"]
    assert classes.isna().sum() == 3


@pytest.mark.parametrize(
    ("labels", "slow"),
    [
        (["S", "F", None], "s"),
        ([1.0, 0.0, np.nan], True),
        ([True, False, None], 1),
        ([0, 1, -99], 0),
    ],
)
def test_two_classes_with_an_explicit_slow_one(labels, slow):
    assert labelled(labels, slow=slow)["slow"].tolist() == [True, False, pd.NA]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"slow": "S"}, "slow needs two"),
        ({"slow": "slow", "unlabelled": ["U"]}, "no such class"),
        ({"classes": ["F", "S"]}, "'U', which is not in classes"),
        ({"reference": "X"}, "no such class"),
        ({"classes": ["F", "f"]}, "twice"),
    ],
)
def test_unclear_labels_are_refused(options, message):
    with pytest.raises(KinregError, match=message):
        labelled(["S", "F", "U"], **options)


def test_bands_are_in_order_unless_a_reference_is_named():
    table = pd.DataFrame({"lambda_r": [0.0, 0.2, 0.49, 0.9, np.nan, -99]})
    classes = kinreg.classify(table, "lambda_bands", classes=["a", "b", "c"])["kinematic_class"]
    assert list(classes.cat.categories) == ["a", "b", "c"]
    assert classes.cat.ordered
    assert classes.cat.codes.tolist() == [0, 1, 1, 2, -1, -1]
    named = kinreg.classify(table, "lambda_bands", classes=["a", "b", "c"], reference="c")
    assert list(named["kinematic_class"].cat.categories) == ["c", "a", "b"]
    assert not named["kinematic_class"].cat.ordered


@pytest.mark.parametrize("options", [{"edges": [0.5, 0.2]}, {"classes": ["a"]}, {"reference": "x"}])
def test_inconsistent_bands_are_refused(options):
    with pytest.raises(KinregError, match=next(iter(options))):
        kinreg.classify(pd.DataFrame({"lambda_r": [0.1]}), "lambda_bands", **options)
