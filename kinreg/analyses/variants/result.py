"""What the variants of a study found."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from kinreg.display import Readable

_COEFFICIENTS = [
    *("variant", "role", "class", "coefficient"),
    *("mean", "sd", "low", "high", "bound", "limit"),
]


@dataclass(frozen=True, eq=False)
class VariantResult:
    """A variant's row of the table, and its coefficients."""

    row: dict[str, Any]
    coefficients: pd.DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class Robustness(Readable):
    """What each variant of a study finds. The baseline comes first."""

    table: pd.DataFrame
    """A row per `variant`: its `status` ("ran", "unchanged" or "failed"), galaxies, n_<class>, its
    `best` and `chosen` models, same_choice, the tested predictor's mean, low and high (if it has
    one coefficient), verdict, the baseline model's coefficients as b_<name>, a note and a
    `description`. same_choice holds if the variant chooses the baseline's model or one tied with
    it; where the model is given and not chosen, it compares their winners."""
    coefficients: pd.DataFrame
    """For figures, a row per variant, class and coefficient: mean, sd and the 95% interval `low`
    to `high`. Its `role` is "model" in the baseline's chosen model, refitted, and "test" for the
    tested predictor given the variant's own choice."""
    predictor: str | None
    simulated: bool

    @property
    def failed(self) -> pd.DataFrame:
        return self.table.loc[self.table["status"] == "failed", ["variant", "note"]]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"robustness": self.table}

    def to_dict(self) -> dict[str, Any]:
        """Counts are of the variants that ran, so one that changes nothing confirms nothing."""
        others = self.table.iloc[1:]
        ran = others[others["status"] == "ran"]
        agree = None
        if self.predictor is not None:
            agree = int((ran["verdict"] == self.table["verdict"].iloc[0]).sum())
        variants = self.table.astype(object).where(self.table.notna(), None)
        return {
            "predictor": self.predictor,
            "ran": len(ran),
            "unchanged": int((others["status"] == "unchanged").sum()),
            "failed": len(self.failed),
            "same_choice": int(ran["same_choice"].sum()),
            "same_verdict": agree,
            "variants": variants.to_dict("records"),
            "simulated": self.simulated,
        }

    def describe(self) -> list[str | pd.DataFrame]:
        facts, table = self.to_dict(), self.table.set_index("variant")
        line = (
            f"Of {facts['ran']} variants{' on simulated galaxies' if self.simulated else ''}, "
            f"{facts['same_choice']} choose the baseline's model"
        )
        if self.predictor is not None:
            line += f", and {facts['same_verdict']} reach its verdict on {self.predictor}"
        shown = table.filter(["galaxies", "n_slow", "chosen", "mean", "low", "high", "verdict"])
        notes = [f"{variant}: {note}" for variant, note in table["note"].items() if note]
        return [f"{line}.", shown[table["status"] == "ran"], *notes]


def collect(
    results: Mapping[str, VariantResult],
    descriptions: list[str],
    predictor: str | None,
    simulated: bool,
) -> Robustness:
    table = pd.DataFrame({"variant": name} | result.row for name, result in results.items())
    types = {name: "Int64" for name in table if name == "galaxies" or name.startswith("n_")}
    types |= {name: "boolean" for name in ("same_choice", "verdict") if name in table}
    table = table.astype(types)[[*table.columns.drop("note"), "note"]]
    table["description"] = descriptions
    parts = (result.coefficients.assign(variant=name) for name, result in results.items())
    coefficients = pd.concat(parts, ignore_index=True).reindex(columns=_COEFFICIENTS)
    return Robustness(table, coefficients, predictor, simulated)
