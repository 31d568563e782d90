"""Intervals against the truth, over simulated surveys. Each has a SAMI-like training set."""

from functools import cache

import numpy as np
import pytest

import kinreg
from kinreg.prediction.fraction import KINDS
from kinreg.regression.deferred import Deferred
from tests.prediction.examples import PREDICTORS, galaxies

pytestmark = pytest.mark.slow

ZERO_POINTS = {"log_mass": 0.1, "log_sfr": 0.2, "log_re": 0.05}
EXACT = dict.fromkeys(ZERO_POINTS, 0)


@cache
def trained(seed):
    backend = {"name": "native", "draws": 1000}
    fit = kinreg.fit(galaxies(1500, seed), predictors=PREDICTORS, backend=backend, seed=seed)
    # No input is uncertain, so a population would only count extrapolations. It is slow to learn.
    card = fit.card.model_copy(update={"deferred_population": Deferred(None)})
    return kinreg.Model(card, fit.posterior)


def holds(interval, truth):
    return interval[0] <= truth <= interval[1]


def test_90_percent_intervals_cover_the_truth_over_500_surveys():
    """The target is flat in mass, with weights."""
    volume = kinreg.load_survey("simulated", n=2_000_000, selection="volume")
    population = volume.table["true_p_slow"].mean()
    covered = dict.fromkeys([*KINDS, "unweighted"], 0)
    for seed in range(500):
        fit, target = trained(seed), galaxies(400, seed, "manga")
        result = fit.fraction(target, "weight", systematics=EXACT)
        p, slow, weight = target[["true_p_slow", "slow", "weight"]].to_numpy(float).T
        cases = {
            "expected": (result.expected, np.average(p, weights=weight)),
            "realised": (result.realised, np.average(slow, weights=weight)),
            "population": (result.population, population),
            "unweighted": (fit.fraction(target, systematics=EXACT).expected, p.mean()),
        }
        for kind, (estimate, truth) in cases.items():
            covered[kind] += holds(estimate.interval(0.9), truth)
    print(covered)
    assert all(0.86 <= count / 500 <= 0.94 for count in covered.values()), covered


def test_weighted_validations_are_calibrated():
    hits = []
    for seed in range(150):
        target = galaxies(1000, 1000 + seed, "manga")
        result = trained(seed).validate(target, by=(), weights="weight", systematics=EXACT)
        offset, slope = result.offset.interval(0.9), result.slope.interval(0.9)
        hits.append([holds(offset, 0), holds(slope, 1), result.p_value > 0.1])
    print(np.mean(hits, axis=0))
    assert np.abs(np.mean(hits, axis=0) - 0.9).max() < 0.07


def test_intervals_with_systematics_cover_catalogues_with_random_zero_points():
    rng, covered, plain = np.random.default_rng(1), [], []
    for seed in range(50):
        target = galaxies(300, seed, "manga")
        truth = target["true_p_slow"].mean()
        for _ in range(10):
            shifted = {name: target[name] + rng.normal(0, sd) for name, sd in ZERO_POINTS.items()}
            result = trained(seed).fraction(target.assign(**shifted))
            covered.append(holds(result.interval(0.9, systematics=True), truth))
            plain.append(holds(result.interval(0.9), truth))
    print(np.mean(covered), np.mean(plain))
    assert 0.87 <= np.mean(covered) <= 0.93
    assert np.mean(plain) < 0.7
