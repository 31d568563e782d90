"""Whole studies, through the library."""

import json

import pandas as pd
import pytest

import kinreg

QUICK = {
    "survey": {"name": "simulated", "n": 800},
    "search": {"predictors": ["log_mass", "log_sfr", "round"]},
    "added_value": {"simulations": 0, "spin": False, "stress": False},
    "straight_line": {"enabled": False},
    "report": {"enabled": False},
    "compute": {"cores": 1},
}
OTHER = {"survey": {"name": "simulated", "selection": "manga", "n": 600}}


def run(**settings):
    return kinreg.run(kinreg.Settings(**QUICK | settings))


@pytest.mark.slow
def test_the_stored_settings_repeat_a_study_exactly(tmp_path):
    extra = {"selection": {"folds": 3}, "averaging": {}, "critical_mass": {"simulations": 39}}
    targets = {"validation": {"other": OTHER}, "prediction": {"other": OTHER}}
    extra |= {"added_value": {"simulations": 20}, "straight_line": {}}
    run(out=tmp_path / "a", seed=7, compute={"cores": 2}, **extra, **targets)
    stored = tmp_path / "a/settings.toml"
    kinreg.run(kinreg.Settings.from_file(stored, ["compute.cores=1"], out=tmp_path / "b"))
    files = json.loads((tmp_path / "a/results.json").read_text())["files"]
    assert {"model.kinreg", "tables/search.csv", "predictions/other.csv"} <= set(files)
    for name in files:
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes(), name


@pytest.mark.parametrize("rule", ["best", "one-se", ["log_re", "log_mass"], []])
def test_a_setting_says_which_model_goes_on(rule):
    study = run(model={"predictors": rule}, prediction={"other": OTHER})
    expected = {"best": study.search.best(), "one-se": study.search.one_se()}.get(str(rule), rule)
    assert study.fit.predictors == tuple(expected)
    assert study.fractions["other"].used == 600


def test_only_predictors_in_use_cost_rows():
    table = kinreg.load_survey("simulated", n=800).table
    table.loc[:99, "log_sfr"] = float("nan")
    table.loc[700:, "log_age"] = float("nan")
    survey, off = {"name": "table", "path": table}, {"enabled": False}
    assert run(survey=survey).cuts["remaining"].iloc[-1] == 700
    wider = QUICK["search"] | {"extra_predictors": ["log_age"]}
    grid = {"boundaries": [], "correction_sets": [], "mass_limits": [], "sfr_floors": []}
    study = run(survey=survey, search=wider, robustness=grid)
    assert {*study.robustness.table["galaxies"], len(study.search.problem.sample)} == {600}
    pinned = run(survey=survey, search=off, lasso=off, model={"predictors": ["log_mass"]})
    assert len(pinned.fit.design.y) == 800


def test_validation_trains_on_the_targets_label_definition():
    survey = {"name": "simulated", "n": 3000, "corrections": ["edge_on"]}
    corrected = run(survey=survey, validation={"other": OTHER})
    plain = run(survey=survey | {"corrections": []}, validation={"other": OTHER})
    assert corrected.fit.card.counts != plain.fit.card.counts
    assert corrected.validations["other"].predicted == plain.validations["other"].predicted
    assert "refitted" in corrected.validations["other"].assumptions[0]


def test_maximum_likelihood_runs_the_same_study_and_says_what_it_cannot_do(tmp_path):
    study = run(backend="statsmodels", prediction={"other": OTHER}, out=tmp_path)
    assert [scorer.name for scorer in study.search.scorers] == ["aic", "bic"]
    assert set(study.skipped) == {"checks", "prediction.other"}
    results = json.loads((tmp_path / "results.json").read_text())
    means = {row["coefficient"]: row["mean"] for row in results["model"]["coefficients"]}
    assert means["round"] is None
    assert means["log_mass"] > 0


def test_several_classes_go_through_every_step(tmp_path):
    study = run(
        boundary={"name": "lambda_bands", "edges": [0.2, 0.5]},
        validation={"other": OTHER},
        prediction={"other": OTHER},
        averaging={},
        out=tmp_path,
    )
    assert len(study.fit.classes) == 3
    assert not study.skipped
    assert study.fractions["other"].mean.sum() == pytest.approx(1, abs=1e-5)
    saved = kinreg.load_model(tmp_path / "model.kinreg")
    pd.testing.assert_frame_equal(saved.summary(), study.fit.summary())


def test_a_catalogue_with_its_own_labels_and_no_environment(galaxies):
    study = run(survey={"name": "table", "path": galaxies}, search={}, model={"outcome": "slow"})
    assert study.search.predictors == ("log_mass", "log_sfr", "quenched", "round")
    assert list(study.skipped) == ["added_value"]


def test_an_unreadable_target_stops_the_study_unless_it_is_optional(tmp_path):
    absent = {"survey": {"name": "table", "path": tmp_path / "absent.csv"}}
    with pytest.raises(kinreg.KinregError, match=r"\[prediction\.mine\].*absent\.csv"):
        run(prediction={"mine": absent})
    study = run(prediction={"mine": absent | {"optional": True}})
    assert "absent.csv" in study.skipped["prediction.mine"]


def test_a_mistake_in_a_step_is_an_error_and_not_a_skip():
    with pytest.raises(kinreg.KinregError, match=r"\[checks\].*log_mas"):
        run(checks={"by": ["log_mas"]})


def test_a_search_by_branch_and_bound_says_so_and_gives_no_weights():
    search = QUICK["search"] | {"method": "branch_and_bound"}
    study = run(search=search, averaging={})
    assert study.search.best("aic") == run().search.best("aic")
    assert "Proved by branch and bound" in study.findings[1]
    assert "every subset" in study.skipped["averaging"]
