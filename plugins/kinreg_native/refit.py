"""Exact leave-one-out densities, from a new fit without each galaxy.

A galaxy's density is the evidence with it over the evidence without it. Bridge sampling (Meng &
Wong 1996) finds that ratio from a sample of each posterior.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kinreg import Design, map_threads
from kinreg_native.escalation import fewest_points, improving_samples, out_of_reach
from kinreg_native.importance import normal_points
from kinreg_native.sample import Sample
from kinreg_native.sums import batch_error
from kinreg_native.target import Target

_ENOUGH = 10_000  # effective points, past which a refit's error is accepted as it is
_FEWEST_SHARED = 50  # effective points that each sample must have where the two overlap
_GAUSSIAN_POINTS = 8192
_MOST_ITERATIONS = 30
_LARGEST_LOG = 300.0


class _Ratio(NamedTuple):
    """The log of a ratio of evidences, and each sample's batches' departures from it."""

    value: float
    from_above: np.ndarray
    from_below: np.ndarray
    shared: float
    """The effective points that it rests on, in the sample that has fewer."""

    @property
    def error(self) -> float:
        return math.hypot(batch_error(self.from_above), batch_error(self.from_below))


def refit(
    full: Target, full_sample: Sample, galaxies: list[int], seed: int, aim: float
) -> tuple[np.ndarray, np.ndarray, float]:
    """Each galaxy's log density, and the Monte Carlo error of their weighted sum in two parts.

    The first is the departures of the batches of `full_sample`, which other galaxies share. The
    second is independent of those.
    """
    design, full_values = full.design, full.values(full_sample.points)
    aim = max(aim / math.sqrt(len(galaxies)), aim / 3)

    def without(turn: int) -> _Ratio:
        galaxy, own_seed = galaxies[turn], seed + 1 + turn  # so that the errors are independent
        alone = design.take(slice(galaxy, galaxy + 1))

        def log_likelihood(values: np.ndarray) -> np.ndarray:
            with np.errstate(all="ignore"):
                return np.fmax(alone.log_likelihood(*full.split(values))[0], -1e100)

        above, above_sample, values = full, full_sample, full_values
        if design.weights is not None:
            above, above_sample = _counted_once(design, galaxy, own_seed + len(galaxies))
            values = above.values(above_sample.points)
        at_above = log_likelihood(values)
        below = Target(design.take(np.arange(design.galaxies) != galaxy))
        for sample in improving_samples(below, fewest_points(below), own_seed, with_sums=False):
            at_below = log_likelihood(below.values(sample.points))
            ratio = _bridge(above_sample, at_above, sample, at_below)
            if ratio.shared < _FEWEST_SHARED:
                # The galaxy is so surprising that the two posteriors hardly meet.
                top = _evidence(above, above_sample, own_seed)
                bottom = _evidence(below, sample, own_seed + 2 * len(galaxies))
                rest = top.from_below - bottom.from_below - bottom.from_above
                ratio = _Ratio(top.value - bottom.value, top.from_above, rest, 0)
                if bottom.error < aim:
                    return ratio
            if ratio.error < aim or sample.ess > _ENOUGH:
                return ratio
        raise out_of_reach(design, "leave-one-out densities")

    ratios = map_threads(without, range(len(galaxies)))
    counts = np.ones(len(galaxies)) if design.weights is None else design.weights[galaxies]
    own_errors = counts * [batch_error(ratio.from_below) for ratio in ratios]
    shared = counts @ np.array([ratio.from_above for ratio in ratios])
    return np.array([ratio.value for ratio in ratios]), shared, math.hypot(*own_errors)


def _counted_once(design: Design, galaxy: int, seed: int) -> tuple[Target, Sample]:
    """The posterior in which this galaxy has the weight 1."""
    weights = np.array(design.weights, dtype=float)
    weights[galaxy] = 1
    target = Target(replace(design, weights=weights))
    for sample in improving_samples(target, 4 * fewest_points(target), seed, with_sums=False):
        return target, sample
    raise out_of_reach(design, "leave-one-out densities")


def _evidence(target: Target, sample: Sample, seed: int) -> _Ratio:
    """A posterior's evidence, over that of a Gaussian like it."""
    mean, covariance = sample.moments()
    root = np.linalg.cholesky(covariance)
    constant = target.log_scale + np.log(root.diagonal()).sum()
    ours = np.square((sample.points - mean) @ np.linalg.inv(root).T).sum(axis=1) / 2
    ours += sample.log_weights + sample.log_proposal
    normal, even = normal_points(len(mean), _GAUSSIAN_POINTS, seed), np.zeros(_GAUSSIAN_POINTS)
    points = mean + normal @ root.T
    theirs = target.log_density(points) + np.square(normal).sum(axis=1) / 2
    ratio = _bridge(sample, ours, Sample("gaussian", points, even, even), theirs)
    return ratio._replace(value=ratio.value + constant)


def _bridge(above: Sample, at_above: np.ndarray, below: Sample, at_below: np.ndarray) -> _Ratio:
    """From samples of two densities, and the log of the upper over the lower at their points."""
    centre = float(above.weights.dot(at_above.clip(-1e10)))
    upper, lower = (
        np.exp((v - centre).clip(-_LARGEST_LOG, _LARGEST_LOG)) for v in (at_above, at_below)
    )
    ratio, balance = 1.0, below.ess / above.ess
    for _ in range(_MOST_ITERATIONS):
        over = below.weights * lower / (lower + balance * ratio)
        under = above.weights / (upper + balance * ratio)
        before, ratio = ratio, over.sum() / under.sum()
        if abs(ratio / before - 1) < 1e-3:
            break
    (from_below, shared_below), (from_above, shared_above) = below.spread(over), above.spread(under)
    converged = abs(ratio / before - 1) < 1e-3
    shared = min(shared_above, shared_below) if converged else 0.0
    return _Ratio(centre + math.log(ratio), -from_above, from_below, shared)
