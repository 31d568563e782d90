"""Would machine learning do better? kinreg's models and any classifiers on the same folds."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any, Unpack

import numpy as np
import pandas as pd

from kinreg.catalogue import as_sample
from kinreg.errors import KinregError
from kinreg.interfaces.backend import Backend
from kinreg.interfaces.design import Design
from kinreg.learning import contenders, scores
from kinreg.learning.result import ClassifierComparison
from kinreg.model.fitting import backend_for
from kinreg.numerics.refitting import sample_posterior
from kinreg.parallel import map_in_order
from kinreg.registry import Choice
from kinreg.regression.folds import stratified_folds
from kinreg.regression.keywords import ModelKeywords, with_model_keywords
from kinreg.regression.levels import categories, holds_labels
from kinreg.regression.outcome import refuse_circular
from kinreg.regression.problem import Problem, as_names
from kinreg.seeds import checked_seed
from kinreg.tables import aligned

_CELLS = 2**21  # rows × draws held at once


@with_model_keywords
def compare_classifiers(
    data: Any,
    *,
    outcome: str = "slow",
    predictors: Iterable[str],
    classifiers: Mapping[str, Any] | None = None,
    models: Mapping[str, Iterable[str]] | None = None,
    features: Iterable[str] | None = None,
    folds: Any = 10,
    top: int = 100,
    backend: Choice[Backend] = "native",
    seed: int = 0,
    **options: Unpack[ModelKeywords],
) -> ClassifierComparison:
    """Score kinreg's models and scikit-learn's classifiers on the same held-out galaxies.

    Parameters
    ----------
    data
        A Sample, a table of any kind, or a file's path.
    outcome
        The column of classes.
    predictors
        The terms of kinreg's model, from which every difference is measured.
    classifiers
        scikit-learn estimators by name. By default a random forest and gradient boosting, each
        tuned within the training rows of every fold.
    models
        The terms of further kinreg models, by name.
    features
        The columns that the classifiers get. By default all that kinreg's models read.
    folds
        How many stratified folds, or each galaxy's fold, as a column's name or an array.
    top
        How many of the likeliest galaxies a follow-up would observe.
    backend
        The engine of kinreg's models.
    seed
        Fixes the folds, the draws, and every classifier that has no seed of its own.
    **options

    Returns
    -------
    ClassifierComparison

    Examples
    --------
    >>> import kinreg
    >>> from sklearn.naive_bayes import GaussianNB
    >>> table = kinreg.classify(kinreg.load_survey("simulated"))
    >>> found = compare_classifiers(
    ...     table, predictors=["log_mass"], classifiers={"Bayes": GaussianNB()}, folds=3
    ... )
    >>> list(found.table.index)
    ['kinreg', 'Bayes']
    """
    terms = {"kinreg": predictors, **(models or {})}
    lists = {name: as_names(own) for name, own in terms.items()}
    sample = as_sample(data)
    if not isinstance(folds, Integral | str):
        # As a column, it follows its galaxies through the cuts.
        given = aligned(folds, sample.table.index, "folds").array
        sample, folds = replace(sample, table=sample.table.assign(kinreg_fold=given)), "kinreg_fold"
    every = dict.fromkeys(term for own in lists.values() for term in own)
    problem = Problem.build(sample, outcome=outcome, predictors=every, **options)
    problems = {name: problem.with_predictors(problem.names(own)) for name, own in lists.items()}
    shared = {"folds": folds, "top": top, "backend": backend, "seed": seed}
    return compare_on(problems, classifiers, features=features, **shared)


def compare_on(
    problems: Mapping[str, Problem],
    classifiers: Mapping[str, Any] | None = None,
    *,
    features: Iterable[str] | None,
    folds: int | str,
    top: int,
    backend: Choice[Backend],
    seed: int,
) -> ClassifierComparison:
    """`compare_classifiers`, for models that are already set up on the same galaxies."""
    first, seed = next(iter(problems.values())), checked_seed(seed)
    table, design = first.sample.table, first.design
    classifiers = contenders.default_classifiers(seed) if classifiers is None else classifiers
    _refuse_mistakes(problems, classifiers, top)
    is_category = _features(problems.values(), features)
    x = contenders.feature_table(table, is_category)
    fold = _folds(first, folds, seed)

    runs: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        name: partial(_held_out, backend_for(problem, backend), problem.design, seed)
        for name, problem in problems.items()
    }
    for name, classifier in classifiers.items():
        ready = contenders.prepared(name, classifier, seed)
        runs[name] = partial(contenders.held_out_by_classifier, ready, x, design.y, design.weights)
    held_out = {name: np.empty((len(fold), len(design.classes))) for name in runs}
    # scikit-learn gets processes, since it changes warning filters and thread pools as it goes.
    for names, safe in ((problems, backend_for(first, backend).thread_safe), (classifiers, False)):
        tasks = [(name, k) for name in names for k in np.unique(fold)]
        work = partial(_attempt, {name: runs[name] for name in names}, fold)
        for (name, k), p in zip(tasks, map_in_order(work, tasks, thread_safe=safe), strict=True):
            held_out[name][fold == k] = p

    sought = design.classes.index("slow") if "slow" in design.classes else len(design.classes) - 1
    weights = np.ones(len(fold)) if design.weights is None else design.weights
    member, top = design.y == sought, min(top, len(fold))
    probabilities = pd.DataFrame({name: p[:, sought] for name, p in held_out.items()}, table.index)
    return ClassifierComparison(
        table=scores.score_table(held_out, design.y, weights, sought, top),
        calibration=scores.calibration_table(probabilities, member, weights),
        probabilities=probabilities,
        folds=pd.Series(fold, table.index, name="fold"),
        classifiers=tuple(classifiers),
        features=tuple(is_category),
        sought=design.classes[sought],
        observed=float(np.average(member, weights=weights)),
        top=top,
        simulated=first.sample.simulated,
    )


def _refuse_mistakes(problems: Mapping[str, Problem], classifiers: Any, top: int) -> None:
    design = next(iter(problems.values())).design
    if not design.classes or design.label_probabilities is not None:
        raise KinregError(
            "A classifier needs each galaxy's class, and this outcome is a measurement or a "
            "probability. Give the galaxies classes with kinreg.classify."
        )
    if not (isinstance(classifiers, Mapping) and classifiers):
        raise KinregError('classifiers is a dict, such as {"forest": RandomForestClassifier()}.')
    if shared := set(problems) & set(classifiers):
        raise KinregError(f"{shared.pop()!r} names both a kinreg model and a classifier.")
    if not isinstance(top, Integral) or top < 1:
        raise KinregError(f"top must be a whole number of galaxies, not {top!r}.")


def _features(problems: Iterable[Problem], listed: Iterable[str] | None) -> dict[str, bool]:
    """The classifiers' columns, and whether each is a category."""
    problems = list(problems)
    factors = [factor for problem in problems for term in problem.terms for factor in term.factors]
    read = {factor.column: factor.kind == "C" for factor in factors}
    if listed is None:
        return read
    first, names = problems[0], as_names(listed)
    refuse_circular(first.sample, first.labels.outcome, names, ())
    return {name: read.get(name, False) or holds_labels(first.sample.table, name) for name in names}


