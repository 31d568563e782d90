"""Checks that a Backend fits what it declares: each family, and each feature."""

from dataclasses import replace
from typing import get_args

import numpy as np

from kinreg.interfaces.backend import Backend
from kinreg.interfaces.design import Design, Feature
from kinreg.interfaces.family import Family
from kinreg.interfaces.posterior import Posterior
from kinreg.registry import create, registry
from kinreg.testing.problems import flatten, normal_approximation, simulated_design
from kinreg.testing.requirement import require

# Wide enough for the skewness that a normal approximation leaves out.
_MAX_OFFSET = 0.3
_MAX_SD_ERROR = 0.15
_MAX_SCALE_ERROR = 0.08


def declared_families(backend: Backend) -> list[Family]:
    """For "*", all that are installed and need no settings, with the logistic first."""
    require(backend.families, "it declares no family")
    if "*" not in backend.families:
        return [create(Family, name) for name in backend.families]
    found = [
        plugin()
        for plugin in registry().plugins
        if issubclass(plugin, Family)
        and not any(field.is_required() for field in plugin.model_fields.values())
    ]
    return sorted(found, key=lambda family: not family.is_softmax)


def compare(design: Design, posterior: Posterior, hint: str) -> None:
    """The draws' centre and spread against a normal approximation, given their mean scales."""
    parameters, name = posterior.flat_parameters, design.family.name
    for needed, shape in design.parameter_shapes.items():
        found = np.shape(parameters.get(needed, ()))[1:]
        require(found == shape, f"parameters[{needed!r}] must be (chains, draws, *{shape})")
    scales = {b.scale_name: parameters[b.scale_name].mean(0, keepdims=True) for b in design.blocks}
    mode, sd = normal_approximation(design, scales)
    draws = flatten(design, posterior.flat, parameters)
    offset = np.abs((draws.mean(axis=0) - mode) / sd).max()
    require(offset < _MAX_OFFSET, f"a {name} estimate is {offset:.2f} sd off. {hint}")
    error = np.abs(draws.std(axis=0) / sd - 1).max()
    require(error < _MAX_SD_ERROR, f"a {name} estimate's sd is {error:.0%} off. {hint}")


def _check_scales(design: Design, posterior: Posterior) -> None:
    """Given its block's effects, a scale has a posterior that one integral gives."""
    for block in design.blocks:
        effects = posterior.flat_parameters[block.name]
        grid = block.prior_scale * np.geomspace(1e-3, 10, 400)
        log_p = (1 - effects[0].size) * np.log(grid) - (grid / block.prior_scale) ** 2 / 2
        log_p = log_p - (effects**2).sum(axis=(1, 2))[:, None] / (2 * grid**2)
        p = np.exp(log_p - log_p.max(axis=1, keepdims=True))
        expected = (p @ grid / p.sum(axis=1)).mean()
        found = posterior.parameters[block.scale_name].mean()
        require(
            abs(found / expected - 1) < _MAX_SCALE_ERROR,
            f"{block.scale_name} is {found:.3g}, where its effects imply {expected:.3g}",
        )


def check_coefficients(backend: Backend) -> None:
    """On an easy problem of each family, the draws have the right centre and spread."""
    for family in declared_families(backend):
        design = simulated_design(family)
        compare(design, backend.fit(design, 1), "Class 0 must be the reference.")


def check_priors(backend: Backend) -> None:
    """A Bayesian backend follows the design's priors."""
    for family in declared_families(backend) if backend.bayesian else []:
        design = replace(
            simulated_design(family, 200),
            prior_mean=np.array([-1.0, 2.0, 0.1]),
            prior_scale=np.array([0.1, 0.05, 0.01]),
        )
        hint = "Use prior_mean and prior_scale, or declare bayesian = False."
        compare(design, backend.fit(design, 1), hint)


def check_features(backend: Backend) -> None:
    """Each feature that it declares enters the fit as `Design` defines it."""
    known = get_args(Feature)
    require(set(backend.features) <= set(known), f"features must be among {', '.join(known)}")
    family = declared_families(backend)[0]
    for feature in backend.features:
        design = simulated_design(family, 1000, [feature])
        posterior = backend.fit(design, 1)
        compare(design, posterior, f"It declares the feature {feature!r}.")
        if backend.bayesian:
            _check_scales(design, posterior)


CHECKS = (check_coefficients, check_priors, check_features)
