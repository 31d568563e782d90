"""What a user says about a catalogue of their own."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, PlainSerializer, PlainValidator, field_validator

from kinreg.catalogue.conventions import Correction, Imf, SfrKind, Size
from kinreg.catalogue.mapping import SFR_FLOOR, ColumnSpec, map_columns
from kinreg.catalogue.sample import Sample, as_sample
from kinreg.options import Options

_CONVENTIONS = ("h", "imf", "size", "sfr_kind", "lambda_corrections")


def _source(value: Any) -> Any:
    if isinstance(value, str | os.PathLike):
        return Path(value)
    if not isinstance(value, Sample) and not hasattr(value, "columns"):
        raise ValueError(f"give a file's path, a DataFrame or an astropy Table, not {value!r:.60}")
    return value


def _recorded(value: Any) -> str:
    return str(value) if isinstance(value, Path) else f"<a table of {len(value)} rows in memory>"


# A setting that holds a file's path or, from Python, the table itself.
TableSource = Annotated[Path, PlainValidator(_source), PlainSerializer(_recorded, when_used="json")]


class Declared(Options):
    """A catalogue's column mapping and conventions. One that is not set stays undeclared."""

    columns: dict[str, ColumnSpec] = Field(default_factory=dict)
    """For each standard or new column, the catalogue's name for it and what it holds."""
    hdu: int | str | None = None
    """Which table to read, by number or name, from a FITS file or VOTable that has several."""
    h: float | None = Field(default=None, gt=0, le=2)
    """H0 over 100 km/s/Mpc behind the catalogue's masses, star-formation rates and sizes."""
    imf: Imf | None = None
    """Initial mass function behind its masses and star-formation rates."""
    size: Size | None = None
    """Which half-light radius it gives."""
    sfr_kind: SfrKind | None = None
    """What its star-formation rates measure."""
    lambda_corrections: tuple[Correction, ...] | None = None
    """Corrections that its λ already holds, and that will not be applied again."""

    @field_validator("imf", "size", "sfr_kind", mode="before")
    @classmethod
    def _in_any_case(cls, value: Any) -> Any:
        return value.strip().lower() if isinstance(value, str) else value

    def apply(self, data: Any, *, sfr_floor: float = SFR_FLOOR) -> Sample:
        """A Sample, table, file or chunk of one, in standard columns under these conventions."""
        sample = as_sample(data, hdu=self.hdu)
        stated = {
            name: value for name in _CONVENTIONS if (value := getattr(self, name)) is not None
        }
        own_flag = ["quenched_log_ssfr"] if "quenched" in self.columns else []
        undeclared = dict.fromkeys([*sample.undeclared, *own_flag])
        sample = replace(
            sample,
            conventions=sample.conventions.model_copy(update=stated),
            undeclared=tuple(name for name in undeclared if name not in stated),
        )
        return map_columns(sample, self.columns, sfr_floor=sfr_floor)
