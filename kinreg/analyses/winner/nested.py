"""Is the winner luck? The whole search, repeated inside each fold of a cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from kinreg import wording as say
from kinreg.analyses.keywords import AnalysisOptions
from kinreg.analyses.refitting import quietly
from kinreg.display import Readable
from kinreg.errors import KinregError
from kinreg.interfaces.scorer import standard_error
from kinreg.model.fit import Fit
from kinreg.parallel import map_in_order, on_cluster
from kinreg.progress import progress_bar
from kinreg.regression.folds import stratified_folds
from kinreg.selection.ranking import Search, formula
from kinreg.selection.searching import search, search_subsets
from kinreg.selection.subsets import Subset

RULES = ("best", "one-se")


class SelectionCheckOptions(AnalysisOptions):
    """Is the winner luck?"""

    folds: int = Field(default=10, ge=2, le=100)
    """How many times the search is repeated, each without one part of the galaxies."""


@dataclass(frozen=True, eq=False, repr=False)
class SelectionCheck(Readable):
    """Held-out scores of a search's choices. Headline numbers are for `rule`."""

    rule: str
    scores: pd.DataFrame
    """A row per `rule` and `selection`, all on the same folds: predictors, elpd, and its gain over
    the baseline with the paired gain_se. "baseline" is the search's smallest model, "naive" the
    model chosen on all galaxies, and "honest" the one chosen without the galaxies it predicts."""
    frequencies: pd.DataFrame
    """A row per predictor: the share of folds in which "best" and "one-se" hold it."""
    choices: pd.DataFrame
    """A row per fold: the "best" and "one-se" models, and how many subsets failed."""
    galaxies: int
    simulated: bool

    def _score(self, selection: str, column: str) -> Any:
        return self.scores.set_index(["rule", "selection"]).loc[(self.rule, selection), column]

    @property
    def gain(self) -> float:
        """The honest gain in ELPD over the baseline."""
        return float(self._score("honest", "gain"))

    @property
    def gain_se(self) -> float:
        return float(self._score("honest", "gain_se"))

    @property
    def naive_gain(self) -> float:
        """The gain of the model that was chosen with the held-out galaxies in view."""
        return float(self._score("naive", "gain"))

    @property
    def optimism(self) -> float:
        """The part of the naive gain that is owed to selection."""
        return self.naive_gain - self.gain

    @property
    def verdict(self) -> bool:
        """Whether the honest gain exceeds two standard errors."""
        return self.gain > 2 * self.gain_se

    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            "selection_scores": self.scores,
            "selection_frequencies": self.frequencies,
            "selection_folds": self.choices,
        }

    def to_dict(self) -> dict[str, Any]:
        names = "rule", "gain", "gain_se", "naive_gain", "optimism", "verdict", "simulated"
        return {name: getattr(self, name) for name in names} | {
            "folds": len(self.choices),
            "frequencies": self.frequencies.set_index("predictor")[self.rule].to_dict(),
            "scores": self.scores.to_dict("records"),
        }

    def describe(self) -> list[str | pd.DataFrame]:
        failed = self.choices["failed"].sum()
        return [
            f"The search in each of {len(self.choices)} folds of "
            f"{say.galaxies(self.galaxies, self.simulated)}",
            f"Its {self.rule} model gains {say.with_error(self.gain, self.gain_se, '+')} in "
            "held-out ELPD. "
            f"The naive winner, {self._score('naive', 'predictors')}, seems to gain "
            f"{self.naive_gain:+.1f}.",
            *([f"{failed:,} fits failed, and were passed over in their folds."] if failed else []),
            self.scores.set_index(["rule", "selection"]),
            "Share of folds that choose each predictor:",
            self.frequencies.set_index("predictor"),
        ]


