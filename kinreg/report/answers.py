"""What a study found, in plain sentences."""

from kinreg.study.result import Study


def findings(study: Study) -> list[str]:
    """The study's answers."""
    parts = study.fit, study.search, study.added_value
    return [str(part.describe()[0]) for part in parts if part is not None]
