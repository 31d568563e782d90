"""The PyMC model. No size is fixed in it, so that one compilation serves every subset."""

from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pytensor.tensor import TensorVariable as Tensor

from kinreg import Design
from kinreg.mcmc import Whitening
from kinreg_pymc.likelihoods import BY_FAMILY


class Structure(NamedTuple):
    """All that a compilation depends on."""

    family: str
    data: tuple[tuple[str, int, str], ...]
    """Each array's name, number of dimensions and dtype."""


def translate(design: Design, whitening: Whitening) -> tuple[Structure, dict[str, np.ndarray]]:
    """The model that a design needs, and the arrays to put in it."""
    effects, count = whitening.effects, whitening.centre.size
    # Sliced here, since every slice of a graph is more to compile.
    parts = {"beta": slice(count), "free": slice(count, None)}
    data = {"xt": design.x.T, "y": design.each_row(design.y), **_galaxies(design)}
    for part, span in parts.items():
        if len(origin := whitening.origin[span]):
            mean, scale = whitening.priors(design)[:, span]
            own = {"origin": origin, "axes": whitening.axes[span], "mean": mean, "scale": scale}
            data |= {f"{part}_{name}": values for name, values in own.items()}
    if design.blocks:
        names = ("scale_prior", "block_of", "information", "pull", "coupling", "basis", "index")
        data |= {name: np.array(values) for name in names if len(values := getattr(effects, name))}
    family = "logistic" if design.family.is_softmax and design.shape[0] == 1 else design.family.name
    arrays = tuple((name, values.ndim, values.dtype.name) for name, values in data.items())
    return Structure(family, arrays), data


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


def build(structure: Structure) -> pm.Model:
    """The model, with arrays that only stand in for a design's.

    Its variables, end to end, are the whitened coordinates.
    """
    with pm.Model() as model:
        data = {
            name: pm.Data(name, np.ones((2,) * dimensions, dtype))
            for name, dimensions, dtype in structure.data
        }
        z = pm.Flat("z", shape=data["beta_axes"].shape[1])
        beta, free = _normal("beta", z, data), _normal("free", z, data)
        if structure.family == "multinomial":
            beta = beta.reshape((-1, data["xt"].shape[0]))
        eta = beta @ data["xt"]
        if "pull" in data:
            eta += _effects(z, beta, data)

        log_p = BY_FAMILY[structure.family](data["y"], eta, free)
        pm.Potential("likelihood", (data["weights"] * log_p).sum())
        if "several_rows" in data:
            # The mean over a galaxy's rows is their sum, up to a constant.
            table = log_p[data["several_rows"]] + data["padding"]
            top = pytensor.gradient.disconnected_grad(table.max(axis=1))
            sums = top + pt.log(pt.exp(table - top[:, None]).sum(axis=1))
            pm.Potential("several_likelihood", (data["several_weights"] * sums).sum())
    return model


def _normal(part: str, z: Tensor, data: dict[str, Tensor]) -> Tensor:
    """The coefficients or the family's free values. Adds their prior."""
    if f"{part}_origin" not in data:
        return pt.zeros(0)
    # Linear in z, so the Jacobian is constant and the priors are exactly the design's.
    values = data[f"{part}_origin"] + data[f"{part}_axes"] @ z
    scores = (values - data[f"{part}_mean"]) / data[f"{part}_scale"]
    pm.Potential(f"{part}_prior", -0.5 * (scores**2).sum())
    return values


def _effects(z: Tensor, beta: Tensor, data: dict[str, Tensor]) -> Tensor:
    """What the blocks add to eta, as `kinreg.mcmc.Effects` defines it. Adds their priors."""
    t = pm.Flat("t", shape=data["scale_prior"].shape[0])
    own = pm.Flat("own", shape=data["pull"].shape[0])
    relative = pt.softplus(t)
    scale = (data["scale_prior"] * relative)[data["block_of"]]
    shrink = 1 / pt.sqrt(1 + scale**2 * data["information"])
    standard = shrink * (own + scale * shrink * (data["pull"] - data["coupling"] @ z))
    pm.Potential("scales", -(0.5 * relative**2 + pt.softplus(-t)).sum())
    pm.Potential("effects", (pt.log(shrink) - 0.5 * standard**2).sum())

    effects, added = scale * standard, pt.zeros(())
    if beta.ndim == 2:
        effects = effects.reshape((beta.shape[0], -1))
    if "basis" in data:
        added += effects[..., : data["basis"].shape[0]] @ data["basis"]
    if "index" in data:
        added += effects[..., data["index"]].sum(axis=-2)
    return added


def variables(whitening: Whitening) -> list[slice]:
    """Where each of the model's variables lies among the whitened coordinates."""
    sizes = len(whitening.axes), len(whitening.effects.blocks), len(whitening.effects.pull)
    return [slice(*ends) for ends in pairwise(accumulate(filter(None, sizes), initial=0))]
