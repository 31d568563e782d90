"""Best-subset regression: ranking the subsets of some predictors, on one set of rows."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, Unpack, get_args

from kinreg.errors import KinregError, suggest
from kinreg.interfaces.backend import Backend
from kinreg.interfaces.scorer import Scorer
from kinreg.model.fit import Fit
from kinreg.model.fitting import backend_for
from kinreg.parallel import on_cluster
from kinreg.provenance import fingerprint
from kinreg.registry import Choice, create
from kinreg.regression.keywords import ModelKeywords, with_model_keywords
from kinreg.regression.problem import Problem, as_names
from kinreg.seeds import checked_seed
from kinreg.selection import bounding
from kinreg.selection.checkpoint import open_results
from kinreg.selection.ranking import Proof, Search
from kinreg.selection.scoring import Scoring, choose_scorers
from kinreg.selection.subsets import MAX_SUBSETS, Space, Subset

Method = Literal["auto", "exhaustive", "branch_and_bound"]

QUICK_TO_LIST = 2**16
_CLIMBERS = 3  # the leaders by each other scorer, whose neighbours are scored too


@with_model_keywords
def search(
    data: Any,
    *,
    outcome: str = "slow",
    predictors: Iterable[str],
    always: Iterable[str] = (),
    max_size: int | None = None,
    scorers: Iterable[Choice[Scorer]] | None = None,
    method: Method = "auto",
    backend: Choice[Backend] = "native",
    seed: int = 0,
    checkpoint: Path | str | None = None,
    client: Any = None,
    **options: Unpack[ModelKeywords],
) -> Search:
    """Rank the subsets of some predictors, on the galaxies that have them all.

    Parameters
    ----------
    data, outcome, backend, seed
        As for `fit`.
    predictors
        The candidates: column names or terms.
    always
        Predictors that every model holds.
    max_size
        The most predictors in a model.
    scorers
        The first orders the table. By default "elpd_loo" if the backend is Bayesian, then "aic"
        and "bic" unless there are groups or smooths.
    method
        "exhaustive" scores every subset. "branch_and_bound" proves which are best by AIC and BIC,
        and scores a shortlist. "auto" takes the second past 65,536 subsets.
    checkpoint
        A file from which an interrupted search resumes.
    client
        A Dask client, or a scheduler's address.
    **options

    Returns
    -------
    Search

    Examples
    --------
    >>> import kinreg
    >>> table = kinreg.classify(kinreg.load_survey("simulated"))
    >>> kinreg.search(table, predictors=["log_mass", "log_sigma5", "round"]).best("bic")
    ('log_mass', 'round')
    """
    always = as_names(always)
    problem = Problem.build(
        data, outcome=outcome, predictors=[*as_names(predictors), *always], **options
    )
    with on_cluster(client):
        return search_problem(
            problem,
            problem.predictors,
            always,
            max_size,
            scorers,
            backend,
            seed,
            checkpoint,
            method,
        )


def search_problem(
    problem: Problem,
    predictors: Iterable[str],
    always: Collection[str] = (),
    max_size: int | None = None,
    scorers: Iterable[Choice[Scorer]] | None = None,
    backend: Choice[Backend] = "native",
    seed: int = 0,
    checkpoint: Path | str | None = None,
    method: Method = "auto",
) -> Search:
    """`search` among some of a problem's predictors, which include `always`."""
    among = problem.with_predictors(problem.names(predictors))
    space = Space.of(among.terms, problem.names(always), max_size)
    if _lists_everything(among, space, method):
        return search_subsets(problem, space.subsets(), scorers, backend, seed, checkpoint)
    listed = 2 * bounding.MOST_CONTENDERS
    with _scoring(problem, space.names, listed, scorers, backend, seed, checkpoint) as scoring:
        criteria = {scorer.name: scorer.penalty(problem.design) for scorer in scoring.scorers}
        penalties = {name: penalty for name, penalty in criteria.items() if penalty is not None}
        # AIC is the nearest of them to a cross-validated score, so it always helps to choose.
        guide = [] if len(penalties) == len(criteria) else [create(Scorer, "aic")]
        bounds = penalties | {s.name: float(s.penalty(problem.design) or 0) for s in guide}
        found = bounding.shortlist(scoring.problem, space, list(bounds.values()), scoring.results)
        waiting = found.subsets
        while waiting:
            scoring.score(waiting)
            leaders = (scoring.best(name, _CLIMBERS) for name in criteria.keys() - penalties.keys())
            near = {
                each for best in leaders for subset in best for each in space.neighbours(subset)
            }
            waiting = sorted(near - scoring.rows.keys())
        margins = dict(zip(bounds, found.margins, strict=True))
        proof = Proof(space.names, space.count, margins, found.largest_size)
        return scoring.search(proof)


def search_subsets(
    problem: Problem,
    subsets: Sequence[Subset],
    scorers: Iterable[Choice[Scorer]] | None = None,
    backend: Choice[Backend] = "native",
    seed: int = 0,
    checkpoint: Path | str | None = None,
) -> Search:
    """Score the given subsets of a problem's predictors."""
    used = set().union(*subsets)
    names = [name for name in problem.predictors if name in used]
    with _scoring(problem, names, len(subsets), scorers, backend, seed, checkpoint) as scoring:
        scoring.score(subsets)
        return scoring.search()


def _lists_everything(problem: Problem, space: Space, method: Method) -> bool:
    if method not in get_args(Method):
        raise KinregError(f"There is no method {method!r}. {suggest(method, get_args(Method))}")
    if method == "exhaustive" or (method == "auto" and space.count <= QUICK_TO_LIST):
        return True
    if problem.design.blocks:
        obstacle = "cannot bound a model with groups or smooths"
    elif len(space.free) > bounding.MAX_PREDICTORS or len(space.names) > 62:
        obstacle = f"takes at most {bounding.MAX_PREDICTORS} candidates, not {len(space.names)}"
    else:
        return False
    if method == "auto" and space.count <= MAX_SUBSETS:
        return True
    raise KinregError(
        f"This search has {space.count:,} subsets. The limit is {MAX_SUBSETS:,} if all are scored, "
        f"and branch and bound {obstacle}. Set max_size, fix some predictors with always, or "
        "shorten the list with the LASSO first."
    )


@contextmanager
def _scoring(
    problem: Problem,
    names: Iterable[str],
    subsets: int,
    scorers: Iterable[Choice[Scorer]] | None,
    backend: Choice[Backend],
    seed: int,
    checkpoint: Path | str | None,
) -> Iterator[Scoring]:
    searched = problem.with_predictors(names)
    whole = Fit(problem, backend_for(searched, backend), checked_seed(seed))
    problem = whole.problem  # with as many possible rows as it proved to need
    chosen, key = choose_scorers(scorers, whole.backend, searched.design), ""
    if checkpoint is not None:
        plugins = fingerprint(whole.backend, problem.design.family, *chosen)
        key = hashlib.sha256(repr((problem.design.digest(), plugins, seed)).encode()).hexdigest()
    with open_results(checkpoint, key, subsets * problem.design.galaxies) as results:
        yield Scoring(whole, chosen, results)
