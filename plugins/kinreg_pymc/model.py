"""The PyMC model, written so that one compilation serves every subset.

The data can change shape after compilation, but the number of parameters cannot. So the model has
spare ones, each a unit normal that the likelihood never sees.
"""

import threading
from functools import cache

import numpy as np
import nutpie
import pymc as pm
import pytensor
import pytensor.tensor as pt
from nutpie.sample import CompiledModel
from pytensor.gradient import disconnected_grad

from kinreg import Design
from kinreg.mcmc import Whitening

_FEWEST_PARAMETERS = 16
_compiling = threading.Lock()


def compiled_for(design: Design, whitening: Whitening) -> CompiledModel:
    """The compiled model holding this design. The first parameters of `z` are the real ones."""
    size = len(whitening.axes)
    parameters = max(_FEWEST_PARAMETERS, 1 << (size - 1).bit_length())
    with _compiling:
        model = _compile(parameters, binary=len(design.classes) == 2)
    return model.with_data(
        xt=design.x.T,
        y=design.y,
        prior_mean=design.prior_mean,
        prior_scale=design.prior_scale,
        centre=whitening.centre,
        axes=np.pad(whitening.axes, ((0, 0), (0, parameters - size))),
    )


@cache
def _compile(parameters: int, *, binary: bool) -> CompiledModel:
    others = 1 if binary else 2
    with pm.Model() as model:
        # The values only stand in for a design's, and give the number of dimensions.
        xt = pm.Data("xt", np.ones((2, 3)))
        y = pm.Data("y", np.zeros(3, dtype=np.int64))
        prior_mean = pm.Data("prior_mean", np.zeros(2))
        prior_scale = pm.Data("prior_scale", np.ones(2))
        centre = pm.Data("centre", np.zeros((others, 2)))
        axes = pm.Data("axes", np.eye(2 * others, parameters))

        z = pm.Flat("z", shape=parameters)
        spare = pt.arange(parameters) >= centre.size
        pm.Potential("spare", -0.5 * (spare * z**2).sum())

        # Linear in z, so the Jacobian is constant and the priors are exactly the design's.
        beta = centre + (axes @ z).reshape(centre.shape)
        pm.Potential("prior", -0.5 * (((beta - prior_mean) / prior_scale) ** 2).sum())
        if binary:
            pm.Potential("likelihood", -pt.softplus((1 - 2 * y) * (beta[0] @ xt)).sum())
        else:
            eta = beta @ xt
            own = pt.eq(pt.arange(1, eta.shape[0] + 1)[:, None], y)
            top = disconnected_grad(pt.maximum(eta.max(axis=0), 0))
            total = pt.exp(-top) + pt.exp(eta - top).sum(axis=0)
            pm.Potential("likelihood", (own * eta).sum() - (top + pt.log(total)).sum())
    # Numba compiles the density. The C++ compiler would only be spent on the starting points.
    with pytensor.config.change_flags(cxx=""):
        return nutpie.compile_pymc_model(model, backend="numba", freeze_model=False)
