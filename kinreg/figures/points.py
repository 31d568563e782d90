"""The galaxies behind a figure, and how many of them are drawn."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from kinreg.catalogue import STANDARD, Sample, as_sample, has, measurements
from kinreg.classification.classifying import outcome_column
from kinreg.drawing import style
from kinreg.drawing.canvas import Canvas
from kinreg.regression.labels import Labels, has_label
from kinreg.regression.problem import Problem
from kinreg.regression.specification import Specification

MOST_POINTS = 5000
_FEWEST_OF_A_CLASS = 100
_MOST_VECTORS = 3000
_BINS = 24
_USUAL = (
    *("log_mass", "log_sfr", "log_sigma5", "log_re"),
    *("ellipticity", "metallicity", "log_age", "redshift"),
)


@dataclass(frozen=True, eq=False)
class Galaxies:
    """A sample with each galaxy's class."""

    sample: Sample
    labels: Labels
    y: np.ndarray
    """Positions in `labels.classes`, or -1 without a class."""
    inputs: tuple[str, ...]
    """The columns of the model or search that they came from, if any."""

    @classmethod
    def of(cls, data: Any, outcome: str | None) -> Galaxies:
        """From a classified Sample or table, or from the rows of a Fit or Search."""
        if isinstance(problem := getattr(data, "problem", None), Problem):
            inputs = (factor.column for term in problem.terms for factor in term.factors)
            if not problem.design.classes:  # a model of λ, on galaxies that may have classes too
                return replace(cls.of(problem.sample, outcome), inputs=tuple(inputs))
            return cls(problem.sample, problem.labels, problem.design.y, tuple(inputs))
        sample = as_sample(data)
        outcome = outcome or outcome_column(sample)
        _, labels = Specification().labelling(
            sample.table[has_label(sample.table, outcome)], outcome
        )
        return cls(sample, labels, labels.encode(sample.table), ())

    def values(self, column: str) -> np.ndarray:
        return measurements(self.sample.table, column)

    def properties(self, wanted: Iterable[str] | None = None) -> list[str]:
        """By default the continuous ones: the model's own columns, and then the usual ones."""
        if wanted is not None:
            return [wanted] if isinstance(wanted, str) else list(wanted)
        table = self.sample.table
        own = [name for name in self.inputs if name not in STANDARD]
        names = dict.fromkeys([_USUAL[0], *own, *_USUAL[1:]])
        numeric = table.select_dtypes("number")
        return [n for n in names if has(numeric, n) and _takes_many_values(self.values(n))]

    def drawn(self, drawing: Canvas) -> dict[int, np.ndarray]:
        """The rows to draw of each class, largest class first so that a rare one stays on top.

        Thinning keeps the classes' proportions, unless that would all but remove one.
        """
        rng, rows = np.random.default_rng(0), {}
        codes, counts = np.unique(self.y, return_counts=True)
        for code in codes[np.lexsort([-counts, codes >= 0])]:
            members = np.flatnonzero(self.y == code)
            kept = max(round(len(members) * MOST_POINTS / len(self.y)), _FEWEST_OF_A_CLASS)
            rows[int(code)] = np.sort(rng.permutation(members)[:kept])
        if (shown := sum(map(len, rows.values()))) < len(self.y):
            drawing.notes.append(f"Points: a random {shown:,} of {len(self.y):,} galaxies")
        return rows

    def histograms(self, values: np.ndarray) -> dict[int, tuple[Any, Any]]:
        """Each class's edges and counts, as shares of its fullest bin."""
        known = ~np.isnan(values)
        edges = np.histogram_bin_edges(values[known], _BINS if len(values) > 500 else _BINS // 2)
        counts = {
            code: np.histogram(values[known & (self.y == code)], edges)[0]
            for code in np.unique(self.y[known])
        }
        return {code: (edges, count / count.max()) for code, count in counts.items()}

    def name(self, code: int) -> str:
        """A class and its size, for a legend."""
        name = "no class" if code < 0 else style.text(self.labels.classes[code])
        return f"{name} ({np.sum(self.y == code):,})"


def _takes_many_values(values: np.ndarray) -> bool:
    return len(pd.unique(values[~np.isnan(values)])) > 2


def dots(code: int, count: int) -> dict[str, Any]:
    """How to plot `count` galaxies of one class: the more, the smaller and fainter."""
    return {
        "linestyle": "none",
        "marker": style.marker(max(code, 0)),
        "color": style.PALE if code < 0 else style.colour(code),
        "markersize": float(np.clip(9 * count**-0.2, 1.5, 3.5)),
        "markeredgewidth": 0,
        "alpha": 0.5 if count > 500 else 0.85,
        "rasterized": count > _MOST_VECTORS,
    }
