"""What the analyses that are also library calls share."""

from typing import Any, Self

from kinreg.options import Options, explained


class AnalysisOptions(Options):
    """Settings that are both a call's keywords and a table of the study file."""

    @classmethod
    def checked(cls, call: str, /, **settings: Any) -> Self:
        with explained(call):
            return cls(**settings)

    def keywords(self) -> dict[str, Any]:
        return {name: value for name, value in self if name != "enabled"}
