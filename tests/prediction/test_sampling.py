import numpy as np
import pytest
from scipy.special import expit

from kinreg.prediction.sampling import population_fraction


def coverage(n, spread, correlation, surveys=600):
    """Of 90% intervals, with log-normal weights that are correlated with mass."""
    rng = np.random.default_rng(0)

    def survey(size):
        mass, other = rng.normal(size=(2, size))
        weights = np.exp(spread * (correlation * mass + (1 - correlation**2) ** 0.5 * other))
        return expit(1.5 * mass - 2.5), weights

    # Such weights shift the mean of a normal mass.
    truth = expit(1.5 * rng.normal(spread * correlation, size=10**6) - 2.5).mean()
    covered = 0
    for _ in range(surveys):
        p, weights = survey(n)
        expected = np.full((1, 1000), np.average(p, weights=weights))
        lower, upper = np.quantile(
            population_fraction(expected, p[None], weights, rng), [0.05, 0.95]
        )
        covered += lower <= truth <= upper
    return covered / surveys


@pytest.mark.parametrize(
    ("n", "spread", "correlation"),
    [(300, 0, 0), (40, 0, 0), (300, 1, -0.8), (300, 2, 0), (300, 3, 0), (100, 2, -0.5)],
)
def test_the_population_interval_is_calibrated_however_unequal_the_weights(n, spread, correlation):
    assert 0.86 <= coverage(n, spread, correlation) <= 0.94
