"""Checks for a Family, on a grid of linear predictors and across its parameters' priors."""

from dataclasses import replace
from typing import Any

import numpy as np

from kinreg import numerics
from kinreg.interfaces.family import ContinuousFamily, Family
from kinreg.testing.problems import class_names, simulated_design, typical
from kinreg.testing.requirement import require

_DRAWS = 3
_REPEATS = 4000
_TOLERANCE = 0.04  # five standard errors of a share among that many repeats


def _grid(family: Family, reach: float = 1.5) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Linear predictors (linear predictors, rows, draws), and the keywords that go with them."""
    classes = class_names(family)
    shape = family.linear_predictors(classes), 7, _DRAWS
    eta = np.random.default_rng(0).permutation(np.linspace(-reach, reach, np.prod(shape)))
    return eta.reshape(shape), family.keywords(classes, typical(family, classes, _DRAWS))


def _distribution(
    family: Family, eta: np.ndarray, **keywords: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Rising outcomes, and the probability (outcomes, rows, draws) of the cell that each ends."""
    if not isinstance(family, ContinuousFamily):
        log_p = family.log_probabilities(eta, **keywords)
        return np.arange(len(log_p)), np.exp(log_p)
    # Cells that crowd towards the ends of the support, and reach far along an open one.
    low, high = family.support
    steps = np.linspace(-30, 30, 12_001)
    if np.isfinite(low) and np.isfinite(high):
        edges = low + (high - low) / (1 + np.exp(-steps))
    elif np.isfinite(low) or np.isfinite(high):
        edges = low + np.exp(steps) if np.isfinite(low) else high - np.exp(-steps)
    else:
        edges = np.sinh(steps / 3)
    rows = eta.shape[1]
    middles = np.repeat((edges[1:] + edges[:-1]) / 2, rows)[:, None]
    log_density = family.log_likelihood(middles, np.tile(eta, (len(edges) - 1, 1)), **keywords)
    return edges[1:], np.exp(log_density).reshape(-1, rows, _DRAWS) * np.diff(edges)[:, None, None]


def _outcomes(family: Family, eta: np.ndarray) -> np.ndarray:
    """One possible outcome for each row, as (rows, 1)."""
    if isinstance(family, ContinuousFamily):
        typical_eta, keywords = _grid(family)
        return family.simulate(typical_eta, np.random.default_rng(0), **keywords)[:, :1]
    return np.arange(eta.shape[1])[:, None] % len(class_names(family))


def check_parameters(family: Family) -> None:
    """Each parameter has a name of its own and a proper prior."""
    parameters = family.parameters(class_names(family))
    require(len({each.name for each in parameters}) == len(parameters), "two share a name")
    for each in parameters:
        require(each.name.isidentifier(), f"{each.name!r} cannot be a keyword")
        require(each.size > 0, f"{each.name} has no values: leave it out")
        require(
            0 < each.prior_scale < np.inf, f"{each.name} has a prior_scale of {each.prior_scale}"
        )


def check_sums_to_one(family: Family) -> None:
    """The classes' probabilities add up to 1, or the density integrates to 1."""
    eta, keywords = _grid(family)
    _, p = _distribution(family, eta, **keywords)
    classes = class_names(family)
    shape = (len(classes) or len(p), *eta.shape[1:])
    require(p.shape == shape, f"eta of the shape {eta.shape} must give {shape}, not {p.shape}")
    totals = p.sum(axis=0).ravel()
    worst = totals[np.abs(totals - 1).argmax()]
    require(abs(worst - 1) < (1e-6 if classes else 0.01), f"the total probability is {worst:.7g}")


def check_log_likelihood(family: Family) -> None:
    """`log_likelihood`, `probabilities` and `is_softmax` agree with `log_probabilities`."""
    if class_names(family):
        eta, keywords = _grid(family)
        log_p = family.log_probabilities(eta, **keywords)
        for label, expected in enumerate(log_p):
            found = family.log_likelihood(np.full((eta.shape[1], 1), label), eta, **keywords)
            require(np.allclose(found, expected), f"the two differ for class {label}")
        p = family.probabilities(eta, **keywords)
        require(np.allclose(p, np.exp(log_p)), "probabilities is not their exponential")
        if family.is_softmax:
            require(np.allclose(log_p[1:] - log_p[0], eta), "it is not the softmax of (0, eta)")


