"""Best-subset regression: fit and score every subset of the predictors on one set of rows."""

import hashlib
import logging
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kinreg.errors import KinregError
from kinreg.interfaces.backend import Backend
from kinreg.interfaces.scorer import Scorer, standard_error
from kinreg.model.fit import Fit, require_served
from kinreg.model.fitting import backend_for, checked_seed
from kinreg.parallel import map_tasks, on_cluster, worker_count
from kinreg.progress import progress_bar
from kinreg.provenance import versions
from kinreg.registry import Choice, create
from kinreg.regression.problem import Problem, as_names
from kinreg.selection.ledger import Entry, Ledger, open_ledger
from kinreg.selection.ranking import Search
from kinreg.selection.subsets import Subset, list_subsets

log = logging.getLogger("kinreg")

_ROWS_PER_TASK = 50_000  # galaxies × subsets: enough to hide a task's overhead


def search(
    data: Any,
    *,
    outcome: str = "slow",
    predictors: Iterable[str],
    always: Iterable[str] = (),
    max_size: int | None = None,
    scorers: Iterable[Choice[Scorer]] | None = None,
    backend: Choice[Backend] = "native",
    seed: int = 0,
    checkpoint: Path | str | None = None,
    client: Any = None,
    **options: Any,
) -> Search:
    """Rank every subset of `predictors`, on the galaxies that have them all.

    Each model holds `always`, and at most `max_size` predictors. The first of `scorers` orders
    the table; by default they are "elpd_loo" (if the backend is Bayesian), "aic" and "bic".
    With a `checkpoint` file, an interrupted search resumes where it stopped. `client` is a Dask
    client or a scheduler's address. `options` are those of `fit`.
    """
    always = as_names(always)
    problem = Problem.build(
        data, outcome=outcome, predictors=[*as_names(predictors), *always], **options
    )
    subsets = list_subsets(problem.terms, problem.names(always), max_size)
    with on_cluster(client):
        return search_subsets(problem, subsets, scorers, backend, seed, checkpoint)


def search_subsets(
    problem: Problem,
    subsets: Sequence[Subset],
    scorers: Iterable[Choice[Scorer]] | None = None,
    backend: Choice[Backend] = "native",
    seed: int = 0,
    checkpoint: Path | str | None = None,
) -> Search:
    """Score the given subsets of a problem's predictors."""
    whole = Fit(problem, backend_for(problem, backend), checked_seed(seed))
    chosen = choose_scorers(scorers, whole.backend)
    with open_ledger(checkpoint, _checksum(whole, chosen)) as ledger:
        rows = _score_all(whole, subsets, chosen, ledger)
        table = pd.DataFrame([{"predictors": s, "size": len(s)} | rows[s] for s in subsets])
        if "error" in table:
            _report_failures(table["error"])
        for scorer in chosen:
            _add_differences(table, scorer, ledger)
    return Search(_ranked(table, chosen), problem, chosen, whole.backend, whole.seed)


def choose_scorers(
    choices: Iterable[Choice[Scorer]] | None, backend: Backend
) -> tuple[Scorer, ...]:
    if choices is None:
        choices = ["elpd_loo", "aic", "bic"] if backend.bayesian else ["aic", "bic"]
    listed: Iterable[Any] = [choices] if isinstance(choices, str | dict | Scorer) else choices
    scorers = tuple(create(Scorer, choice) for choice in listed)
    if not scorers or len({scorer.name for scorer in scorers}) < len(scorers):
        raise KinregError('scorers must name at least one scorer, such as "aic", and each once.')
    for scorer in scorers:
        require_served(scorer, backend)
        if scorer.name in ("predictors", "size", "error"):
            raise KinregError(f"A search's table has a column {scorer.name!r}. Rename the scorer.")
    return scorers


