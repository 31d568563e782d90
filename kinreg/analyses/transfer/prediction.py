"""Predicting for surveys without kinematics."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from kinreg import wording as say
from kinreg.analyses.fitted import FittedStudy
from kinreg.analyses.transfer.target import Carried, TargetSurvey
from kinreg.catalogue import has
from kinreg.errors import KinregError
from kinreg.interfaces.analysis import AnalysisResult, Table
from kinreg.model.fit import Fit
from kinreg.prediction import Fraction
from kinreg.tables import write_table

_CAPTIONS = {
    "fraction": "The predicted fraction. Expected: uncertain through the coefficients. Realised: "
    "also through each galaxy's class. Population: also through which galaxies were drawn",
    "groups": "The predicted fraction in each group",
}


class PredictionAnalysis(TargetSurvey):
    """A survey for which each galaxy's probability and the class fractions are predicted."""

    name = "prediction"
    order = 80
    provides = ("fractions", "predictions")

    by: str | None = None
    """A column to group or bin the fraction by."""

    def run(self, study: FittedStudy) -> AnalysisResult:
        carried = self.carried(study)
        each = study.fit.predict(carried.sample, **self.keywords)
        question = f"What does it predict for {say.proper(self.entry)}?"
        files = {f"predictions/{self.entry}.csv": partial(write_table, each)}
        if not study.fit.classes:
            said, data = _measurement(study.fit, carried, each)
            found = AnalysisResult(
                findings={question: said}, data=data, files=files, objects={"predictions": each}
            )
            return carried.completed(found, tuple(each.attrs.get("assumptions", ())))
        share = self._fraction(study.fit, carried)
        weighted = f"weighted by “{share.weights}”" if share.weights else "unweighted"
        sentence = f"For {carried.galaxies(share)}, {weighted}, the model expects {_shares(share)}"
        tables, data, notes = _tables(share), share.to_dict(), []
        if self.weights is None and has(carried.sample.table, "weight"):
            notes += self._if_weighted(study.fit, carried)
        line = study.provided("straight_line")
        if line is not None and not line.verdict:
            try:
                curved = self._fraction(line.smooth, carried)
            except KinregError as error:
                notes.append(f"The smooth model, which fits better, could not be used. {error}")
            else:
                sentence += f"; the smooth model, which fits better, expects {_shares(curved)}"
                tables |= _tables(curved, "_smooth", ", under the smooth model")
                data["smooth"] = curved.to_dict()
        sentences = [f"{sentence}.", *_intervals(share), *notes, *carried.caveats(study.fit, share)]
        found = AnalysisResult(
            findings={question: sentences},
            tables=tables,
            data=data,
            files=files,
            objects={"fractions": share, "predictions": each},
        )
        return carried.completed(found, share.assumptions)

    def _if_weighted(self, fit: Fit, carried: Carried) -> list[str]:
        try:
            share = self.model_copy(update={"weights": "weight"})._fraction(fit, carried)
        except KinregError:  # nobody asked for these weights, so unusable ones stop nothing
            return []
        return [
            "That describes these galaxies and not their population: with the survey's own weights "
            f'(weights = "weight") it is {_shares(share)}.'
        ]

    def _fraction(self, fit: Fit, carried: Carried) -> Fraction:
        return fit.fraction(
            carried.sample, self.weights, self.by, systematics=self.systematics, **self.keywords
        )


def _tables(share: Fraction, suffix: str = "", model: str = "") -> dict[str, Table]:
    return {
        name + suffix: Table(
            frame, _CAPTIONS[name].replace("fraction", f"fraction{model}", 1), hidden=_hidden(frame)
        )
        for name, frame in share.tables().items()
    }


def _hidden(frame: pd.DataFrame) -> set[str]:
    return {"lower", "upper", "centre"} if "bin" in frame else set()


def _shares(share: Fraction) -> str:
    rows = zip(share.expected.records(), np.atleast_1d(share.systematic_sd), strict=True)
    return say.listed(
        f"{say.percent(row['mean'])} {say.members(row['class'])} (± {say.points(row['sd'])} "
        f"statistical, ± {say.points(systematic)} systematic)"
        for row, systematic in rows
    )


def _intervals(share: Fraction) -> Iterator[str]:
    if len(share.expected.classes) == 1:
        alone, both = (
            " to ".join(map(say.percent, share.interval(systematics=included)))
            for included in (False, True)
        )
        yield f"The 95% interval is {both} with both errors, and {alone} with the first alone."


def _measurement(
    fit: Fit, carried: Carried, each: pd.DataFrame
) -> tuple[list[str], dict[str, Any]]:
    outcome = fit.card.labels.outcome
    known = each.dropna(subset=f"{outcome}_mean")
    low, middle, high = np.percentile(known[f"{outcome}_mean"], [16, 50, 84])
    data = {"used": len(known), "missing": len(each) - len(known), "median_of_means": middle}
    data["extrapolated"] = int(known["extrapolated"].sum())
    counts = pd.Series(data)
    sentence = (
        f"For {carried.galaxies(counts)}, the expected {say.noun(outcome)} has a median of "
        f"{middle:.2f}, and lies between {low:.2f} and {high:.2f} for 68% of them."
    )
    why = (
        "A model of λ gives no slow fraction, since its tail is too thin: fit the classes for that."
    )
    return [sentence, why, *carried.caveats(fit, counts)], data
