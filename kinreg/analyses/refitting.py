"""Fitting the same galaxies again and again, without a message for each time."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from kinreg.catalogue import Sample
from kinreg.interfaces.design import Design
from kinreg.regression.formula import parse_predictors
from kinreg.regression.problem import Problem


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


def rebuild(problem: Problem, sample: Sample, predictors: Sequence[str]) -> Problem:
    """`problem`'s outcome and priors, on the rows of `sample` that have `predictors`."""
    options: dict[str, Any] = dict(problem.specification)
    if isinstance(scales := options["prior_scale"], dict):
        terms = parse_predictors(predictors, problem.sample.table)
        options["prior_scale"] = {name: scale for name, scale in scales.items() if name in terms}
    with quietly():
        outcome = problem.labels.outcome
        return Problem.build(sample, outcome=outcome, predictors=predictors, **options)


def draw_classes(design: Design, coefficients: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A simulated class for each galaxy, from coefficients (classes - 1, columns)."""
    probabilities = np.exp(design.log_probabilities(coefficients[None])[..., 0])
    return (rng.random(len(design.y)) > probabilities.cumsum(axis=0)[:-1]).sum(axis=0)


def counted(galaxies: int, simulated: bool) -> str:
    return f"{galaxies:,}{' simulated' * simulated} galaxies"
