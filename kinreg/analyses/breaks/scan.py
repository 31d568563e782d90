"""Scanning for a break in a line, and how often a straight line gives as good a one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from kinreg import numerics
from kinreg.analyses.evidence import ALPHA, MOST_INFLUENTIAL
from kinreg.analyses.refitting import simulated_statistics, with_simulated_outcomes
from kinreg.catalogue import measurements
from kinreg.errors import KinregError
from kinreg.interfaces.design import Design
from kinreg.progress import progress_bar
from kinreg.regression.problem import Problem

_FINE = 100
_FEWEST_BEYOND = 10  # galaxies on each side of a break
_ROUNDING = 1e-6

Truth = tuple[np.ndarray, Mapping[str, np.ndarray]]
"""One value of the coefficients, and of each other parameter."""


def _candidate_breaks(name: str, values: np.ndarray, count: int) -> np.ndarray:
    """Evenly spaced between the 5th and 99th percentiles: a critical mass would be a high one.

    They must not depend on the outcomes, which the bootstrap draws anew.
    """
    ordered = np.sort(values[~np.isnan(values)])
    n = len(ordered)
    below, above = max(_FEWEST_BEYOND, n // 20), max(_FEWEST_BEYOND, n // 100)
    inside = ordered[below:-above]
    inside = inside[(inside > ordered[0]) & (inside < ordered[-1])]
    if len(np.unique(inside)) < 3:
        raise KinregError(
            f"{name} has too few different values among these {n:,} galaxies to "
            "look for a break. Use a continuous column and a larger sample."
        )
    places = np.linspace(inside[0], inside[-1], count)
    # Short decimals, since a break becomes part of its term's name.
    rounded = places.round(2 - int(np.floor(np.log10(inside[-1] - inside[0]))))
    return np.unique(np.where((rounded > ordered[0]) & (rounded < ordered[-1]), rounded, places))


@dataclass(frozen=True, eq=False)
class Scan:
    """Changes of slope in one column of a straight-line model, by maximum likelihood.

    Group intercepts and smooth surfaces have no such maximum, so the ratios leave them out. The
    simulations keep them, and so the p-value allows for them.
    """

    line: Design
    values: np.ndarray
    """The column's value in each row of `line`, where an uncertain galaxy has several."""
    breaks: np.ndarray

    @classmethod
    def of(cls, line: Problem, column: str, count: int) -> Self:
        """Up to `count` breaks in `column`, which is the first term of `line`."""
        term, design = line.terms[0], line.design
        centre = getattr(term.factors[0], "centre", 0.0)
        breaks = _candidate_breaks(column, measurements(line.sample.table, column), count)
        return cls(design, design.x[:, design.columns.index(term.columns[0])] + centre, breaks)

    def likelihood_ratios(self, breaks: np.ndarray | None = None) -> np.ndarray:
        """Twice the gain in maximised log likelihood from a change of slope at each break."""
        line = replace(self.line, blocks=())
        broken, maxima = self._broken(), []
        for place in self.breaks if breaks is None else breaks:
            broken.x[:, -1] = np.maximum(self.values - place, 0.0)
            maxima.append(numerics.maximise_likelihood(broken).log_likelihood)
        gains = np.array(maxima) - numerics.maximise_likelihood(line).log_likelihood
        return np.maximum(2 * gains, 0)

    def _broken(self, place: float = 0.0) -> Design:
        x = np.column_stack([self.line.x, np.maximum(self.values - place, 0.0)])
        return replace(self.line, x=x, columns=(*self.line.columns, "hinge"), blocks=())

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        """Where the break lies, if there is one: quantiles of its profile likelihood."""
        edges = np.linspace(self.breaks[0], self.breaks[-1], _FINE + 1)
        ratios = self.likelihood_ratios((edges[1:] + edges[:-1]) / 2)
        cumulative = np.append(0.0, np.exp((ratios - ratios.max()) / 2).cumsum())
        return np.interp(levels, cumulative / cumulative[-1], edges)

    def simulated_ratios(self, truth: Truth, repeats: int, seed: int) -> np.ndarray:
        """The best break's ratio in each of many samples simulated from the straight line.

        The ratio at the best of many breaks is not χ² (Davies 1987), hence this bootstrap.
        """
        with progress_bar("Scanning simulated straight lines", repeats) as advance:
            return simulated_statistics(partial(self._best, truth, seed), range(repeats), advance)

    def _best(self, truth: Truth, seed: int, repeat: int) -> float:
        line = with_simulated_outcomes(self.line, *truth, np.random.default_rng([seed, repeat]))
        return float(replace(self, line=line).likelihood_ratios().max())

    def leans_on(self, simulated: np.ndarray) -> tuple[np.ndarray, float]:
        """The fewest galaxies, up to 20, without which the bend is not significant; and its p then.

        They are removed one by one, each time the one that most favours the best break. If the
        bend survives that, there are none.
        """
        kept = np.arange(self.line.galaxies)
        scan, ratios = self, self.likelihood_ratios()
        for _ in range(min(MOST_INFLUENTIAL, len(kept) // 4)):
            broken, line = scan._broken(self.breaks[ratios.argmax()]), replace(scan.line, blocks=())
            others = np.arange(len(kept)) != np.argmax(_pointwise(broken) - _pointwise(line))
            kept, rows = kept[others], scan.line.each_row(others)
            scan = Scan(scan.line.take(others), scan.values[rows], self.breaks)
            ratios = scan.likelihood_ratios()
            if (p := p_value(ratios.max(), simulated)) > ALPHA:
                return np.setdiff1d(np.arange(self.line.galaxies), kept), p
        return kept[:0], np.nan


def p_value(observed: float, simulated: np.ndarray) -> float:
    """The share of simulations with a break as good. The data count as one more."""
    return float(np.sum(simulated >= observed - _ROUNDING) + 1) / (len(simulated) + 1)


def _pointwise(design: Design) -> np.ndarray:
    """Each galaxy's share of the maximised log likelihood."""
    peak = numerics.maximise_likelihood(design)
    parameters = {name: values[None] for name, values in peak.parameters.items()}
    shares = design.log_likelihood(peak.coefficients[None], parameters)[:, 0]
    return shares if design.weights is None else shares * design.weights
