"""The evidence for a bend."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from kinreg import wording as say
from kinreg.analyses.evidence import ALPHA
from kinreg.catalogue import measurements
from kinreg.display import Readable
from kinreg.model.fit import Fit


@dataclass(frozen=True, eq=False, repr=False)
class CriticalMass(Readable):
    """Whether the log odds, or another family's linear predictor, bend with one predictor."""

    column: str
    table: pd.DataFrame
    """A row per `model` ("linear", "spline", "broken line" and each extra term): predictors, score,
    and its gain over the linear model with gain_se. The broken line's gain is flattered by the
    choice of its break; `p_value` is not."""
    scorer: str
    scan: pd.DataFrame
    """A row per `break` tried, with its `likelihood_ratio` (twice the log) against the line."""
    best_break: float
    break_interval: tuple[float, float]
    """A 95% interval for the break, given that there is one."""
    slopes: pd.DataFrame
    """A row per class: the slope of its log odds `below` and `above` the best break, with sds."""
    p_value: float
    """How often a straight line gives a best break as good as this one."""
    least_p: float
    """The least p-value that this many simulations can give."""
    leans_on: pd.DataFrame
    """If there is a bend that the loss of up to 20 galaxies would remove: their rows."""
    p_without: float
    """The p-value without those galaxies, or NaN."""
    curves: pd.DataFrame
    """For a galaxy like `held_at`: a row per `model`, `class` and `value` of the column, with the
    mean probability `p` and its 95% band `low` to `high`. The broken line's is averaged over
    the uncertain place of its break."""
    held_at: Mapping[str, Any]
    fits: Mapping[str, Fit]
    """Each model of `table`, for prediction."""
    simulated: bool

    @property
    def verdict(self) -> bool:
        """Whether there is evidence of a break, after allowing for the scan."""
        return self.p_value <= ALPHA

    @property
    def support(self) -> str:
        """The galaxies of `leans_on` and the p-value without them, in words."""
        values = measurements(self.leans_on, self.column)
        side = {
            "below": (values < self.best_break).all(),
            "above": (values > self.best_break).all(),
        }
        where = "".join(f" {word} the break" for word, holds in side.items() if holds)
        galaxies = say.count(len(values), "galaxy")
        return f"{galaxies}{where}, without which {say.p_value(self.p_without)}"

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"critical_mass": self.table, "break_scan": self.scan}

    def to_dict(self) -> dict[str, Any]:
        names = "column", "scorer", "verdict", "best_break", "break_interval", "p_value"
        return {name: getattr(self, name) for name in (*names, "least_p", "p_without")} | {
            "leans_on": len(self.leans_on),
            "slopes": self.slopes.to_dict("records"),
            "models": self.table.to_dict("records"),
            "simulated": self.simulated,
        }

    def describe(self) -> list[str | pd.DataFrame]:
        galaxies = say.galaxies(len(self.fits["linear"].design.y), self.simulated)
        low, high = self.break_interval
        place = f"It lies between {low:.4g} and {high:.4g} (95%). Slopes:"
        return [
            f"{'Evidence' if self.verdict else 'No evidence'} of a break in {self.column}, on "
            f"{galaxies}. The best of {len(self.scan)} tried is at {self.best_break:g}, with "
            f"{say.p_value(self.p_value, self.least_p)} allowing for the scan.",
            *([f"It leans on {self.support}."] if len(self.leans_on) else []),
            *([place, self.slopes.set_index("class")] if self.verdict else []),
            f"Gains by {self.scorer}, of which the broken line's is flattered by the scan:",
            self.table.set_index("model")[["score", "gain", "gain_se"]],
        ]