def _checksum(whole: Fit, scorers: Sequence[Scorer]) -> str:
    plugins = [(type(p).__module__, p.name, repr(p)) for p in (whole.backend, *scorers)]
    facts = whole.design.digest(), plugins, whole.seed, versions()
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def _score_all(
    whole: Fit, subsets: Sequence[Subset], scorers: Sequence[Scorer], ledger: Ledger
) -> dict[Subset, dict[str, Any]]:
    rows = ledger.finished(subsets)
    waiting = [subset for subset in subsets if subset not in rows]
    galaxies = len(whole.design.y)
    size = f"Searching {len(subsets):,} subsets on {galaxies:,} galaxies"
    log.info("%s%s.", size, f", of which {len(rows):,} are already done" if rows else "")
    in_threads = whole.backend.thread_safe or not any(scorer.uses_backend for scorer in scorers)
    # A sampler takes so long that each of its subsets is worth saving at once.
    step = min(_ROWS_PER_TASK // galaxies, len(waiting) // (4 * worker_count())) * in_threads or 1
    tasks = [waiting[start : start + step] for start in range(0, len(waiting), step)]
    work = partial(_score_subsets, whole, scorers)
    with progress_bar(size, len(waiting)) as advance:
        for _, entries in map_tasks(work, tasks, thread_safe=in_threads):
            ledger.add(entry for entry in entries if "error" not in entry.row)
            rows |= {entry.subset: entry.row for entry in entries}
            advance(len(entries))
    return rows


def _score_subsets(whole: Fit, scorers: Sequence[Scorer], subsets: Sequence[Subset]) -> list[Entry]:
    return [_score_subset(whole, scorers, subset) for subset in subsets]


def _score_subset(whole: Fit, scorers: Sequence[Scorer], subset: Subset) -> Entry:
    fit = Fit(whole.problem.with_predictors(subset), whole.backend, whole.seed)
    entry = Entry(subset, {}, {})
    try:
        scores = {scorer.name: scorer.score(fit) for scorer in scorers}
    except Exception as error:  # one bad model must not cost a long search the others
        cause = "" if isinstance(error, KinregError) else f"{type(error).__name__}: "
        return Entry(subset, {"error": f"{cause}{error}"}, {})
    for name, score in scores.items():
        if not np.isfinite(score.value):
            return Entry(subset, {"error": f"The scorer {name!r} gave {score.value}."}, {})
        entry.row.update({name: score.value, **score.diagnostics})
        if score.mcse:
            entry.row[f"{name}_mcse"] = score.mcse
        if score.pointwise is not None:
            entry.row[f"{name}_se"] = score.se
            entry.pointwise[name] = score.pointwise
    return entry


def _report_failures(errors: pd.Series) -> None:
    failed = errors.dropna()
    if len(failed) == len(errors):
        raise KinregError(f"No subset could be scored. {failed.iloc[0]}")
    log.warning("%d of %d subsets failed. The first: %s", len(failed), len(errors), failed.iloc[0])


def _add_differences(table: pd.DataFrame, scorer: Scorer, ledger: Ledger) -> None:
    """Each model's score less the best one's, and the paired standard error of that."""
    values = table[scorer.name]
    top = values.idxmax() if scorer.higher_is_better else values.idxmin()
    table[f"{scorer.name}_diff"] = values - values[top]
    if (best := ledger.pointwise(table["predictors"][top], scorer.name)) is not None:
        shares = (ledger.pointwise(subset, scorer.name) for subset in table["predictors"])
        table[f"{scorer.name}_diff_se"] = [
            np.nan if share is None else float(standard_error(share - best)) for share in shares
        ]


def _ranked(table: pd.DataFrame, scorers: Sequence[Scorer]) -> pd.DataFrame:
    names = [scorer.name for scorer in scorers]
    errors = [name + suffix for name in names for suffix in ("_diff", "_diff_se", "_se", "_mcse")]
    first = ["predictors", "size", *names, *(column for column in errors if column in table)]
    table = table[[*first, *(column for column in table if column not in first)]]
    ascending = not scorers[0].higher_is_better
    return table.sort_values(names[0], ascending=ascending, kind="stable", ignore_index=True)
