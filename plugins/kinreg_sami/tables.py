"""DR3's tables as Data Central gives them: web exports in lower case, or TAP replies in upper."""

from pathlib import Path

import pandas as pd

from kinreg import KinregError, read_table
from kinreg.archive import find_file
from kinreg.tables import find_column

# Each table, and the columns without which it is of no use.
REQUIRED = {
    "CubeObs": ("cubeidpub", "catid", "isbest", "warnstar", "cubefwhm"),
    "samiDR3Stelkin": ("cubeidpub", "lambdar_re_mge"),
    "MGEPhotomUnregDR3": ("catid", "photometry", "remge", "epsmge_re"),
    "InputCatGAMADR3": ("catid", "ra_obj", "dec_obj", "z_spec", "mstar"),
    "InputCatClustersDR3": ("catid", "ra_obj", "dec_obj", "z_spec", "mstar"),
}
OPTIONAL = {
    "DensityCatDR3": ("catid", "surfacedensity"),
    "SSPAperturesDR3": ("cubeidpub", "age_re_mge", "z_re_mge"),
    "VisualMorphologyDR3": ("catid", "type"),
    "EmissionLine1compDR3": ("cubeidpub", "sfr_re_mge"),
}
COLUMNS = REQUIRED | OPTIONAL
# The web export of the stellar populations misnames its cube key.
_ALIASES = {"cubeidpub": "catidpub", "sfr_re_mge": "sfr_re"}


def locate(folder: Path, name: str) -> Path | None:
    return find_file(folder, rf"(sami_dr3[._])?{name}")


def read(path: Path, name: str) -> pd.DataFrame:
    """One table, with its headers in lower case."""
    table = read_table(path).rename(columns=lambda label: str(label).lower())
    # DR3's units are known, and its files spell them in several ways.
    table.attrs.pop("units", None)
    for column in COLUMNS[name]:
        if column not in table and _ALIASES.get(column) in table:
            alias = _ALIASES[column]
            table = table.rename(columns={alias: column, f"{alias}_err": f"{column}_err"})
        try:
            find_column(table, column)
        except KinregError as error:
            raise KinregError(f"{error} Export every column of sami_dr3.{name}.") from None
    return table


def find_all(folder: Path) -> dict[str, Path]:
    """The tables in `folder`, by name. It is an error if a required one is absent."""
    found = {name: path for name in COLUMNS if (path := locate(folder, name))}
    if absent := [f"sami_dr3.{name}.csv" for name in REQUIRED if name not in found]:
        raise KinregError(
            f"{folder} lacks {', '.join(absent)}. Run `kinreg fetch sami`, or export the "
            "tables from Data Central into that folder."
        )
    return found
