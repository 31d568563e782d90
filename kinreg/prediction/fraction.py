"""Post-stratification: the fraction of each class among any galaxies."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kinreg.display import Readable
from kinreg.errors import KinregError, suggest
from kinreg.prediction.bins import BIN_COLUMNS, Bins, By, Grouping, describe_unbinned
from kinreg.prediction.estimate import Estimate
from kinreg.prediction.measurement import require_classes
from kinreg.prediction.predictor import Predictor
from kinreg.prediction.sampling import population_fraction
from kinreg.prediction.simulation import Simulation, Tally
from kinreg.prediction.systematics import Systematics, ZeroPoints, describe_zero_points
from kinreg.prediction.target import Target
from kinreg.prediction.transfer import Transfer, count_note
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
    """The mean probability of these galaxies: uncertain through the coefficients and inputs."""
    realised: Estimate
    """What observing these galaxies would find: adds each one's chance of either class."""
    population: Estimate
    """The fraction where they were drawn from: adds the luck of which galaxies were drawn."""
    systematic: Estimate
    """What the catalogue's uncertain zero points could add to each of the three."""
    zero_points: dict[str, float]
    """The sd of each column's zero point: as given, or as measured, or the default."""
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

    @property
    def systematic_sd(self) -> Any:
        """The uncertainty from the zero points, which `sd` leaves out."""
        return self.systematic.sd

    def interval(self, level: float = 0.95, *, systematics: bool = False) -> tuple[Any, Any]:
        """Of the expected fraction, like `mean` and `sd`; with the zero points' error or not."""
        return (self.with_systematics() if systematics else self.expected).interval(level)

    def with_systematics(self, kind: str = "expected") -> Estimate:
        """The "expected", "realised" or "population" fraction, with the zero points' error."""
        if kind not in KINDS:
            raise KinregError(f"There is no {kind!r} fraction. {suggest(kind, KINDS)}")
        values = getattr(self, kind).values + self.systematic.values
        return Estimate(values.clip(0, 1), self.expected.classes)

    def summary(self) -> pd.DataFrame:
        estimates = {kind: getattr(self, kind) for kind in KINDS}
        return pd.DataFrame(_records(estimates)).set_index(["fraction", "class"])

    def tables(self) -> dict[str, pd.DataFrame]:
        groups = {"groups": self.groups.copy()} if len(self.groups) else {}
        return {"fraction": self.summary().reset_index(), **groups}

    def to_dict(self) -> dict[str, Any]:
        weighting = {"weights": self.weights, "unweighted": self.unweighted}
        estimates = {kind: getattr(self, kind).to_dict() for kind in KINDS}
        systematics = {
            "zero_points": self.zero_points,
            "systematic": self.systematic.to_dict(),
            "with_systematics": self.with_systematics().to_dict(),
        }
        return self.provenance() | weighting | estimates | systematics

    def caveats(self) -> list[str]:
        return count_note("Left out {} for want of a weight.", self.unweighted) + super().caveats()

    def describe(self) -> list[str | pd.DataFrame]:
        weighted = f", weighted by {self.weights}" if self.weights else ""
        groups = self.groups[self.groups["fraction"] == "expected"]
        groups = groups.set_index(["column", "bin", "class"])[["n", "mean", "sd", "q2.5", "q97.5"]]
        systematics: list[str | pd.DataFrame] = [
            f"Expected, with uncertain zero points ({describe_zero_points(self.zero_points)})",
            self.with_systematics().summary().assign(systematic_sd=self.systematic_sd),
        ]
        return [
            f"Predicted for {self.used:,} galaxies of {self.survey}{weighted}",
            self.summary(),
            *(systematics if self.zero_points else []),
            *(["Expected fraction in each group", groups] if len(groups) else []),
            *describe_unbinned(self.unbinned),
            *self.caveats(),
        ]


def fraction(
    model: Trained,
    target: Target,
    weights: Any,
    by: By,
    bins: Bins,
    systematics: Systematics,
    seed: int,
) -> Fraction:
    require_classes(model, "A fraction")
    model.require_intervals()
    target.require_complete(model)
    classes, (name, values) = model.classes, target.weights(weights)
    used = target.complete & (values > 0)
    grouping = Grouping.of(target.sample.table[used], by, bins) if by is not None else None
    groups = grouping.groups if grouping else ()
    simulation = Simulation(Predictor.of(model), target.galaxies(used), seed, values[used])
    zero_points = ZeroPoints.of(model, target, used, simulation.weights, systematics)

    def estimates(tally: Tally, rows: np.ndarray | slice) -> dict[str, Any]:
        p, shares = simulation.mean_probabilities(rows), simulation.weights[rows]
        population = population_fraction(tally.expected(), p, shares, simulation.rng)
        draws = tally.expected(), tally.realised(), population
        return {kind: Estimate.of(each, classes) for kind, each in zip(KINDS, draws, strict=True)}

    tallies = simulation.tallies([group.rows for group in groups])
    whole, extrapolated = simulation.tally(), target.extrapolated[used]
    overall = estimates(whole, slice(None))
    shifts = zero_points.shifts(whole.expected(), simulation.rng)
    records = [
        group.record() | {"extrapolated": extrapolated[group.rows].sum()} | record
        for group, tally in zip(groups, tallies, strict=True)
        for record in _records(estimates(tally, group.rows))
    ]
    return Fraction(
        **overall,
        systematic=Estimate.of(shifts, classes),
        zero_points=zero_points.sds,
        groups=pd.DataFrame(records, columns=list(_GROUP_COLUMNS)),
        unbinned=grouping.unbinned if grouping else {},
        weights=name,
        unweighted=int(target.complete.sum() - used.sum()),
        **target.transfer(used),
    )


def _records(estimates: dict[str, Estimate]) -> list[dict[str, Any]]:
    return [
        {"fraction": kind} | record
        for kind, estimate in estimates.items()
        for record in estimate.records()
    ]
