import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import kinreg
from kinreg import KinregError
from tests.prediction.examples import CLASSES, fitted, galaxies, plain_probabilities


@pytest.fixture
def other():
    return galaxies(300, seed=5, selection="manga")


def certain(model):
    """The model with no uncertainty in its coefficients."""
    draws = model.posterior.draws
    mean = np.broadcast_to(draws.mean(axis=(0, 1)), draws.shape)
    return kinreg.Model(model.card, kinreg.Posterior(mean))


def test_the_expected_fraction_is_the_weighted_mean_under_each_draw(other):
    result = fitted().fraction(other, weights="weight")
    draws = np.average(plain_probabilities(fitted(), other)[1], axis=0, weights=other["weight"])
    np.testing.assert_allclose(result.draws, draws, rtol=1e-6)
    assert (result.mean, result.sd) == pytest.approx((draws.mean(), draws.std()))
    assert result.interval(0.9) == pytest.approx(np.percentile(draws, [5, 95]))


def test_integer_weights_equal_repeated_rows(other):
    weights = np.random.default_rng(0).integers(0, 5, len(other))
    weighted = fitted().fraction(other, weights)
    repeated = fitted().fraction(other.loc[other.index.repeat(weights)])
    np.testing.assert_allclose(weighted.draws, repeated.draws, rtol=1e-12)
    assert weighted.unweighted == (weights == 0).sum()


def test_the_scale_of_the_weights_does_not_matter(other):
    plain, huge = (fitted().fraction(other, other["weight"] * scale) for scale in (1, 2.0**900))
    pd.testing.assert_frame_equal(plain.summary(), huge.summary())


@pytest.mark.parametrize("rows", [1, 6, 300])
def test_realised_counts_follow_the_poisson_binomial(other, rows):
    model, table = certain(fitted()), other.nlargest(rows, "log_mass")
    counts = np.rint(model.fraction(table).realised.draws * rows)
    exact = stats.poisson_binom(plain_probabilities(model, table)[1, :, 0])
    points = np.arange(rows + 1)
    distance = np.abs((counts[:, None] <= points).mean(axis=0) - exact.cdf(points)).max()
    assert distance < 1.95 / np.sqrt(len(counts))  # Kolmogorov's 0.1% point
    assert abs(np.corrcoef(counts[1:], counts[:-1])[0, 1]) < 0.06 or counts.std() == 0


def test_the_population_sd_is_that_of_a_bootstrap(other):
    other["weight"] **= 0.5  # unequal, but with no few that dominate
    model, weights = certain(fitted()), other["weight"].to_numpy()
    p = plain_probabilities(model, other)[1, :, 0]
    rows = np.random.default_rng(0).integers(len(p), size=(4000, len(p)))
    bootstrap = np.average(p[rows], axis=1, weights=weights[rows])
    result = model.fraction(other, "weight")
    assert result.expected.sd < 1e-9
    assert result.population.sd == pytest.approx(bootstrap.std(), rel=0.06)
    assert result.population.mean == pytest.approx(result.mean, rel=0.02)


def test_one_galaxy_says_nothing_of_its_population(other):
    assert np.isnan(fitted().fraction(other[:1]).population.mean)


def test_groups_equal_their_own_tables(other):
    other.loc[:9, "field"] = None
    result = fitted().fraction(other, "weight", by={"field": None, "log_mass": [10, 11, np.inf]})
    expected = result.groups.query("fraction == 'expected'").set_index("bin")
    parts = dict(list(other.groupby("field"))) | {"11 to inf": other.query("log_mass >= 11")}
    for label, part in parts.items():
        alone = fitted().fraction(part, "weight")
        found = expected.loc[label, ["n", "extrapolated", "mean", "sd"]].tolist()
        assert found == pytest.approx([len(part), alone.extrapolated, alone.mean, alone.sd])
    assert result.unbinned == {"field": 10, "log_mass": (other["log_mass"] < 10).sum()}
    assert result.summary().equals(fitted().fraction(other, "weight").summary())


def test_every_row_is_accounted_for():
    table = galaxies()[:100].assign(w=1.0)
    table.loc[:2, "log_sfr"] = np.nan
    table.loc[2:5, "w"] = [np.nan, -999, 0, np.inf]
    table.loc[5:9, "log_mass"] = 9.0
    result = fitted().fraction(table, "w")
    assert (result.used, result.missing, result.unweighted, result.extrapolated) == (94, 3, 3, 4)
    for words in ("3 galaxies for want of an input", "want of a weight", "4 galaxies outside"):
        assert words in repr(result)
    assert json.loads(json.dumps(result.to_dict()))["expected"]["slow"]["mean"] == result.mean


def test_a_series_of_weights_is_matched_by_index(other):
    backwards = fitted().fraction(other, other["weight"][::-1])
    assert backwards.mean == fitted().fraction(other, "weight").mean


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ("wieght", "Did you mean 'weight'"),
        ("log_sfr", "negative"),
        ("field", "should hold numbers"),
        (np.ones(3), "300 rows"),
        (2.0, "each row"),
        (np.zeros(300), "positive weight"),
        (pd.Series(np.ones(300), index=range(5, 305)), "index"),
    ],
)
def test_bad_weights_are_refused(other, weights, message):
    with pytest.raises(KinregError, match=message):
        fitted().fraction(other, weights)


def test_negative_standard_weights_are_blanked_and_counted(other):
    other.loc[:4, "weight"] = -0.5
    result = fitted().fraction(other, "weight")
    assert result.unweighted == 5
    assert result.mean == fitted().fraction(other[5:], "weight").mean


def test_no_usable_galaxy_is_refused(other):
    with pytest.raises(KinregError, match="no usable log_sfr in 300"):
        fitted().fraction(other.assign(log_sfr=np.nan))
    with pytest.raises(KinregError, match="no rows"):
        fitted().fraction(other[:0])


def test_several_classes(other):
    result = fitted("several").fraction(other, by="round")
    expected = plain_probabilities(fitted("several"), other).mean(axis=1)
    np.testing.assert_allclose(result.draws, expected.T, rtol=1e-6)
    np.testing.assert_allclose(result.realised.draws.sum(axis=1), 1)
    np.testing.assert_allclose(result.realised.mean, result.mean, atol=0.002)
    assert tuple(result.mean.index) == CLASSES
    assert len(result.tables()["groups"]) == 2 * 3 * 3


def test_the_seed_decides_the_simulation(other):
    first, again, another = (fitted().fraction(other, seed=s).realised.draws for s in (3, 3, 4))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, another)
