"""Equally weighted draws from the first sample that is accurate enough."""

import math
from collections.abc import Iterable

import numpy as np

from kinreg import Design, Posterior
from kinreg_native.escalation import FEWEST_POINTS, improving_samples, out_of_reach
from kinreg_native.importance import normal_points
from kinreg_native.sample import Sample
from kinreg_native.target import Target

_CHAINS = 4
_EFFECTIVE_PER_DRAW = {"gaussian": 1.0, "importance": 1.25, "hamiltonian": 4.0}
_COSTLY = 2e5  # for one point, above which it pays to ask whether the points need weights at all
_EVEN = 0.04  # log weights of this sd can move a posterior sd by 3% at most


def draw_posterior(design: Design, seed: int, draws: int) -> Posterior:
    target = Target(design)
    first = max(FEWEST_POINTS, 2 ** math.ceil(math.log2(1.6 * draws)))
    gaussian = _gaussian_sample(target, first, seed)
    samples: Iterable[Sample] = (
        [gaussian] if gaussian else improving_samples(target, first, seed, with_sums=False)
    )
    for sample in samples:
        values = target.values(sample.points)
        scores, ess = _standardise(values, sample)
        if ess.min() >= _EFFECTIVE_PER_DRAW[sample.method] * draws:
            chosen = resample(scores, sample.weights, draws, np.random.default_rng([seed, 1]))
            return _posterior(target, sample, values[chosen], np.minimum(ess, draws))
    raise out_of_reach(design, "the posterior")


def _posterior(target: Target, sample: Sample, values: np.ndarray, ess: np.ndarray) -> Posterior:
    coefficients, parameters = target.split(values.reshape(_CHAINS, -1, target.dimensions))
    sizes = [coefficients[0, 0].size, *(draws.shape[-1] for draws in parameters.values())]
    first, *others = np.split(ess, np.cumsum(sizes)[:-1])
    return Posterior(
        coefficients,
        {"method": sample.method, "points": len(sample.points), "ess": sample.ess},
        {"ess": first.reshape(target.design.shape)},
        parameters=parameters,
        parameter_diagnostics={
            name: {"ess": own} for name, own in zip(parameters, others, strict=True)
        },
    )


def _gaussian_sample(target: Target, size: int, seed: int) -> Sample | None:
    """Unweighted points, if a trial shows that the posterior is a Gaussian near the mode."""
    if target.cost < _COSTLY:
        return None
    dimensions = target.dimensions
    trial = normal_points(dimensions, max(FEWEST_POINTS, 8 << dimensions.bit_length()), seed)
    log_weights = target.log_density(trial) + 0.5 * np.square(trial).sum(axis=1)
    # Log weights that are linear in the point only shift the Gaussian.
    terms = np.column_stack([np.ones(len(trial)), trial])
    line = np.linalg.lstsq(terms, log_weights)[0]
    if not np.std(log_weights - terms @ line) < _EVEN:
        return None
    even = np.zeros(size)
    return Sample("gaussian", normal_points(dimensions, size, seed) + line[1:], even, even)


def _standardise(values: np.ndarray, sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Standard scores, and each column's effective sample size for its mean and variance."""
    weights = sample.weights
    scores = values - np.einsum("s,sj->j", weights, values)
    scores /= np.sqrt(np.einsum("s,sj,sj->j", weights, scores, scores))
    ess = [
        np.einsum("s,sj->j", weights, squares) / np.einsum("s,sj->j", weights**2, squares)
        for squares in (scores**2, (scores**2 - 1) ** 2)
    ]
    # A tolerance on the sd is easier to meet than one on the mean, so its ESS counts double.
    return scores, sample.efficiency * np.minimum(ess[0], 2 * ess[1])


def resample(
    scores: np.ndarray, weights: np.ndarray, draws: int, rng: np.random.Generator
) -> np.ndarray:
    """Systematic resampling (Kitagawa 1996), shuffled.

    Points are lined up by their most extreme coefficient and its value, so that every
    coefficient's tails get their fair share of the draws.
    """
    extreme = np.abs(scores).argmax(axis=1)
    order = np.argsort(extreme + np.arctan(scores[np.arange(len(scores)), extreme]) / np.pi)
    edges = np.cumsum(weights[order])[:-1]
    return rng.permutation(order[np.searchsorted(edges, (np.arange(draws) + rng.random()) / draws)])
