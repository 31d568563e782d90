"""Survey: one archive's files in, standard columns out."""

from abc import abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import Field, field_validator

from kinreg.catalogue import steps
from kinreg.catalogue.column_spec import Nondetections
from kinreg.catalogue.conventions import Conventions
from kinreg.catalogue.conversion import convert
from kinreg.catalogue.expressions import columns_in
from kinreg.catalogue.joining import Join
from kinreg.catalogue.sample import Sample, as_sample
from kinreg.catalogue.standardising import SFR_FLOOR
from kinreg.errors import KinregError
from kinreg.interfaces.plugin import Plugin


class Survey(Plugin):
    """Reads one archive's files into a Sample.

    Examples
    --------
    >>> import kinreg
    >>> class Pair(kinreg.Survey):
    ...     name = "pair"
    ...     def read(self):
    ...         return pd.DataFrame({"log_mass": [9.1, 10.7]})
    >>> len(Pair(min_log_mass=9.5).load())
    1
    """

    kind = "survey"

    corrections: tuple[str | dict[str, Any], ...] | None = None
    """Corrections to apply to λ before classifying. By default the survey's own choice."""
    min_log_mass: float | None = Field(default=None, ge=0, le=14)
    """Keep galaxies above this log stellar mass. 0 keeps all."""
    sersic_n: float = Field(default=steps.DEFAULT_SERSIC_N, ge=0.1, le=20)
    """Sérsic index that the seeing correction assumes for galaxies that have none."""
    sfr_floor: float = Field(default=SFR_FLOOR, ge=-16, le=-9)
    """Log specific star-formation rate, per year, that a non-detection is given."""
    sfr_nondetections: Nondetections = "floor"
    """Whether a non-detection stays at `sfr_floor`, or becomes an upper limit: at twice its error
    if it has one, else at the floor."""
    quenched_log_ssfr: float = Field(default=-11.0, ge=-16, le=-7)
    """`quenched` is 1 below this log specific star-formation rate, per year."""
    cosmology_h: float = Field(default=0.7, gt=0, le=2)
    """H0 over 100 km/s/Mpc that masses, star-formation rates and sizes are delivered in."""
    cosmology_omega_m: float = Field(default=0.3, gt=0, le=1)
    """Matter density of the flat ΛCDM cosmology that they are delivered in."""
    derive: dict[str, str] = Field(default_factory=dict)
    """Further columns, each an expression such as "log_sfr - log_mass". They follow any joins."""
    where: tuple[str, ...] = ()
    """One condition or several that galaxies must meet, such as "cluster == 1". Each is a counted
    cut, made after `derive`."""

    @field_validator("min_log_mass")
    @classmethod
    def _writable(cls, value: float | None) -> float | None:
        # TOML has no None, and a setting that is left out would bring the default cut back.
        return 0.0 if value is None and cls.model_fields["min_log_mass"].default else value

    @field_validator("corrections", "where", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return (value,) if isinstance(value, str) else value

    @field_validator("derive", "where")
    @classmethod
    def _are_expressions(cls, value: Any) -> Any:
        for expression in value.values() if isinstance(value, dict) else value:
            columns_in(expression)
        return value

    @property
    def nondetections(self) -> dict[str, Any]:
        """The settings for undetected rates, as keywords of `map_columns` and `Declared.apply`."""
        return {"sfr_floor": self.sfr_floor, "nondetections": self.sfr_nondetections}

    @abstractmethod
    def read(self) -> Sample | pd.DataFrame:
        """The galaxies under the standard column names, with the conventions they are in."""

    def fetch(self) -> list[Path]:
        """Download the survey's tables to where `read` looks for them, if it has an archive."""
        raise KinregError(f"The {self.name} survey has no archive that kinreg can download from.")

    def load(self, joins: Iterable[Join] = ()) -> Sample:
        """`read`, then the steps that every survey shares.

        Parameters
        ----------
        joins : iterable of Join
            Tables of further columns, which `derive` and `where` may use.

        Returns
        -------
        Sample
            Converted, with its flags, and after the cut in mass, the joins, `derive` and `where`.
        """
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
        sample = as_sample(galaxies)
        if self.sfr_nondetections == "limit":
            sample = steps.limit_nondetections(sample, self.sfr_floor)
        sample = steps.add_flags(convert(sample, wanted))
        sample = steps.assume_sersic_n(sample, self.sersic_n)
        if self.min_log_mass:
            sample = steps.cut_in_mass(sample, self.min_log_mass)
        for join in joins:
            sample = join.apply(sample)
        sample = steps.add_flags(sample.derive(**self.derive)) if self.derive else sample
        for condition in self.where:
            sample = sample.where(condition)
        own: dict[str, Any] = {"citations": tuple(dict.fromkeys(self.citations + sample.citations))}
        if sample.name == Sample.name:
            own["name"] = self.name
        if self.corrections is not None:
            own["corrections"] = self.corrections
        return sample.stating(**own)
