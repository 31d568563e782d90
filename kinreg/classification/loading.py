"""Loading a survey by name."""

from typing import Any

from kinreg.catalogue.sample import Sample
from kinreg.interfaces.survey import Survey
from kinreg.registry import Choice, create


def load_survey(survey: Choice[Survey], /, **options: Any) -> Sample:
    """A survey's galaxies in standard columns and conventions. `options` are its settings."""
    return create(Survey, survey, **options).load()
