"""Print kinreg's value for each result of the paper, as set out in docs/reproducing.md.

Usage: python reproduce.py SAMI_FOLDER SFR_TABLE PIPE3D_FILE XGASS_FILE [DRPALL_FILE]
"""

import sys

import kinreg

sami, sfr_table, pipe3d, xgass, *drpall = sys.argv[1:]
four = ["log_mass", "log_sfr", "log_re", "round"]
mangas = {"manga": [pipe3d]} | ({"manga_nsa": [pipe3d, *drpall]} if drpall else {})
study = kinreg.run(
    kinreg.Settings(
        seed=1,
        survey={"name": "sami", "path": sami, "sfr_table": sfr_table},
        search={"extra_predictors": ["log_age", "metallicity"]},
        # The paper's prior on every slope is kinreg's default for all but so narrow a column.
        model={"predictors": four, "prior_scale": {"redshift": 5}},
        validation={
            name: {"survey": {"name": "manga", "path": path}, "accept": ["sfr_kind"]}
            for name, path in mangas.items()
        },
        prediction={
            "xgass": {"survey": {"name": "sdss", "path": xgass}},
            "xgass_weighted": {"survey": {"name": "sdss", "path": xgass}, "weights": "weight"},
        },
        added_value={"simulations": 0},
    )
)
fit = study.fit
for result in (fit.cuts, study.search, study.wider_search, study, study.added_value):
    print(result, end="\n\n")

galaxy = {"log_sfr": -2, "log_re": 0.5, "round": 1}
for mass in (11.3, 10.0):
    step = fit.contrast(galaxy | {"log_mass": mass}, galaxy | {"log_mass": mass + 0.1})
    print(f"0.1 dex above log M = {mass}: {step.mean:.2%} ± {step.sd:.2%}")
