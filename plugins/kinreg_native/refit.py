"""Exact leave-one-out densities, from a new fit without each galaxy."""

import math
from dataclasses import replace

import numpy as np

from kinreg import map_threads
from kinreg_native.escalation import fewest_points, improving_samples, out_of_reach
from kinreg_native.importance import normal_points
from kinreg_native.sample import Sample
from kinreg_native.target import Target

_OVERLAP = 0.1  # share of the effective sample that must survive putting the galaxy back
_ENOUGH = 10_000  # effective points, past which a refit's error is accepted as it is
_BRIDGE_POINTS = 8192


def refit(
    full: Target, full_sample: Sample, rows: np.ndarray, seed: int, aim: float
) -> tuple[np.ndarray, float]:
    """The log density of each of `rows`, and the Monte Carlo error of their sum."""
    design = full.design
    aim = max(aim / math.sqrt(len(rows)), aim / 3)

    def counted_once(row: int) -> tuple[Target, Sample]:
        if design.weights is None:
            return full, full_sample
        weights = np.where(np.arange(design.galaxies) == row, 1.0, design.weights)
        target = Target(replace(design, weights=weights))
        for sample in improving_samples(target, 4096, seed, with_sums=False):
            return target, sample
        raise out_of_reach(design, "leave-one-out densities")

    def without(turn: int) -> tuple[float, float]:
        row, own_seed = rows[turn], seed + 1 + turn  # so that the errors are independent
        target = Target(design.take(np.arange(len(design.y)) != row))
        alone = design.take(slice(row, row + 1))
        for sample in improving_samples(target, fewest_points(target), own_seed, with_sums=False):
            with np.errstate(all="ignore"):
                log_p = alone.log_likelihood(*target.split(target.values(sample.points)))[0]
            log_p = np.fmax(log_p, -1e100)
            value, error, overlap = sample.log_mean(log_p)
            if overlap < _OVERLAP:
                # The galaxy is so surprising that few points explain it. Its density is also
                # the ratio of the evidence with it to the evidence without it.
                above, above_error = _log_evidence(*counted_once(row), own_seed)
                below, below_error = _log_evidence(target, sample, own_seed)
                value, error = above - below, math.hypot(above_error, below_error)
                if below_error < aim:
                    return value, error
            if error < aim or sample.ess > _ENOUGH:
                return value, error
        raise out_of_reach(design, "leave-one-out densities")

    values, errors = np.array(map_threads(without, range(len(rows)))).T
    return values, float(np.linalg.norm(errors))


def _log_evidence(target: Target, sample: Sample, seed: int) -> tuple[float, float]:
    """Bridge sampling (Meng & Wong 1996) between a sample and a Gaussian, with its error."""
    mean, covariance = sample.moments()
    root = np.linalg.cholesky(covariance)

    def log_ratio(points: np.ndarray, log_density: np.ndarray) -> np.ndarray:
        distances = np.square(np.linalg.solve(root, (points - mean).T)).sum(axis=0)
        return log_density + 0.5 * distances + np.log(root.diagonal()).sum()

    points = mean + normal_points(target.dimensions, _BRIDGE_POINTS, seed) @ root.T
    even = np.zeros(_BRIDGE_POINTS)
    gaussian = Sample("gaussian", points, even, even)
    theirs = log_ratio(points, target.log_density(points))
    ours = log_ratio(sample.points, sample.log_weights + sample.log_proposal)
    value = float(np.average(ours, weights=sample.weights))
    for _ in range(6):
        above, above_error, _ = gaussian.log_mean(-np.logaddexp(0, value - theirs))
        below, below_error, _ = sample.log_mean(-np.logaddexp(0, ours - value))
        value += above - below
    return value + target.log_scale, math.hypot(above_error, below_error)
