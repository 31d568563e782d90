"""Simulated problems for the checks, and their answers by a method that no backend shares."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from kinreg.interfaces.design import Design, Feature
from kinreg.interfaces.family import Family
from kinreg.interfaces.rows import Block, Parameters

_COEFFICIENTS = np.array([[-0.7, 1.0, -0.05], [0.3, -0.6, 0.04]])
_EFFECTS = np.array([[1.2, -1.0, 0.5, -0.7, 0.0], [0.0, 0.8, -0.9, -0.4, 0.6]])


def simulated_galaxies() -> pd.DataFrame:
    """Points all over the λ–ε plane, under an index that is not their position."""
    rng = np.random.default_rng(0)
    ranges = {"lambda_r": (0.01, 0.9), "ellipticity": (0.01, 0.9), "lambda_r_err": (0.005, 0.05)}
    ranges |= {"psf_fwhm": (1.2, 2.8), "log_re": (0, 1), "redshift": (0.02, 0.1)}
    ranges |= {"log_mass": (9.5, 11.8), "log_sfr": (-2, 1), "sersic_n": (0.7, 6)}
    columns = {name: rng.uniform(*ends, size=400) for name, ends in ranges.items()}
    return pd.DataFrame(columns, 10 + rng.permutation(400))


def class_names(family: Family) -> tuple[str, ...]:
    """Three classes, if `family` allows. One that gives only two probabilities does not."""
    if family.outcome == "continuous":
        return ()
    three = ("fast", "slow", "other")
    if family.outcome == "binary":
        return three[:2]
    eta = np.zeros((family.linear_predictors(three), 1, 1))
    log_p = family.log_probabilities(eta, **family.keywords(three, typical(family, three)))
    return three if len(log_p) == 3 else three[:2]


def typical(family: Family, classes: tuple[str, ...], draws: int = 1) -> Parameters:
    """The family's parameters (draws, size), at their priors' centre and then up to an sd above."""
    steps = np.linspace(0, 1, draws)[:, None]
    return {
        each.name: each.constrain(np.full(each.size, each.prior_mean) + each.prior_scale * steps)
        for each in family.parameters(classes)
    }


def simulated_design(
    family: Family, galaxies: int = 600, features: Collection[Feature] = ()
) -> Design:
    """Two correlated predictors in unlike units. Ignoring any of `features` changes the fit."""
    rng = np.random.default_rng(0)
    classes = class_names(family)
    first, second = rng.normal(size=(2, galaxies))
    x = np.column_stack([np.ones(galaxies), first, 10 * (second + 0.7 * first)])
    size = _EFFECTS.shape[1]
    blocks: dict[Feature, Block] = {
        "groups": Block("host", size, index=np.arange(galaxies) % size),
        "smooths": Block("wave", size, 0.8, basis=np.cos(np.outer(first, 1 + np.arange(size))) / 2),
    }
    design = Design(
        x,
        np.zeros(galaxies),
        columns=("intercept", "first", "second"),
        prior_mean=np.zeros(3),
        prior_scale=np.full(3, 5.0),
        classes=classes,
        family=family,
        blocks=tuple(block for feature, block in blocks.items() if feature in features),
    )
    count = design.shape[0]
    effects = {block.name: _EFFECTS[None, :count] for block in design.blocks}
    eta = design.eta(_COEFFICIENTS[None, :count], effects)
    y = family.simulate(eta, rng, **family.keywords(classes, typical(family, classes)))[:, 0]
    design = replace(design, y=y)
    if "weights" in features:
        design = replace(
            design, weights=np.where(y > y.mean(), 3, 0.5) * rng.uniform(0.5, 1, len(y))
        )
    if "probabilistic_labels" in features and classes:
        doubt = rng.choice([0, 0.45], (galaxies, 1))
        shares = (1 - doubt) * np.eye(len(classes))[y] + doubt * np.eye(len(classes))[-1]
        design = replace(design, label_probabilities=shares)
    return _with_possible_rows(design, rng) if "possible_rows" in features else design


def _with_possible_rows(design: Design, rng: np.random.Generator) -> Design:
    counts = rng.choice([1, 3, 4], design.galaxies)
    rows = design.take(np.repeat(np.arange(design.galaxies), counts))
    x = rows.x.copy()
    x[:, 1] += rng.normal(0, 0.8, len(x)) * np.repeat(counts > 1, counts)
    return replace(design, x=x, blocks=rows.blocks, starts=np.append(0, counts.cumsum()))


def log_posterior(design: Design, draws: np.ndarray, parameters: Parameters) -> np.ndarray:
    """Each draw's log density up to a constant, over the scales and what `flatten` gives."""
    weights = np.ones(design.galaxies) if design.weights is None else design.weights
    total = weights @ design.log_likelihood(draws, parameters)
    standard = [(draws - design.prior_mean) / design.prior_scale]
    for each in design.family_parameters:
        free = each.unconstrain(parameters[each.name])
        standard.append((free - each.prior_mean) / each.prior_scale)
    for block in design.blocks:
        scale = parameters[block.scale_name]
        standard += [scale / block.prior_scale, parameters[block.name] / scale[..., None]]
        total -= design.shape[0] * block.size * np.log(scale[:, 0])
    return total - sum((values**2).reshape(len(draws), -1).sum(axis=1) for values in standard) / 2


def flatten(design: Design, draws: np.ndarray, parameters: Parameters) -> np.ndarray:
    """A row for each draw: the coefficients, the family's free values and the blocks' effects."""
    free = [each.unconstrain(parameters[each.name]) for each in design.family_parameters]
    effects = [parameters[block.name] for block in design.blocks]
    return np.hstack([values.reshape(len(draws), -1) for values in (draws, *free, *effects)])


def normal_approximation(
    design: Design, scales: Parameters | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The mode and sds of what `flatten` gives, by finite differences, with the `scales` fixed.

    It is good for many overlapping galaxies.
    """
    from scipy.optimize import approx_fprime, minimize

    start = {block.name: np.zeros((1, design.shape[0], block.size)) for block in design.blocks}
    start = {"": np.zeros((1, *design.shape)), **typical(design.family, design.classes), **start}
    ends = np.cumsum([values.size for values in start.values()])

    def cost(flat: np.ndarray) -> float:
        parts = zip(start.items(), np.split(flat, ends[:-1]), strict=True)
        point = {name: part.reshape(like.shape) for (name, like), part in parts}
        point |= {each.name: each.constrain(point[each.name]) for each in design.family_parameters}
        return -log_posterior(design, point[""], {**point, **(scales or {})})[0]

    with np.errstate(all="ignore"):  # of trial steps
        mode = minimize(cost, flatten(design, start[""], start)[0]).x
    hessian = approx_fprime(mode, lambda point: approx_fprime(point, cost, 1e-4), 1e-4)
    return mode, np.sqrt(np.diag(np.linalg.inv(np.atleast_2d(hessian))))
