import json

import pytest

import kinreg


@pytest.mark.slow
def test_a_study_answers_the_question_when_it_is_asked(tmp_path):
    assert not kinreg.analyses.MachineLearningAnalysis.default
    off = {name: {"enabled": False} for name in ("lasso", "added_value", "straight_line", "checks")}
    settings = kinreg.Settings(
        survey={"name": "simulated", "n": 600},
        search={"predictors": ["log_mass", "round"]},
        machine_learning={"folds": 2, "top": 30},
        out=tmp_path,
        **off,
    )
    with kinreg.limit_cores(1):
        study = kinreg.run(settings)
    assert study.failed == {}
    found = json.loads((tmp_path / "results.json").read_text())["machine_learning"]
    assert found["features"] == ["log_mass", "round", "ellipticity"]
    assert found["verdict"] != "better"  # the galaxies were simulated from a straight line
    assert [row["model"] for row in found["scores"]][1:] == ["random forest", "gradient boosting"]
    assert "Would machine learning do better?" in (tmp_path / "report.html").read_text()