def _folds(problem: Problem, folds: int | str, seed: int) -> np.ndarray:
    y = problem.design.y
    if isinstance(folds, str):
        fold = np.asarray(categories(problem.sample.table, folds).codes, np.int64)
        if (fold < 0).any():
            raise KinregError(f"{(fold < 0).sum():,} of the galaxies have no fold.")
    else:
        fold = stratified_folds(y, folds, seed)
    for k, name in enumerate(problem.design.classes):
        if len(np.unique(fold[y == k])) < 2:
            raise KinregError(
                f"All the galaxies of the class {name!r} are in one fold, so that no model could "
                "learn it without that fold. Use other folds, or more galaxies."
            )
    return fold


def _attempt(
    runs: Mapping[str, Callable[[np.ndarray], np.ndarray]], fold: np.ndarray, task: tuple[str, int]
) -> np.ndarray:
    try:
        return runs[task[0]](fold == task[1])
    except (TypeError, ValueError) as error:
        raise KinregError(f"The classifier {task[0]!r} failed: {error}") from error


def _held_out(backend: Backend, design: Design, seed: int, test: np.ndarray) -> np.ndarray:
    """Probabilities (galaxies, classes) of the `test` rows, from a fit to the others."""
    posterior, rows = sample_posterior(backend, design.take(~test), seed), np.flatnonzero(test)
    draws, parameters = posterior.flat, posterior.flat_parameters
    step = max(1, _CELLS * design.galaxies // (len(design.x) * len(draws)))
    pieces = (design.take(rows[start : start + step]) for start in range(0, len(rows), step))
    means = [np.exp(piece.log_probabilities(draws, parameters)).mean(axis=2) for piece in pieces]
    return np.hstack(means).T