def cross_validate_search(
    data: Any,
    *,
    rule: Literal["best", "one-se"] = "best",
    folds: int = 10,
    client: Any = None,
    **options: Any,
) -> SelectionCheck:
    """Score a search's choice on galaxies that had no part in it.

    Parameters
    ----------
    data : Search or table
        A finished search, whose first scorer chooses, or the galaxies for a new one.
    rule : {"best", "one-se"}
        The choice that the headline numbers are for.
    folds : int
    client : Dask client or address, optional
    **options
        For a table, the arguments of `search`, such as `predictors`.

    Returns
    -------
    SelectionCheck

    Examples
    --------
    >>> import kinreg
    >>> galaxies = kinreg.classify(kinreg.load_survey("simulated"))
    >>> kinreg.cross_validate_search(galaxies, predictors=["log_mass"], folds=2).verdict
    True
    """
    folds = SelectionCheckOptions.checked("cross_validate_search", folds=folds).folds
    if rule not in RULES:
        raise KinregError(f'rule must be "best" or "one-se", not {rule!r}.')
    if isinstance(data, Search) and options:
        raise KinregError(
            f"A finished search brings its own settings. Remove {', '.join(options)}."
        )
    if not isinstance(data, Search) and "predictors" not in options:
        raise KinregError("cross_validate_search needs predictors=, or a finished search.")
    with on_cluster(client):
        found = data if isinstance(data, Search) else search(data, **options)
        return _cross_validate(found, rule, folds)


def _cross_validate(found: Search, rule: str, folds: int) -> SelectionCheck:
    found.require_exhaustive("Repeating a search in each fold")
    whole = Fit(found.problem, found.backend, found.seed)
    fold_of = stratified_folds(whole.design.y, folds, found.seed)
    subsets = sorted(found.table["predictors"], key=lambda subset: (len(subset), subset))
    chosen: dict[str, list[Subset]] = {name: [] for name in RULES}
    failed = []
    with progress_bar("Searching inside each fold", folds) as advance, quietly():
        for fold in range(folds):
            inner = _search_rows(found, subsets, fold_of != fold)
            for name in RULES:
                chosen[name].append(inner.choose(name))
            failed.append(len(inner.failed))
            advance(1)
    plans = {("none", "baseline"): [subsets[0]] * folds}
    for name in RULES:
        plans |= {(name, "naive"): [found.choose(name)] * folds, (name, "honest"): chosen[name]}
    shares = {
        name: [np.mean([term in subset for subset in chosen[name]]) for term in found.predictors]
        for name in RULES
    }
    named = {name: [formula(subset) for subset in chosen[name]] for name in RULES}
    return SelectionCheck(
        rule=rule,
        scores=_score_plans(whole, fold_of, plans),
        frequencies=pd.DataFrame({"predictor": found.predictors} | shares),
        choices=pd.DataFrame({"fold": range(1, folds + 1)} | named | {"failed": failed}),
        galaxies=len(fold_of),
        simulated=found.simulated,
    )


def _search_rows(found: Search, subsets: Sequence[Subset], training: np.ndarray) -> Search:
    # Centres and knots stay those of all galaxies: they do not depend on any label.
    problem = found.problem.keep(training, "in a training fold")
    return search_subsets(problem, subsets, found.scorers[:1], found.backend, found.seed)


def _score_plans(
    whole: Fit, fold_of: np.ndarray, plans: dict[tuple[str, str], list[Subset]]
) -> pd.DataFrame:
    """A plan names a model for each fold. The first plan is the baseline."""
    tasks = list(dict.fromkeys(task for plan in plans.values() for task in enumerate(plan)))
    work = partial(_predict_fold, whole, fold_of)
    results = map_in_order(work, tasks, thread_safe=whole.backend.thread_safe)
    densities = dict(zip(tasks, results, strict=True))
    pointwise = np.array(
        [np.concatenate([densities[task] for task in enumerate(plan)]) for plan in plans.values()]
    )
    return pd.DataFrame(list(plans), columns=["rule", "selection"]).assign(
        predictors=[
            formula(p[0]) if len(set(p)) == 1 else "varies by fold" for p in plans.values()
        ],
        elpd=pointwise.sum(axis=1),
        gain=(pointwise - pointwise[0]).sum(axis=1),
        gain_se=standard_error(pointwise - pointwise[0]),
    )


def _predict_fold(whole: Fit, fold_of: np.ndarray, task: tuple[int, Subset]) -> np.ndarray:
    fold, subset = task
    fit = Fit(whole.problem.with_predictors(subset), whole.backend, whole.seed)
    return fit.held_out(np.flatnonzero(fold_of == fold))[0]
