"""What a catalogue's zero points, which shift all its galaxies together, do to a prediction."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
import pandas as pd

from kinreg.catalogue import Sample, rederive, source_columns
from kinreg.catalogue.values import numbers
from kinreg.errors import KinregError, suggest
from kinreg.prediction.predictor import Predictor, Selection, stratified_normals
from kinreg.prediction.target import Target
from kinreg.regression.inputs import Inputs
from kinreg.regression.trained import Trained
from kinreg.tables import find_column

DEFAULT_ZERO_POINTS = {
    "log_mass": 0.1,
    "log_sfr": 0.2,
    "log_re": 0.05,
    "log_sigma5": 0.1,
    "log_age": 0.1,
    "metallicity": 0.1,
}
"""The sd, in dex, assumed of a zero point that nobody measured against the model's survey."""

Systematics = Mapping[str, float] | None
"""The sd of each named column's zero point, in place of the measured or default one."""

_NODE = 3**0.5  # of three-point Gauss-Hermite quadrature
_GALAXIES, _DRAWS = 3000, 250  # enough to tell how a mean responds, to a few per cent


@dataclass(frozen=True, eq=False)
class ZeroPoints:
    """Some galaxies' mean prediction as each zero point moves."""

    sds: dict[str, float]
    values: np.ndarray
    """A representative part's predictions (outputs, 1 + 2 × columns, galaxies): as they are, and
    then with each column lowered and raised."""
    weights: np.ndarray

    @classmethod
    def of(
        cls,
        model: Trained,
        target: Target,
        used: np.ndarray,
        weights: np.ndarray,
        given: Systematics,
    ) -> ZeroPoints:
        """`used` masks the target's rows, and `weights` belong to those."""
        sds = _uncertainties(model, target.sample, given)
        chosen, weights = representative(weights, _GALAXIES)
        table = target.sample.table.iloc[np.flatnonzero(used)[chosen]]
        moves = [(column, sign * _NODE * sd) for column, sd in sds.items() for sign in (-1, 1)]
        copies = pd.concat([table, *(_moved(table, *move) for move in moves)], ignore_index=True)
        copies = rederive(copies, target.sample.conventions, model.inputs)
        inputs = Inputs.of(model.card, replace(target.sample, table=copies), target.uncertainty)
        # A value that a move takes out of its column's valid range stays where it was.
        places = np.arange(len(copies))
        places = np.where(inputs.complete, places, places % len(table))
        mean, _ = Predictor.of(model).resampled(_DRAWS).moments(Selection(inputs, places))
        return cls(sds, mean.reshape(len(mean), -1, len(table)), weights / weights.sum())

    def shifts(self, expected: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """What random zero points add to the draws (outputs, draws) of the mean prediction."""
        is_fraction, means = len(expected) > 1, self.values @ self.weights
        # A small fraction changes by a factor, so it is its logarithm that is nearly linear.
        means = np.log(means.clip(min=np.finfo(float).tiny)) if is_fraction else means
        lowered, raised = means[:, 1::2] - means[:, :1], means[:, 2::2] - means[:, :1]
        z = np.empty((len(self.sds), expected.shape[1]))
        for row in z:
            row[:] = stratified_normals(len(row), rng) / _NODE
        change = (raised - lowered) / 2 @ z + (raised + lowered) / 2 @ z**2
        if not (is_fraction and self.sds):
            return change
        moved = expected * np.exp(change - change.max(axis=0))
        return moved / moved.sum(axis=0) - expected

    def log_odds_sd(self) -> np.ndarray:
        """For each class, the sd of the common change in log odds that moves its count as much."""
        p, means = self.values[:, 0], self.values @ self.weights
        slopes = (means[:, 2::2] - means[:, 1::2]) / (2 * _NODE)
        information = (p * (1 - p)) @ self.weights
        return np.linalg.norm(slopes, axis=1) / information.clip(min=np.finfo(float).tiny)


def describe_zero_points(sds: Mapping[str, float]) -> str:
    return ", ".join(f"{column} ± {sd:.2g}" for column, sd in sds.items())


def representative(weights: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """At most so many positions, and their weights, by systematic resampling (Kitagawa 1996)."""
    if len(weights) <= most:
        return np.arange(len(weights)), weights
    points = (np.arange(most) + 0.5) / most * weights.sum()
    chosen, repeats = np.unique(np.searchsorted(weights.cumsum(), points), return_counts=True)
    return chosen, repeats.astype(float)


def _uncertainties(model: Trained, sample: Sample, given: Systematics) -> dict[str, float]:
    """Of the columns that the model reads: as given, or else as measured, or else the default."""
    if not isinstance(given := {} if given is None else given, Mapping):
        raise KinregError('systematics takes each column\'s sd, such as {"log_mass": 0.1}.')
    is_own_survey = sample.name == model.card.survey != Sample.name and not sample.simulated
    sds = {} if is_own_survey else dict(DEFAULT_ZERO_POINTS)
    sds |= {name: measured.error for name, measured in sample.conventions.zero_points.items()}
    read = [name.lower() for name in source_columns(model.conventions, model.inputs)]
    for name, sd in given.items():
        if not (isinstance(sd, Real) and 0 <= float(sd) < np.inf):
            raise KinregError(f"systematics: {name!r} needs an sd of 0 or more, not {sd!r}.")
        if name.lower() not in {*read, *sds} and not find_column(
            sample.table, name, required=False
        ):
            raise KinregError(f"systematics names {name!r}. {suggest(name, read)}")
        sds[name.lower()] = float(sd)
    present = (name for name in read if find_column(sample.table, name, required=False))
    return {name: sds[name] for name in present if sds.get(name)}


def _moved(table: pd.DataFrame, name: str, shift: float) -> pd.DataFrame:
    column = find_column(table, name)
    moved = table.copy(deep=False)
    moved[column] = numbers(table, column) + shift
    return moved
