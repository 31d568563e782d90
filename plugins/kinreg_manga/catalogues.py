"""What the columns of Pipe3D, DynPop, drpall and GSWLC mean.

Each reader gives a row for each cube: `plateifu`, standard columns, and `flagged` for bad cubes.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from kinreg import Conventions, KinregError, Sample, read_table
from kinreg.catalogue import identifiers, map_columns, measurements
from kinreg.tables import find_column

Ellip = Literal["eccentricity", "ellipticity"]

# In order of precedence: the pattern of each one's file name, and columns that mark it.
KNOWN = {
    "DynPop": (".*MaNGA_JAM.*", {"lambda_re", "eps_mge"}),
    "Pipe3D": (".*Pipe3D.*", {"lambda_re", "log_sfr_ha"}),
    "drpall": (".*drpall.*", {"drp3qual", "nsa_elpetro_ba"}),
}
GSWLC = "(hlsp_)?GSWLC[-_].*"
QUALITY = {
    "DynPop": "passes DynPop's Qual and drp3qual",
    "Pipe3D": "Pipe3D's QCFLAG is 0",
    "drpall": "no critical flag in drp3qual",
}

_CRITICAL_BIT = 30
_ARCSEC = {"scale": "linear", "unit": "arcsec"}
_GSWLC_COLUMNS = (
    "objid glxid plate mjd fiber ra dec z chi2 mass mass_err log_sfr sfr_err a_fuv a_fuv_err "
    "a_b a_b_err a_v a_v_err flag_sed uv_survey flag_uv flag_midir flag_mgs"
)


def recognise(path: Path) -> tuple[str, pd.DataFrame]:
    """Which catalogue a file is, and its table with headers in lower case."""
    table = read_table(path, hdu=1 if ".fit" in path.name.lower() else None)
    table = table.rename(columns=lambda label: str(label).lower())
    # These catalogues' units are known, and their files spell them in many ways.
    table.attrs.pop("units", None)
    for name, (_, marks) in KNOWN.items():
        if marks <= set(table):
            table["plateifu"] = identifiers(table[find_column(table, "plateifu")])
            return name, table
    raise KinregError(
        f"{path} has the columns of none of {', '.join(KNOWN)}. For another catalogue, put it "
        "first in path and say what its columns hold in `columns`."
    )


def gswlc(path: Path) -> pd.DataFrame:
    """GSWLC's rates by position, from its text file, which has no header, or a labelled copy."""
    table = read_table(path, names=_GSWLC_COLUMNS.split() if ".dat" in path.name.lower() else None)
    position = [find_column(table, name, required=False) for name in ("ra", "dec")]
    return table.drop_duplicates(position) if all(position) else table


def pipe3d(table: pd.DataFrame, ellip: Ellip | None, drpall_table: pd.DataFrame | None) -> Sample:
    # DR14's `ellip` is the eccentricity. DR17's has not been checked, so it is never guessed.
    is_dr17 = "qcflag" in table
    if ellip or not is_dr17:
        shape = {"from": "ellip", "kind": ellip or "eccentricity"}
        reading = f"ellip read as {shape['kind']}"
    elif drpall_table is not None:
        ratios = drpall_table.drop_duplicates("plateifu").set_index("plateifu")["nsa_elpetro_ba"]
        table = table.assign(axis_ratio=table["plateifu"].map(ratios))
        shape, reading = {"from": "axis_ratio", "kind": "axis_ratio"}, "ellipticities from drpall"
    else:
        raise KinregError(
            "In Pipe3D DR14 the column ellip is an eccentricity, and in DR17 it may be too. Add "
            "drpall to path, whose axis ratios are then used, or set pipe3d_ellip to "
            '"eccentricity" or "ellipticity".'
        )
    if is_dr17:
        table = table.assign(flagged=np.nan_to_num(measurements(table, "qcflag")) != 0)
    mapping = {
        "redshift": "nsa_redshift" if "nsa_redshift" in table else "redshift",
        "log_mass": "log_mass",
        "log_sfr": "log_sfr_ha",
        "ellipticity": shape,
        "log_re": {"from": "re_arc", **_ARCSEC},
        "lambda_r": "lambda_re",
    }
    return _catalogue(
        table,
        mapping | _if_present(table, ra="objra", dec="objdec"),
        Conventions(h=0.71, imf="salpeter", size="major", sfr_kind="halpha_fov"),
        f"Salpeter IMF, h = 0.71, major-axis radii, {reading}, H-alpha star-formation rates in "
        "the field of view, and λ as observed within 1.5 Re.",
        "Sánchez et al. 2022, ApJS, 262, 36" if is_dr17 else "Sánchez et al. 2016, RMxAA, 52, 171",
    )


def dynpop(table: pd.DataFrame, min_quality: int) -> Sample:
    # Unlike drpall's columns of the same names, drp3qual is 1 if good and the mass is a logarithm.
    flagged = (measurements(table, "qual") < min_quality) | (measurements(table, "drp3qual") != 1)
    mapping = {
        "redshift": "z",
        "log_mass": "nsa_elpetro_mass",
        "ellipticity": "eps_mge",
        "log_re": {"from": "re_arcsec_mge", **_ARCSEC},
        "lambda_r": "lambda_re",
    }
    return _catalogue(
        table.assign(flagged=flagged),
        mapping | _if_present(table, ra="obj_ra", dec="obj_dec", sersic_n="nsa_sersic_n"),
        Conventions(h=1, lambda_corrections=("seeing",)),
        "NSA masses for a Chabrier IMF and h = 1, circularised radii, and λ corrected for seeing.",
        "Zhu et al. 2023, MNRAS, 522, 6326",
    )


def drpall(table: pd.DataFrame, weight: str) -> Sample:
    bits = np.nan_to_num(measurements(table, "drp3qual")).astype(np.int64)
    mapping = {
        "redshift": "nsa_z",
        "log_mass": {"from": "nsa_elpetro_mass", "scale": "linear"},
        "ellipticity": {"from": "nsa_elpetro_ba", "kind": "axis_ratio"},
        "log_re": {"from": "nsa_elpetro_th50_r", **_ARCSEC},
    }
    extras = {"ra": "objra", "dec": "objdec", "psf_fwhm": "rfwhm", "sersic_n": "nsa_sersic_n"}
    return _catalogue(
        table.assign(flagged=(bits >> _CRITICAL_BIT) & 1 == 1),
        mapping | _if_present(table, weight=weight, **extras),
        Conventions(h=1, size="major"),
        f"NSA masses for a Chabrier IMF and h = 1, major-axis radii, and weights from {weight}.",
        "Wake et al. 2017, AJ, 154, 86",
    )


def _if_present(table: pd.DataFrame, **sources: str) -> dict[str, Any]:
    return {name: source for name, source in sources.items() if source in table}


def _catalogue(
    table: pd.DataFrame, mapping: dict[str, Any], conventions: Conventions, note: str, paper: str
) -> Sample:
    sample = Sample(table, conventions=conventions, notes=(note,), citations=(paper,))
    sample = map_columns(sample, mapping)
    # DR14's Pipe3D fills mangaid with the cube's name, which says nothing of repeats.
    named = "mangaid" in table and not identifiers(table["mangaid"]).str.startswith("manga").any()
    kept = ["plateifu", *(["mangaid"] if named else []), *mapping, "flagged"]
    return replace(sample, table=sample.table.filter(kept))
