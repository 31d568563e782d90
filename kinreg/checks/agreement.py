"""Predicted against observed classes, on the training galaxies or on another survey's."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kinreg.checks.skill import Skill
from kinreg.display import Readable
from kinreg.prediction.bins import describe_unbinned
from kinreg.prediction.estimate import Estimate
from kinreg.prediction.systematics import describe_zero_points
from kinreg.prediction.transfer import Transfer, count_note

_HEADLINE = ["n", "count", "observed", "predicted", "simulated_q16", "simulated_q84", "p_value"]
_ROUNDING = 1e-9


def p_value(observed: np.ndarray, simulated: np.ndarray) -> np.ndarray:
    """For each row of `simulated`, twice its share at or beyond the `observed` value, at most 1."""
    excess = simulated - observed[:, None]
    beyond = np.minimum((excess <= _ROUNDING).sum(axis=1), (excess >= -_ROUNDING).sum(axis=1))
    # The observed survey counts as one more, so that no p-value is zero.
    return np.minimum(1.0, 2 * (beyond + 1) / (simulated.shape[1] + 1))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Agreement(Transfer, Readable):
    """What a Check and a Validation share. For slow against fast, only "slow" is reported.

    `overall` and `binned` have a row for each class, with these columns:

    - `n`, `count`, `observed`: galaxies, those of the class, and their weighted share;
    - `observed_q16`, `observed_q84`: that share's binomial interval;
    - `predicted`, `predicted_sd`: the expected fraction;
    - `simulated_min`, `_q16`, `_q50`, `_q84`, `_max`: the fractions in the simulated surveys;
    - `p_value`: twice the share of simulations at or beyond the observed count, at most 1.
    """

    overall: pd.DataFrame
    binned: pd.DataFrame
    """Led by `column`, `bin`, `lower`, `upper` and `centre`."""
    unbinned: dict[str, int]
    """For each column of `binned`, the galaxies that are in none of its bins."""
    counts: Estimate
    """The number of each class in each simulated survey; if weighted, its share × `n`."""
    expected: Estimate
    """The expected fraction."""
    calibration: pd.DataFrame
    """Observed fractions in bins of predicted probability, from `lower` to `upper`."""
    skill: Skill

    @property
    def classes(self) -> tuple[str, ...]:
        """The classes reported."""
        return self.counts.classes

    @property
    def observed_count(self) -> Any:
        """A number, or a Series for several classes."""
        return self._by_class("count")

    @property
    def observed(self) -> Any:
        return self._by_class("observed")

    @property
    def predicted(self) -> Any:
        return self._by_class("predicted")

    @property
    def p_value(self) -> Any:
        return self._by_class("p_value")

    @property
    def log_score(self) -> float:
        return self.skill.log_score

    @property
    def brier(self) -> float:
        return self.skill.brier

    @property
    def auc(self) -> float:
        return self.skill.auc

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"overall": self.overall, "binned": self.binned, "calibration": self.calibration}
        return {name: table.copy() for name, table in tables.items() if len(table)}

    def to_dict(self) -> dict[str, Any]:
        overall = self.overall.set_index("class").to_dict("index")
        return self.provenance() | {"overall": overall} | self.skill.to_dict()

    def _describe(
        self, title: str, scores: str, *more: str | pd.DataFrame
    ) -> list[str | pd.DataFrame]:
        skill, binned = self.skill, self.binned.set_index(["column", "bin", "class"])[_HEADLINE]
        return [
            title,
            self.overall.set_index("class")[_HEADLINE],
            *more,
            f"{scores}: log score {skill.log_score:.3f} ± {skill.log_score_se:.3f}, Brier score "
            f"{skill.brier:.4f} ({skill.baseline_log_score:.3f} and {skill.baseline_brier:.4f} "
            f"with no predictors), AUC {skill.auc:.3f}",
            *([binned] if len(binned) else []),
            *describe_unbinned(self.unbinned),
            *self.caveats(),
        ]

    def _by_class(self, column: str) -> Any:
        values = self.overall.set_index("class")[column]
        return values.item() if len(values) == 1 else values


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Check(Agreement):
    """A posterior predictive check. `calibration` and `skill` are by leave-one-out."""

    def describe(self) -> list[str | pd.DataFrame]:
        galaxies = f"{self.used:,}{' simulated' if self.simulated else ''} training galaxies"
        return self._describe(f"Posterior predictive check on the {galaxies}", "Leave-one-out")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Validation(Agreement):
    """A model against the labels of galaxies that it was not fitted to."""

    unlabelled: int
    """Galaxies with every input that are left out for want of a label."""
    unweighted: int
    """Labelled ones that are left out because their weight is missing or zero."""
    offset: Estimate
    """What must be added to the predicted log odds. Above 0, the class is commoner here than the
    model expects of such galaxies. Its error holds the labels' and the model's."""
    slope: Estimate
    """What the predicted log odds must be multiplied by. Below 1, the classes depend less on the
    predictors here."""
    systematic: Estimate
    """What the catalogue's uncertain zero points could add to the predicted fraction."""
    zero_points: dict[str, float]
    """The sd of each column's zero point: as given, or as measured, or the default."""

    @property
    def systematic_sd(self) -> Any:
        """The predicted fraction's uncertainty from the zero points."""
        return self.systematic.sd

    @property
    def offset_systematic_sd(self) -> Any:
        """The offset's uncertainty from the zero points."""
        return self._by_class("offset_systematic_sd")

    @property
    def p_value_systematic(self) -> Any:
        """As `p_value`, but with the zero points uncertain. A real disagreement survives this."""
        return self._by_class("p_value_systematic")

    def to_dict(self) -> dict[str, Any]:
        facts = {name: getattr(self, name) for name in ("unlabelled", "unweighted", "zero_points")}
        estimates = {n: getattr(self, n).to_dict() for n in ("offset", "slope", "systematic")}
        return super().to_dict() | facts | estimates

    def caveats(self) -> list[str]:
        return [
            *count_note("Left out {} for want of a label.", self.unlabelled),
            *count_note("Left out {} for want of a weight.", self.unweighted),
            *super().caveats(),
        ]

    def describe(self) -> list[str | pd.DataFrame]:
        fitted = {"offset": self.offset.summary(), "slope": self.slope.summary()}
        more: list[str | pd.DataFrame] = [
            "How the log odds differ from the model's",
            pd.concat(fitted)[["mean", "sd", "q2.5", "q97.5"]],
        ]
        if self.zero_points:
            table = self.overall.set_index("class")[["offset_systematic_sd", "p_value_systematic"]]
            more += [
                f"With the zero points' uncertainty ({describe_zero_points(self.zero_points)})",
                table.assign(systematic_sd=self.systematic_sd).iloc[:, [2, 0, 1]],
            ]
        title = f"Validation on {self.used:,} galaxies of {self.survey}"
        return self._describe(title, "Scores", *more)
