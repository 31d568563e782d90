"""Survey: one archive's files in, standard columns out."""

from abc import abstractmethod
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import Field, field_validator

from kinreg.catalogue import steps
from kinreg.catalogue.conventions import Conventions, Correction
from kinreg.catalogue.conversion import convert
from kinreg.catalogue.corrections import DEFAULT_SERSIC_N
from kinreg.catalogue.mapping import SFR_FLOOR
from kinreg.catalogue.sample import Sample, as_sample
from kinreg.errors import KinregError
from kinreg.interfaces.plugin import Plugin


class Survey(Plugin):
    """Reads one archive's files into a Sample."""

    kind = "survey"

    corrections: tuple[Correction, ...] | None = None
    """Corrections to apply to λ before classifying. By default the survey's own choice."""
    min_log_mass: float | None = Field(default=None, ge=0, le=14)
    """Keep galaxies above this log stellar mass. 0 keeps all."""
    sersic_n: float = Field(default=DEFAULT_SERSIC_N, ge=0.1, le=20)
    """Sérsic index that the seeing correction assumes for galaxies that have none."""
    sfr_floor: float = Field(default=SFR_FLOOR, ge=-16, le=-9)
    """Log specific star-formation rate, per year, that a non-detection is given."""
    quenched_log_ssfr: float = Field(default=-11.0, ge=-16, le=-7)
    """`quenched` is 1 below this log specific star-formation rate, per year."""
    cosmology_h: float = Field(default=0.7, gt=0, le=2)
    """H0 over 100 km/s/Mpc that masses, star-formation rates and sizes are delivered in."""
    cosmology_omega_m: float = Field(default=0.3, gt=0, le=1)
    """Matter density of the flat ΛCDM cosmology that they are delivered in."""

    @field_validator("min_log_mass")
    @classmethod
    def _writable(cls, value: float | None) -> float | None:
        # TOML has no None, and a setting that is left out would bring the default cut back.
        return 0.0 if value is None and cls.model_fields["min_log_mass"].default else value

    @field_validator("corrections", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return (value,) if isinstance(value, str) else value

    @abstractmethod
    def read(self) -> Sample | pd.DataFrame:
        """The galaxies under the standard column names, with the conventions they are in."""

    def fetch(self) -> list[Path]:
        """Download the survey's tables to where `read` looks for them, if it has an archive."""
        raise KinregError(f"The {self.name} survey has no archive that kinreg can download from.")

    def load(self) -> Sample:
        """`read`, then the steps that every survey shares."""
        galaxies = self.read()
        if not (isinstance(galaxies, Sample) or hasattr(galaxies, "columns")):
            raise KinregError(
                f"The {self.name} survey's read() must return a Sample or a DataFrame, "
                f"not {type(galaxies).__name__}."
            )
        wanted = Conventions(
            h=self.cosmology_h,
            omega_m=self.cosmology_omega_m,
            quenched_log_ssfr=self.quenched_log_ssfr,
        )
        sample = steps.add_flags(convert(as_sample(galaxies), wanted))
        sample = steps.assume_sersic_n(sample, self.sersic_n)
        if self.min_log_mass:
            sample = steps.cut_in_mass(sample, self.min_log_mass)
        return replace(
            sample,
            name=self.name if sample.name == Sample.name else sample.name,
            corrections=sample.corrections if self.corrections is None else self.corrections,
            citations=tuple(dict.fromkeys(self.citations + sample.citations)),
        )
