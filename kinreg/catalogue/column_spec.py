"""What a user says of one column of a catalogue."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from kinreg.catalogue.standard import STANDARD
from kinreg.errors import KinregError, suggest
from kinreg.options import Options, explained

Nondetections = Literal["floor", "limit"]
Shape = Literal["axis_ratio", "ellipticity", "eccentricity"]
_OWNERS = {"axis": "log_re", "kind": "ellipticity", "nondetections": "log_sfr"}


class ColumnSpec(Options):
    """Where a column comes from and what it holds there. A bare name means `{from = name}`.

    Examples
    --------
    >>> ColumnSpec.model_validate({"from": "MHALO", "missing": [0]}).source
    'MHALO'
    """

    model_config = {"serialize_by_alias": True}  # noqa: RUF012

    source: str = Field(default="", alias="from")
    """The column's name in the catalogue, in any letter case. By default the new name."""
    scale: Literal["linear", "log"] | None = None
    """Whether it holds the quantity or its log10. Needed unless its name, its unit or its values
    settle that."""
    unit: str | None = None
    """Its unit, such as "arcsec", "kpc" or "1e10 Msun". By default the one that the file
    declares, else the standard one. A size in angles needs a `redshift`."""
    axis: Literal["major", "circular"] | None = None
    """For `log_re`: whether it is the semi-major axis or the circularised radius."""
    kind: Shape | None = None
    """For `ellipticity`: whether it holds b/a, 1 - b/a or √(1 - b²/a²). Needed unless its name or
    its values settle that."""
    missing: tuple[float | str, ...] = ()
    """Values that stand for "no value" in it, such as [0], besides the well-known fill values."""
    real: bool = False
    """Whether its other values are all measurements, even one like 9999 or far from the rest."""
    error: str | float | None = None
    """Its error, one sd on its own scale: a column or a number. By default the column with its
    name and `_err` or `_error` after it, or `e_` or `err_` before it."""
    limit: str | None = None
    """The column that flags its limits, with "<" or 1 for an upper and ">" for a lower one. By
    default the one with its name after `l_`."""
    nondetections: Nondetections | None = None
    """For a linear `log_sfr`: whether a rate of zero or less gets the floor or becomes an upper
    limit. By default as the survey says."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"from": value} if isinstance(value, str) else value

    @field_validator("missing", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return (value,) if isinstance(value, str | int | float) else value

    @field_validator("error")
    @classmethod
    def _not_negative(cls, value: str | float | None) -> str | float | None:
        if isinstance(value, float) and value < 0:
            raise ValueError("an error cannot be negative")
        return value

    @property
    def converts(self) -> bool:
        """Whether it says that the values may need converting."""
        return any((self.scale, self.unit, self.axis, self.kind))


def checked_specs(columns: Mapping[str, Any]) -> dict[str, ColumnSpec]:
    """A mapping with standard names in lower case, and every `from` filled in."""
    specs = {}
    for name, given in columns.items():
        with explained(f"column {name!r}"):
            spec = ColumnSpec.model_validate(given)
        name = name.lower() if name.lower() in STANDARD else name
        for setting, owner in _OWNERS.items():
            if getattr(spec, setting) and name != owner:
                raise KinregError(f"column {name!r}: `{setting}` is a setting of {owner} alone.")
        if spec.unit and name not in STANDARD:
            raise KinregError(
                f"column {name!r} is not a standard one, so there is no unit to convert it to. "
                f"Remove `unit` or change the name. {suggest(name, STANDARD)}"
            )
        specs[name] = spec if spec.source else spec.model_copy(update={"source": name})
    return specs
