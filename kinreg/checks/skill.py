"""How good a set of predicted probabilities is: scores and calibration."""

from __future__ import annotations

from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from kinreg.checks.observed import observed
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
    def of(cls, p: np.ndarray, y: np.ndarray, classes: tuple[str, ...]) -> Skill:
        """From probabilities (classes, galaxies) and each galaxy's class."""
        member, shown = y == np.arange(len(classes))[:, None], reported(classes)
        share = member.mean(axis=1)
        log_p = np.log(np.maximum(p[y, np.arange(len(y))], np.finfo(float).tiny))
        areas = [
            _auc(chance, inside)
            for chance, inside in zip(p[shown], member[shown], strict=True)
            if 0 < inside.sum() < len(y)
        ]
        return cls(
            log_score=float(log_p.mean()),
            log_score_se=float(pd.Series(log_p).sem()),
            baseline_log_score=float(np.log(share[y]).mean()),
            brier=float(np.square(p - member)[shown].mean(axis=1).sum()),
            baseline_brier=float((share * (1 - share))[shown].sum()),
            auc=float(np.mean(areas)) if areas else np.nan,
        )

    def to_dict(self) -> dict[str, float]:
        return asdict(self)


def calibration_table(p: np.ndarray, y: np.ndarray, classes: tuple[str, ...]) -> pd.DataFrame:
    """For each reported class, its observed fraction in bins of its predicted probability."""
    records = []
    for k in range(len(classes))[reported(classes)]:
        codes = np.digitize(p[k], CALIBRATION_EDGES[1:-1])
        for code in np.unique(codes):
            inside = codes == code
            lower, upper = CALIBRATION_EDGES[code : code + 2]
            n = inside.sum()
            records.append(
                {"class": classes[k], "lower": lower, "upper": upper, "n": n}
                | {"predicted": p[k, inside].mean()}
                | observed(classes[k], (y[inside] == k).sum(), n)
            )
    return pd.DataFrame(records)


def _auc(p: np.ndarray, member: np.ndarray) -> float:
    """The Mann-Whitney statistic, in which a tie counts as half."""
    inside, outside = member.sum(), (~member).sum()
    ranks = pd.Series(p).rank().to_numpy()
    return (ranks[member].mean() - (inside + 1) / 2) / outside
