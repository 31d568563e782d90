import numpy as np
import pandas as pd
import pytest

from kinreg import KinregError
from tests.prediction.examples import fitted, galaxies, plain_probabilities

FIRST = {"log_mass": 11.3, "log_sfr": -2.0, "log_re": 0.5, "round": 1}
SECOND = FIRST | {"log_mass": 11.4}


def test_the_difference_is_taken_draw_by_draw():
    result = fitted().contrast(FIRST, SECOND)
    first, second = plain_probabilities(fitted(), pd.DataFrame([FIRST, SECOND]))[1]
    np.testing.assert_allclose(result.draws, second - first, atol=1e-6)
    assert result.interval()[0] > 0
    assert result.sd < result.first.sd / 3
    assert result.to_dict()["inputs"] == {"first": FIRST, "second": SECOND}
    assert not result.extrapolated


def test_rows_and_several_classes():
    table = galaxies()
    result = fitted("several").contrast(table.iloc[0], table.iloc[[1]])
    p = plain_probabilities(fitted("several"), table[:2]).mean(axis=2)
    np.testing.assert_allclose(result.mean, p[:, 1] - p[:, 0], atol=1e-6)
    assert len(result.tables()["contrast"]) == 9


def test_extrapolation_is_stated():
    assert "outside" in repr(fitted().contrast(FIRST, FIRST | {"log_mass": 12.5}))


def test_each_side_must_be_one_complete_galaxy():
    with pytest.raises(KinregError, match=r"second galaxy.*log_re"):
        fitted().contrast(FIRST, FIRST | {"log_re": None})
    with pytest.raises(KinregError, match="first must be one galaxy"):
        fitted().contrast([FIRST, FIRST], SECOND)
