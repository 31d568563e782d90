"""Running a backend on all of a design's rows, or with some held out."""

from dataclasses import replace

import numpy as np

from kinreg.errors import KinregError
from kinreg.interfaces.backend import Backend
from kinreg.interfaces.design import Design
from kinreg.interfaces.posterior import Loo, Posterior
from kinreg.numerics.calibration import calibrate
from kinreg.numerics.possible import replicates
from kinreg.numerics.psis import psis_loo
from kinreg.regression.deferred import Deferred
from kinreg.regression.frozen import FrozenDict
from kinreg.regression.problem import Problem

MAX_REFITS = 100
_CELLS = 2**21  # galaxies × draws held at once


def sample_posterior(backend: Backend, design: Design, seed: int) -> Posterior:
    """The backend's draws, with intervals that allow for the design's weights."""
    posterior = run_backend(backend, design, seed)
    return posterior if design.weights is None else _read_only(calibrate(posterior, design))


def final_posterior(problem: Problem, drawn: Deferred[Posterior]) -> Posterior:
    """The draws of `run_backend`, with intervals that allow for weights and the population too."""
    posterior, design, imputation = drawn(), problem.design, problem.imputation
    if imputation is not None:
        facts = {"possible_rows": imputation.count, "rows_error": imputation.error or 0.0}
        posterior = replace(posterior, diagnostics={**posterior.diagnostics, **facts})
    elif design.weights is None:
        return posterior
    return _read_only(calibrate(posterior, design, replicates(problem)))


def run_backend(backend: Backend, design: Design, seed: int) -> Posterior:
    """The backend's draws, refused unless they keep the interface's promises."""
    posterior = backend.fit(design, seed)
    shape = np.shape(getattr(posterior, "draws", 0))
    if shape[2:] != design.shape or not np.isfinite(posterior.draws).all():
        raise KinregError(
            f"The backend {backend.name!r} must return a Posterior of finite draws with shape "
            f"(chains, draws, {design.shape[0]}, {design.shape[1]}), not {shape}."
        )
    for name, one_draw in design.parameter_shapes.items():
        values = posterior.parameters.get(name, np.empty(0))
        if values.shape != (*shape[:2], *one_draw) or not np.isfinite(values).all():
            raise KinregError(
                f"The backend {backend.name!r} must return finite draws of {name!r} among the "
                f"Posterior's parameters, with shape {(*shape[:2], *one_draw)}."
            )
    return _read_only(posterior)


def _read_only(posterior: Posterior) -> Posterior:
    for values in (posterior.draws, *posterior.parameters.values()):
        values.flags.writeable = False
    return replace(posterior, diagnostics=FrozenDict(posterior.diagnostics))


def held_out(
    backend: Backend, design: Design, seed: int, rows: np.ndarray
) -> tuple[np.ndarray, float]:
    """Log predictive densities of `rows` under a fit to the rest, and their sum's error."""
    training = np.ones(len(design.y), dtype=bool)
    training[rows] = False
    posterior = run_backend(backend, design.take(training), seed)
    draws, parameters, test = posterior.flat, posterior.flat_parameters, design.take(rows)
    pointwise, influence = np.empty(len(test.y)), np.zeros(len(draws))
    step = max(1, _CELLS * test.galaxies // max(len(test.x) * len(draws), 1))
    for start in range(0, len(test.y), step):
        block = slice(start, start + step)
        log_likelihood = test.take(block).log_likelihood(draws, parameters)
        peak = log_likelihood.max(axis=1, keepdims=True)
        likelihood = np.exp(log_likelihood - peak)
        mean = likelihood.mean(axis=1, keepdims=True)
        pointwise[block] = (peak + np.log(mean)).ravel()
        influence += (likelihood / mean).sum(axis=0)  # the delta method, draw by draw
    return pointwise, float(influence.std() / np.sqrt(len(draws)))


def leave_one_out(backend: Backend, design: Design, seed: int, drawn: Deferred[Posterior]) -> Loo:
    """The backend's own densities if it has any, or else importance sampling over its draws."""
    own = (drawn.is_done and drawn().loo) or backend.loo(design, seed) or drawn().loo
    if own:
        return own
    posterior = drawn()
    loo = psis_loo(design, posterior.flat, parameters=posterior.flat_parameters)
    loo = refit_unreliable(loo, backend, design, seed)
    return replace(loo, diagnostics={**posterior.diagnostics, **loo.diagnostics})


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
