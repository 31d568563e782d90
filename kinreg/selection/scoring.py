"""Fitting and scoring subsets, and the table of their scores."""

import logging
import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from kinreg.errors import KinregError
from kinreg.interfaces.backend import Backend
from kinreg.interfaces.design import Design
from kinreg.interfaces.scorer import Scorer, standard_error
from kinreg.model.fit import Fit, require_served
from kinreg.parallel import map_tasks, worker_count
from kinreg.progress import progress_bar
from kinreg.registry import Choice, create
from kinreg.selection.checkpoint import Entry, Results
from kinreg.selection.ranking import Proof, Search
from kinreg.selection.subsets import Subset

log = logging.getLogger("kinreg")

_ROWS_PER_TASK = 25_000  # galaxies × subsets: enough to hide a task's overhead
_CELLS = 2**16  # of pointwise values compared at a time


def choose_scorers(
    choices: Iterable[Choice[Scorer]] | None, backend: Backend, design: Design | None = None
) -> tuple[Scorer, ...]:
    """Those chosen or the defaults, refused if they cannot score such fits."""
    has_blocks = design is not None and bool(design.blocks)
    if choices is None:
        choices = [
            *(["elpd_loo"] if backend.bayesian else []),
            *([] if has_blocks else ["aic", "bic"]),
        ]
    listed: Iterable[Any] = [choices] if isinstance(choices, str | dict | Scorer) else choices
    scorers = tuple(create(Scorer, choice) for choice in listed)
    if not scorers or len({scorer.name for scorer in scorers}) < len(scorers):
        raise KinregError('scorers must name at least one scorer, such as "aic", and each once.')
    for scorer in scorers:
        require_served(scorer, backend)
        if scorer.needs_maximum and has_blocks:
            raise KinregError(
                f"A model with groups or smooths has no {scorer.name!r}, as its likelihood has no "
                'maximum. Score by "elpd_loo" or "kfold".'
            )
        if scorer.name in ("predictors", "size", "error"):
            raise KinregError(f"A search's table has a column {scorer.name!r}. Rename the scorer.")
    return scorers


class Scoring:
    """A search in progress."""

    def __init__(self, whole: Fit, scorers: tuple[Scorer, ...], results: Results) -> None:
        self.whole, self.problem = whole, whole.problem
        self.scorers, self.results = scorers, results
        self.rows: dict[Subset, dict[str, Any]] = {}

    def score(self, subsets: Sequence[Subset]) -> None:
        rows, galaxies = self.results.finished(subsets), self.whole.design.galaxies
        waiting = [subset for subset in subsets if subset not in rows]
        size = f"Searching {len(subsets):,} subsets on {galaxies:,} galaxies"
        log.info("%s%s.", size, f", of which {len(rows):,} are already done" if rows else "")
        in_threads = self.whole.backend.thread_safe or not any(s.uses_backend for s in self.scorers)
        # A sampler takes so long that each of its subsets is worth saving at once.
        step = min(_ROWS_PER_TASK // len(self.whole.design.x), len(waiting) // (4 * worker_count()))
        step = max(step, 1) if in_threads else 1
        tasks = [waiting[start : start + step] for start in range(0, len(waiting), step)]
        work = partial(_score_subsets, self.whole, self.scorers)
        with progress_bar(size, len(waiting)) as advance:
            for _, entries in map_tasks(work, tasks, thread_safe=in_threads):
                self.results.add(entry for entry in entries if "error" not in entry.row)
                rows |= {entry.subset: entry.row for entry in entries}
                advance(len(entries))
        self.rows |= {subset: rows[subset] for subset in subsets}

    def best(self, name: str, count: int) -> list[Subset]:
        """The leaders so far by one scorer."""
        (scorer,) = (scorer for scorer in self.scorers if scorer.name == name)
        scored = [subset for subset, row in self.rows.items() if name in row]
        scored.sort(key=lambda subset: self.rows[subset][name], reverse=scorer.higher_is_better)
        return scored[:count]

    def search(self, proof: Proof | None = None) -> Search:
        table = pd.DataFrame([{"predictors": s, "size": len(s)} | r for s, r in self.rows.items()])
        if "error" in table:
            _report_failures(table["error"])
        for scorer in self.scorers:
            self._add_differences(table, scorer.name)
        table = _ranked(table, self.scorers)
        return Search(table, self.problem, self.scorers, self.whole.backend, self.whole.seed, proof)

    def _add_differences(self, table: pd.DataFrame, name: str) -> None:
        """Each model's score less the best one's, and the paired standard error of that."""
        (top,), subsets = self.best(name, 1), list(self.rows)
        table[f"{name}_diff"] = table[name] - self.rows[top][name]
        if (best := self.results.pointwise(top, name)) is None:
            return
        failed, step, errors = np.full_like(best, np.nan), max(1, _CELLS // len(best)), []
        for start in range(0, len(subsets), step):
            shares = (self.results.pointwise(s, name) for s in subsets[start : start + step])
            errors.append(
                standard_error(np.array([failed if s is None else s for s in shares]) - best)
            )
        table[f"{name}_diff_se"] = np.concatenate(errors)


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
        if not math.isfinite(score.value):
            return Entry(subset, {"error": f"The scorer {name!r} gave {score.value}."}, {})
        entry.row.update({name: score.value, **score.diagnostics})
        if score.mcse:
            entry.row[f"{name}_mcse"] = score.mcse
        if score.pointwise is not None:
            entry.row[f"{name}_se"] = score.se
            entry.pointwise[name] = np.asarray(score.pointwise, dtype=np.float32)
    return entry


def _report_failures(errors: pd.Series) -> None:
    failed = errors.dropna()
    if len(failed) == len(errors):
        raise KinregError(f"No subset could be scored. {failed.iloc[0]}")
    log.warning("%d of %d subsets failed. The first: %s", len(failed), len(errors), failed.iloc[0])


def _ranked(table: pd.DataFrame, scorers: Sequence[Scorer]) -> pd.DataFrame:
    names = [scorer.name for scorer in scorers]
    errors = [name + suffix for name in names for suffix in ("_diff", "_diff_se", "_se", "_mcse")]
    first = ["predictors", "size", *names, *(column for column in errors if column in table)]
    table = table[[*first, *(column for column in table if column not in first)]]
    ascending = not scorers[0].higher_is_better
    return table.sort_values(names[0], ascending=ascending, kind="stable", ignore_index=True)
