"""The built-in families' densities against SciPy's, and their shortcuts against themselves."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import digamma, expit

from kinreg import Family
from kinreg_families import Beta, Ordinal, Probit

seeds = st.integers(0, 2**32 - 1)


@given(seeds, st.integers(1, 700), st.integers(1, 40), st.floats(-3, 5))
def test_beta_density_for_tables_of_any_size(seed, rows, draws, log_precision):
    rng = np.random.default_rng(seed)
    y, eta = rng.uniform(1e-6, 1 - 1e-6, (rows, 1)), rng.normal(0, 4, (1, rows, draws))
    precision = 10**log_precision * rng.uniform(0.5, 2, (1, 1, draws))
    expected = stats.beta.logpdf(y, expit(eta[0]) * precision[0], expit(-eta[0]) * precision[0])
    found = Beta().log_likelihood(y, eta, precision=precision)
    assert np.allclose(found, expected, rtol=1e-9, atol=1e-8)


@given(seeds, st.floats(-3, 4))
def test_beta_gradient_is_that_of_the_digamma_function(seed, log_precision):
    rng = np.random.default_rng(seed)
    y, eta = rng.uniform(1e-6, 1 - 1e-6, (30, 1)), rng.normal(0, 4, (1, 30, 9))
    precision = 10**log_precision * rng.uniform(0.5, 2, (1, 1, 9))
    a, b = expit([eta[0], -eta[0]]) * precision
    by_a, by_b = digamma(precision[0]) - digamma([a, b]) + np.log([y, 1 - y])
    expected = [a * b / precision[0] * (by_a - by_b), a * by_a + b * by_b]
    found = Beta().log_likelihood_gradient(y, eta, precision=precision)
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-3 + 1e-6 * precision.max())


def test_a_subclass_with_another_density_does_not_inherit_the_gradient():
    class Flatter(Beta):
        def log_likelihood(self, y, eta, **parameters):
            return super().log_likelihood(y, eta / 2, **parameters)

    class Renamed(Beta):
        scale = "logit"

    assert (Flatter().has_gradient, Renamed().has_gradient) == (False, True)


def test_ordinal_probabilities_are_differences_of_logistic_functions():
    eta, cutpoint = np.linspace(-6, 9, 31)[None], np.array([[1.0], [3.5]])
    beyond = expit(eta - np.array([[-np.inf], [0], [1], [3.5], [np.inf]]))
    found = np.exp(Ordinal().log_probabilities(eta, cutpoint=cutpoint))
    assert found == pytest.approx(-np.diff(beyond, axis=0))


@pytest.mark.parametrize(("family", "classes"), [(Probit(), 2), (Ordinal(), 2), (Ordinal(), 5)])
def test_shortcuts_agree_with_the_probabilities(family, classes):
    rng = np.random.default_rng(0)
    y, eta = rng.integers(classes, size=(50, 1)), rng.normal(0, 200, (1, 50, 7))
    cutpoints = {"cutpoint": rng.random((3, 1, 7)).cumsum(axis=0)} if classes > 2 else {}
    expected = Family.log_likelihood(family, y, eta, **cutpoints)
    assert family.log_likelihood(y, eta, **cutpoints) == pytest.approx(expected)


def test_a_subclass_with_another_link_does_not_inherit_the_shortcut():
    class Sharper(Probit):
        def log_probabilities(self, eta):
            return super().log_probabilities(2 * eta)

    found = Sharper().log_likelihood(np.array([[1]]), np.full((1, 1, 1), 0.5))
    assert found == pytest.approx(stats.norm.logcdf(1))


@pytest.mark.parametrize("reach", [0, 3, 35, 290, 800])
@pytest.mark.parametrize(
    ("family", "keywords"),
    [(Probit(), {}), (Ordinal(), {}), (Ordinal(), {"cutpoint": np.array([[[1e-9, 2]], [[3, 9]]])})],
)
def test_the_shortcut_to_probabilities_keeps_the_digits_of_both_tails(family, keywords, reach):
    eta = np.linspace(-reach, reach, 42).reshape(1, 21, 2)
    expected = np.exp(family.log_probabilities(eta, **keywords))
    np.testing.assert_allclose(family.probabilities(eta, **keywords), expected, 1e-11, 1e-300)
