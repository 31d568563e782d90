"""Running a study: survey, classes, searches, the chosen model, then the analyses."""

import logging
from pathlib import Path
from typing import Any

from kinreg import wording as say
from kinreg.catalogue import Sample
from kinreg.classification.classifying import lambda_column, outcome_column
from kinreg.cores import limit_cores
from kinreg.errors import KinregError
from kinreg.model.fitting import fit_problem
from kinreg.parallel import on_cluster
from kinreg.provenance import checksums
from kinreg.regression.problem import Problem
from kinreg.report.gallery import Gallery
from kinreg.selection.ranking import Search
from kinreg.selection.scoring import choose_scorers
from kinreg.selection.searching import search_problem
from kinreg.settings import Settings
from kinreg.study.analysing import analyse, read_targets
from kinreg.study.folder import ResultsFolder
from kinreg.study.result import Study
from kinreg.study.writing import write_study
from kinreg.tables import find_column

log = logging.getLogger("kinreg")

PAPER_PREDICTORS = ("log_mass", "log_sigma5", "log_re", "log_sfr", "redshift", "quenched", "round")


def run(settings: Settings, *, client: Any = None) -> Study:
    """Run a study, and write its results if `settings.out` names a folder.

    An analysis that fails is listed in the study's `failed`, and the others go on. A mistake in
    a built-in analysis's settings is raised, once the other results are written.

    Parameters
    ----------
    settings : Settings
        With `out`, an interrupted run resumes its searches from that folder.
    client : Dask client, optional

    Returns
    -------
    Study

    Examples
    --------
    >>> import kinreg
    >>> off = dict.fromkeys(["added_value", "straight_line"], {"enabled": False})
    >>> search = {"predictors": ["log_mass", "round", "redshift"]}
    >>> kinreg.run(kinreg.Settings(survey="simulated", search=search, **off)).fit.predictors
    ('log_mass', 'round')
    """
    if not isinstance(settings, Settings):
        raise KinregError("run takes Settings. Read a study file with Settings.from_file(path).")
    with limit_cores(settings.compute.cores), on_cluster(client or settings.compute.scheduler):
        if settings.out is None:
            study, mistake = analyse(_fitted(settings))
        else:
            with ResultsFolder(settings.out, settings.inputs) as results, Gallery() as gallery:
                drawing = gallery if settings.report.enabled else None
                study, mistake = analyse(_fitted(settings, results.checkpoint, drawing), drawing)
                write_study(study, results, gallery)
            if mistake:
                mistake = KinregError(f"{mistake} The other results are in {results.path}.")
    if mistake:
        raise mistake
    return study


def _fitted(
    settings: Settings, checkpoint: Path | None = None, gallery: Gallery | None = None
) -> Study:
    # Whatever can be refused is refused before the first fit.
    choose_scorers(settings.search.scorers, settings.backend)
    sample = _sample(settings)
    targets, skipped, failed = read_targets(settings.analyses)
    read = checksums(path for each in (sample, *targets.values()) for path in each.sources)
    candidates = _candidates(settings, sample)
    problem = _problem(settings, sample, candidates)
    if gallery:
        gallery.prepare(len(sample))

    search, wider_search = _searches(settings, problem, candidates, checkpoint)
    rule = settings.model.predictors
    if search is not None:
        chosen = search.choose(rule)
    else:
        chosen = problem.names(candidates if isinstance(rule, str) else rule)
    log.info("Fitting %s.", say.model(chosen))
    return Study(
        settings=settings,
        sample=sample,
        problem=problem,
        candidates=problem.names(candidates),
        fit=fit_problem(problem.with_predictors(chosen), settings.backend, settings.seed),
        search=search,
        wider_search=wider_search,
        targets=targets,
        skipped=skipped,
        failed=failed,
        checksums=read,
    )


def _sample(settings: Settings) -> Sample:
    parts = settings.parts()
    if not settings.classifies:
        return settings.pooled(parts, None)
    corrections = settings.corrections_for(next(iter(parts.values())))
    return settings.pooled(parts, settings.boundary, corrections)


def _outcome(settings: Settings, sample: Sample) -> str:
    """The column named, or else λ for a family of measurements, or else the classes."""
    family = settings.model.family
    is_measured = family is not None and family.outcome == "continuous"
    return settings.model.outcome or (lambda_column if is_measured else outcome_column)(sample)


def _candidates(settings: Settings, sample: Sample) -> tuple[str, ...]:
    """The first search's predictors."""
    given, pinned = settings.search.predictors, settings.model.predictors
    compared = any("candidates" in analysis.needs for analysis in settings.analyses)
    if not (isinstance(pinned, str) or settings.search.enabled or compared):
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
        outcome=_outcome(settings, sample),
        predictors=(*candidates, *extra, *pinned),
        **settings.model.specification,
    )


def _searches(
    settings: Settings, problem: Problem, candidates: tuple[str, ...], checkpoint: Path | None
) -> tuple[Search | None, Search | None]:
    plan = settings.search
    if not plan.enabled:
        return None, None

    def search(predictors: tuple[str, ...]) -> Search:
        shared = settings.backend, settings.seed, checkpoint, plan.method
        return search_problem(
            problem, predictors, plan.always, plan.max_size, plan.scorers, *shared
        )

    first = search(candidates)
    return first, search(candidates + plan.extra_predictors) if plan.extra_predictors else None
