"""The evidence for a predictor."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from kinreg import wording as say
from kinreg.analyses.evidence import describe_coefficient
from kinreg.display import Readable
from kinreg.selection.ranking import formula

Test = Literal["intervals", "joint", "gain"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AddedValue(Readable):
    """The evidence for some predictors. Headline numbers are given `given`, on the study's rows."""

    predictors: tuple[str, ...]
    given: tuple[str, ...]
    table: pd.DataFrame
    """A row per `rows` ("study", "all"), `given` ("nothing", "mass", "model"), `class` and
    `coefficient`: galaxies, mean, sd, the 95% interval `low` to `high`, `bound` if the prior sets
    it, the simultaneous interval `joint_low` to `joint_high`, excludes_zero, the `joint_p` of
    several predictors, gain, gain_se, whether the test is `supported`, and a note."""
    test: Test
    """What decides: one term's simultaneous "intervals", the "joint" Wald test of several, or the
    "gain" in score for group intercepts and smooth surfaces."""
    scorer: str
    """What `gain` measures: the rise in "elpd_loo" or the fall in "aic"."""
    scale: str
    """What a coefficient changes, in words."""
    cuts: pd.DataFrame
    """The cuts that left the study's rows."""
    losses: str
    """What they removed, in words."""
    power: float
    sensitivity: pd.DataFrame | None
    """For each class and coefficient, the values `above` and `below` zero that are detected with
    `power`, and their Monte Carlo errors. None without simulations."""
    engine: str | None
    """The backend that fitted the simulations, whichever fitted the galaxies."""
    simulated: bool
    leans_on: int | None = None
    """If the test is supported: how few galaxies would overturn it if left out, up to 20."""
    stress: pd.DataFrame | None = None
    """The headline again for each `test`: with all galaxies "kept", and with "errors", which
    `condition` describes. A test that would change nothing is left out."""
    spin: AddedValue | None = None
    """The same test with λ itself as the outcome."""
    notes: tuple[str, ...] = ()

    @property
    def predictor(self) -> str:
        return formula(self.predictors)

    @property
    def headline(self) -> pd.DataFrame:
        """The rows of `table` behind the verdict, one for each coefficient."""
        return self.table[(self.table["rows"] == "study") & (self.table["given"] == "model")]

    @property
    def verdict(self) -> bool:
        """Whether the data show that the predictors add information, by `test`."""
        return bool(self.headline["supported"].any())

    @property
    def overturned_by(self) -> tuple[str, ...]:
        """The tests of `stress` that reach the other verdict, or the same with the other sign."""
        if self.stress is None:
            return ()
        signs = np.sign(self.headline["mean"].to_numpy())
        clear = self.headline["excludes_zero"].to_numpy(dtype=bool)
        return tuple(
            str(name)
            for name, rows in self.stress.dropna(subset="mean").groupby("test", sort=False)
            if rows["supported"].any() != self.verdict
            or (len(rows) == len(signs) and (np.sign(rows["mean"]) != signs)[clear].any())
        )

    @property
    def detectable(self) -> float:
        """The least positive coefficient found with `power`: of several, the hardest to find."""
        return np.nan if self.sensitivity is None else float(self.sensitivity["above"].max())

    @property
    def detectable_negative(self) -> float:
        """The same for a coefficient below zero."""
        return np.nan if self.sensitivity is None else float(self.sensitivity["below"].min())

    @property
    def reach(self) -> dict[str, float]:
        """Those of the two that are finite, by their side of zero: "above" and "below"."""
        sides = {"above": self.detectable, "below": self.detectable_negative}
        return {side: size for side, size in sides.items() if np.isfinite(size)}

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"added_value": self.table, "detectable_effect": self.sensitivity}
        tables["added_value_stress"] = self.stress
        if self.spin is not None:
            tables |= {f"{name}_spin": table for name, table in self.spin.tables().items()}
        return {name: table for name, table in tables.items() if table is not None and len(table)}

    def to_dict(self) -> dict[str, Any]:
        names = ["predictor", "predictors", "given", "verdict", "test", "scorer", "scale", "power"]
        names += ["engine", "simulated", "detectable", "detectable_negative", "leans_on"]
        facts = {name: getattr(self, name) for name in [*names, "overturned_by", "notes"]}
        rows = {"headline": self.headline, "all": self.table, "stress": self.stress}
        facts |= {name: part.to_dict("records") for name, part in rows.items() if part is not None}
        return facts | {"spin": self.spin and self.spin.to_dict()}

    def evidence(self, rows: pd.DataFrame) -> str:
        """What one test's rows show, as a clause."""
        first = rows.iloc[0]
        if self.test == "gain":
            gain = say.with_error(first["gain"], first["gain_se"], "+")
            return f"the gain in {say.scorer(self.scorer)} is {gain}"
        if self.test == "joint":
            return f"their joint test gives {say.p_value(first['joint_p'])}"
        if len(rows) == 1:
            return f"its coefficient is {describe_coefficient(first)}"
        found = rows["excludes_zero"].sum()
        return (
            f"{found or 'none'} of its {len(rows)} simultaneous 95% intervals "
            f"{'exclude' if found > 1 else 'excludes'} zero"
        )

    def describe(self) -> list[str | pd.DataFrame]:
        first, several = self.headline.iloc[0], len(self.headline) > 1
        lines = [
            f"{self.predictor} given {formula(self.given)}, on "
            f"{say.galaxies(first['galaxies'], self.simulated)}: {self.evidence(self.headline)}, "
            f"so the data {'show' if self.verdict else 'do not show'} an effect on the "
            f"{self.scale}.",
            f"Gain by {self.scorer}: {say.with_error(first['gain'], first['gain_se'], '+')}.",
        ]
        if self.sensitivity is not None:
            reach = " or ".join(f"{side} {size:+.2g}" for side, size in self.reach.items())
            is_simulated = self.sensitivity["simulations"].any()
            how = f"simulated with the {self.engine} backend" if is_simulated else "by formula"
            lines.append(
                f"{f'A coefficient {reach}' if reach else 'No coefficient'} would be detected "
                f"{self.power:.0%} of the time ({how})."
            )
        keys = ["class", "coefficient"] if several else []
        ends = ["joint_low", "joint_high"] if several else ["low", "high"]
        values = ["galaxies", "mean", *ends]
        parts: list[str | pd.DataFrame] = [
            *lines,
            self.table.set_index(["rows", "given", *keys])[[*values, "gain", "gain_se"]],
            *filter(None, self.table["note"].unique()),
            *self.notes,
        ]
        if self.stress is not None and len(self.stress):
            parts.append(self.stress.set_index(["condition", *keys]).filter([*values, "supported"]))
        return parts + (self.spin.describe() if self.spin else [])
