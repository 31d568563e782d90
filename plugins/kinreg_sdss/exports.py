"""What SkyServer's and xGASS's columns mean."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from kinreg import Conventions, KinregError, Sample
from kinreg.catalogue import has, identifiers, map_columns, measurements
from kinreg.tables import find_column

Sfr = Literal["total", "fibre"]
Radius = Literal["model", "petrosian"]

_ARCSEC = {"scale": "linear", "unit": "arcsec"}
_ONE_SPECTRUM = "one spectrum for each galaxy"
_XGASS = {
    "id": "GASS",
    "redshift": "zSDSS",
    "log_mass": {"from": "lgMstar", "scale": "log"},
    "log_sfr": {"from": "SFR_best", "scale": "linear"},
    "ellipticity": {"from": "expAB_r", "kind": "axis_ratio"},
    "log_re": {"from": "petrR50_r", **_ARCSEC},
}


def first_of(table: pd.DataFrame, *names: str) -> str | None:
    return next((name for name in names if find_column(table, name, required=False)), None)


def xgass(
    raw: Sample, sfr: Sfr, radius: Radius | None, own: dict[str, Any], **rates: Any
) -> Sample:
    if sfr != "total" or radius == "model":
        raise KinregError(
            "xGASS has only total star-formation rates and Petrosian radii. Leave sfr and radius "
            "unset, or read a SkyServer export."
        )
    table = raw.to_frame()
    if first_of(table, "SFRerr_best"):
        # The rates from spectral energy distributions have 0 for "no error is known".
        errors = measurements(table, "SFRerr_best")
        table["SFR_best_err"] = np.where(errors > 0, errors, np.nan)
    sample = replace(
        raw,
        table=table,
        conventions=Conventions(sfr_kind="total"),
        citations=("Catinella et al. 2018, MNRAS, 476, 875",),
    )
    return map_columns(sample, _XGASS | own, **rates).noting(
        "xGASS: Chabrier IMF, h = 0.7, total star-formation rates and circular Petrosian radii. "
        "Its masses are evenly spread, which the column weight undoes."
    )


def skyserver(
    raw: Sample, sfr: Sfr, radius: Radius | None, own: dict[str, Any], **rates: Any
) -> Sample:
    table = _with_errors(raw.to_frame())
    mapping: dict[str, Any] = {
        "redshift": first_of(table, "redshift", "specz") or "z",
        "log_mass": {"from": "lgm_tot_p50", "scale": "log"},
    }
    if key := first_of(table, "specObjID", "bestObjID", "objID"):
        mapping["id"] = key
    source = "sfr_tot_p50" if sfr == "total" else "sfr_fib_p50"
    # An export with only the other kind is an error that names the setting.
    if first_of(table, source):
        mapping["log_sfr"] = {"from": source, "scale": "log"}
    elif "log_sfr" not in own and first_of(table, "sfr_tot_p50", "sfr_fib_p50"):
        other = "fibre" if sfr == "total" else "total"
        raise KinregError(f'The SDSS table has no {source}. Export it, or set sfr = "{other}".')
    if (axis_ratio := _of_best_profile(table, "AB_r")) is not None:
        table["axis_ratio"] = axis_ratio
        mapping["ellipticity"] = {"from": "axis_ratio", "kind": "axis_ratio"}
    major = None if radius == "petrosian" else _of_best_profile(table, "Rad_r")
    if major is not None and axis_ratio is not None:
        table["model_radius"] = major
        mapping["log_re"] = {"from": "model_radius", "axis": "major", **_ARCSEC}
        sizes = "the circularised radii of the better-fitting profile"
    elif radius == "model":
        raise KinregError('radius = "model" needs deVRad_r and deVAB_r, or expRad_r and expAB_r.')
    elif radius or first_of(table, "petroR50_r"):
        mapping["log_re"] = {"from": "petroR50_r", **_ARCSEC}
        sizes = "circular Petrosian radii"
    else:
        sizes = "no radii"
    if "redshift" not in own:
        _refuse_magnitudes(table, mapping["redshift"])
    sample = replace(
        raw,
        table=table,
        conventions=Conventions(imf="kroupa", sfr_kind=sfr),
        citations=(
            "Abdurro'uf et al. 2022, ApJS, 259, 35",
            "Kauffmann et al. 2003, MNRAS, 341, 33",
            "Brinchmann et al. 2004, MNRAS, 351, 1151",
        ),
    ).noting(f"MPA-JHU: Kroupa IMF, h = 0.7, {sfr} star-formation rates and {sizes}.")
    return _spectroscopic_cuts(map_columns(sample, mapping | own, **rates))


def _with_errors(table: pd.DataFrame) -> pd.DataFrame:
    """MPA-JHU gives percentiles. Half the range of the central 68% is a standard deviation."""
    for stem in ("lgm_tot", "sfr_tot", "sfr_fib"):
        if has(table, f"{stem}_p16", f"{stem}_p84"):
            low, high = (measurements(table, f"{stem}_p{point}") for point in (16, 84))
            table[f"{stem}_p50_err"] = np.where(high > low, (high - low) / 2, np.nan)
    return table


def _of_best_profile(table: pd.DataFrame, suffix: str) -> np.ndarray | None:
    """A quantity from the de Vaucouleurs or the exponential fit, whichever holds more light."""
    names = [name for name in (f"deV{suffix}", f"exp{suffix}") if first_of(table, name)]
    if len(names) < 2:
        return measurements(table, names[0]) if names else None
    if not first_of(table, "fracDeV_r"):
        raise KinregError(
            f"The SDSS table has {' and '.join(names)}, but no fracDeV_r to choose between them. "
            "Export that column too, or the columns of one profile only."
        )
    bulge, disc = (measurements(table, name) for name in names)
    return np.where(measurements(table, "fracDeV_r") > 0.5, bulge, disc)


def _refuse_magnitudes(table: pd.DataFrame, column: str) -> None:
    if np.mean(measurements(table, column) > 8) > 0.5:
        raise KinregError(
            f"Column {column!r} of the SDSS table holds magnitudes, as PhotoObjAll.z does. Export "
            'SpecObjAll.z AS redshift, or name that column: columns = { redshift = "z1" }.'
        )


def _spectroscopic_cuts(sample: Sample) -> Sample:
    if kind := first_of(sample.table, "class"):
        classes = identifiers(sample.table[find_column(sample.table, kind)])
        sample = sample.keep(classes.str.upper() != "STAR", "not a star", lost=False)
    if first_of(sample.table, "zWarning"):
        sample = sample.keep(measurements(sample.table, "zWarning") == 0, "zWarning is 0")
    absent = [name for name in ("class", "zWarning") if not first_of(sample.table, name)]
    return _one_spectrum_each(sample).noting(
        *(f"The table has no {name}, so that cut was not made here." for name in absent)
    )


def _one_spectrum_each(sample: Sample) -> Sample:
    table = sample.table.reset_index(drop=True)
    flagged = first_of(table, "sciencePrimary")
    primary = measurements(table, flagged) == 1 if flagged else np.ones(len(table), dtype=bool)
    if not (key := first_of(table, "bestObjID", "objID")):
        if flagged:
            return sample.keep(primary, _ONE_SPECTRUM, lost=False)
        return sample.noting("The table has no objID or sciencePrimary: repeat spectra stay.")
    galaxy = identifiers(table[find_column(table, key)])
    ranked = pd.DataFrame({"galaxy": galaxy, "massless": table["log_mass"].isna()})
    ranked = ranked.assign(secondary=~primary, id=table["id"])
    repeats = ranked.sort_values(["massless", "secondary", "id"]).duplicated("galaxy")
    # A spectrum without a photometric match has the identifier 0.
    unmatched = galaxy.isna() | (galaxy == "0")
    return sample.keep((~repeats.sort_index() | unmatched).to_numpy(), _ONE_SPECTRUM, lost=False)
