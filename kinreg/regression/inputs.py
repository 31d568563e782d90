"""A table's galaxies as the rows that a trained model predicts from."""

from dataclasses import dataclass

import numpy as np

from kinreg.catalogue import Sample, measurements
from kinreg.errors import KinregError
from kinreg.interfaces.rows import Rows
from kinreg.regression.card import Card
from kinreg.regression.terms import model_rows
from kinreg.regression.uncertainty import Uncertainty


@dataclass(frozen=True, eq=False)
class Inputs:
    """The galaxies of one table, which may be very many, for one model."""

    complete: np.ndarray
    """Which of the table's galaxies can be predicted."""
    uncertain: np.ndarray
    """Which of those have several possible rows."""
    extrapolated: np.ndarray
    """Which of those lie outside the training range, or combine usual values unusually."""
    notes: tuple[str, ...]
    _rows: Rows

    @classmethod
    def of(cls, card: Card, sample: Sample, uncertainty: Uncertainty) -> "Inputs":
        """`sample` is aligned to the model's conventions."""
        if uncertainty != Uncertainty():
            raise KinregError("Errors, limits and gaps cannot be modelled yet.")
        rows = model_rows(card.terms, sample.table)
        complete, outside = np.isfinite(rows.x).all(axis=1), np.zeros(len(sample), dtype=bool)
        for column, (least, greatest) in card.ranges.items():
            values = measurements(sample.table, column)
            outside |= (values < least) | (values > greatest)
        return cls(complete, np.zeros_like(complete), outside & complete, (), rows)

    def rows(self, galaxies: np.ndarray) -> Rows:
        """The rows of the galaxies at these positions in the table, all of which are complete."""
        return self._rows.take(galaxies)


def needed_columns(card: Card, uncertainty: Uncertainty) -> tuple[str, ...]:
    """The columns that a table must have."""
    return tuple(dict.fromkeys(name for term in card.terms for name in term.inputs))
