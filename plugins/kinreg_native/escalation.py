"""Ever better samples of one posterior, for a caller that stops when one is good enough."""

from collections.abc import Iterator

from kinreg import Design, KinregError
from kinreg_native.hamiltonian import hamiltonian_samples
from kinreg_native.importance import importance_samples
from kinreg_native.sample import Sample
from kinreg_native.target import Target

FEWEST_POINTS = 256
HIGH_K = 0.7
_LEAST_SHARE = 0.1  # of the points that are effective, below which chains do better
_HANDLING = 2e6  # what a sample costs apart from its points, in multiplications
_GIVE_UP = 2**13  # points, by which weights that will ever behave do so
_MOST_POINTS = 2**16
_FEWEST_EFFECTIVE = 160
_FEWEST_IN_CHAINS = 1500
_MOST_CELLS = 2**24  # points × dimensions that the chains may keep


def fewest_points(target: Target) -> int:
    """For a first sample: so many that the points cost more than handling them does."""
    size = FEWEST_POINTS
    while size * target.cost < _HANDLING and size < 4 * FEWEST_POINTS:
        size *= 2
    return size


def improving_samples(
    target: Target, first: int, seed: int, *, with_sums: bool
) -> Iterator[Sample]:
    """Importance samples from `first` points upward while their weights behave, then chains.

    Only samples whose error estimates can be believed are given out.
    """
    for sample in importance_samples(target, first, seed, with_sums=with_sums):
        size = len(sample.points)
        if _well_behaved(sample):
            if sample.ess > _FEWEST_EFFECTIVE:
                yield sample
        elif size >= _GIVE_UP or not sample.ess > _LEAST_SHARE * size:
            break
        if size >= max(_MOST_POINTS, 8 * first):
            break
    most = max(min(2**19, _MOST_CELLS // target.dimensions), 8 * first)
    for chains in hamiltonian_samples(target, sample, seed, most, with_sums=with_sums):
        if chains.ess > _FEWEST_IN_CHAINS:
            yield chains


def _well_behaved(sample: Sample) -> bool:
    """Whether the weights show no sign of mass that the proposal rarely visits."""
    size = len(sample.points)
    if sample.ess > 0.6 * size:
        # Nearly even weights can have a large Pareto k, from a tail that carries no mass.
        return sample.largest * size < 6 or sample.pareto_k < 1
    return sample.ess > _LEAST_SHARE * size and sample.pareto_k < HIGH_K


def out_of_reach(design: Design, what: str) -> KinregError:
    return KinregError(
        f"The native backend could not compute {what} accurately for "
        f"{', '.join(design.columns)}. The data barely constrain this model: give a smaller "
        "prior_scale, use fewer predictors, or remove extreme values."
    )
