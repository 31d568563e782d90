"""A measurement such as λ against the distribution that a model predicts for it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kinreg.checks.agreement import p_value
from kinreg.cores import map_threads
from kinreg.display import Readable
from kinreg.interfaces.family import ContinuousFamily
from kinreg.prediction.bins import BIN_COLUMNS, Grouping, describe_unbinned
from kinreg.prediction.predictor import Galaxies, Predictor, pieces
from kinreg.prediction.systematics import ZeroPoints, describe_zero_points
from kinreg.prediction.transfer import Transfer, count_note
from kinreg.regression.summary import PERCENTILES

_SURVEYS = 1000
_TAILS = (5, 25, 75, 95)  # percentiles of the observed values, near which shares are compared
_HISTOGRAM_BINS = 20
_TASK = 256
_HEADLINE = ["n", "observed", "simulated_q16", "simulated_q84", "p_value"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Distribution(Transfer, Readable):
    """A check or validation of a model of a measurement.

    `overall` and `binned` have a row for each `statistic`: the mean, the sd, and the shares below
    four values that mark the tails. Beside the `observed` one are its percentiles over simulated
    surveys, and `p_value`: twice the share of those at or beyond it, at most 1.
    """

    outcome: str
    overall: pd.DataFrame
    binned: pd.DataFrame
    """Led by `column`, `bin`, `lower`, `upper` and `centre`."""
    histogram: pd.DataFrame
    """The share of galaxies from `lower` to `upper`, observed and simulated."""
    unbinned: dict[str, int]
    log_score: float
    """The mean log predictive density; in a check, by leave-one-out."""
    zero_points: dict[str, float]
    systematic_sd: float
    """The uncertainty of the predicted mean from the catalogue's zero points."""
    p_value_systematic: float
    """That of the mean, with the zero points' uncertainty."""
    unlabelled: int = 0
    unweighted: int = 0

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"overall": self.overall, "binned": self.binned, "histogram": self.histogram}
        return {name: table.copy() for name, table in tables.items() if len(table)}

    def to_dict(self) -> dict[str, Any]:
        names = "outcome", "log_score", "zero_points", "systematic_sd", "p_value_systematic"
        facts = {name: getattr(self, name) for name in (*names, "unlabelled", "unweighted")}
        overall = self.overall.set_index("statistic").to_dict("index")
        return self.provenance() | facts | {"overall": overall}

    def caveats(self) -> list[str]:
        return [
            *count_note(f"Left out {{}} for want of {self.outcome}.", self.unlabelled),
            *count_note("Left out {} for want of a weight.", self.unweighted),
            *super().caveats(),
        ]

    def describe(self) -> list[str | pd.DataFrame]:
        simulated = " simulated" if self.simulated else ""
        binned = self.binned[self.binned["statistic"].isin(["mean", "sd"])]
        systematics = (
            f"The zero points ({describe_zero_points(self.zero_points)}) add "
            f"± {self.systematic_sd:.2g} to the mean, which then has p = "
            f"{self.p_value_systematic:.2g}"
        )
        return [
            f"The distribution of {self.outcome} in {self.used:,}{simulated} galaxies of "
            f"{self.survey}, against the model's. Log score {self.log_score:.3f}",
            self.overall.set_index("statistic")[_HEADLINE],
            *([systematics] if self.zero_points else []),
            *([binned.set_index(["column", "bin", "statistic"])[_HEADLINE]] if len(binned) else []),
            *describe_unbinned(self.unbinned),
            *self.caveats(),
        ]


