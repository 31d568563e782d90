"""Each galaxy's class probabilities."""

from __future__ import annotations

import numpy as np
import pandas as pd

from kinreg.errors import KinregError
from kinreg.prediction.estimate import reported
from kinreg.prediction.predictor import Predictor
from kinreg.prediction.target import Target
from kinreg.regression.trained import Trained

MAX_CELLS = 250_000_000


def predictor_of(model: Trained) -> Predictor:
    return Predictor(model.family, model.posterior.flat)


def predict(model: Trained, target: Target) -> pd.DataFrame:
    """A row for each of the target's: the mean and sd of each probability over the draws."""
    moments = np.full((2, len(model.classes), len(target.x)), np.nan)
    moments[:, :, target.complete] = predictor_of(model).moments(target.x[target.complete])
    if not model.has_intervals:
        moments[1] = np.nan
    columns = {} if target.identifier is None else {"id": target.given[target.identifier].array}
    for k in range(len(model.classes))[reported(model.classes)]:
        name = f"p_{model.classes[k]}"
        columns |= {name: moments[0, k], f"{name}_sd": moments[1, k]}
    result = pd.DataFrame(columns | {"extrapolated": target.extrapolated}, target.given.index)
    result.attrs = {"assumptions": target.assumptions, "simulated": target.simulated}
    return result


def probability_draws(model: Trained, target: Target) -> np.ndarray:
    """(classes, galaxies, draws), with NaN for a galaxy that lacks an input."""
    model.require_intervals()
    predictor = predictor_of(model)
    shape = predictor.classes, len(target.x), predictor.count
    if np.prod(shape) > MAX_CELLS:
        raise KinregError(
            f"The draws for {len(target.x):,} galaxies would be over {MAX_CELLS:,} numbers. "
            "Use predict or fraction, which never hold them all, or pass fewer rows."
        )
    result, complete = np.full(shape, np.nan), np.flatnonzero(target.complete)
    for chunk in predictor.chunks(len(complete)):
        result[:, complete[chunk]] = predictor.probabilities(target.x[complete[chunk]])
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
