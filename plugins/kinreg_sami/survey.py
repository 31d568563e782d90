"""Joining DR3's tables into one row for each galaxy."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

import pandas as pd
from pydantic import Field

from kinreg import Conventions, Sample, Survey, progress_bar
from kinreg.archive import fetch_folder, fetch_tap_table, survey_folder
from kinreg.catalogue import Cut, SfrTable, identifiers, map_columns, measurements, with_companions
from kinreg_sami import hosts, tables

_MAPPING = {
    "ra": {"from": "ra_obj"},
    "dec": {"from": "dec_obj"},
    "redshift": {"from": "z_spec"},
    "log_mass": {"from": "mstar", "scale": "log"},
    "log_re": {"from": "remge", "scale": "linear", "unit": "arcsec"},
    "ellipticity": {"from": "epsmge_re", "kind": "ellipticity"},
    "lambda_r": {"from": "lambdar_re_mge"},
    "psf_fwhm": {"from": "cubefwhm"},
    "log_sigma5": {"from": "surfacedensity", "scale": "linear"},
    "log_age": {"from": "age_re_mge", "scale": "linear"},
    "metallicity": {"from": "z_re_mge"},
    "log_sfr": {"from": "sfr_re_mge", "scale": "linear"},
    "morphology": {"from": "type"},
}
_GIVES = {
    "DensityCatDR3": "log_sigma5",
    "SSPAperturesDR3": "log_age or metallicity",
    "VisualMorphologyDR3": "morphology",
}
_SFR_REMEDY = "set sfr_table to a table of your own, or run `kinreg fetch sami` for DR3's"


class Sami(Survey):
    """SAMI DR3: galaxies with stellar kinematics, with λ corrected for seeing and to edge-on."""

    name = "sami"
    citations = (
        "Croom et al. 2021, MNRAS, 505, 991",
        "Bryant et al. 2015, MNRAS, 447, 2857",
        "van de Sande et al. 2017, ApJ, 835, 104",
        "D'Eugenio et al. 2021, MNRAS, 504, 5098",
    )

    path: Path | None = None
    """The folder of Data Central's tables. By default where `kinreg fetch sami` puts them."""
    sfr_table: SfrTable | None = None
    """Star-formation rates of your own, by `catid` or position, in place of DR3's H-alpha ones."""
    min_log_mass: float | None = Field(default=9.5, ge=0, le=14)
    """Keep galaxies above this log stellar mass. 0 keeps all."""
    density: Literal["surfacedensity", "surfacedensity_m19"] = "surfacedensity"
    """The column behind `log_sigma5`. The second has the brighter magnitude limit."""
    unflagged_density_only: bool = False
    """Whether to blank the densities whose quality flag is not 0."""
    tap_url: str = "https://datacentral.org.au/vo/tap"
    """The TAP service that `kinreg fetch sami` asks."""

    def fetch(self) -> list[Path]:
        folder, paths = fetch_folder(self.name, self.path), []
        with progress_bar("SAMI DR3", len(tables.COLUMNS)) as advance:
            for name in tables.COLUMNS:
                table, check = f"sami_dr3.{name}", partial(tables.read, name=name)
                present = tables.locate(folder, name)
                paths.append(
                    present or fetch_tap_table(self.tap_url, table, folder / f"{table}.csv", check)
                )
                advance(1)
        return paths

    def read(self) -> Sample:
        files = tables.find_all(survey_folder(self.name, self.path))
        if self.sfr_table:
            files.pop("EmissionLine1compDR3", None)
        dr3 = {name: tables.read(path, name) for name, path in files.items()}
        cubes = dr3["CubeObs"].assign(id=identifiers(dr3["CubeObs"]["catid"]))
        best = (measurements(cubes, "isbest") == 1) & (measurements(cubes, "warnstar") == 0)

        sample = self._standardised(self._joined(cubes[best], dr3))
        sample = replace(sample, sources=tuple(files.values())).noting(
            *(
                f"There is no {what}: {name} is absent."
                for name, what in _GIVES.items()
                if name not in dr3
            )
        )
        sample = self._with_sfr(sample)
        others = cubes.loc[~best, ["id"]].reindex(columns=sample.table.columns)
        cut = Cut("best cube, not a star", others, len(sample), lost=False)
        sample = replace(sample, history=(cut,))
        measured = sample.table[["lambda_r", "ellipticity"]].notna().all(axis=1)
        return sample.keep(measured, "has lambda_r and ellipticity")

    def _joined(self, cubes: pd.DataFrame, dr3: dict[str, pd.DataFrame]) -> pd.DataFrame:
        targets = hosts.targets(dr3["InputCatGAMADR3"], dr3["InputCatClustersDR3"])
        parts = [
            (targets, "catid", list(targets.columns.drop("catid"))),
            (_deepest_photometry(dr3["MGEPhotomUnregDR3"]), "catid", ["remge", "epsmge_re"]),
        ]
        for name in ("samiDR3Stelkin", *tables.OPTIONAL):
            if name in dr3:
                key, *columns = tables.COLUMNS[name]
                table = self._densities(dr3[name]) if name == "DensityCatDR3" else dr3[name]
                parts.append((table, key, with_companions(table, columns)))
        sample = Sample(cubes[["id", "cubeidpub", "cubefwhm"]].reset_index(drop=True))
        for table, key, columns in parts:
            sample = sample.join(table, "id" if key == "catid" else key, key=key, columns=columns)
        return sample.table

    def _densities(self, table: pd.DataFrame) -> pd.DataFrame:
        density = pd.Series(measurements(table, self.density), table.index)
        if self.unflagged_density_only:
            flag = self.density.replace("surfacedensity", "surfacedensityflag")
            density = density.where(measurements(table, flag) == 0)
        errors = self.density.replace("surfacedensity", "surfacedensity_err")
        chosen = table[["catid"]].assign(surfacedensity=density)
        return chosen.assign(surfacedensity_err=table[errors]) if errors in table else chosen

    def _standardised(self, joined: pd.DataFrame) -> Sample:
        mapping = {name: spec for name, spec in _MAPPING.items() if spec["from"] in joined}
        sample = Sample(
            joined,
            conventions=Conventions(sfr_kind="halpha_re" if "log_sfr" in mapping else None),
            corrections=("seeing", "edge_on"),
        )
        sample = map_columns(sample, mapping, **self.nondetections)
        kept = ["id", *with_companions(sample.table, mapping), *hosts.COLUMNS, "cubeidpub"]
        table = sample.table.filter(kept)
        if "morphology" in table:
            # 0 is elliptical and 3 a late spiral; 5 and -9 are unclassified.
            types = pd.Series(measurements(table, "morphology"))
            table["morphology"] = types.where(types.between(0, 3))
        table.attrs["source"] = "the SAMI sample"
        return replace(sample, table=table)

    def _with_sfr(self, sample: Sample) -> Sample:
        if self.sfr_table:
            return self.sfr_table.attach(sample, {"catid": "id", "id": "id"}, **self.nondetections)
        if "log_sfr" in sample.table:
            return sample.noting("log_sfr is DR3's H-alpha rate within the half-light radius.")
        # An error about a missing column quotes the source, so it will carry the remedy.
        sample.table.attrs["source"] = f"the SAMI sample (for log_sfr and quenched, {_SFR_REMEDY})"
        return sample.noting(f"There is no log_sfr: {_SFR_REMEDY}.")


def _deepest_photometry(mge: pd.DataFrame) -> pd.DataFrame:
    """One row for each galaxy: the VST one, where SDSS has it too."""
    is_vst = identifiers(mge["photometry"]).str.upper() == "VST"
    return pd.concat([mge[is_vst], mge[~is_vst]]).drop_duplicates("catid")
