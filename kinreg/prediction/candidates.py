"""The best galaxies to follow up, and how many of them should turn out as hoped."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from kinreg.display import Readable
from kinreg.errors import KinregError, suggest
from kinreg.prediction.estimate import Estimate, reported
from kinreg.prediction.measurement import require_classes
from kinreg.prediction.predictor import Predictor
from kinreg.prediction.probability import beside_input, predict
from kinreg.prediction.simulation import Simulation
from kinreg.prediction.target import Target
from kinreg.prediction.transfer import Transfer
from kinreg.regression.trained import Trained

_SHOWN = 10


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Candidates(Transfer, Readable):
    """The galaxies most likely to be of one class. `used` counts those listed."""

    of: str
    """The class sought."""
    table: pd.DataFrame
    """Likeliest first: the input's index and columns, the predictions and `cumulative_yield`."""
    considered: int
    expected_yield: float
    """The sum of their probabilities."""
    realised_yield: Estimate
    """How many would prove to be of that class if all were observed."""

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """Of the realised yield."""
        return self.realised_yield.interval(level)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"candidates": self.table.reset_index(drop=True)}

    def to_dict(self) -> dict[str, Any]:
        return self.provenance() | {
            "class": self.of,
            "considered": self.considered,
            "expected_yield": self.expected_yield,
            "realised_yield": self.realised_yield.to_dict()[self.of],
        }

    def describe(self) -> list[str | pd.DataFrame]:
        lower, upper = self.interval()
        shown = ["id", f"p_{self.of}", f"p_{self.of}_sd", "extrapolated", "cumulative_yield"]
        return [
            f"The best {self.used:,} of {self.considered:,} galaxies of {self.survey} should hold "
            f"{self.expected_yield:,.1f} of class {self.of} (95%: {lower:,.0f} to {upper:,.0f})",
            self.table.filter(shown).head(_SHOWN),
            *self.caveats(),
        ]


def candidates(
    model: Trained, target: Target, n: int, of: str | None, extrapolate: bool, seed: int
) -> Candidates:
    require_classes(model, "A list of candidates")
    model.require_intervals()
    target.require_complete(model)
    if not isinstance(n, Integral) or n < 1:
        raise KinregError(f"n must be a positive whole number, not {n!r}.")
    choices = model.classes[reported(model.classes)]
    if (of := of or (choices[0] if len(choices) == 1 else "slow")) not in choices:
        raise KinregError(f"Say which class to look for with of=. {suggest(of, choices)}")
    eligible = np.flatnonzero(target.complete & (extrapolate | ~target.extrapolated))
    if not len(eligible):
        raise KinregError("Every galaxy is outside the training range. Pass extrapolate=True.")

    predictions = predict(model, target)
    chance = predictions[f"p_{of}"].to_numpy()
    best = eligible[np.argsort(-chance[eligible], kind="stable")[:n]]
    predictions = predictions.iloc[best].assign(cumulative_yield=chance[best].cumsum())
    counts = Simulation(Predictor.of(model), target.galaxies(best), seed).tally().counts()
    return Candidates(
        of=of,
        table=beside_input(target.given.iloc[best], predictions),
        considered=len(eligible),
        expected_yield=float(chance[best].sum()),
        realised_yield=Estimate(counts[[model.classes.index(of)]], (of,)),
        **target.transfer(np.isin(np.arange(len(chance)), best)),
    )
