"""Another table's galaxies, as a model needs them."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from kinreg.catalogue import Declared, Sample, align, as_sample, measurements
from kinreg.errors import KinregError
from kinreg.options import explained
from kinreg.prediction.predictor import Selection
from kinreg.prediction.transfer import Transfer
from kinreg.regression.inputs import Inputs, needed_columns
from kinreg.regression.terms import fixed_terms
from kinreg.regression.trained import Trained
from kinreg.regression.uncertainty import Uncertainty
from kinreg.tables import aligned, find_column


@dataclass(frozen=True, eq=False)
class Target:
    """Every row of a table, in its order."""

    given: pd.DataFrame
    """The table as it came."""
    identifier: Hashable | None
    """Its column of identifiers, if that is called `id` or mapped to it."""
    sample: Sample
    """The same in standard columns and the model's conventions."""
    uncertainty: Uncertainty
    inputs: Inputs
    assumptions: tuple[str, ...]
    simulated: bool

    @classmethod
    def of(cls, model: Trained, data: Any, accept: Collection[str], **described: Any) -> Target:
        """`described` are the fields of Declared and Uncertainty, where None leaves one out."""
        stated = {name: value for name, value in described.items() if value is not None}
        with explained("the table's description"):
            doubts = {name: stated.pop(name) for name in stated.keys() & Uncertainty.model_fields}
            uncertainty, declared = Uncertainty(**doubts), Declared(**stated)
        given = as_sample(data, **declared.reading)
        sample = declared.apply(given)
        needed = needed_columns(model.card, uncertainty, sample)
        sample = align(
            sample, model.conventions, needed=needed, accept=accept, ranges=model.card.ranges
        )
        inputs = Inputs.of(model.card, sample, uncertainty)
        mapped = [spec.source for name, spec in declared.columns.items() if name.lower() == "id"]
        notes = ["The model was fitted to simulated galaxies."] if model.card.simulated else []
        return cls(
            given.table,
            find_column(given.table, (*mapped, "id")[0], required=False),
            sample,
            uncertainty,
            inputs,
            tuple(dict.fromkeys([*notes, *sample.notes, *inputs.notes])),
            sample.simulated or model.card.simulated,
        )

    @property
    def complete(self) -> np.ndarray:
        """True where a row can be predicted."""
        return self.inputs.complete

    @property
    def extrapolated(self) -> np.ndarray:
        """True where such a row is unlike the training galaxies."""
        return self.inputs.extrapolated

    def galaxies(self, used: np.ndarray) -> Selection:
        """The complete rows at these positions, or under this mask."""
        return Selection(self.inputs, np.arange(len(self.complete))[used])

    def weights(self, weights: Any) -> tuple[str | None, np.ndarray]:
        """The name of the weights, a column or an array, and each row's weight or NaN."""
        table = self.sample.table
        if weights is None:
            return None, np.ones(len(table))
        name = weights if isinstance(weights, str) else "weights"
        if not isinstance(weights, str):
            table = aligned(weights, table.index, name).to_frame(name)
        values = measurements(table, name)
        if (negative := values[values < 0]).size:
            raise KinregError(
                f"{negative.size:,} values of {name!r} are negative, such as {negative[0]:g}. "
                "Weights must be linear, not logarithms. Leave an unknown one blank."
            )
        if not (values[self.complete] > 0).any():
            raise KinregError(f"No galaxy with every input has a positive weight in {name!r}.")
        return name, values

    def transfer(self, used: np.ndarray) -> dict[str, Any]:
        """The fields of a Transfer whose result rests on the rows where `used` is true."""
        return asdict(
            Transfer(
                survey=self.sample.name,
                used=int(used.sum()),
                missing=int((~self.complete).sum()),
                extrapolated=int(self.extrapolated[used].sum()),
                assumptions=self.assumptions,
                simulated=self.simulated,
            )
        )

    def columns_read(self, model: Trained) -> pd.DataFrame:
        """Those of the model's inputs that the table has."""
        table = self.sample.table
        found = {name: find_column(table, name, required=False) for name in model.inputs}
        columns = {name: table[label].array for name, label in found.items() if label is not None}
        return pd.DataFrame(columns, table.index)

    def require_complete(self, model: Trained) -> None:
        """Refuse a table in which no galaxy can be predicted."""
        if not len(self.complete):
            raise KinregError("The table has no rows.")
        if not self.complete.any():
            raise KinregError(
                f"None of the {len(self.complete):,} galaxies has all of {', '.join(model.inputs)} "
                f"({self.describe_gaps(model)}). Check the column mapping and the units, or "
                'pass missing="model".'
            )

    def describe_gaps(self, model: Trained) -> str:
        """How many rows lack each input."""
        gaps = {
            factor.column: np.isnan(factor.evaluate(self.sample.table)).any(axis=1).sum()
            for term in fixed_terms(model.card.terms)
            for factor in term.factors
        }
        return ", ".join(f"no usable {column} in {n:,}" for column, n in gaps.items() if n)
