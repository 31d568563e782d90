"""Joining the tables of the ATLAS3D papers."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from kinreg import Conventions, KinregError, Sample, Survey, read_table
from kinreg.archive import find_file, survey_folder
from kinreg.catalogue import identifiers, map_columns, measurements

# Each paper's number and its table's columns after the galaxy's name, which the files lack.
_PAPERS = {
    3: "r_max ellipticity eps_half band v_sigma v_sigma_half lambda_r lambda_half fs fs_half",
    1: "ra dec sbf ned_d virgo v_helio distance m_k a_b t_type log_re_rc3",
    2: "pa pa_err eps eps_err pa_kin pa_kin_err psi k51 k51_err k1 morph dust kinstruct group",
    7: "log_rho10 log_sigma10 log_sigma3 log_nu10 log_i10 log_i3",
    15: "sigma_e r_sigma sigma_kpc inc log_ml_jam v_circ quality log_re_major log_re_arcsec "
    "r_half r_g concentration eps_e log_luminosity",
    20: "sigma_8 f_dm log_ml_stars log_ml_salpeter h_beta",
}
_CARRIED = ("ra", "dec", "ellipticity", "lambda_r", "distance", "virgo", "t_type")
_DENSITIES = ("log_rho10", "log_sigma10", "log_sigma3")
_VISUAL_CLASSES = ("regular", "regular_features", "non_regular", "non_regular_features")
_LOG_KPC_PER_MPC_ARCSEC = np.log10(1000 * np.pi / (180 * 3600))


class Atlas3d(Survey):
    """ATLAS3D: 260 nearby early-type galaxies, with published and visual kinematic classes."""

    name = "atlas3d"
    citations = (
        "Cappellari et al. 2011, MNRAS, 413, 813",
        "Krajnović et al. 2011, MNRAS, 414, 2923",
        "Emsellem et al. 2011, MNRAS, 414, 888",
        "Cappellari et al. 2011, MNRAS, 416, 1680",
        "Cappellari et al. 2013, MNRAS, 432, 1709",
        "Cappellari et al. 2013, MNRAS, 432, 1862",
    )

    path: Path
    """The folder of the survey's text tables, under the names that its website gives them."""

    def read(self) -> Sample:
        folder = survey_folder(self.name, self.path)
        found = {paper: find_file(folder, f".*Atlas3D_Paper{paper}_Table.*") for paper in _PAPERS}
        files = {paper: path for paper, path in found.items() if path}
        if 3 not in files:
            raise KinregError(
                f"{folder} lacks Emsellem2011_Atlas3D_Paper3_TableB1.txt, which holds λ and ε. "
                "Download it from the ATLAS3D website into that folder."
            )
        joined, *others = (Sample(_read(path, paper)) for paper, path in files.items())
        for other in others:
            joined = joined.join(other)
        # Distances are measured directly, so no cosmology has to be converted.
        conventions = Conventions(
            h=self.cosmology_h, omega_m=self.cosmology_omega_m, imf="salpeter"
        )
        sample = map_columns(Sample(_derived(joined.table), conventions=conventions), {})
        absent = [f"The table of ATLAS3D paper {n} is absent." for n in _PAPERS if n not in files]
        return replace(sample, sources=tuple(files.values())).noting(*absent)


def _read(path: Path, paper: int) -> pd.DataFrame:
    table = read_table(path, names=["id", *_PAPERS[paper].split()])
    table["id"] = identifiers(table["id"])
    # Some copies have the header as a row of their own.
    return table[table["id"] != "Galaxy"].reset_index(drop=True)


def _derived(raw: pd.DataFrame) -> pd.DataFrame:
    table = raw[["id"]].assign(
        **{name: measurements(raw, name) for name in (*_CARRIED, *_DENSITIES) if name in raw}
    )
    for mass, ratio in (("log_mass", "log_ml_salpeter"), ("log_mass_jam", "log_ml_jam")):
        if {"log_luminosity", ratio} <= set(raw):
            table[mass] = measurements(raw, "log_luminosity") + measurements(raw, ratio)
    if {"log_re_arcsec", "distance"} <= set(raw):
        log_scale = np.log10(table["distance"]) + _LOG_KPC_PER_MPC_ARCSEC
        table["log_re"] = measurements(raw, "log_re_arcsec") + log_scale
    table["published_class"] = identifiers(raw["fs"]).map({"F": "fast", "S": "slow"})
    if "kinstruct" in raw:
        table["kinstruct"] = identifiers(raw["kinstruct"])
        table["visual_class"] = _visual_classes(table["kinstruct"])
    table.attrs = {"source": "the ATLAS3D sample"}
    return table


def _visual_classes(kinstruct: pd.Series) -> pd.Categorical:
    """Regular or not, with features or not, from codes such as RR/NF and NRR/KDC."""
    code = kinstruct.str.extract(r"^(N?RR)/(\w+)$")
    # NF is "no feature" and LV "low velocity".
    position = 2 * (code[0] == "NRR") + ~code[1].isin(["NF", "LV"])
    return pd.Categorical.from_codes(position.where(code[0].notna(), -1), _VISUAL_CLASSES)
