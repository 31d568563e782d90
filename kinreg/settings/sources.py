"""Where a study's galaxies come from: surveys, joined tables, derived columns and cuts."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import Field, field_validator

from kinreg.catalogue import Join, Sample
from kinreg.classification.classifying import classify_sample
from kinreg.errors import KinregError
from kinreg.interfaces.boundary import Boundary
from kinreg.interfaces.survey import Survey
from kinreg.options import Options
from kinreg.pooling import combine
from kinreg.registry import create
from kinreg.settings.sections import ChosenSurvey, EntryName

SURVEY_COLUMN = "survey"
"""The column that names each galaxy's survey, when a study trains on several."""


class Source(Options):
    """A survey, with the tables that are joined to it."""

    survey: ChosenSurvey
    """The survey: its name and its own settings."""
    join: tuple[Join, ...] = ()
    """Tables of further columns for it."""

    def load(self, **survey_settings: Any) -> Sample:
        """Its galaxies, with these of the survey's settings changed."""
        survey = create(Survey, self.survey, **survey_settings)
        return survey.load(self.join) if self.join else survey.load()


class OtherSource(Source):
    """A survey besides the study's first."""

    accept: tuple[Literal["sfr_kind", "label"], ...] = ()
    """Mismatches with the first survey's conventions that you accept. The findings state each."""
    calibrate: bool = True
    """Whether to measure its zero points on galaxies that it shares with the first survey, and
    remove them. That needs at least 20."""


class TrainingSet(Source):
    """The galaxies that a model learns from."""

    training: dict[EntryName, OtherSource] = Field(default_factory=dict)
    """Further surveys to train on, each under a name of your choice."""
    derive: dict[str, str] = Field(default_factory=dict)
    """New columns for the classified galaxies of all those surveys, each from an expression such
    as "log_sfr - log_mass"."""
    where: tuple[str, ...] = ()
    """Conditions that those galaxies must meet, such as "cluster == 1". Each is a counted cut."""

    @field_validator("where", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return (value,) if isinstance(value, str) else value

    def parts(self, **survey_settings: Any) -> dict[str, Sample]:
        """Each survey's galaxies, not yet classified. `survey_settings` override every survey's."""
        if self.survey.name in self.training:
            raise KinregError(
                f"[training.{self.survey.name}] has the name of the first survey. Rename it."
            )
        parts = {self.survey.name: self.load(**survey_settings)}
        for name, source in self.training.items():
            try:
                parts[name] = source.load(**survey_settings)
            except KinregError as error:
                raise KinregError(f"[training.{name}] {error}") from None
        return parts

    def pooled(
        self,
        parts: Mapping[str, Sample],
        boundary: Boundary | None,
        corrections: Sequence[str] | None = None,
    ) -> Sample:
        """`parts` as one sample, classified if there is a boundary, after `derive` and `where`."""
        if self.training:
            others = self.training.values()
            sample = combine(
                parts,
                accept={mismatch for source in others for mismatch in source.accept},
                boundary=boundary,
                corrections=corrections,
                calibrate=all(source.calibrate for source in others),
            )
        else:
            (sample,) = parts.values()
            if boundary is not None:
                sample = classify_sample(sample, boundary, corrections)
        if self.derive:
            sample = sample.derive(**self.derive)
        for condition in self.where:
            sample = sample.where(condition)
        return sample
