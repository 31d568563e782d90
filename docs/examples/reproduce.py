"""Print kinreg's value for each result of the paper, as set out in docs/reproducing.md.

Usage: python reproduce.py SAMI_FOLDER SFR_TABLE PIPE3D_FILE XGASS_FILE
"""

import sys

import kinreg

sami, sfr_table, pipe3d, xgass = sys.argv[1:]
four = ["log_mass", "log_sfr", "log_re", "round"]
study = kinreg.run(
    kinreg.Settings(
        seed=1,
        survey={"name": "sami", "path": sami, "sfr_table": sfr_table},
        search={"extra_predictors": ["log_age", "metallicity"]},
        model={"predictors": four},
        validation={"manga": {"survey": {"name": "manga", "path": pipe3d}, "accept": ["sfr_kind"]}},
        prediction={"xgass": {"survey": {"name": "sdss", "path": xgass}}},
        added_value={"simulations": 0},
    )
)
fit = study.fit
for result in (fit.cuts, study.search, study.wider_search, fit, study.added_value, study.lasso):
    print(result, end="\n\n")

galaxy = {"log_sfr": -2, "log_re": 0.5, "round": 1}
for mass in (11.3, 10.0):
    step = fit.contrast(galaxy | {"log_mass": mass}, galaxy | {"log_mass": mass + 0.1})
    print(f"0.1 dex above log M = {mass}: {step.mean:.2%} ± {step.sd:.2%}")

manga = study.validations["manga"]
as_trained = fit.fraction(study.targets["validation.manga"], accept=["sfr_kind"])
weighted = fit.fraction(study.targets["prediction.xgass"], weights="weight")
print(f"MaNGA: {manga.observed:.1%} of {manga.used:,} seen")
for name, fraction in {
    "MaNGA, trained on uncorrected λ": manga.expected,
    "MaNGA, trained on corrected λ": as_trained,
    "xGASS": study.fractions["xgass"],
    "xGASS, weighted": weighted,
}.items():
    print(f"{name}: {fraction.mean:.1%} ± {fraction.sd:.1%} predicted")