def check_gradient(family: Family) -> None:
    """`log_likelihood_gradient`, if given, is the derivative of `log_likelihood`."""
    if family.has_gradient:
        eta, keywords = _grid(family)
        y = _outcomes(family, eta)
        design = replace(simulated_design(family, len(y)), y=y[:, 0])
        free = [p.unconstrain(keywords[p.name][:, 0].T) for p in design.family_parameters]
        expected = numerics.differentiate(design, eta, np.hstack([np.empty((_DRAWS, 0)), *free]))
        found, shape = family.log_likelihood_gradient(y, eta, **keywords), expected.first.shape
        require(found.shape == shape, f"it must have the shape {shape}, not {found.shape}")
        close = np.allclose(found, expected.first, rtol=0.01, atol=0.01)
        require(close, "it differs from finite differences: a parameter's is by its free value")


def check_elementwise(family: Family) -> None:
    """A galaxy's likelihood depends on its own `eta` alone, which is left as it was."""
    eta, keywords = _grid(family)
    y, given = _outcomes(family, eta), eta.copy()
    together = family.log_likelihood(y, given, **keywords)
    require(np.array_equal(given, eta), "it changed eta")
    alone = family.log_likelihood(y[:1], eta[:, :1], **keywords)
    require(np.allclose(alone, together[:1]), "one galaxy's likelihood changes with the others")


def check_far_values(family: Family) -> None:
    """Linear predictors as far as ±40, which a sampler does try, give no NaN."""
    eta, keywords = _grid(family, reach=40)
    with np.errstate(all="ignore"):
        values = family.log_likelihood(_outcomes(family, eta), eta, **keywords)
    require((values < np.inf).all(), "it gave NaN or +inf: work in logs, as with np.logaddexp")


def check_simulation(family: Family) -> None:
    """Simulated outcomes follow the likelihood, and come from the generator that is given."""
    eta, keywords = _grid(family)
    outcomes, p = _distribution(family, eta, **keywords)
    repeated = np.tile(eta, (_REPEATS, 1))
    first, second = (family.simulate(repeated, np.random.default_rng(1), **keywords) for _ in "ab")
    require(np.array_equal(first, second), "simulate must draw only from rng")
    step = 1 + len(outcomes) // 300
    simulated = first.reshape(_REPEATS, *eta.shape[1:])
    shares = np.array([(simulated <= outcome).mean(axis=0) for outcome in outcomes[::step]])
    error = np.abs(shares - p.cumsum(axis=0)[::step]).max()
    require(error < _TOLERANCE, f"the share of outcomes below some value is {error:.2f} off")


def check_mean_and_cdf(family: Family) -> None:
    """For a measurement, `mean` and `cdf` are those of the density."""
    if isinstance(family, ContinuousFamily):
        eta, keywords = _grid(family)
        outcomes, p = _distribution(family, eta, **keywords)
        mean = np.tensordot(outcomes, p, 1)
        spread = (np.abs(outcomes[:, None, None] - mean) * p).sum(axis=0)
        error = np.abs(family.mean(eta, **keywords) - mean)
        require((error < 0.05 * spread + 0.005 * np.abs(mean)).all(), "mean is not the density's")
        for outcome, below in zip(outcomes[::50], p.cumsum(axis=0)[::50], strict=True):
            found = family.cdf(np.full((eta.shape[1], 1), outcome), eta, **keywords)
            require(np.allclose(found, below, atol=0.01), f"cdf is wrong at {outcome:.3g}")


CHECKS = (
    check_parameters,
    check_sums_to_one,
    check_log_likelihood,
    check_gradient,
    check_elementwise,
    check_far_values,
    check_simulation,
    check_mean_and_cdf,
)
