"""Weighted fits: what they estimate, and whether their intervals can be believed."""

import numpy as np
import pandas as pd
import pytest

import kinreg
from kinreg.numerics import find_mode
from kinreg.regression.problem import Problem
from tests.benchmarks.uncertainty import TRUTH, study, weighted_survey


@pytest.mark.parametrize("by_class", [False, True])
def test_intervals_are_those_of_the_textbook_sandwich(by_class):
    table = weighted_survey(0, 6000, by_class)
    fit = kinreg.fit(table, predictors=TRUTH.index, weights="weight")
    x, weights = fit.design.x, table["weight"].to_numpy()
    p = 1 / (1 + np.exp(-x @ fit.max_likelihood.coefficients[0]))
    bread = np.linalg.inv((x.T * weights * p * (1 - p)) @ x)
    scores = x * (weights * (table["slow"].to_numpy() - p))[:, None]
    expected = np.sqrt((bread @ scores.T @ scores @ bread).diagonal())
    np.testing.assert_allclose(fit.summary()["sd"][list(fit.columns)], expected, rtol=0.1)


def test_weights_act_as_repeats_and_only_their_ratios_matter(galaxies):
    counts = np.random.default_rng(0).integers(0, 4, 400)
    options = {"predictors": ["log_mass"], "prior_width": 1e4}
    repeated = Problem.build(galaxies.loc[galaxies.index.repeat(counts)], **options)
    shuffled = pd.Series(1e-9 * counts).sample(frac=1, random_state=0)
    weighted = Problem.build(galaxies, weights=shuffled, **options)
    slopes = [find_mode(problem.design).coefficients[0, 1] for problem in (repeated, weighted)]
    assert slopes[1] == pytest.approx(slopes[0], rel=1e-4)
    assert weighted.sample.cuts["removed"].tolist() == [(counts == 0).sum()]


def test_a_bound_stays_as_wide_as_it_was(sami):
    """No galaxy's score speaks for a separated coefficient, so a bare sandwich would shrink it."""
    weights = np.random.default_rng(0).uniform(0.8, 1.2, len(sami))
    plain, weighted = (
        kinreg.fit(sami, predictors=["log_mass", "round"], weights=w).summary()["sd"]
        for w in (None, weights)
    )
    assert weighted["round"] == pytest.approx(plain["round"], rel=0.05)


def test_negative_weights_are_refused(galaxies):
    with pytest.raises(kinreg.KinregError, match="negative"):
        kinreg.fit(galaxies, predictors=["log_mass"], weights="noise")


@pytest.mark.slow
def test_weighted_intervals_match_the_scatter_between_surveys():
    found = study("cases", surveys=60, n=1000).loc["modelled"]
    assert found["covered"].mean() > 0.88
    assert (found["sd"] / found["scatter"]).mean() == pytest.approx(1, abs=0.2)
