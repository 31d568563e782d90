"""A design as the data block of stan/regression.stan."""

from typing import Any

import numpy as np

from kinreg import Design
from kinreg.mcmc import Whitening

_FAMILY_CODES = {"logistic": 1, "multinomial": 1, "probit": 2, "ordinal": 3, "beta": 4}


def stan_data(design: Design, whitening: Whitening) -> dict[str, Any]:
    """Stan counts from 1, and takes an empty list for an array of no rows."""
    galaxies, (predictors, columns), effects = design.galaxies, design.shape, whitening.effects
    prior_mean, prior_scale = whitening.priors(design)
    return {
        "family": _FAMILY_CODES[design.family.name],
        "N": galaxies,
        "R": len(design.x),
        "D": columns,
        "K": predictors,
        "P": len(whitening.axes),
        "x": design.x,
        "y": design.each_row(design.y),
        "starts": np.arange(galaxies + 1) if design.starts is None else design.starts,
        "weights": np.ones(galaxies) if design.weights is None else design.weights,
        "prior_mean": prior_mean,
        "prior_scale": prior_scale,
        "centre": whitening.origin,
        "axes": whitening.axes,
        "B": len(effects.blocks),
        "J": len(effects.pull) // predictors,
        "S": len(effects.basis),
        "G": len(effects.index),
        "basis": np.array(effects.basis),
        "index": np.array(effects.index) + 1,
        "scale_prior": effects.scale_prior,
        "block_of": effects.block_of + 1,
        "information": effects.information,
        "pull": effects.pull,
        "coupling": effects.coupling,
    }
