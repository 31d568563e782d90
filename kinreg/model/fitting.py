"""Fitting one model."""

from collections.abc import Iterable
from typing import Any, Unpack

from kinreg.errors import KinregError
from kinreg.interfaces.backend import Backend
from kinreg.model.fit import Fit
from kinreg.registry import Choice, create
from kinreg.regression.keywords import ModelKeywords, with_model_keywords
from kinreg.regression.problem import Problem
from kinreg.seeds import checked_seed


@with_model_keywords
def fit(
    data: Any,
    *,
    outcome: str = "slow",
    predictors: Iterable[str],
    backend: Choice[Backend] = "native",
    seed: int = 0,
    **options: Unpack[ModelKeywords],
) -> Fit:
    """Regress an outcome on some predictors.

    Parameters
    ----------
    data
        A Sample, a table of any kind, or a file's path.
    outcome
        The column of classes, of probabilities of being slow, or of λ.
    predictors
        Column names or terms, such as "log_mass:round", "(1|host)" or "gp(log_mass, log_sfr)".
    backend
        The engine: a name, a dict of its name and settings, or an instance.
    seed
        The same seed gives the same draws.
    **options

    Returns
    -------
    Fit
        The model. Its `cuts` count the galaxies that were left out.

    Examples
    --------
    >>> import kinreg
    >>> table = kinreg.classify(kinreg.load_survey("simulated"))
    >>> fit = kinreg.fit(table, predictors=["log_mass", "log_sfr"], errors={"log_mass": 0.1})
    >>> list(fit.summary().index)
    ['intercept', 'log_mass', 'log_sfr']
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
