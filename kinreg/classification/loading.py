"""Loading a survey by name."""

from typing import Any

from kinreg.catalogue import Sample
from kinreg.classification.correcting import in_order
from kinreg.interfaces.survey import Survey
from kinreg.registry import Choice, create


def load_survey(survey: Choice[Survey], /, **options: Any) -> Sample:
    """A survey's galaxies in standard columns and conventions.

    Parameters
    ----------
    survey : str, dict or Survey
        Such as "sami", "manga", "simulated", or "table" for any catalogue of your own.
    **options
        Its settings, such as `path`, `min_log_mass`, `derive` and `where`.

    Returns
    -------
    Sample
        With each cut and each conversion recorded.

    Examples
    --------
    >>> len(load_survey("simulated", n=200))
    200
    """
    sample = create(Survey, survey, **options).load()
    # A misspelt correction is refused now, and not when the galaxies come to be classified.
    in_order(sample.corrections)
    in_order(sample.conventions.lambda_corrections)
    return sample
