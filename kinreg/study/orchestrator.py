"""Running a study: survey, classes, searches, the chosen model, then every step that uses it."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from kinreg.catalogue import Sample
from kinreg.classification.classifying import classify_sample, outcome_column
from kinreg.cores import limit_cores
from kinreg.errors import KinregError
from kinreg.model.fitting import fit_problem
from kinreg.parallel import on_cluster
from kinreg.provenance import checksums
from kinreg.regression.problem import Problem
from kinreg.selection.exhaustive import choose_scorers, search_subsets
from kinreg.selection.ranking import Search, formula
from kinreg.selection.subsets import Subset, list_subsets
from kinreg.study import steps
from kinreg.study.folder import ResultsFolder
from kinreg.study.result import Study
from kinreg.study.settings import Settings
from kinreg.study.targets import load_joined, load_targets
from kinreg.study.writing import write_study
from kinreg.tables import find_column

log = logging.getLogger("kinreg")

PAPER_PREDICTORS = ("log_mass", "log_sigma5", "log_re", "log_sfr", "redshift", "quenched", "round")


def run(settings: Settings, *, client: Any = None) -> Study:
    """Run a study, and write its results if `settings.out` names a folder.

    An interrupted run resumes its searches from that folder. `client` is a Dask client.
    """
    if not isinstance(settings, Settings):
        raise KinregError("run takes Settings. Read a study file with Settings.from_file(path).")
    with limit_cores(settings.compute.cores), on_cluster(client or settings.compute.scheduler):
        if settings.out is None:
            return _conduct(settings, checkpoint=None)
        with ResultsFolder(settings.out, settings.inputs) as results:
            study = _conduct(settings, results.checkpoint)
            write_study(study, results)
        return study


def _conduct(settings: Settings, checkpoint: Path | None) -> Study:
    # Whatever can be refused is refused before the first fit.
    choose_scorers(settings.search.scorers, settings.backend)
    sample = load_joined(settings.survey, settings.join)
    if settings.model.outcome is None:
        sample = classify_sample(sample, settings.boundary)
    targets, unread = load_targets(settings)
    read = checksums(path for each in (sample, *targets.values()) for path in each.sources)
    candidates = _candidates(settings, sample)
    problem = _problem(settings, sample, candidates)

    search, wider_search = _searches(settings, problem, candidates, checkpoint)
    rule = settings.model.predictors
    if search is not None:
        chosen = search.choose(rule)
    else:
        chosen = problem.names(candidates if isinstance(rule, str) else rule)
    log.info("Fitting %s.", formula(chosen))
    study = Study(
        settings=settings,
        sample=sample,
        fit=fit_problem(problem.with_predictors(chosen), settings.backend, settings.seed),
        search=search,
        wider_search=wider_search,
        targets=targets,
        skipped=unread,
        checksums=read,
    )
    return replace(study, **steps.run_all(study, problem, problem.names(candidates)))


def _candidates(settings: Settings, sample: Sample) -> tuple[str, ...]:
    """The first search's predictors."""
    given, pinned = settings.search.predictors, settings.model.predictors
    if not (isinstance(pinned, str) or settings.search.enabled or settings.lasso.enabled):
        return pinned  # nothing uses the candidates, so they must cost no rows
    if given is None:
        columns = {
            name: find_column(sample.table, name, required=False) for name in PAPER_PREDICTORS
        }
        given = tuple(name for name, c in columns.items() if c and sample.table[c].nunique() > 1)
        if not given:
            raise KinregError(
                f"The survey has none of {', '.join(PAPER_PREDICTORS)}. Map its columns to "
                "those names, or list your own in search.predictors."
            )
    return (*given, *settings.search.always)


def _problem(settings: Settings, sample: Sample, candidates: tuple[str, ...]) -> Problem:
    """One set of rows, complete in every predictor that the searches or the model use."""
    pinned = () if isinstance(settings.model.predictors, str) else settings.model.predictors
    extra = settings.search.extra_predictors if settings.search.enabled else ()
    return Problem.build(
        sample,
        outcome=settings.model.outcome or outcome_column(sample),
        predictors=(*candidates, *extra, *pinned),
        **settings.model.specification,
    )


def _searches(
    settings: Settings, problem: Problem, candidates: tuple[str, ...], checkpoint: Path | None
) -> tuple[Search | None, Search | None]:
    plan = settings.search
    if not plan.enabled:
        return None, None

    def subsets(predictors: tuple[str, ...]) -> list[Subset]:
        terms = problem.with_predictors(problem.names(predictors)).terms
        return list_subsets(terms, problem.names(plan.always), plan.max_size)

    def search(among: list[Subset]) -> Search:
        backend, seed = settings.backend, settings.seed
        return search_subsets(problem, among, plan.scorers, backend, seed, checkpoint)

    first = subsets(candidates)
    wider = subsets(candidates + plan.extra_predictors) if plan.extra_predictors else None
    return search(first), search(wider) if wider else None
