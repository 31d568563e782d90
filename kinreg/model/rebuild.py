"""Rebuild a shipped model: python -m kinreg.model.rebuild SAMI_DIR SFR_TABLE."""

import argparse
import sys
from pathlib import Path

import kinreg
from kinreg.provenance import checksums
from kinreg.storage.archive import SHIPPED, SUFFIX
from kinreg.tables import refuse_overwrite

PREDICTORS = {
    "sami-dr3": ("log_mass", "log_sfr", "log_re", "round"),
    "sami-dr3-smooth": ("gp(log_mass, log_sfr, log_re, ellipticity)", "round"),
}
# The rows are those of the search that chose the predictors, so they need its other candidates.
_ALSO_NEEDED = ("log_sigma5", "log_age", "metallicity")
_SEED = 1
# A smooth surface has over a hundred weights in every draw, so it keeps fewer draws.
_DRAWS = {"sami-dr3": 4000, "sami-dr3-smooth": 1000}

_SHIPPED_SFR_SHA256 = "ab219bced4f8f7cce3d9f17a6e6ec2c90df78fb4a27d913712e3ca9870401e6e"
_ORIGIN = (
    "Fitted to the SAMI Galaxy Survey's DR3 (Croom et al. 2021): galaxies above log mass 9.5 with "
    "kinematics, size, Σ5, age, metallicity and a star-formation rate, classified after the seeing "
    "and edge-on corrections. The star-formation rates are not DR3's own: {sfr}"
)
_SHIPPED_SFR = (
    "they come from SAMI_AGN_matches.fits in the GitHub repository "
    "mspan4/sami_tools_smc_mspa4681 (commit 857db84), appear to be total rates on the GSWLC scale, "
    "and are missing for over a third of the cluster galaxies."
)


def build(sami_dir: Path, sfr_table: Path, name: str) -> kinreg.Model:
    """A shipped model, fitted to the galaxies that have every candidate predictor."""
    survey = kinreg.load_survey("sami", path=sami_dir, sfr_table=sfr_table)
    sample = kinreg.classify_sample(survey)
    for column in _ALSO_NEEDED:
        sample = sample.keep(sample.table[column].notna(), f"has {column}")
    backend = {"name": "native", "draws": _DRAWS[name]}
    fit = kinreg.fit(sample, predictors=PREDICTORS[name], backend=backend, seed=_SEED)
    (digest,) = checksums([sfr_table]).values()
    sfr = _SHIPPED_SFR if digest == _SHIPPED_SFR_SHA256 else f"they come from {sfr_table.name}."
    origin = _ORIGIN.format(sfr=sfr)
    return kinreg.Model(fit.card.model_copy(update={"origin": origin}), fit.posterior)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m kinreg.model.rebuild", description=build.__doc__)
    parser.add_argument("sami_dir", type=Path, help="the folder of Data Central's DR3 tables")
    parser.add_argument("sfr_table", type=Path, help="a table with the columns catid and log_sfr")
    parser.add_argument("--model", choices=PREDICTORS, default="sami-dr3", help="which to rebuild")
    parser.add_argument("--out", type=Path, help="default: the shipped file")
    given = parser.parse_args(arguments)
    out = given.out or SHIPPED / f"{given.model}{SUFFIX}"
    try:
        refuse_overwrite(out, [given.sfr_table, *given.sami_dir.glob("*.csv")])
        model = build(given.sami_dir, given.sfr_table, given.model)
        print(model, f"Written to {model.save(out)}", sep="\n")
    except kinreg.KinregError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
