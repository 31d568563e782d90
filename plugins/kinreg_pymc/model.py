"""The PyMC model, written so that one compilation serves every subset.

The data can change shape after compilation, but the number of parameters cannot. So the model has
spare ones, each a unit normal that the likelihood never sees.
"""

import threading
from functools import cache
from typing import NamedTuple

import numpy as np
import nutpie
import pymc as pm
import pytensor
import pytensor.tensor as pt
from nutpie.sample import CompiledModel
from pytensor.tensor import TensorVariable as Tensor

from kinreg import Design
from kinreg.mcmc import Whitening
from kinreg_pymc.likelihoods import BY_FAMILY

_FEWEST_PARAMETERS = 16
_compiling = threading.Lock()


class Structure(NamedTuple):
    """All that a compilation depends on."""

    family: str
    parameters: int
    data: tuple[tuple[str, int, str], ...]
    """Each array's name, number of dimensions and dtype."""


def compiled_for(design: Design, whitening: Whitening) -> CompiledModel:
    """The compiled model holding this design. The first parameters of `z` are the real ones."""
    structure, data = translate(design, whitening)
    with _compiling:
        return _compile(structure).with_data(**data)


def translate(design: Design, whitening: Whitening) -> tuple[Structure, dict[str, np.ndarray]]:
    """The model that a design needs, and the arrays to put in it."""
    effects = whitening.effects
    parameters = max(_FEWEST_PARAMETERS, 1 << (whitening.size - 1).bit_length())
    data = {
        "xt": design.x.T,
        "y": design.each_row(design.y),
        "priors": whitening.priors(design),
        "centre": whitening.centre,
        "origin": whitening.origin,
        "axes": np.pad(whitening.axes, ((0, 0), (0, parameters - len(whitening.axes)))),
        "spare": (np.arange(parameters) >= whitening.size).astype(float),
        **_galaxies(design),
    }
    if design.blocks:
        names = ("scale_prior", "block_of", "information", "pull", "coupling", "basis", "index")
        data |= {name: np.array(values) for name in names if len(values := getattr(effects, name))}
    family = "logistic" if design.family.is_softmax and design.shape[0] == 1 else design.family.name
    arrays = tuple((name, values.ndim, values.dtype.name) for name, values in data.items())
    return Structure(family, parameters, arrays), data


def _galaxies(design: Design) -> dict[str, np.ndarray]:
    """The weights of rows that are a whole galaxy, and a padded table of the others."""
    weights = np.ones(design.galaxies) if design.weights is None else design.weights.astype(float)
    if design.starts is None or len(design.x) == design.galaxies:
        return {"weights": weights}
    counts = np.diff(design.starts)
    several, places = counts > 1, np.arange(counts.max())
    real = places < counts[several, None]
    return {
        "weights": design.each_row(weights * ~several),
        "several_weights": weights[several],
        "several_rows": design.starts[:-1][several, None] + places * real,
        "padding": np.where(real, 0.0, -np.inf),
    }


@cache
def _compile(structure: Structure) -> CompiledModel:
    # Numba compiles the density. The C++ compiler would only be spent on the starting points.
    with pytensor.config.change_flags(cxx=""):
        return nutpie.compile_pymc_model(build(structure), backend="numba", freeze_model=False)


def build(structure: Structure) -> pm.Model:
    """The model, with arrays that only stand in for a design's."""
    with pm.Model() as model:
        data = {
            name: pm.Data(name, np.ones((2,) * dimensions, dtype))
            for name, dimensions, dtype in structure.data
        }
        z = pm.Flat("z", shape=structure.parameters)
        pm.Potential("spare_prior", -0.5 * (data["spare"] * z**2).sum())

        # Linear in z, so the Jacobian is constant and the priors are exactly the design's.
        theta, centre = data["origin"] + data["axes"] @ z, data["centre"]
        pm.Potential("prior", -0.5 * (((theta - data["priors"][0]) / data["priors"][1]) ** 2).sum())
        beta = theta[: centre.size].reshape(centre.shape)
        single = structure.family != "multinomial"
        eta = (beta[0] @ data["xt"])[None] if single else beta @ data["xt"]
        if "pull" in data:
            eta += _effects(z, data)

        log_p = BY_FAMILY[structure.family](data["y"], eta, theta[centre.size :])
        pm.Potential("likelihood", (data["weights"] * log_p).sum())
        if "several_rows" in data:
            # The mean over a galaxy's rows is their sum, up to a constant.
            table = log_p[data["several_rows"]] + data["padding"]
            top = pytensor.gradient.disconnected_grad(table.max(axis=1))
            sums = top + pt.log(pt.exp(table - top[:, None]).sum(axis=1))
            pm.Potential("several_likelihood", (data["several_weights"] * sums).sum())
    return model


def _effects(z: Tensor, data: dict[str, Tensor]) -> Tensor:
    """What the blocks add to eta, as `kinreg.mcmc.Effects` defines it. Adds their priors."""
    fixed, blocks = data["origin"].size, data["scale_prior"].size
    t, own = z[fixed : fixed + blocks], z[fixed + blocks : fixed + blocks + data["pull"].size]
    relative = pt.softplus(t)
    scale = (data["scale_prior"] * relative)[data["block_of"]]
    shrink = 1 / pt.sqrt(1 + scale**2 * data["information"])
    standard = shrink * (own + scale * shrink * (data["pull"] - data["coupling"] @ z[:fixed]))
    pm.Potential("scales", -(0.5 * relative**2 + pt.softplus(-t)).sum())
    pm.Potential("effects", (pt.log(shrink) - 0.5 * standard**2).sum())

    effects, added = (scale * standard).reshape((data["centre"].shape[0], -1)), pt.zeros(())
    if "basis" in data:
        added += effects[:, : data["basis"].shape[0]] @ data["basis"]
    if "index" in data:
        added += effects[:, data["index"]].sum(axis=1)
    return added
