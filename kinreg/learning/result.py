"""What a comparison of classifiers found."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from kinreg.display import Readable

CLEAR_LEAD = 2.0
"""How many standard errors make a difference in log score more than noise."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ClassifierComparison(Readable):
    """kinreg's models and other classifiers, scored on the same held-out galaxies.

    Examples
    --------
    >>> import kinreg
    >>> from kinreg.learning import compare_classifiers
    >>> from sklearn.naive_bayes import GaussianNB
    >>> table = kinreg.classify(kinreg.load_survey("simulated"))
    >>> found = compare_classifiers(
    ...     table, predictors=["log_mass"], classifiers={"Bayes": GaussianNB()}, folds=3
    ... )
    >>> list(found.probabilities)
    ['kinreg', 'Bayes']
    """

    table: pd.DataFrame
    """A row for each model, kinreg's first: `log_score`, its paired `difference` from the first
    row's with `difference_se`, and for the class `sought` the `auc`, the fraction `predicted`, the
    `calibration_slope`, and the `top_yield` among the `top` likeliest galaxies."""
    calibration: pd.DataFrame
    """For each model, the fraction `predicted` and `observed` in bins of its probability."""
    probabilities: pd.DataFrame
    """Each galaxy's held-out probability of the class `sought`, with a column for each model."""
    folds: pd.Series
    """Each galaxy's fold."""
    classifiers: tuple[str, ...]
    """The rows of `table` that are not kinreg's."""
    features: tuple[str, ...]
    """The columns that those were given."""
    sought: str
    """The slow rotators or, if there is no such class, the last one."""
    observed: float
    """The fraction of the galaxies in that class."""
    top: int
    simulated: bool

    @property
    def challenger(self) -> str:
        """The classifier with the best log score, kinreg's models aside."""
        return str(self.table.loc[list(self.classifiers), "log_score"].idxmax())

    @property
    def verdict(self) -> str:
        """Whether it is "better" or "worse" than the first model, or "level" within noise."""
        lead, error = self.table.loc[self.challenger, ["difference", "difference_se"]]
        return "level" if abs(lead) <= CLEAR_LEAD * error else "better" if lead > 0 else "worse"

    def to_dict(self) -> dict[str, Any]:
        """The scores and the verdict, as plain data."""
        plain = ("features", "sought", "observed", "top", "simulated", "challenger", "verdict")
        sizes = {"galaxies": len(self.folds), "folds": self.folds.nunique()}
        scores = {"scores": self.table.reset_index().to_dict("records")}
        return {name: getattr(self, name) for name in plain} | sizes | scores

    def describe(self) -> list[str | pd.DataFrame]:
        lead, error = self.table.loc[self.challenger, ["difference", "difference_se"]]
        relation = "level with" if self.verdict == "level" else f"{self.verdict} than"
        return [
            f"{len(self.folds):,} {'simulated ' if self.simulated else ''}galaxies in "
            f"{self.folds.nunique()} folds, of which {self.observed:.1%} are {self.sought}. "
            f"top_yield counts those among the {self.top:,} likeliest.",
            self.table,
            f"The best classifier, {self.challenger}, is {relation} {self.table.index[0]}: "
            f"{lead:+.1f} ± {error:.1f} in log score.",
        ]
