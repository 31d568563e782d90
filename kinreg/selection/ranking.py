"""The result of a search, and the questions that it answers."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from kinreg.display import Readable
from kinreg.errors import KinregError, suggest
from kinreg.interfaces.backend import Backend
from kinreg.interfaces.scorer import Scorer
from kinreg.model.fit import Fit
from kinreg.model.fitting import fit_problem
from kinreg.regression.problem import Problem
from kinreg.selection.comparison import compare, is_tie
from kinreg.selection.subsets import Subset


def formula(subset: Iterable[str]) -> str:
    """A model's predictors as one piece of text."""
    return " + ".join(subset) or "intercept only"


@dataclass(frozen=True)
class Proof:
    """What is certain of a search by branch and bound, which scores only a shortlist."""

    predictors: Subset
    subsets: int
    """How many it covered."""
    margins: dict[str, float]
    """By each of these criteria, every model this close to the best is in the table."""
    largest_size: int
    """So are the best by them of every size up to this."""

    def sentences(self, scorers: Iterable[str]) -> list[str]:
        close = ", or ".join(
            f"{margin:.2g} of it by {name}" for name, margin in self.margins.items()
        )
        proved = (
            f"Proved by branch and bound over {self.subsets:,} subsets: the best by "
            f"{' and '.join(self.margins)}, overall and of each size up to {self.largest_size}. "
            f"Every model within {close}, is listed."
        )
        return [proved] + [
            f"Only shortlisted: the best by {name} is the best of those models and of its leaders' "
            "neighbours."
            for name in scorers
            if name not in self.margins
        ]


