"""Fitting the same galaxies again and again, without a message for each time."""

import logging
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from kinreg.catalogue import Sample
from kinreg.interfaces.design import Design
from kinreg.parallel import map_tasks
from kinreg.regression.problem import Problem
from kinreg.regression.terms import Term
from kinreg.tables import find_column

_PER_TASK = 5  # simulations


@contextmanager
def quietly() -> Iterator[None]:
    """Drop this thread's messages, for work whose row counts and failures go into a table."""
    log, thread = logging.getLogger("kinreg"), threading.get_ident()

    def from_elsewhere(record: logging.LogRecord) -> bool:
        return record.thread != thread

    log.addFilter(from_elsewhere)
    try:
        yield
    finally:
        log.removeFilter(from_elsewhere)


def rebuild(problem: Problem, sample: Sample, predictors: Sequence[str], **changes: Any) -> Problem:
    """`problem`'s outcome and options, with `changes`, for `predictors` on the rows of `sample`."""
    options: dict[str, Any] = {"outcome": problem.labels.outcome, **dict(problem.specification)}
    for name in ("prior_scale", "prior_mean"):
        if isinstance(given := options.get(name), Mapping):
            gone = {term.name for term in problem.terms if term.name not in term.inputs}
            options[name] = {k: v for k, v in given.items() if k in predictors or k not in gone}
    with quietly():
        return Problem.build(sample, predictors=predictors, **options | changes)


def reads(term: Term, columns: Collection[str]) -> bool:
    """Whether a term uses every one of these columns."""
    return {column.lower() for column in columns} <= {name.lower() for name in term.inputs}


def without_inputs(terms: Iterable[Term], columns: Collection[str]) -> list[str]:
    """The terms that do not read all of `columns`. A smooth surface keeps its other inputs."""
    names = []
    for term in terms:
        if not reads(term, columns):
            names.append(term.name)
        elif term.kind == "smooth":
            dropped = {column.lower() for column in columns}
            if len(dropped) > 1:
                names += term.inputs  # as slopes, since the surface holds their interaction
            elif others := [name for name in term.inputs if name.lower() not in dropped]:
                names.append(f"gp({', '.join(map(quoted, others))})")
    return list(dict.fromkeys(names))


def constant_inputs(problem: Problem, tested: Sequence[str]) -> dict[str, Any]:
    """The inputs that have one value among the galaxies that have `tested`, with that value.

    So it is with `survey`, if only one of several surveys has the tested column.
    """
    table = rebuild(problem, problem.sample, tested).sample.table
    inputs = dict.fromkeys(name for term in problem.terms for name in term.inputs)
    values = {name: table[find_column(table, name)].dropna().unique() for name in inputs}
    return {name: found[0] for name, found in values.items() if len(found) == 1}


def varying(problem: Problem, names: Iterable[str], constant: Collection[str]) -> list[str]:
    """Those of the terms named that read no constant input."""
    inputs = {term.name: term.inputs for term in problem.terms}
    return [name for name in names if not set(inputs[name]) & set(constant)]


def quoted(column: str) -> str:
    """A column's name as a term needs it."""
    return column if column.isidentifier() else f"`{column}`"


def simulated_statistics(
    statistic: Callable[[int], float],
    repeats: range,
    advance: Callable[[float], None],
) -> np.ndarray:
    """The `statistic` of each repeat, sorted: the order in which they finish must not matter."""
    tasks = [repeats[start : start + _PER_TASK] for start in range(0, len(repeats), _PER_TASK)]
    values: list[float] = []
    for _, done in map_tasks(partial(_each, statistic), tasks, thread_safe=True):
        values += done
        advance(len(done))
    return np.sort(values)


def _each(statistic: Callable[[int], float], repeats: range) -> list[float]:
    return [statistic(repeat) for repeat in repeats]


def with_simulated_outcomes(
    design: Design,
    coefficients: np.ndarray,
    parameters: Mapping[str, np.ndarray],
    rng: np.random.Generator,
) -> Design:
    """The same galaxies with outcomes from one value of the coefficients and other parameters."""
    single = {name: values[None] for name, values in parameters.items()}
    eta = design.eta(coefficients[None], single)
    if design.starts is not None:  # one of each galaxy's possible rows is its true one
        eta = eta[:, rng.integers(design.starts[:-1], design.starts[1:])]
    y = design.family.simulate(eta, rng, **design.family.keywords(design.classes, single))
    return replace(design, y=y[:, 0], label_probabilities=None)
