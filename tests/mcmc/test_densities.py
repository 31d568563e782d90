"""Stan's and PyMC's densities are the one that a Design defines, for each family and feature."""

from functools import cache
from itertools import combinations
from typing import get_args

import numpy as np
import pytest

import kinreg
from kinreg.interfaces.design import Feature
from kinreg.mcmc import Whitening, import_legacy_arviz
from kinreg.numerics import with_certain_labels
from kinreg.registry import create
from kinreg.testing.problems import flatten, log_posterior, simulated_design
from kinreg_stan import Stan

FEATURES = get_args(Feature)
COMBINATIONS = [each for size in range(6) for each in combinations(FEATURES, size)]


def expected(design, whitening, points):
    """The design's log posterior in z, with a Jacobian by finite differences."""

    def values(z):
        parameters = whitening.parameters(design, z)
        scales = [parameters[block.scale_name] for block in design.blocks]
        return np.hstack([flatten(design, whitening.coefficients(z), parameters), *scales])

    steps = 1e-5 * np.eye(whitening.size)
    jacobians = [np.linalg.slogdet(values(z + steps) - values(z - steps))[1] for z in points]
    draws, parameters = whitening.coefficients(points), whitening.parameters(design, points)
    return log_posterior(design, draws, parameters) + jacobians


def in_stan(design, whitening, points):
    from cmdstanpy import CmdStanModel

    from kinreg_stan.compilation import executable
    from kinreg_stan.data import stan_data
    from kinreg_stan.installation import find_cmdstan

    model, data = CmdStanModel(exe_file=executable(find_cmdstan())), stan_data(design, whitening)
    return [model.log_prob({"z": z}, data, sig_figs=15)["lp__"][0] for z in points]


@cache
def interpreted(structure):
    from pytensor.compile import Mode

    from kinreg_pymc.model import build

    model = build(structure)
    return model, model.compile_logp(mode=Mode("py", None))


def in_pymc(design, whitening, points):
    import_legacy_arviz()
    from kinreg_pymc.model import translate, variables

    structure, data = translate(design, whitening)
    model, density = interpreted(structure)
    for name, values in data.items():
        model[name].set_value(values.astype(model[name].dtype))
    spans = dict(zip((each.name for each in model.value_vars), variables(whitening), strict=True))
    return [density({name: z[span] for name, span in spans.items()}) for z in points]


@pytest.mark.parametrize("family", Stan.families)
@pytest.mark.parametrize(("backend", "density"), [("stan", in_stan), ("pymc", in_pymc)])
def test_every_combination_has_the_designs_density(usable, backend, density, family):
    usable(backend)
    for features in COMBINATIONS:
        design = simulated_design(create(kinreg.Family, family), 40, features)
        if set(design.features) != set(features):
            continue  # a measurement has no labels
        certain, _ = with_certain_labels(design)
        whitening = Whitening.of(certain)
        points = np.random.default_rng(1).normal(size=(2, whitening.size))
        difference = density(certain, whitening, points) - expected(design, whitening, points)
        assert np.ptp(difference) < 1e-6, features