@dataclass(frozen=True, eq=False, repr=False)
class Search(Readable):
    """The subsets' scores, from `kinreg.search`. A method's `scorer` defaults to the first.

    Examples
    --------
    >>> import kinreg
    >>> table = kinreg.classify(kinreg.load_survey("simulated"))
    >>> found = kinreg.search(table, predictors=["log_mass", "round"])
    >>> len(found.table), found.fit("one-se").predictors
    (4, ('log_mass', 'round'))
    """

    table: pd.DataFrame
    """A row per subset, best first: predictors, size, each score, its difference from the best
    (`_diff`) with the paired standard error (`_diff_se`), `_se`, `_mcse` and diagnostics."""
    problem: Problem
    scorers: tuple[Scorer, ...]
    backend: Backend
    seed: int
    proof: Proof | None = None
    """None if every subset was scored."""

    def require_exhaustive(self, what: str) -> None:
        """Refuse something that would be wrong on a shortlist."""
        if self.proof:
            raise KinregError(
                f"{what} needs every subset's score, and this search by branch and bound scored "
                f"{len(self.table):,} of {self.proof.subsets:,}. Search again among fewer "
                'predictors, or with method="exhaustive".'
            )

    @property
    def simulated(self) -> bool:
        """Whether the galaxies are."""
        return self.problem.sample.simulated

    @property
    def predictors(self) -> Subset:
        """The candidates."""
        used = self.proof.predictors if self.proof else set().union(*self.table["predictors"])
        return tuple(name for name in self.problem.predictors if name in used)

    @property
    def cuts(self) -> pd.DataFrame:
        """Each cut on the way to the search's rows, and the number it removed."""
        return self.problem.sample.cuts

    @property
    def failed(self) -> pd.DataFrame:
        """The subsets that could not be scored, and why."""
        return self.table.reindex(columns=["predictors", "error"]).dropna()

    def scorer(self, name: str | None = None) -> Scorer:
        """One of the search's scorers."""
        by_name = {scorer.name: scorer for scorer in self.scorers}
        if name is not None and name not in by_name:
            raise KinregError(f"This search was not scored by {name!r}. {suggest(name, by_name)}")
        return self.scorers[0] if name is None else by_name[name]

    def ranked(self, scorer: str | None = None) -> pd.DataFrame:
        """The table in one scorer's order, without failed subsets."""
        chosen = self.scorer(scorer)
        scored = self.table.dropna(subset=chosen.name)
        return scored.sort_values(chosen.name, ascending=not chosen.higher_is_better, kind="stable")

    def best(self, scorer: str | None = None) -> Subset:
        """The predictors of the top model."""
        return self.ranked(scorer)["predictors"].iloc[0]

    def best_by_size(self, scorer: str | None = None) -> pd.DataFrame:
        """The table's best row for each number of predictors that was searched in full."""
        best = self.ranked(scorer).drop_duplicates("size")
        if self.proof:
            best = best[best["size"] <= max(self.proof.largest_size, best["size"].iloc[0])]
        return best.sort_values("size", ignore_index=True)

    def ties(self, scorer: str | None = None) -> list[Subset]:
        """The other models that Monte Carlo error cannot tell from the best."""
        name, ranked = self.scorer(scorer).name, self.ranked(scorer)
        mcse = ranked.get(f"{name}_mcse", pd.Series(0.0, ranked.index)).fillna(0.0)
        return list(ranked["predictors"][is_tie(ranked[f"{name}_diff"], mcse, mcse.iloc[0])])[1:]

    def within_one_se(self, scorer: str | None = None) -> pd.DataFrame:
        """The rows within one paired standard error of the best, or tied with it, best first.

        A scorer without pointwise values (AIC, BIC) has no such error, and gives only the best.
        """
        name, ranked = self.scorer(scorer).name, self.ranked(scorer)
        close = ranked[f"{name}_diff"].abs() <= ranked.get(f"{name}_diff_se", 0.0)
        return ranked[close | ranked["predictors"].isin(self.ties(scorer))]

    def one_se(self, scorer: str | None = None) -> Subset:
        """The smallest model within one standard error of the best."""
        close = self.within_one_se(scorer)
        return close["predictors"].iloc[int(np.argmin(close["size"]))]

    def choose(self, rule: str | Iterable[str] = "one-se") -> Subset:
        """The model that "best", "one-se" or a list of predictors stands for."""
        if rule == "best":
            return self.best()
        return self.one_se() if rule == "one-se" else self.problem.names(rule)

    def fit(self, rule: str | Iterable[str] = "one-se") -> Fit:
        """Fit the model that `choose` gives, on the search's rows."""
        return fit_problem(self.problem.with_predictors(self.choose(rule)), self.backend, self.seed)

    def compare(self, *models: str | Iterable[str], scorer: str | None = None) -> pd.DataFrame:
        """Paired differences among any of the models, each given as for `choose`."""
        problems = (self.problem.with_predictors(self.choose(model)) for model in models)
        fits = (Fit(problem, self.backend, self.seed) for problem in problems)
        return compare(*fits, scorer=self.scorer(scorer))

    def to_dict(self) -> dict[str, Any]:
        """The headlines, for JSON."""
        return {
            "predictors": self.predictors,
            "galaxies": len(self.problem.design.y),
            "subsets": len(self.table),
            "best": {scorer.name: self.best(scorer.name) for scorer in self.scorers},
            "ties": self.ties(),
            "one_se": self.one_se(),
            "best_by_size": self.best_by_size().to_dict("records"),
            "failed": self.failed.to_dict("records"),
        } | ({"proof": asdict(self.proof)} if self.proof else {})

    def describe(self) -> list[str | pd.DataFrame]:
        first = self.scorers[0].name
        shown = [s.name for s in self.scorers] + [f"{first}_diff", f"{first}_diff_se"]
        top = self.ranked().head(10)
        galaxies = (
            f"{len(self.problem.design.y):,}{' simulated' if self.simulated else ''} galaxies"
        )
        return [
            f"{len(self.table):,} subsets on {galaxies}",
            *(self.proof.sentences(s.name for s in self.scorers) if self.proof else []),
            *(f"Best by {s.name}: {formula(self.best(s.name))}" for s in self.scorers),
            *(f"Tied by {first}: {formula(subset)}" for subset in self.ties()[:5]),
            f"Smallest within one standard error: {formula(self.one_se())}",
            *([f"{len(self.failed):,} subsets failed: see .failed"] if len(self.failed) else []),
            top.set_index(top["predictors"].map(formula)).filter(shown),
        ]
