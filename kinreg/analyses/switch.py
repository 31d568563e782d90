"""What the analyses' settings share."""

from typing import Any, Self

from kinreg.options import Options, explained


class AnalysisOptions(Options):
    """An analysis's table in a study file. Each setting but `enabled` is a keyword of its call."""

    enabled: bool = True
    """Whether a study runs this analysis."""

    @classmethod
    def checked(cls, call: str, /, **settings: Any) -> Self:
        with explained(call):
            return cls(**settings)

    def keywords(self) -> dict[str, Any]:
        return {name: value for name, value in self if name != "enabled"}
