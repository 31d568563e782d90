"""Fitting one model."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

from kinreg.errors import KinregError
from kinreg.interfaces.backend import Backend
from kinreg.model.fit import Fit
from kinreg.registry import Choice, create
from kinreg.regression.problem import Problem

MAX_SEED = 2**32 - 1


def fit(
    data: Any,
    *,
    outcome: str = "slow",
    predictors: Iterable[str],
    backend: Choice[Backend] = "native",
    seed: int = 0,
    **options: Any,
) -> Fit:
    """Regress a table's `outcome` on `predictors`, using the galaxies that have them all.

    `options` are the fields of Specification, such as `prior_scale`, `positive` and `classes`.
    """
    problem = Problem.build(data, outcome=outcome, predictors=predictors, **options)
    return fit_problem(problem, backend, seed)


def fit_problem(problem: Problem, backend: Choice[Backend], seed: int) -> Fit:
    result = Fit(problem, backend_for(problem, backend), checked_seed(seed))
    _ = result.posterior  # sample now, so that a failure is raised here
    return result


def backend_for(problem: Problem, choice: Choice[Backend]) -> Backend:
    """The backend chosen, refused if it cannot fit this problem."""
    backend = create(Backend, choice)
    if refusal := backend.refusal(problem.design):
        raise KinregError(
            f'The backend {backend.name!r} {refusal}. Use another backend, such as "native".'
        )
    return backend


def checked_seed(seed: object) -> int:
    if not isinstance(seed, Integral) or not 0 <= int(seed) <= MAX_SEED:
        raise KinregError(f"seed must be a whole number from 0 to {MAX_SEED}, not {seed!r}.")
    return int(seed)
