"""Maxima for other families and for uncertain data, against statsmodels and SciPy. Simulated."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.othermod.betareg import BetaModel
from statsmodels.tools.numdiff import approx_hess

from kinreg import Design, Family
from kinreg.numerics import constrain, find_mode, maximise_likelihood, priors
from kinreg_families import Beta, Ordinal, Probit
from kinreg_multinomial import Multinomial

rng = np.random.default_rng(0)
X = np.column_stack([np.ones(200), rng.normal(size=(200, 2))])
LATENT = X @ [-0.5, 1.0, -0.6] + rng.logistic(size=200)
BANDS = np.digitize(LATENT, [-1.5, 0, 1])
PLAIN = Design(X, LATENT > 0, ("1", "u", "v"), np.zeros(3), np.full(3, 2.0))
SPIN = replace(PLAIN, y=1 / (1 + np.exp(-LATENT / 3)), classes=(), family=Beta())
ORDERED = replace(PLAIN, y=BANDS, classes=tuple("abcd"), family=Ordinal())


class Cloglog(Family):
    """As a newcomer would write it, with no care for the tails."""

    name = "cloglog"

    def log_probabilities(self, eta):
        return np.concatenate([-np.exp(eta), np.log(1 - np.exp(-np.exp(eta)))])


def uncertain(design):
    counts = rng.integers(1, 6, 200)
    x = np.repeat(X, counts, axis=0)
    x[:, 1] += rng.normal(0, 0.7, len(x))
    labels = None
    if design.classes:
        labels = np.eye(len(design.classes))[design.y]
        labels[::3] = rng.dirichlet(np.ones(len(design.classes)), len(labels[::3]))
    starts, weights = np.append(0, counts.cumsum()), rng.gamma(2, 0.5, 200)
    return replace(design, x=x, starts=starts, weights=weights, label_probabilities=labels)


@pytest.mark.parametrize(("family", "link"), [(Probit(), "Probit"), (Cloglog(), "CLogLog")])
def test_links_match_statsmodels(family, link):
    binomial = sm.families.Binomial(getattr(sm.families.links, link)())
    expected = sm.GLM(PLAIN.y, X, binomial).fit(tol=1e-12)
    found = maximise_likelihood(replace(PLAIN, family=family))
    assert found.log_likelihood == pytest.approx(expected.llf, abs=1e-6)
    assert found.coefficients[0] == pytest.approx(expected.params, abs=1e-4)


def test_precision_and_cutpoints_match_statsmodels():
    expected, found = BetaModel(SPIN.y, X).fit(disp=False), maximise_likelihood(SPIN)
    assert (found.log_likelihood, found.n_parameters) == pytest.approx((expected.llf, 4), abs=1e-5)
    assert found.parameters["precision"] == pytest.approx(np.exp(expected.params[3:]), rel=1e-3)
    expected = OrderedModel(BANDS, X[:, 1:], distr="logit").fit(method="bfgs", disp=False)
    found = maximise_likelihood(ORDERED)
    assert (found.log_likelihood, found.n_parameters) == pytest.approx((expected.llf, 5), abs=1e-5)
    steps = np.exp(expected.params[3:]).cumsum()
    assert found.parameters["cutpoint"] == pytest.approx(steps, abs=1e-3)


@pytest.mark.parametrize("family", [Probit(), Cloglog()])
def test_separation_reaches_its_limit(family):
    design = replace(PLAIN, y=X[:, 1] > X[:, 2], family=family)
    assert maximise_likelihood(design).log_likelihood == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize(("first_empty", "error"), [(4, 1e-4), (2, 1e-4), (0, 0.01)])
def test_classes_with_no_galaxy_cost_an_ordinal_model_nothing(first_empty, error):
    y = BANDS + 2 * (first_empty <= BANDS)
    gapped = replace(ORDERED, y=y, classes=tuple("abcdef"))
    expected = maximise_likelihood(ORDERED).log_likelihood
    assert maximise_likelihood(gapped).log_likelihood == pytest.approx(expected, abs=error)


@pytest.mark.parametrize("design", [PLAIN, replace(ORDERED, family=Multinomial()), ORDERED, SPIN])
def test_mode_with_rows_weights_and_uncertain_labels(design):
    design, size = uncertain(design), np.prod(design.shape)
    means, precisions = priors(design)

    def cost(point):
        arguments = point[:size].reshape(1, *design.shape), constrain(design, point[None, size:])
        fit = design.weights @ design.log_likelihood(*arguments)[:, 0]
        return precisions @ (point - means) ** 2 / 2 - fit

    mode, expected = find_mode(design), minimize(cost, means).x
    assert np.append(mode.coefficients, mode.free) == pytest.approx(expected, abs=1e-3)
    assert mode.curvature == pytest.approx(approx_hess(expected, cost), rel=2e-3, abs=2e-2)
