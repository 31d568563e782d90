"""How much likelier a class is for one galaxy than for another."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd

from kinreg.errors import KinregError
from kinreg.prediction.estimate import Estimate, output_names, reported
from kinreg.prediction.probability import value_draws
from kinreg.prediction.target import Target
from kinreg.regression.trained import Trained


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Contrast(Estimate):
    """The second galaxy's probability, or mean λ, minus the first's, taken draw by draw."""

    first: Estimate
    second: Estimate
    inputs: pd.DataFrame
    """The two galaxies, in the model's conventions."""
    extrapolated: bool
    assumptions: tuple[str, ...]
    simulated: bool

    def tables(self) -> dict[str, pd.DataFrame]:
        parts = {"first": self.first, "second": self.second, "difference": self}
        summaries = pd.concat({name: part.summary() for name, part in parts.items()}, names=["of"])
        return {"contrast": summaries.reset_index(), "inputs": self.inputs.reset_index()}

    def to_dict(self) -> dict[str, Any]:
        return {
            "inputs": self.inputs.to_dict("index"),
            "first": self.first.to_dict(),
            "second": self.second.to_dict(),
            "difference": super().to_dict(),
            "extrapolated": self.extrapolated,
            "assumptions": self.assumptions,
            "simulated": self.simulated,
        }

    def describe(self) -> list[str | pd.DataFrame]:
        return [
            "Predictions for two galaxies, and the second minus the first",
            self.inputs,
            self.tables()["contrast"].set_index(["of", "class"]),
            *(["A galaxy lies outside the training range."] if self.extrapolated else []),
            *self.assumptions,
        ]


def contrast(model: Trained, first: Target, second: Target) -> Contrast:
    pair = {"first": first, "second": second}
    for name, target in pair.items():
        if len(target.complete) != 1:
            raise KinregError(f"{name} must be one galaxy, but has {len(target.complete):,} rows.")
        if not target.complete[0]:
            raise KinregError(f"The {name} galaxy lacks an input: {target.describe_gaps(model)}.")
    before, after = (value_draws(model, target)[:, 0] for target in pair.values())
    inputs = [target.columns_read(model) for target in pair.values()]
    names = output_names(model.card.labels)
    return Contrast(
        (after - before)[reported(names)],
        names[reported(names)],
        first=Estimate.of(before, names),
        second=Estimate.of(after, names),
        inputs=pd.concat(inputs).set_axis(pd.Index(list(pair), name="galaxy")),
        extrapolated=bool(first.extrapolated[0] or second.extrapolated[0]),
        assumptions=tuple(dict.fromkeys(first.assumptions + second.assumptions)),
        simulated=first.simulated or second.simulated,
    )
