import numpy as np
import pytest

from kinreg import Design
from kinreg_multinomial import Multinomial


@pytest.fixture(scope="session")
def make_design():
    """A design with an intercept added, and the default priors unless `scale` is given."""

    def make(x, y, scale=5.0, classes=2):
        x = np.column_stack([np.ones(len(y)), x])
        columns = ("intercept", *(f"x{j}" for j in range(1, x.shape[1])))
        mean, scale = np.zeros(len(columns)), np.broadcast_to(scale, len(columns)).astype(float)
        if classes > 2:
            return Design(x, y, columns, mean, scale, tuple("abcde"[:classes]), Multinomial())
        mean[0] = -3
        return Design(x, y, columns, mean, scale)

    return make


@pytest.fixture(scope="session")
def simulate(make_design):
    """Simulated galaxies with standard normal predictors, and their true coefficients."""

    def make(galaxies, predictors, intercepts=(-2.0,), spread=0.7, seed=0):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(galaxies, predictors))
        slopes = rng.normal(0, spread, (len(intercepts), predictors))
        eta = np.column_stack([np.zeros(galaxies), intercepts + x @ slopes.T])
        y = (eta + rng.gumbel(size=eta.shape)).argmax(axis=1)
        return make_design(x, y, classes=eta.shape[1]), np.column_stack([intercepts, slopes])

    return make


@pytest.fixture(scope="session")
def assert_summary():
    """The project's bounds on draws (draws, coefficients), in units of the true sd."""

    def check(draws, mean, sd, low, high):
        assert np.abs((draws.mean(axis=0) - mean) / sd).max() < 0.08
        assert np.abs(draws.std(axis=0) / sd - 1).max() < 0.06
        assert np.abs((np.quantile(draws, [0.025, 0.975], axis=0) - [low, high]) / sd).max() < 0.25

    return check
