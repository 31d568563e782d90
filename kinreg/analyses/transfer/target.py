"""Another survey that a study's model is carried to, and what carrying it there assumes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd
from pydantic import NonNegativeFloat

from kinreg import wording as say
from kinreg.analyses.checking.findings import SECTION
from kinreg.analyses.fitted import FittedStudy
from kinreg.catalogue import Sample, source_columns
from kinreg.drawing.zero_points import zero_points
from kinreg.errors import KinregError
from kinreg.interfaces.analysis import Analysis, AnalysisResult, NotApplicable, Plot, Table
from kinreg.model.fit import Fit
from kinreg.pooling import ENOUGH_MATCHES, Calibration, TooFewMatches, cross_calibrate
from kinreg.regression.uncertainty import Uncertainty
from kinreg.settings.sources import OtherSource

_SFR_KINDS = {
    "total": "total",
    "halpha_re": "from Hα within one effective radius",
    "halpha_fov": "from Hα in the field of view",
    "fibre": "from a fibre",
}
_FILLED = "filled "  # leads the name of a zero point that is only that of a column's gaps
_CONVENTIONS = {"h": "Hubble constant", "imf": "IMF", "size": "kind of radius"}


class TargetSurvey(Uncertainty, OtherSource, Analysis):
    """Another survey that the chosen model is carried to."""

    repeats, strict = True, True
    needs = ("intervals",)

    optional: bool = False
    """If the survey cannot be read, say so in the report and go on."""
    weights: str | None = None
    """A column of weights, such as volume corrections."""
    systematics: dict[str, NonNegativeFloat] | None = None
    """The sd of each column's zero point. By default as measured on shared galaxies, or else
    kinreg's stated defaults."""

    def read(self) -> Sample:
        try:
            return self.load()
        except KinregError as error:
            if self.optional:
                raise NotApplicable(str(error)) from None
            raise

    @property
    def keywords(self) -> dict[str, Any]:
        """What every method of a model takes about this survey."""
        uncertainty = {name: getattr(self, name) for name in Uncertainty.model_fields}
        return {"accept": self.accept, **uncertainty}

    def carried(self, study: FittedStudy) -> "Carried":
        """Its galaxies, on the training survey's scale if enough are in both."""
        sample = study.targets[self.key]
        if self.calibrate:
            try:
                offsets = cross_calibrate(study.sample, sample, min_matches=ENOUGH_MATCHES)
            except TooFewMatches:
                pass
            else:
                return Carried(self.entry, offsets.apply(sample), offsets)
        return Carried(self.entry, sample, None)


@dataclass(frozen=True, eq=False)
class Carried:
    """A target's galaxies, with the offsets that were removed from them."""

    name: str
    sample: Sample
    offsets: Calibration | None

    def galaxies(self, result: Any) -> str:
        return f"{say.galaxies(result.used, self.sample.simulated)} of {say.proper(self.name)}"

    def caveats(self, fit: Fit, result: Any) -> Iterator[str]:
        """What could move the result. The table of assumptions has every conversion."""
        yield from self._zero_points(result)
        ours, theirs = fit.conventions.sfr_kind, self.sample.conventions.sfr_kind
        inputs = source_columns(fit.conventions, fit.inputs)
        if "log_sfr" in inputs and ours and theirs and ours != theirs:
            yield (
                f"Its star-formation rates are {_SFR_KINDS.get(theirs, theirs)} and the model's "
                f"{_SFR_KINDS.get(ours, ours)}, which was accepted and can move a fraction by a "
                "factor of two."
            )
        if assumed := [
            words for key, words in _CONVENTIONS.items() if key in self.sample.undeclared
        ]:
            yield f"It declares no {say.listed(assumed, joint='or')}, so the model's was assumed."
        if fit.card.simulated and not self.sample.simulated:
            yield "The model was fitted to simulated galaxies."
        wanting = {"missing": "an input", "unlabelled": "a label", "unweighted": "a weight"}
        counts = {words: getattr(result, name, 0) for name, words in wanting.items()}
        if lost := [
            f"{say.count(n, 'galaxy')} for want of {what}" for what, n in counts.items() if n
        ]:
            yield f"Left out: {say.listed(lost)}."
        if result.extrapolated:
            yield f"It is extrapolated for {say.count(result.extrapolated, 'galaxy')}."
        else:
            yield "No galaxy lies outside the training range."

    def _zero_points(self, result: Any) -> Iterator[str]:
        measured, sds = self.sample.conventions.zero_points, getattr(result, "zero_points", {})
        if self.offsets is not None:
            shifts = [
                f"{say.with_error(point.offset, point.error, '+')} in {say.noun(column)}"
                for column, point in measured.items()
                if column in sds
            ]
            removed = f", and show offsets of {say.listed(shifts)}, which were removed"
            shared = f"{self.offsets.matched:,} of its galaxies are in the training survey too"
            yield f"{shared}{removed if shifts else ''}."
        filled = {c.removeprefix(_FILLED): sd for c, sd in sds.items() if c.startswith(_FILLED)}
        assumed = {
            c: sd for c, sd in sds.items() if c not in measured and not c.startswith(_FILLED)
        }
        if assumed:
            yield f"The systematic error assumes zero points uncertain by {_sizes(assumed)}."
        if filled:
            yield f"Gaps are assumed to follow the training population, to within {_sizes(filled)}."

    def completed(self, found: AnalysisResult, assumptions: tuple[str, ...]) -> AnalysisResult:
        """`found` with this survey's cuts, conversions and offsets."""
        notes = pd.DataFrame({"assumption": assumptions})
        tables = {
            **found.tables,
            "cuts": Table(self.sample.cuts, "Each cut, with the rows that it removed and left"),
            "assumptions": Table(notes, "All that was converted or assumed"),
        }
        figures, data = dict(found.figures), dict(found.data)
        if self.offsets is not None:
            offsets = self.offsets.table.drop(columns=["centre", "spread"])
            caption = "This survey less the training survey, on the galaxies that they share"
            tables["zero_points"] = Table(offsets, caption)
            title = f"The zero points of {say.proper(self.name)}"
            figures["zero_points"] = Plot(
                partial(zero_points, self.offsets), title, f"{caption}.", panels=0, section=SECTION
            )
            data["offsets"] = offsets.to_dict("index")
        return replace(found, tables=tables, figures=figures, data=data)


def _sizes(sds: dict[str, float]) -> str:
    return say.listed(f"{sd:.2g} in {say.noun(column)}" for column, sd in sds.items())
