"""Post-stratification: the fraction of each class among any galaxies."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kinreg.catalogue import measurements
from kinreg.display import Readable
from kinreg.errors import KinregError
from kinreg.prediction.bins import BIN_COLUMNS, Bins, By, Grouping, describe_unbinned
from kinreg.prediction.estimate import Estimate
from kinreg.prediction.probability import predictor_of
from kinreg.prediction.simulation import Simulation
from kinreg.prediction.target import Target, Transfer, count_note
from kinreg.regression.summary import PERCENTILES
from kinreg.regression.trained import Trained

KINDS = ("expected", "realised", "population")
_GROUP_COLUMNS = (
    *(*BIN_COLUMNS, "extrapolated", "fraction", "class", "mean", "sd"),
    *(f"q{percent}" for percent in PERCENTILES),
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fraction(Transfer, Readable):
    """Three fractions with the same mean and different uncertainties."""

    expected: Estimate
    """The mean probability of these galaxies: uncertain through the coefficients alone."""
    realised: Estimate
    """What observing these galaxies would find: adds each one's chance of either class."""
    population: Estimate
    """The fraction where they were drawn from: adds the luck of which galaxies were drawn."""
    groups: pd.DataFrame
    """A row for each group of `by`, kind of fraction and class."""
    unbinned: dict[str, int]
    weights: str | None
    """The name of the weights, if any."""
    unweighted: int
    """Galaxies with every input that are left out because their weight is missing or zero."""

    @property
    def mean(self) -> Any:
        return self.expected.mean

    @property
    def sd(self) -> Any:
        return self.expected.sd

    @property
    def draws(self) -> np.ndarray:
        return self.expected.draws

    def interval(self, level: float = 0.95) -> tuple[Any, Any]:
        """Of the expected fraction, as are `mean`, `sd` and `draws`."""
        return self.expected.interval(level)

    def summary(self) -> pd.DataFrame:
        estimates = {kind: getattr(self, kind) for kind in KINDS}
        return pd.DataFrame(_records(estimates)).set_index(["fraction", "class"])

    def tables(self) -> dict[str, pd.DataFrame]:
        groups = {"groups": self.groups.copy()} if len(self.groups) else {}
        return {"fraction": self.summary().reset_index(), **groups}

    def to_dict(self) -> dict[str, Any]:
        weighting = {"weights": self.weights, "unweighted": self.unweighted}
        estimates = {kind: getattr(self, kind).to_dict() for kind in KINDS}
        return self.provenance() | weighting | estimates

    def caveats(self) -> list[str]:
        return count_note("Left out {} for want of a weight.", self.unweighted) + super().caveats()

    def describe(self) -> list[str | pd.DataFrame]:
        weighted = f", weighted by {self.weights}" if self.weights else ""
        groups = self.groups[self.groups["fraction"] == "expected"]
        groups = groups.set_index(["column", "bin", "class"])[["n", "mean", "sd", "q2.5", "q97.5"]]
        return [
            f"Predicted for {self.used:,} galaxies of {self.survey}{weighted}",
            self.summary(),
            *(["Expected fraction in each group", groups] if len(groups) else []),
            *describe_unbinned(self.unbinned),
            *self.caveats(),
        ]


def fraction(
    model: Trained, target: Target, weights: Any, by: By, bins: Bins, seed: int
) -> Fraction:
    model.require_intervals()
    target.require_complete(model)
    name, values = _weights(target.sample.table, weights)
    used = target.complete & (values > 0)
    if not used.any():
        raise KinregError(f"No galaxy with every input has a positive weight in {name!r}.")
    grouping = Grouping.of(target.sample.table[used], by, bins) if by is not None else None
    values = values[used] / values[used].max()  # so that their squares cannot overflow
    simulation = Simulation(predictor_of(model), target.x[used], seed, values)
    overall = _estimates(simulation, None, model.classes)
    extrapolated = target.extrapolated[used]
    records = [
        group.record() | {"extrapolated": extrapolated[group.rows].sum()} | record
        for group in (grouping.groups if grouping else ())
        for record in _records(_estimates(simulation, group.rows, model.classes))
    ]
    return Fraction(
        **overall,
        groups=pd.DataFrame(records, columns=list(_GROUP_COLUMNS)),
        unbinned=grouping.unbinned if grouping else {},
        weights=name,
        unweighted=int(target.complete.sum() - used.sum()),
        **target.transfer(used),
    )


def _estimates(
    simulation: Simulation, rows: np.ndarray | None, classes: tuple[str, ...]
) -> dict[str, Any]:
    tally = simulation.tally(rows)
    draws = tally.expected(), tally.realised(), tally.population(simulation.rng)
    return {kind: Estimate.of(values, classes) for kind, values in zip(KINDS, draws, strict=True)}


def _records(estimates: dict[str, Estimate]) -> list[dict[str, Any]]:
    return [
        {"fraction": kind} | record
        for kind, estimate in estimates.items()
        for record in estimate.records()
    ]


def _weights(table: pd.DataFrame, weights: Any) -> tuple[str | None, np.ndarray]:
    """Their name, and each galaxy's weight or NaN."""
    if weights is None:
        return None, np.ones(len(table))
    name = weights if isinstance(weights, str) else "weights"
    if not isinstance(weights, str):
        table = pd.DataFrame({name: _in_table_order(weights, table.index)})
    values = measurements(table, name)
    if (negative := values[values < 0]).size:
        raise KinregError(
            f"{negative.size:,} values of {name!r} are negative, such as {negative[0]:g}. "
            "Weights must be linear, not logarithms. Leave an unknown one blank."
        )
    return name, values


def _in_table_order(weights: Any, index: pd.Index) -> Any:
    if isinstance(weights, pd.Series) and not weights.index.equals(index):
        if not (weights.index.is_unique and index.isin(weights.index).all()):
            raise KinregError(
                "The index of the weights does not match the table's. Pass a column's name, or an "
                "array in the table's order."
            )
        weights = weights.loc[index]
    if np.shape(weights) != index.shape:
        raise KinregError(
            f"weights must be a column's name or one number for each of the {len(index):,} rows, "
            f"but has the shape {np.shape(weights)}."
        )
    return weights
