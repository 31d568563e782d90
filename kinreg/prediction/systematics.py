"""What a catalogue's zero points, which shift all its galaxies together, do to a prediction."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
import pandas as pd

from kinreg.catalogue import Sample, has, measurements, rederive, source_columns
from kinreg.catalogue.values import numbers
from kinreg.errors import KinregError, suggest
from kinreg.prediction.predictor import Predictor, Selection, stratified_normals
from kinreg.prediction.sampling import representative
from kinreg.prediction.target import Target
from kinreg.regression.card import Card
from kinreg.regression.deferred import Deferred
from kinreg.regression.inputs import Inputs
from kinreg.regression.population.stored import Population, dimensions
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

# Gaps are filled from the training population. Another survey's differs, by this share of its sd.
_FILLED, _FILLED_SHARE = "filled ", 0.5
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
        chosen, weights = representative(weights, _GALAXIES)
        sample = replace(
            target.sample, table=target.sample.table.iloc[np.flatnonzero(used)[chosen]]
        )
        table, predictor = sample.table, Predictor.of(model).resampled(_DRAWS)

        def predicted(card: Card, copies: list[pd.DataFrame]) -> np.ndarray:
            """For copies of the galaxies, of which the first is as they are."""
            joined = rederive(
                pd.concat(copies, ignore_index=True), sample.conventions, model.inputs
            )
            inputs = Inputs.of(card, replace(sample, table=joined), target.uncertainty)
            # A value that a move takes out of its column's valid range stays where it was.
            places = np.arange(len(joined))
            places = np.where(inputs.complete, places, places % len(table))
            mean, _ = predictor.moments(Selection(inputs, places))
            return mean.reshape(len(mean), len(copies), len(table))

        sds = _uncertainties(model, sample, target.uncertainty.missing == "model", given)
        moves = [(name, sign * _NODE * sd) for name, sd in sds.items() for sign in (-1, 1)]
        measured = [_moved(table, *move) for move in moves if not move[0].startswith(_FILLED)]
        values = [predicted(model.card, [table, *measured])]
        values += [predicted(_refilled(model.card, *m), [table]) for m in moves[len(measured) :]]
        return cls(sds, np.concatenate(values, axis=1), weights / weights.sum())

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


def _uncertainties(
    model: Trained, sample: Sample, fills_gaps: bool, given: Systematics
) -> dict[str, float]:
    """As given, or else as measured, or else the default: of the columns that the model reads,
    and then of what it fills their gaps with."""
    if not isinstance(given := {} if given is None else given, Mapping):
        raise KinregError('systematics takes each column\'s sd, such as {"log_mass": 0.1}.')
    read = [name.lower() for name in source_columns(model.conventions, model.inputs)]
    filled = _filled(model.card.population, sample.table, read) if fills_gaps else {}
    is_own_survey = sample.name == model.card.survey != Sample.name and not sample.simulated
    sds = {} if is_own_survey else DEFAULT_ZERO_POINTS | filled
    sds |= {name: measured.error for name, measured in sample.conventions.zero_points.items()}
    for name, sd in given.items():
        if not (isinstance(sd, Real) and 0 <= float(sd) < np.inf):
            raise KinregError(f"systematics: {name!r} needs an sd of 0 or more, not {sd!r}.")
        column = str(name).lower().removeprefix(_FILLED)
        if column not in {*read, *DEFAULT_ZERO_POINTS} and not has(sample.table, column):
            raise KinregError(f"systematics names {name!r}. {suggest(name, read)}")
        sds[name.lower()] = float(sd)
    present = [name for name in read if has(sample.table, name)]
    return {name: sds[name] for name in (*present, *filled) if sds.get(name)}


def _filled(
    population: Population | None, table: pd.DataFrame, read: list[str]
) -> dict[str, float]:
    """The default sd of what fills each column's gaps, if it has any."""
    found = {}
    for variable in population.variables if population else ():
        name = variable.column.lower()
        is_whole = has(table, name) and not np.isnan(measurements(table, name)).any()
        if population and variable.kind == "continuous" and name in read and not is_whole:
            _, mixture = population.over([variable.column])
            means, variances = mixture.means.ravel(), mixture.covariances.ravel()
            variance = mixture.weights @ (variances + (means - mixture.weights @ means) ** 2)
            found[_FILLED + name] = _FILLED_SHARE * float(variance) ** 0.5
    return found


def _refilled(card: Card, key: str, shift: float) -> Card:
    """With a population that fills one column's gaps with values higher by `shift`."""
    assert card.population is not None
    variables, means = card.population.variables, np.array(card.population.means)
    column = [each.column for each in variables if _FILLED + each.column.lower() == key]
    means[:, dimensions(variables, column)] += shift
    population = card.population.model_copy(update={"means": means.tolist()})
    return card.model_copy(update={"deferred_population": Deferred(population)})


def _moved(table: pd.DataFrame, name: str, shift: float) -> pd.DataFrame:
    column, moved = find_column(table, name), table.copy(deep=False)
    moved[column] = numbers(table, column) + shift
    return moved
