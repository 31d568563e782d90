"""The conventions that a user states for a table, squared with those that its rows carry."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, PlainSerializer, PlainValidator, field_validator

from kinreg.catalogue.column_spec import ColumnSpec
from kinreg.catalogue.conventions import BEARING, Imf, SfrKind, Size
from kinreg.catalogue.conversion import DECLARABLE, convert
from kinreg.catalogue.galaxies import S
from kinreg.catalogue.marks import MARK
from kinreg.catalogue.standard import STANDARD
from kinreg.errors import KinregError
from kinreg.tables import TableOptions


def _source(value: Any) -> Any:
    if isinstance(value, str | os.PathLike):
        return Path(value)
    if value is None or isinstance(value, int | float | bytes | list | tuple):
        raise ValueError(f"give a file's path, a DataFrame or an astropy Table, not {value!r:.60}")
    return value


def _recorded(value: Any) -> str:
    return str(value) if isinstance(value, Path) else f"<a table of {len(value)} rows in memory>"


# A setting that holds a file's path or, from Python, the table itself.
TableSource = Annotated[Path, PlainValidator(_source), PlainSerializer(_recorded, when_used="json")]


class Statement(TableOptions):
    """A catalogue's conventions. One that is not set stays undeclared."""

    h: float | None = Field(default=None, gt=0, le=2)
    """H0 over 100 km/s/Mpc behind the catalogue's masses, star-formation rates and sizes."""
    imf: Imf | None = None
    """Initial mass function behind its masses and star-formation rates."""
    size: Size | None = None
    """Which half-light radius it gives."""
    sfr_kind: SfrKind | None = None
    """What its star-formation rates measure."""
    lambda_corrections: tuple[str, ...] | None = None
    """Corrections that its λ already holds, and that will not be applied again."""

    @field_validator("imf", "size", "sfr_kind", mode="before")
    @classmethod
    def _in_any_case(cls, value: Any) -> Any:
        return value.strip().lower() if isinstance(value, str) else value

    @field_validator("lambda_corrections", mode="before")
    @classmethod
    def _one_or_several_corrections(cls, value: Any) -> Any:
        return (value,) if isinstance(value, str) else value

    def _stated(self, sample: S, specs: Mapping[str, ColumnSpec]) -> S:
        """The sample under these conventions, ready for `specs` to be mapped.

        They describe the catalogue as it came. If the sample has been converted since, its
        standard columns are known better, and they hold only for columns that are yet to be mapped.
        """
        converted = (*STANDARD, *map(str.lower, sample.conventions.derived))
        raw = {name for name, spec in specs.items() if spec.source.lower() not in converted}
        for name in (*DECLARABLE, "sfr_kind", "lambda_corrections"):
            stated = getattr(self, name)
            settled = sample.converted_from is not None and name not in sample.undeclared
            if name in DECLARABLE and settled:
                sample = _squared(sample, name, stated, bool(raw & set(BEARING[name])))
            elif stated is not None:
                undeclared = tuple(other for other in sample.undeclared if other != name)
                sample = sample.stating(**{name: stated}, undeclared=undeclared)
        return sample


def _squared(sample: S, name: str, stated: Any, maps_raw_columns: bool) -> S:
    current = getattr(sample.conventions, name)
    catalogued = (sample.converted_from or {}).get(name, current)
    if maps_raw_columns:
        # Back to the raw columns' convention, so that the next conversion suits them all.
        wanted = sample.conventions.model_copy(update={name: stated or catalogued})
        return replace(convert(sample, wanted), notes=sample.notes)
    if stated in (None, current):
        return sample
    if stated == catalogued:
        return sample.noting(f"The table has been converted from {name} = {stated} already.")
    earlier = f", converted from {catalogued}" if catalogued != current else ""
    raise KinregError(
        f"{name} = {stated} is given, but these rows record that they have {name} = {current}"
        f"{earlier}. Leave {name} out. If you have changed their values since, say so with "
        f"kinreg.Sample(table, conventions=kinreg.Conventions({name}={stated!r})), or delete the "
        f"column {MARK} from the file."
    )