def compare_distribution(
    predictor: Predictor,
    source: Galaxies,
    y: np.ndarray,
    weights: np.ndarray,
    grouping: Grouping,
    zero_points: ZeroPoints | None,
    seed: int,
) -> dict[str, Any]:
    """The fields of a Distribution that come from simulating each galaxy's value."""
    predictor, rng = predictor.resampled(_SURVEYS), np.random.default_rng(seed)
    centre, tails = y.mean(), sorted({float(f"{q:.2g}") for q in np.percentile(y, _TAILS)})
    assert isinstance(predictor.family, ContinuousFamily)
    low, high = np.clip([y.min() - y.std(), y.max() + y.std()], *predictor.family.support)
    edges = np.linspace(low, high, _HISTOGRAM_BINS + 1)
    groups = [np.arange(len(y)), *(group.rows for group in grouping.groups)]
    codes = _codes(grouping, len(y))
    keys = rng.integers(2**32, size=len(y), dtype=np.uint32)
    # The observed survey is the first beside the simulated ones, and is summed in the same way.
    sums = np.zeros((len(groups), 2 + len(tails), 1 + _SURVEYS))
    histogram, log_density = np.zeros((len(edges) + 1, 1 + _SURVEYS)), np.empty(len(y))

    def work(task: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows, family, keywords = source.take(task), predictor.family, predictor.keywords
        eta, own = predictor.eta(rows, keys[task]), y[task, None]
        log_p = family.log_likelihood(own, eta, **keywords)
        peak = log_p.max(axis=1, keepdims=True)
        log_density[task] = peak[:, 0] + np.log(np.exp(log_p - peak).mean(axis=1))
        simulated = family.simulate(eta, np.random.default_rng([seed, task.start]), **keywords)
        values = np.hstack([own, simulated])
        terms = np.stack([values - centre, (values - centre) ** 2, *(values < t for t in tails)], 1)
        present = np.unique(codes[:, task])
        present = present[present >= 0]
        shares = (codes[:, None, task] == present[:, None]).any(axis=0) * weights[task]
        places = np.searchsorted(edges, values) * values.shape[1] + np.arange(values.shape[1])
        each = np.repeat(weights[task], values.shape[1])
        counts = np.bincount(places.ravel(), each, histogram.size).reshape(histogram.shape)
        return present, np.tensordot(shares, terms, 1), counts

    tasks = pieces(len(y), _TASK)
    for batch in pieces(len(tasks), 16):
        for present, found, counts in map_threads(work, tasks[batch]):
            sums[present] += found
            histogram += counts

    names = ["mean", "sd", *(f"below {tail:g}" for tail in tails)]
    sums /= np.array([weights[rows].sum() for rows in groups])[:, None, None]
    sums[:, 1] = np.sqrt(np.maximum(sums[:, 1] - sums[:, 0] ** 2, 0))
    sums[:, 0] += centre
    tables = [
        _against_simulations(statistics).assign(n=len(rows), statistic=names)
        for rows, statistics in zip(groups, sums, strict=True)
    ]
    columns = ["statistic", *tables[0].columns[:-2]]
    binned = [
        group.record() | record
        for group, table in zip(grouping.groups, tables[1:], strict=True)
        for record in table.to_dict("records")
    ]
    means = sums[0, :1, 1:]
    shifts = zero_points.shifts(means, rng) if zero_points else np.zeros_like(means)
    shares = _against_simulations(histogram[1:-1] / weights.sum())
    return {
        "overall": tables[0][["n", *columns]],
        "binned": pd.DataFrame(binned, columns=[*BIN_COLUMNS, *columns]),
        "histogram": pd.DataFrame({"lower": edges[:-1], "upper": edges[1:]}).join(shares),
        "unbinned": grouping.unbinned,
        "log_score": float(np.average(log_density, weights=weights)),
        "zero_points": zero_points.sds if zero_points else {},
        "systematic_sd": float(shifts.std()),
        "p_value_systematic": float(p_value(sums[0, :1, 0], means + shifts)[0]),
    }


def _codes(grouping: Grouping, galaxies: int) -> np.ndarray:
    """(1 + columns, galaxies): 0 for all, then each galaxy's group in each column, or -1."""
    columns = list(grouping.unbinned)
    codes = np.full((1 + len(columns), galaxies), -1)
    codes[0] = 0
    for number, group in enumerate(grouping.groups, start=1):
        codes[1 + columns.index(group.column), group.rows] = number
    return codes


def _against_simulations(statistics: np.ndarray) -> pd.DataFrame:
    observed, simulated = statistics[:, 0], statistics[:, 1:]
    points = zip(PERCENTILES, np.percentile(simulated, PERCENTILES, axis=1), strict=True)
    columns = {f"simulated_q{percent}": point for percent, point in points}
    return pd.DataFrame({"observed": observed, **columns, "p_value": p_value(observed, simulated)})
