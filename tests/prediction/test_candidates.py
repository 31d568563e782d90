import numpy as np
import pytest

from kinreg import KinregError
from tests.prediction.examples import fitted, galaxies, plain_probabilities


@pytest.fixture
def other():
    return galaxies(400, seed=5, selection="manga")


def test_lists_the_likeliest_with_their_yield(other):
    p = plain_probabilities(fitted(), other)[1]
    best = np.argsort(-p.mean(axis=1))[:30]
    result = fitted().candidates(other, n=30)
    assert result.table.index.tolist() == best.tolist()
    assert result.table["ra"].tolist() == other["ra"][best].tolist()
    assert result.expected_yield == pytest.approx(p[best].mean(axis=1).sum())
    assert result.table["cumulative_yield"].iloc[-1] == pytest.approx(result.expected_yield)
    # The law of total variance: the coefficients, and then each galaxy's own chance.
    variance = p[best].sum(axis=0).var() + (p * (1 - p))[best].sum(axis=0).mean()
    assert result.realised_yield.sd == pytest.approx(np.sqrt(variance), rel=0.05)
    assert result.interval()[0] < result.expected_yield < result.interval()[1]


def test_never_lists_a_galaxy_without_a_probability(other):
    other.loc[5:, "log_sfr"] = np.nan
    result = fitted().candidates(other)
    assert (len(result.table), result.considered, result.missing) == (5, 5, 395)


def test_extrapolated_galaxies_are_counted_or_passed_over(other):
    other.loc[0, ["log_mass", "log_sfr", "round"]] = 13, -2, 1
    assert fitted().candidates(other, n=1).extrapolated == 1
    assert not fitted().candidates(other, extrapolate=False).table["extrapolated"].any()


def test_several_classes_need_one_named(other):
    with pytest.raises(KinregError, match="of="):
        fitted("several").candidates(other)
    result = fitted("several").candidates(other, n=20, of="spheroid")
    assert result.table["p_spheroid"].is_monotonic_decreasing
    assert result.realised_yield.mean == pytest.approx(result.expected_yield, abs=0.15)
    assert "spheroid" in repr(result)


@pytest.mark.parametrize("n", [0, -1, 2.5, "ten"])
def test_a_bad_number_is_refused(other, n):
    with pytest.raises(KinregError, match="n must"):
        fitted().candidates(other, n=n)
