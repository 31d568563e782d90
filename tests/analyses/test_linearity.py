"""The straight line against a smooth surface, and the effects of groups."""

import numpy as np
import pytest

import kinreg

OFF = dict.fromkeys(["search", "lasso", "checks", "added_value"], {"enabled": False})  # noqa: RUF024


def run(table, predictors, **settings):
    survey = {"name": "table", "path": table}
    model = {"outcome": "slow", "predictors": predictors}
    return kinreg.run(kinreg.Settings(survey=survey, model=model, **OFF | settings))


def test_a_straight_line_is_found_enough(galaxies):
    table = galaxies(1)
    study = run(
        table, ["log_mass"], prediction={"same": {"survey": {"name": "table", "path": table}}}
    )
    assert study.straight_line.verdict
    assert "smooth" not in study.to_dict()["prediction"]["same"]


def test_a_curve_is_found_and_the_fraction_is_given_under_both_models(galaxies):
    def log_odds(mass):
        return 6 * (mass - 10.5) ** 2 + (mass - 10.5) - 2.5

    table = galaxies(2, n=900, log_odds=log_odds)
    middle = table[(table["log_mass"] - 10.5).abs() < 0.2]
    target = {"survey": {"name": "table", "path": middle}, "calibrate": False}
    study = run(table, ["log_mass"], prediction={"middle": target})
    assert "The straight line is not enough" in " ".join(study.findings)
    assert "the smooth model, which fits better, expects" in study.findings[-1]
    truth = np.mean(1 / (1 + np.exp(-log_odds(middle["log_mass"]))))
    smooth = study.to_dict()["prediction"]["middle"]["smooth"]["expected"]["slow"]
    assert smooth["q2.5"] < truth < smooth["q97.5"] < study.fractions["middle"].interval()[0]


@pytest.mark.slow
def test_the_report_shows_each_groups_effect(galaxies):
    host = np.arange(600) % 6
    effects = np.array([0, 0, 2.5, 0, 0, -0.5])[host]
    table = galaxies(3, log_odds=lambda mass: 2 * (mass - 10.5) - 1 + effects)
    table["host"] = np.array(list("ABCDEF"))[host]
    study = run(
        table,
        ["log_mass", "(1|host)"],
        straight_line={"enabled": False},
        critical_mass={"simulations": 39, "breaks": 2},
    )
    shown = study.tables()["group_effects"].set_index("host")["mean"]
    assert shown["C"] - shown.drop("C").mean() == pytest.approx(2.6, abs=0.7)
    assert "C" in study.to_dict()["group_effects"]["host"]["apart"]
    assert not study.critical_mass.verdict
    assert kinreg.figures.group_effects(study.fit).axes[0].get_yticklabels()[0].get_text() == "C"
