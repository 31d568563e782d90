"""Importance sampling with scrambled Sobol points."""

from functools import lru_cache

import numpy as np
from scipy.stats import qmc

from kinreg_native.proposal import Proposal
from kinreg_native.sample import Sample
from kinreg_native.surface import Surface

_MOST_CACHED = 2**17  # points × dimensions


def sobol(dimensions: int, size: int, seed: int) -> np.ndarray:
    """Points inside the unit cube. Small sets are kept, since a search asks for the same again."""
    make = _sobol if dimensions * size <= _MOST_CACHED else _sobol.__wrapped__
    return make(dimensions, size, seed)


@lru_cache(maxsize=64)
def _sobol(dimensions: int, size: int, seed: int) -> np.ndarray:
    engine = qmc.Sobol(dimensions, bits=30, rng=np.random.default_rng([seed, size]))
    return engine.random(size) + 2.0**-31


def importance_sample(
    surface: Surface, proposal: Proposal, size: int, seed: int, *, with_sums: bool
) -> Sample:
    # Leave-one-out posteriors are broader than the full one, and want the wider proposal.
    uniforms = sobol(surface.dimensions, size, seed)
    points, log_proposal = proposal.draw(uniforms, widening=1.0 if with_sums else 0.6)
    weighed = surface.weigh(points, log_proposal, with_sums=with_sums)
    return Sample("importance", points, log_proposal, *weighed)
