"""What the columns of DynPop, Pipe3D and drpall mean."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from kinreg import Conventions, KinregError, Sample, read_table
from kinreg.catalogue import identifiers, map_columns, measurements, with_companions
from kinreg.tables import find_column

Ellip = Literal["eccentricity", "ellipticity"]

# In order of precedence: the pattern of each one's file name, and columns that mark it.
KNOWN = {
    "DynPop": (".*MaNGA_JAM.*", {"lambda_re", "eps_mge"}),
    "Pipe3D": (".*Pipe3D.*", {"log_sfr_ha", "ellip"}),
    "drpall": (".*drpall.*", {"drp3qual", "nsa_elpetro_ba"}),
}
QUALITY = {
    "DynPop": "passes DynPop's Qual and drp3qual",
    "Pipe3D": "Pipe3D's QCFLAG is 0",
    "drpall": "no critical flag in drp3qual",
}
NSA = Conventions(h=1, size="major")
# The median of Pipe3D DR14's masses less the NSA's, on the galaxies of both, once h and the IMF
# are converted. The NSA shares its scale with SAMI, xGASS and Pipe3D DR17.
DR14_MASS_OFFSET = -0.20

_CRITICAL_BIT = 30
_LOG = {"scale": "log"}
_ARCSEC = {"scale": "linear", "unit": "arcsec"}
_DR14 = "Abolfathi et al. 2018, ApJS, 235, 42"
_DR17 = "Abdurro'uf et al. 2022, ApJS, 259, 35"
# The data release of each version of the reduction pipeline. 2.0 holds DR14's cubes.
_RELEASES = {"v2_[01]": _DR14, "v2_4": "Aguado et al. 2019, ApJS, 240, 23", "v3_": _DR17}


@dataclass(frozen=True, eq=False)
class Catalogue:
    """A published table with a row for each cube, and how to read it."""

    table: pd.DataFrame
    mapping: Mapping[str, Any]
    conventions: Conventions
    note: str
    citations: tuple[str, ...]
    flagged: np.ndarray | None = None
    """True at the cubes that its authors distrust."""
    is_dr14: bool = False
    mass_note: tuple[str, ...] = ()
    """What to record if its masses are used."""

    def conventions_of(self, source: str) -> Conventions:
        """Those of a column that kinreg does not map by itself."""
        if source.startswith("nsa_"):
            return NSA
        if self.conventions.h != NSA.h:
            return self.conventions
        # The h = 1 of DynPop and drpall is that of their NSA columns alone.
        return Conventions(lambda_corrections=self.conventions.lambda_corrections)

    def without_masses(self) -> "Catalogue":
        mapping = {name: spec for name, spec in self.mapping.items() if name != "log_mass"}
        return replace(self, mapping=mapping, mass_note=())

    def standardised(self, **rates: Any) -> Sample:
        """`plateifu`, the mapped columns with their errors, and `flagged`."""
        table = self.table if self.flagged is None else self.table.assign(flagged=self.flagged)
        sample = Sample(table, conventions=self.conventions, citations=self.citations)
        sample = map_columns(sample.noting(self.note, *self.mass_note), self.mapping, **rates)
        # DR14's Pipe3D fills mangaid with the cube's name, which says nothing of repeats.
        keys = ["plateifu"] if self.is_dr14 else ["plateifu", "mangaid"]
        kept = [*keys, *with_companions(sample.table, list(self.mapping)), "flagged"]
        return replace(sample, table=sample.table.filter(dict.fromkeys(kept)))


def read(path: Path) -> tuple[str | None, pd.DataFrame]:
    """Which of the known catalogues a file is, if any, and its table with headers in lower case."""
    table = read_table(path, hdu=1 if ".fit" in path.name.lower() else None)
    table = table.rename(columns=lambda label: str(label).lower())
    # These catalogues' units are known, and their files spell them in many ways.
    table.attrs.pop("units", None)
    name = next((name for name, (_, marks) in KNOWN.items() if marks <= set(table)), None)
    return name, table


def recognise(path: Path) -> tuple[str, pd.DataFrame]:
    """`read`, for a file that must be a known catalogue."""
    name, table = read(path)
    if name is None:
        raise KinregError(
            f"{path} has the columns of none of {', '.join(KNOWN)}. For another catalogue, put it "
            "first in path and say what its columns hold in `columns`."
        )
    return name, table.assign(plateifu=identifiers(table[find_column(table, "plateifu")]))


def is_pipe3d_dr17(table: pd.DataFrame) -> bool:
    """By any column that earlier releases lack, so that a subset of the columns is known too."""
    return "redshift" not in table or not {"qcflag", "nsa_redshift", "fov"}.isdisjoint(table)


def pipe3d(table: pd.DataFrame, ellip: Ellip, masses_as_declared: bool) -> Catalogue:
    mapping = {
        "log_mass": {"from": "log_mass", **_LOG},
        "log_sfr": {"from": "log_sfr_ha", **_LOG},
        "ellipticity": {"from": "ellip", "kind": ellip},
        "log_re": {"from": "re_arc", **_ARCSEC},
        **_if_present(table, ra="objra", dec="objdec"),
    }
    conventions = Conventions(h=0.71, imf="salpeter", size="major", sfr_kind="halpha_fov")
    note = (
        "Salpeter IMF, h = 0.71, major-axis radii, and H-alpha star-formation rates in the field "
        "of view."
    )
    if is_pipe3d_dr17(table):
        return Catalogue(
            table,
            mapping | {"redshift": "redshift" if "redshift" in table else "nsa_redshift"},
            conventions,
            f"{note} DR17's Lambda_Re is not the observed λ, and is not used.",
            (_DR17, "Sánchez et al. 2022, ApJS, 262, 36"),
            np.nan_to_num(measurements(table, "qcflag")) != 0 if "qcflag" in table else None,
        )
    shift = 0 if masses_as_declared else -DR14_MASS_OFFSET
    table = table.assign(log_mass=measurements(table, "log_mass") + shift)
    shifted = f"Raised DR14's masses by {shift:.2f} dex, their measured offset from the NSA's."
    return Catalogue(
        # Its typical value, 0.25, is as wide as the spread of λ itself: it is not the error of λ.
        table.drop(columns="e_lambda_re", errors="ignore"),
        mapping | {"redshift": "redshift"} | _if_present(table, lambda_r="lambda_re"),
        conventions,
        f"{note} λ is as observed within 1.5 Re.",
        (_DR14, "Sánchez et al. 2016, RMxAA, 52, 171", "Sánchez et al. 2018, RMxAA, 54, 217"),
        is_dr14=True,
        mass_note=(shifted,) if shift else (),
    )


def dynpop(table: pd.DataFrame, min_quality: int) -> Catalogue:
    # Unlike drpall's columns of the same names, drp3qual is 1 if good and the mass is a logarithm.
    mapping = {
        "redshift": "z",
        "log_mass": {"from": "nsa_elpetro_mass", **_LOG},
        "ellipticity": {"from": "eps_mge", "kind": "ellipticity"},
        "log_re": {"from": "re_arcsec_mge", **_ARCSEC},
        "lambda_r": {"from": "lambda_re", "missing": [0]},
    }
    return Catalogue(
        table,
        mapping | _if_present(table, ra="obj_ra", dec="obj_dec", sersic_n="nsa_sersic_n"),
        Conventions(h=1, lambda_corrections=("seeing_graham",)),
        "NSA masses for a Chabrier IMF and h = 1, circularised radii, and λ corrected for seeing "
        "by the method of Graham et al. (2018).",
        (_DR17, "Zhu et al. 2023, MNRAS, 522, 6326", "Graham et al. 2018, MNRAS, 477, 4711"),
        (measurements(table, "qual") < min_quality) | (measurements(table, "drp3qual") != 1),
    )


def drpall(table: pd.DataFrame, weight: str, file_name: str) -> Catalogue:
    mapping = {
        "redshift": "nsa_z",
        "log_mass": {"from": "nsa_elpetro_mass", "scale": "linear"},
        "ellipticity": {"from": "nsa_elpetro_ba", "kind": "axis_ratio"},
        "log_re": {"from": "nsa_elpetro_th50_r", **_ARCSEC},
    }
    extras = {"ra": "objra", "dec": "objdec", "psf_fwhm": "rfwhm", "sersic_n": "nsa_sersic_n"}
    version = " ".join(set(map(str, table.get("versdrp3", [file_name]))))
    releases = (paper for pattern, paper in _RELEASES.items() if re.search(pattern, version))
    weights = f", and weights from {weight}" if weight in table else ""
    bits = np.nan_to_num(measurements(table, "drp3qual")).astype(np.int64)
    return Catalogue(
        table,
        mapping | _if_present(table, weight=weight, **extras),
        NSA,
        f"NSA masses for a Chabrier IMF and h = 1, major-axis radii{weights}.",
        (*releases, "Wake et al. 2017, AJ, 154, 86"),
        (bits >> _CRITICAL_BIT) & 1 == 1,
    )


def _if_present(table: pd.DataFrame, **sources: str) -> dict[str, Any]:
    return {name: source for name, source in sources.items() if source in table}
