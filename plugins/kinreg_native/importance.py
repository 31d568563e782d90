"""Importance sampling with scrambled Sobol points."""

from collections.abc import Iterator
from copy import deepcopy
from functools import lru_cache

import numpy as np
from scipy.special import ndtri
from scipy.stats import qmc

from kinreg_native.proposal import Proposal
from kinreg_native.sample import Sample
from kinreg_native.sums import BATCHES, new_sums
from kinreg_native.target import Target

_MOST_CACHED = 2**15  # points × dimensions


def sobol(dimensions: int, start: int, stop: int, seed: int) -> np.ndarray:
    """Part (dimensions, points) of a sequence inside the unit cube.

    Small parts are kept, since a search asks for the same again.
    """
    make = _sobol if dimensions * (stop - start) <= _MOST_CACHED else _sobol.__wrapped__
    return make(dimensions, start, stop, seed)


@lru_cache(maxsize=256)
def _sobol(dimensions: int, start: int, stop: int, seed: int) -> np.ndarray:
    return np.add(deepcopy(_engine(dimensions, seed)).random(stop)[start:].T, 2.0**-31, order="C")


@lru_cache(maxsize=64)
def _engine(dimensions: int, seed: int) -> qmc.Sobol:
    return qmc.Sobol(dimensions, bits=30, rng=np.random.default_rng(seed))


def normal_points(dimensions: int, size: int, seed: int) -> np.ndarray:
    """Evenly spread points (size, dimensions) of a standard normal distribution."""
    return ndtri(sobol(dimensions, 0, size, seed).T)


def importance_samples(
    target: Target, first: int, seed: int, *, with_sums: bool
) -> Iterator[Sample]:
    """A sample of `first` points, and then ever the same with as many again."""
    proposal = Proposal(target)

    def weighed(start: int, stop: int, sums: np.ndarray) -> tuple[np.ndarray, ...]:
        # Leave-one-out posteriors are broader than the full one, and want the wider proposal.
        uniforms = sobol(target.dimensions, start, stop, seed)
        points, log_proposal = proposal.draw(uniforms, widening=1.0 if with_sums else 0.6)
        return points, log_proposal, *target.weigh(points, log_proposal, sums)

    sums = new_sums(BATCHES * with_sums, target.likelihood.size)
    parts, size = weighed(0, first, sums), first
    while True:
        points, log_proposal, log_weights, controls = parts
        yield Sample("importance", points, log_proposal, log_weights, controls, sums)
        earlier, sums = sums, np.zeros_like(sums)
        np.add(earlier[::2], earlier[1::2], out=sums[: BATCHES // 2])
        more = weighed(size, 2 * size, sums[BATCHES // 2 :])
        parts, size = tuple(map(np.concatenate, zip(parts, more, strict=True))), 2 * size
