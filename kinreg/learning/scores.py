"""How good held-out probabilities are: log score, discrimination, calibration and yield."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import logit
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

_BINS = np.array([0, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.7, 1])  # fine where a rare class lies
_NEARLY_UNPENALISED = 1e4


def score_table(
    held_out: Mapping[str, np.ndarray], y: np.ndarray, weights: np.ndarray, sought: int, top: int
) -> pd.DataFrame:
    """A row for each model's probabilities (galaxies, classes). Differences are from the first."""
    member, rows = y == sought, {}
    floor = 0.5 / len(y)  # half a galaxy's share, or one confident miss would score -inf
    pointwise = {name: np.log(p[np.arange(len(y)), y].clip(floor)) for name, p in held_out.items()}
    reference = next(iter(pointwise.values()))
    for name, every in held_out.items():
        p, gain = every[:, sought], pointwise[name] - reference
        spread = weights * (gain - np.average(gain, weights=weights))
        rows[name] = {
            "log_score": weights @ pointwise[name],
            "difference": weights @ gain,
            "difference_se": np.sqrt(len(y) * spread.var(ddof=1)),
            "auc": roc_auc_score(member, p, sample_weight=weights),
            "predicted": np.average(p, weights=weights),
            "calibration_slope": _calibration_slope(p.clip(floor, 1 - floor), member, weights),
            "top_yield": _among_top(p, top) @ member,
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")


def calibration_table(p: pd.DataFrame, member: np.ndarray, weights: np.ndarray) -> pd.DataFrame:
    """For each column of `p`, the fraction predicted and the one seen, in bins of the first."""
    rows = []
    for name, values in p.items():
        bins = np.searchsorted(_BINS[1:-1], values, side="right")
        for k in np.unique(bins):
            inside = bins == k
            mean = np.average([values[inside], member[inside]], axis=1, weights=weights[inside])
            rows.append((name, _BINS[k], _BINS[k + 1], inside.sum(), *mean))
    return pd.DataFrame(rows, columns=["model", "lower", "upper", "n", "predicted", "observed"])


def _calibration_slope(p: np.ndarray, member: np.ndarray, weights: np.ndarray) -> float:
    """Cox's (1958) slope of the log odds seen on those predicted. Below 1 is overconfident."""
    line = LogisticRegression(C=_NEARLY_UNPENALISED).fit(logit(p)[:, None], member, weights)
    return float(line.coef_[0, 0])


def _among_top(p: np.ndarray, top: int) -> np.ndarray:
    """Each galaxy's chance of being among the `top` likeliest, where ties are broken at random."""
    first, last = rankdata(-p, "min"), rankdata(-p, "max")
    return np.clip((top - first + 1) / (last - first + 1), 0, 1)
