"""Running a backend on all of a design's rows, or with some held out."""

from dataclasses import replace

import numpy as np

from kinreg.errors import KinregError
from kinreg.interfaces.backend import Backend
from kinreg.interfaces.design import Design
from kinreg.interfaces.posterior import Loo, Posterior

MAX_REFITS = 100
_CELLS = 2**21  # galaxies × draws held at once


def sample_posterior(backend: Backend, design: Design, seed: int) -> Posterior:
    """The backend's draws, refused unless they keep the interface's promises."""
    posterior = backend.fit(design, seed)
    shape = np.shape(getattr(posterior, "draws", 0))
    if shape[2:] != design.shape or not np.isfinite(posterior.draws).all():
        raise KinregError(
            f"The backend {backend.name!r} must return a Posterior of finite draws with shape "
            f"(chains, draws, {design.shape[0]}, {design.shape[1]}), not {shape}."
        )
    posterior.draws.flags.writeable = False
    return posterior


def held_out(
    backend: Backend, design: Design, seed: int, rows: np.ndarray
) -> tuple[np.ndarray, float]:
    """Log predictive densities of `rows` under a fit to the rest, and their sum's error."""
    training = np.ones(len(design.y), dtype=bool)
    training[rows] = False
    draws = sample_posterior(backend, design.take(training), seed).flat
    test = design.take(rows)
    pointwise, influence = np.empty(len(test.y)), np.zeros(len(draws))
    step = max(1, _CELLS // len(draws))
    for start in range(0, len(test.y), step):
        block = slice(start, start + step)
        log_likelihood = test.take(block).log_likelihood(draws)
        peak = log_likelihood.max(axis=1, keepdims=True)
        likelihood = np.exp(log_likelihood - peak)
        mean = likelihood.mean(axis=1, keepdims=True)
        pointwise[block] = (peak + np.log(mean)).ravel()
        influence += (likelihood / mean).sum(axis=0)  # the delta method, draw by draw
    return pointwise, float(influence.std() / np.sqrt(len(draws)))


def refit_unreliable(loo: Loo, backend: Backend, design: Design, seed: int) -> Loo:
    """Replace each density that importance sampling could not be trusted with by an exact one."""
    if len(loo.unreliable) > MAX_REFITS:
        raise KinregError(
            f"Leave-one-out would need {len(loo.unreliable)} refits, and the limit is "
            f'{MAX_REFITS}. Use fewer predictors, or the "kfold" scorer.'
        )
    pointwise, variance = loo.pointwise.copy(), loo.mcse**2
    for row in loo.unreliable:
        pointwise[[row]], error = held_out(backend, design, seed, np.array([row]))
        variance += error**2
    return replace(
        loo,
        pointwise=pointwise,
        mcse=variance**0.5,
        diagnostics={**loo.diagnostics, "refits": len(loo.unreliable)},
        unreliable=loo.unreliable[:0],
    )
