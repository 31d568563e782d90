"""The SDSS survey's settings, cuts and download."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from kinreg import KinregError, Sample, Survey
from kinreg.archive import fetch_folder, fetch_skyserver, find_file, survey_folder
from kinreg.catalogue import ColumnSpec, Join, as_sample
from kinreg_sdss import exports

_SELECT = (
    "s.specObjID, s.bestObjID, s.ra, s.dec, s.z AS redshift, s.zWarning, s.class, "
    "s.sciencePrimary, p.petroR50_r, p.deVRad_r, p.expRad_r, p.deVAB_r, p.expAB_r, p.fracDeV_r, "
) + ", ".join(
    f"g.{stem}_p{point}" for stem in ("lgm_tot", "sfr_tot", "sfr_fib") for point in (16, 50, 84)
)
_FROM = (
    "FROM galSpecExtra AS g JOIN SpecObjAll AS s ON s.specObjID = g.specObjID "
    "JOIN PhotoObjAll AS p ON p.objID = s.bestObjID"
)
# The MPA-JHU spectra are on plates below 3000. 250 plates hold at most 160,000 fibres, which is
# well inside SkyServer's limit on rows even where a plate was observed again.
_PLATES = (*range(0, 3001, 250), 100_000)
_FETCHED = re.compile(r"skyserver_z([\d.]+)_to_([\d.]+)\.csv")


class Sdss(Survey):
    """SDSS galaxies without kinematics, from a SkyServer or CasJobs export or from xGASS."""

    name = "sdss"
    citations = ("York et al. 2000, AJ, 120, 1579",)

    path: Path | None = None
    """The table, or a folder with one. By default what `kinreg fetch sdss` downloaded."""
    columns: dict[str, ColumnSpec] = Field(default_factory=dict)
    """A column mapping, for columns that your query renamed."""
    sfr: exports.Sfr = "total"
    """Which star-formation rate to use. The paper used the fibre's."""
    radius: exports.Radius | None = None
    """Which half-light radius to use. By default the model's, if the table has it."""
    min_log_mass: float | None = Field(default=9.5, ge=0, le=14)
    """Keep galaxies above this log stellar mass. 0 keeps all."""
    min_redshift: float = Field(default=0.01, ge=0)
    """Keep galaxies from this redshift up."""
    max_redshift: float = Field(default=0.1, le=10)
    """Keep galaxies up to this redshift."""
    subsample: int = Field(default=10_000, ge=0)
    """How many of the galaxies that pass the cuts to draw at random. 0 keeps all."""
    seed: int = Field(default=0, ge=0)
    """Seed of that draw."""
    skyserver_url: str = "https://skyserver.sdss.org/dr17/SkyServerWS/SearchTools/SqlSearch"
    """The SQL service that `kinreg fetch sdss` asks."""

    @model_validator(mode="after")
    def _rising(self) -> Self:
        if self.min_redshift >= self.max_redshift:
            raise ValueError("min_redshift must be below max_redshift")
        return self

    def fetch(self) -> list[Path]:
        """Every spectrum in the redshift range, since SQL's TOP is not a random sample."""
        folder = fetch_folder(self.name, self.path)
        low, high = map(np.format_float_positional, (self.min_redshift, self.max_redshift))
        parts = [
            f"{_FROM} WHERE s.z BETWEEN {low} AND {high} AND s.plate >= {first} AND s.plate < {end}"
            for first, end in pairwise(_PLATES)
        ]
        target = folder / f"skyserver_z{low}_to_{high}.csv"
        return [
            self._fetched(folder) or fetch_skyserver(self.skyserver_url, _SELECT, parts, target)
        ]

    def read(self) -> Sample:
        raw = replace(as_sample(self._file()), undeclared=())
        is_xgass = all(exports.first_of(raw.table, name) for name in ("GASS", "lgMstar"))
        reader = exports.xgass if is_xgass else exports.skyserver
        sample = reader(raw, self.sfr, self.radius, dict(self.columns), **self.nondetections)
        nearby = sample.table["redshift"].between(self.min_redshift, self.max_redshift)
        return sample.keep(nearby, f"redshift from {self.min_redshift:g} to {self.max_redshift:g}")

    def load(self, joins: Iterable[Join] = ()) -> Sample:
        sample = super().load(joins)
        if not 0 < self.subsample < len(sample):
            return sample
        # Drawn in the order of the identifiers, since SQL returns rows in any order.
        order = sample.table["id"].argsort() if "id" in sample.table else np.arange(len(sample))
        chosen = np.zeros(len(sample), dtype=bool)
        chosen[np.random.default_rng(self.seed).permutation(order)[: self.subsample]] = True
        return sample.keep(chosen, f"in a random subsample of {self.subsample:,}")

    def _file(self) -> Path:
        place = survey_folder(self.name, self.path)
        if not place.is_dir():
            return place
        if found := self._fetched(place) or find_file(place, f"(?!{_FETCHED.pattern}).+"):
            return found
        raise KinregError(
            f"{place} has no SDSS table for redshifts from {self.min_redshift:g} to "
            f"{self.max_redshift:g}. Run `kinreg fetch sdss` with the same min_redshift and "
            "max_redshift, or set the survey's path to a table."
        )

    def _fetched(self, folder: Path) -> Path | None:
        """An earlier download that covers the redshift range."""
        for path in sorted(folder.glob("skyserver_z*.csv")):
            span = _FETCHED.fullmatch(path.name)
            if span and float(span[1]) <= self.min_redshift and float(span[2]) >= self.max_redshift:
                return path
        return None
