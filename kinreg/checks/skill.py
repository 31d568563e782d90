"""How good a set of predicted probabilities is: scores and calibration."""

from __future__ import annotations

from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from kinreg.checks.observed import Observed
from kinreg.prediction.estimate import reported

# Narrow near zero, where most galaxies lie when a class is rare.
CALIBRATION_EDGES = (0, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 1)


@dataclass(frozen=True)
class Skill:
    """Scores for each galaxy on average, beside those of knowing only the observed fractions."""

    log_score: float
    """Mean natural log of the probability given to the observed class. Higher is better."""
    log_score_se: float
    baseline_log_score: float
    brier: float
    """Mean squared error of the probabilities, summed over the reported classes (Brier 1950)."""
    baseline_brier: float
    auc: float
    """Area under the ROC curve of each class against the rest, averaged. NaN with one class."""

    @classmethod
    def of(cls, p: np.ndarray, observed: Observed) -> Skill:
        """From probabilities (classes, galaxies)."""
        members, shown, tiny = observed.members, reported(observed.classes), np.finfo(float).tiny
        share, log_p = observed.mean(members), (members * np.log(p.clip(min=tiny))).sum(axis=0)
        log_score, n = observed.mean(log_p), len(log_p)
        scatter = np.linalg.norm(observed.weights * (log_p - log_score)) / observed.weights.sum()
        areas = [
            _auc(chance, observed.weights * inside, observed.weights * (1 - inside))
            for chance, inside in zip(p[shown], members[shown], strict=True)
            if 0 < inside.sum() < n
        ]
        squared_errors = members * np.square(1 - p) + (1 - members) * np.square(p)
        return cls(
            log_score=float(log_score),
            log_score_se=float(scatter * (n / (n - 1)) ** 0.5) if n > 1 else np.nan,
            baseline_log_score=float(share @ np.log(share.clip(min=tiny))),
            brier=float(observed.mean(squared_errors[shown]).sum()),
            baseline_brier=float((share * (1 - share))[shown].sum()),
            auc=float(np.mean(areas)) if areas else np.nan,
        )

    def to_dict(self) -> dict[str, float]:
        return asdict(self)


def calibration_table(p: np.ndarray, observed: Observed) -> pd.DataFrame:
    """For each reported class, its observed fraction in bins of its predicted probability."""
    records = []
    for k in range(len(p))[reported(observed.classes)]:
        codes = np.digitize(p[k], CALIBRATION_EDGES[1:-1])
        for code in np.flatnonzero(np.bincount(codes)):
            rows = np.flatnonzero(codes == code)
            inside, (lower, upper) = observed.take(rows), CALIBRATION_EDGES[code : code + 2]
            records.append(
                {"class": observed.classes[k], "lower": lower, "upper": upper, "n": len(rows)}
                | {"predicted": inside.mean(p[k, rows])}
                | inside.records()[k]
            )
    return pd.DataFrame(records)


def _auc(p: np.ndarray, inside: np.ndarray, outside: np.ndarray) -> float:
    """The Mann-Whitney statistic from each galaxy's weight in and out of the class.

    A tie counts as half.
    """
    _, ranks = np.unique(p, return_inverse=True)
    inside, outside = np.bincount(ranks, inside), np.bincount(ranks, outside)
    return (inside * (outside.cumsum() - outside / 2)).sum() / (inside.sum() * outside.sum())
