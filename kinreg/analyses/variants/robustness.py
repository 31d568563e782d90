"""Does it hold under other choices? The whole study, repeated over a grid of them."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from kinreg.analyses.evidence import gain_scorer
from kinreg.analyses.fitted import ENVIRONMENT
from kinreg.analyses.refitting import quietly
from kinreg.analyses.variants.grid import (
    RobustnessOptions,
    VariantSamples,
    in_order,
    list_variants,
    variant_description,
    variant_name,
)
from kinreg.analyses.variants.repetition import Repetition, try_variant
from kinreg.analyses.variants.result import Robustness, collect
from kinreg.catalogue import Join, Sample, has
from kinreg.classification.classifying import outcome_column
from kinreg.errors import KinregError
from kinreg.interfaces.backend import Backend
from kinreg.interfaces.boundary import Boundary
from kinreg.interfaces.scorer import Scorer
from kinreg.interfaces.survey import Survey
from kinreg.model.fitting import backend_for
from kinreg.options import explained
from kinreg.parallel import on_cluster
from kinreg.progress import progress_bar
from kinreg.registry import Choice, create
from kinreg.regression.problem import Problem, as_names
from kinreg.selection.ranking import formula
from kinreg.selection.searching import Method, search_problem
from kinreg.settings.sources import TrainingSet

log = logging.getLogger("kinreg")


def robustness(
    survey: Choice[Survey] | TrainingSet,
    *,
    predictors: Iterable[str],
    complete: Iterable[str] = (),
    joins: Iterable[Join | Mapping[str, Any]] = (),
    boundary: Choice[Boundary] | None = "cappellari2016",
    corrections: Sequence[str] | None = None,
    outcome: str = "slow",
    always: Iterable[str] = (),
    max_size: int | None = None,
    scorer: Choice[Scorer] | None = None,
    method: Method = "auto",
    rule: str | Iterable[str] = "one-se",
    predictor: str | Iterable[str] | None = ENVIRONMENT,
    backend: Choice[Backend] = "native",
    seed: int = 0,
    client: Any = None,
    **options: Any,
) -> Robustness:
    """Classify, search, fit the model that `rule` chooses and test `predictor`, in each variant.

    The arguments define the baseline.

    Parameters
    ----------
    survey : str, dict or Survey
        It is loaded again for each mass limit. A study's Settings stand for all its surveys.
    predictors, always, max_size, scorer, method
        As for `search`.
    complete : list of str
        Further predictors that the galaxies must have.
    joins : list of dict
        Tables to join to the survey.
    boundary, corrections
        As for `classify`. With `boundary=None` the survey's own column `outcome` is fitted.
    outcome : str
        With a boundary, only a λ such as "lambda_r_edge_on" replaces the classes.
    rule : "one-se", "best" or list of str
        The model that each variant goes on with.
    predictor : str, list of str or None
        What to test. The default is left out if the survey lacks it.
    backend, seed
        As for `fit`.
    client : Dask client or address, optional
    **options
        The grid (`boundaries`, `correction_sets`, `mass_limits`, `sfr_floors`, `prior_widths` and
        `product`), and the options of `fit`.

    Returns
    -------
    Robustness

    Examples
    --------
    >>> import kinreg
    >>> grid = dict(boundaries=[], correction_sets=[], sfr_floors=[], prior_widths=[])
    >>> held = kinreg.robustness("simulated", predictors=["log_mass"], mass_limits=[10], **grid)
    >>> held.table["description"].tolist()
    ['baseline', 'log mass above 10']
    """
    own = {key: options.pop(key) for key in RobustnessOptions.model_fields if key in options}
    grid = RobustnessOptions.checked("robustness", **own)
    source = VariantSamples(_training_set(survey, joins))
    first = next(iter(source.parts({}).values()))
    by_boundary = boundary is not None and not outcome.lower().startswith("lambda_r")
    choices = {
        "min_log_mass": source.source.survey.min_log_mass,
        "sfr_floor": source.source.survey.sfr_floor,
        "boundary": None if boundary is None else create(Boundary, boundary),
        "corrections": in_order(
            first.corrections if corrections is None else as_names(corrections)
        ),
        "by_boundary": by_boundary,
    }
    sample, always = source.classified(choices, {}), as_names(always)
    outcome = outcome_column(sample) if by_boundary else outcome
    candidates = [*as_names(predictors), *always]
    fixed = None if rule in ("best", "one-se") else as_names(rule)
    needed = [*candidates, *(fixed or []), *as_names(complete)]
    with quietly():  # the table counts each variant's galaxies
        problem = Problem.build(sample, outcome=outcome, predictors=needed, **options)
    choices["prior_width"] = problem.specification.prior_width
    variants = list_variants(grid, choices, len(problem.design.classes) == 2)
    absent = predictor == ENVIRONMENT and not has(sample.table, ENVIRONMENT)
    tested = () if predictor is None or absent else tuple(as_names(predictor))
    search = partial(
        search_problem,
        predictors=candidates,
        always=always,
        max_size=max_size,
        scorers=[scorer or gain_scorer(backend_for(problem, backend))],
        backend=backend,
        seed=seed,
        method=method,
    )
    log.info("Repeating the search in %d variants.", len(variants))
    with on_cluster(client), progress_bar("Repeating the study", 1 + len(variants)) as advance:
        with quietly():
            found = search(problem)
        study = Repetition(search, found, str(rule) if fixed is None else fixed, tested)
        results = {"baseline": study.read(found)}
        seen = {study.identity(problem): "baseline"}
        advance(1)
        for changes in variants:
            results[variant_name(changes)] = try_variant(
                study, source, choices, changes, seen, results
            )
            advance(1)
    described = [variant_description(changes) for changes in ({}, *variants)]
    return collect(results, described, formula(tested) if tested else None, sample.simulated)


def _training_set(survey: Any, joins: Iterable[Join | Mapping[str, Any]]) -> TrainingSet:
    if isinstance(survey, TrainingSet):
        return survey
    if isinstance(survey, Sample | pd.DataFrame):
        raise KinregError(
            "robustness loads the galaxies again for each variant, so it needs their survey. "
            'For a table of your own, pass {"name": "table", "path": table}.'
        )
    chosen = create(Survey, survey)
    with explained("joins"):
        return TrainingSet(survey=chosen, join=tuple(map(Join.model_validate, joins)))
