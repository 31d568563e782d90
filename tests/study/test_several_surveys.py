"""Cuts, derived columns, pooled surveys, zero points and λ, through a study's settings."""

import numpy as np
import pandas as pd
import pytest

import kinreg
from kinreg.catalogue import MARK

OFF = {"enabled": False}
QUICK = {
    "survey": {"name": "simulated", "n": 1500},
    "model": {"predictors": ["log_mass", "log_sfr", "round"]},
    **dict.fromkeys(["search", "lasso", "checks", "added_value", "straight_line"], OFF),
}


def run(**settings):
    return kinreg.run(kinreg.Settings(**QUICK | settings))


def table_of(**settings):
    return kinreg.load_survey("simulated", **settings).to_frame()


def own(table):
    return {"name": "table", "path": table}


def test_a_derived_column_is_cut_on_fitted_and_derived_again_for_a_target():
    study = run(
        derive={"log_ssfr": "log_sfr - log_mass"},
        where="log_ssfr < -10",
        model={"predictors": ["log_mass", "log_ssfr"]},
        prediction={"other": {"survey": {"name": "simulated", "n": 200, "seed": 3}}},
    )
    table = table_of()
    assert study.cuts["removed"].sum() == (table["log_sfr"] - table["log_mass"] >= -10).sum() > 0
    assert study.fractions["other"].used == 200


def test_shared_galaxies_remove_a_targets_offset_by_themselves():
    shifted = table_of().assign(
        log_mass=lambda t: t["log_mass"] + np.resize([-0.22, -0.18], len(t))
    )
    targets = {
        "tied": {"survey": own(shifted)},
        "loose": {"survey": own(shifted), "calibrate": False},
    }
    study = run(prediction=targets)
    truth, (tied, loose) = study.fit.fraction(study.sample).mean, study.fractions.values()
    assert tied.mean == pytest.approx(truth, rel=0.03)
    assert loose.mean < 0.8 * truth
    assert tied.systematic_sd < loose.systematic_sd / 3
    assert "offsets of −0.20" in study.findings[-2]


@pytest.mark.parametrize(("sd", "verdict"), [(0.3, " agrees"), (0.0, " disagrees")])
def test_a_disagreement_must_survive_both_errors(sd, verdict):
    shifted = table_of(n=4000, seed=2).assign(log_mass=lambda t: t["log_mass"] - 0.3)
    systematics = {"log_mass": sd, "log_sfr": 0}
    study = run(validation={"other": {"survey": own(shifted), "systematics": systematics}})
    result, text = study.validations["other"], study.findings[-1]
    assert result.p_value < 0.01
    assert verdict in text
    assert f"{result.observed:.1%} are seen" in text
    assert ("statistical error alone" in text) == (sd > 0)
    assert "log odds are offset by +" in text


def test_a_targets_errors_gaps_and_weights_are_used():
    table = table_of(n=300, seed=2).assign(w=lambda t: 1 + 9.0 * (t["log_mass"] > 10.8))
    table.loc[table.index[:100], "log_sfr"] = np.nan
    plain = {"survey": own(table)}
    full = plain | {"missing": "model", "errors": {"log_mass": 0.1}, "weights": "w"}
    study = run(prediction={"plain": plain, "full": full}, validation={"full": full})
    assert (study.fractions["plain"].used, study.fractions["full"].used) == (200, 300)
    assert study.fractions["full"].mean > 1.5 * study.fractions["plain"].mean
    assert study.validations["full"].predicted == pytest.approx(study.fractions["full"].mean, 0.05)


def test_each_training_survey_is_left_out_in_turn():
    odd = table_of(n=1200, seed=2).assign(log_mass=lambda t: t["log_mass"] - 0.4)
    study = run(
        training={"odd": {"survey": own(odd)}},
        model={"predictors": ["log_mass", "log_sfr", "round", "survey"]},
    )
    assert "2,700 simulated galaxies (1,500 of simulated and 1,200 of odd)" in study.findings[0]
    left_out = study.leave_one_survey_out
    assert {name: result.used for name, result in left_out.items()} == {
        "simulated": 1500,
        "odd": 1200,
    }
    assert left_out["odd"].offset.interval()[0] > 0 > left_out["simulated"].offset.interval()[1]


@pytest.mark.slow
def test_a_study_of_spin_applies_its_correction_and_gives_no_slow_fraction(tmp_path):
    other = {"survey": {"name": "simulated", "n": 300, "seed": 2}}
    study = run(
        survey={"name": "simulated", "n": 500},
        model={"outcome": "lambda_r_edge_on", "predictors": ["log_mass", "log_sfr"]},
        checks={},
        lasso={},
        search={"enabled": False, "predictors": ["log_mass", "log_sfr"]},
        validation={"other": other},
        prediction={"other": other},
        out=tmp_path,
        compute={"cores": 1},
    )
    assert (study.fit.family.name, list(study.skipped), study.fractions) == ("beta", [], {})
    assert study.predictions["other"]["lambda_r_edge_on_mean"].between(0, 1).all()
    assert "logit of the mean of edge-on λR" in " ".join(study.findings)
    assert "could not be drawn" not in (tmp_path / "report.html").read_text("utf-8")
    assert (tmp_path / "figures/predictive_checks.png").exists()


def test_environment_is_tested_on_the_one_survey_that_has_it():
    def real(table):
        return table.drop(columns=MARK).pipe(lambda t: pd.DataFrame(t.to_dict("list")))

    first = real(table_of(n=500))
    other = real(table_of(n=400, seed=2, selection="manga")).drop(columns="log_sigma5")
    other.loc[:99, "log_sfr"] = np.nan
    study = run(
        survey=own(first),
        training={"other": {"survey": own(other)}},
        model={"predictors": ["log_mass", "log_sfr", "survey"]},
        added_value={"simulations": 0, "spin": False, "stress": False},
    )
    assert (study.added_value.given, study.failed) == (("log_mass", "log_sfr"), {})
    assert set(study.added_value.table["galaxies"]) == {500}
    assert all(result.systematic_sd > 0.005 for result in study.leave_one_survey_out.values())
    assert study.attrition.notable.empty  # the gaps are at random within their own survey
    assert "[" not in " ".join(study.findings)
