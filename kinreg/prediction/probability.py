"""Each galaxy's class probabilities."""

from __future__ import annotations

import numpy as np
import pandas as pd

from kinreg.errors import KinregError
from kinreg.prediction.estimate import output_names, reported
from kinreg.prediction.measurement import RANGE, single_galaxy_range
from kinreg.prediction.predictor import Predictor
from kinreg.prediction.target import Target
from kinreg.regression.trained import Trained

MAX_CELLS = 250_000_000


def predict(model: Trained, target: Target) -> pd.DataFrame:
    """A row for each of the target's: the mean and sd of each probability over the draws.

    A measurement gets the mean and sd of its expected value, and the range of its own.
    """
    predictor, galaxies = Predictor.of(model), target.galaxies(target.complete)
    mean, sd = predictor.moments(galaxies)
    if not model.has_intervals:
        sd[:] = np.nan
    found: dict[str, np.ndarray] = {}
    for k, name in list(enumerate(output_names(model.card.labels)))[reported(model.classes)]:
        column = f"p_{name}" if model.classes else f"{name}_mean"
        found |= {column: mean[k], f"{column}_sd": sd[k]}
    if not model.classes:
        points = zip(RANGE, single_galaxy_range(predictor, galaxies), strict=True)
        found |= {f"{model.card.labels.outcome}_q{percent}": point for percent, point in points}
    columns = {} if target.identifier is None else {"id": target.given[target.identifier].array}
    for column, values in found.items():
        columns[column] = np.full(len(target.complete), np.nan)
        columns[column][target.complete] = values
    result = pd.DataFrame(columns | {"extrapolated": target.extrapolated}, target.given.index)
    result.attrs = {"assumptions": target.assumptions, "simulated": target.simulated}
    return result


def value_draws(model: Trained, target: Target) -> np.ndarray:
    """Probabilities or the mean (outputs, galaxies, draws); NaN where an input is lacking."""
    model.require_intervals()
    predictor, galaxies = Predictor.of(model), target.galaxies(target.complete)
    shape = predictor.outputs, len(target.complete), predictor.count
    if np.prod(shape) > MAX_CELLS:
        raise KinregError(
            f"The draws for {shape[1]:,} galaxies would be over {MAX_CELLS:,} numbers. "
            "Use predict or fraction, which never hold them all, or pass fewer rows."
        )
    result = np.full(shape, np.nan)
    for task in predictor.tasks(galaxies.galaxies):
        rows, positions = galaxies.take(task), galaxies.positions[task]
        for some, values in predictor.each_chunk(rows, np.arange(len(positions))):
            result[:, positions[some]] = values
    return result


def beside_input(given: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    """The input's columns, untouched, and then the predictions for the same rows.

    Any of them may be what identifies a galaxy. One whose name is taken gets the suffix `_input`.
    """
    table = given.copy(deep=False)
    table.attrs = {"units": given.attrs.get("units", {})}
    # Letter case is ignored, as it is in FITS.
    present = {str(label).lower(): label for label in table.columns}
    for name, values in predictions.items():
        if (label := present.get(str(name).lower())) is not None:
            if name == "id" and values.equals(table[label]):
                continue
            renamed = f"{label}_input"
            while renamed.lower() in present:
                renamed += "_input"
            table = table.rename(columns={label: renamed})
        table.insert(0 if name == "id" else table.shape[1], name, values.array)
    return table
