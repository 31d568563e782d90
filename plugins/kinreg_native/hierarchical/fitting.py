"""From a run of chains to a posterior, and its leave-one-out densities."""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from kinreg import Design, KinregError, Loo, Posterior
from kinreg_native.draws import resample
from kinreg_native.hierarchical import leaving_out
from kinreg_native.hierarchical.run import Run

_LOO_DRAWS = 4000
_CHAINS = 4  # that the draws are shuffled into, for other tools' sake


def draw_posterior(design: Design, seed: int, draws: int) -> Posterior:
    """With the usual number of draws, leave-one-out comes from the same chains."""
    run = Run(design, seed, draws, with_loo=draws == _LOO_DRAWS)
    posterior = _posterior(design, run, draws)
    if run.estimates:
        # The draws are good even if some galaxy's density is not. Asking for it raises again.
        with suppress(KinregError):
            return replace(posterior, loo=leaving_out.leave_one_out(posterior, run))
    return posterior


def leave_one_out(design: Design, seed: int) -> Loo:
    """The same densities as a fit with this seed gives."""
    run = Run(design, seed, _LOO_DRAWS, with_loo=True)
    return leaving_out.leave_one_out(_posterior(design, run, _LOO_DRAWS), run)


def _posterior(design: Design, run: Run, draws: int) -> Posterior:
    chains, shapes = run.chains, design.parameter_shapes
    reported = run.reported()
    scores = (reported.T - reported.mean(axis=1)) / reported.std(axis=1)
    chosen = resample(scores, np.full(len(scores), 1 / len(scores)), draws, chains.rng)
    parameters = {b.name: np.empty((draws, *shapes[b.name]), np.float32) for b in design.blocks}
    for some in np.array_split(np.argsort(chosen), math.ceil(draws / chains.count)):
        points = run.points(chosen[some])
        for name, effects in chains.target.block_effects(points, chains.rng).items():
            parameters[name][some] = effects.transpose(2, 0, 1)

    names = [p.name for p in design.family_parameters] + [b.scale_name for b in design.blocks]
    edges = np.cumsum([math.prod(design.shape), *(shapes[name][0] for name in names[:-1])])
    coefficients, *others = np.split(reported.T[chosen], edges, axis=1)
    coefficient_ess, *other_ess = np.split(np.minimum(run.ess, draws), edges)
    parameters |= dict(zip(names, others, strict=True))
    return Posterior(
        coefficients.reshape(_CHAINS, -1, *design.shape),
        {"method": "hierarchical", "points": len(scores), "ess": float(run.ess.min())},
        {"ess": coefficient_ess.reshape(design.shape)},
        parameters={name: parameters[name].reshape(_CHAINS, -1, *shapes[name]) for name in shapes},
        parameter_diagnostics={n: {"ess": ess} for n, ess in zip(names, other_ess, strict=True)},
    )
