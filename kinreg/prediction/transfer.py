"""What every result on another table's galaxies says of those that it rests on."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Transfer:
    """What every result on a table's galaxies records."""

    survey: str
    used: int
    """Galaxies behind the result."""
    missing: int
    """Galaxies left out for want of an input."""
    extrapolated: int
    """Those of the galaxies used that lie outside the training range."""
    assumptions: tuple[str, ...]
    simulated: bool
    """Whether the galaxies, or those that the model was fitted to, are simulated."""

    def provenance(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Transfer.__dataclass_fields__}

    def caveats(self) -> list[str]:
        """The sentences that belong beside the result."""
        return [
            *count_note("Left out {} for want of an input.", self.missing),
            *count_note("Extrapolated for {} outside the training range.", self.extrapolated),
            *self.assumptions,
        ]


def count_note(sentence: str, galaxies: int) -> list[str]:
    """The sentence with the number of galaxies in place of its {}, or nothing if there are none."""
    count = f"{galaxies:,} {'galaxy' if galaxies == 1 else 'galaxies'}"
    return [sentence.replace("{}", count, 1)] if galaxies else []
