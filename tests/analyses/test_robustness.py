import numpy as np
import pandas as pd
import pytest

import kinreg
from kinreg.analyses import added_value, robustness

SURVEY = {"name": "simulated", "n": 900}
PREDICTORS = ["log_mass", "log_sfr", "log_sigma5"]
AXES = "boundaries", "correction_sets", "mass_limits", "sfr_floors", "prior_widths"


def only(survey=SURVEY, predictors=PREDICTORS, **options):
    result = robustness(survey, predictors=predictors, **dict.fromkeys(AXES, ()) | options)
    return result.table.set_index("variant")


def test_the_default_grid_changes_one_choice_at_a_time():
    result = robustness(SURVEY, predictors=PREDICTORS)
    table = result.table.set_index("variant")
    assert len(table) == 12
    floors, edge_on = ["sfr_floor = -11.5", "sfr_floor = -13"], "corrections = seeing + edge_on"
    assert list(table.index[table["status"] != "ran"]) == [*floors, edge_on]
    assert table.loc[edge_on, "note"] == "The same as corrections = seeing."
    assert "no star-formation rate in the fit is floored" in table.loc["sfr_floor = -13", "note"]
    assert table.loc["boundary = vandesande2021", "n_slow"] > table.loc["baseline", "n_slow"]
    assert table.loc["prior_width = 0.5", "b_log_mass"] < table.loc["prior_width = 2", "b_log_mass"]
    assert result.to_dict()["ran"] == 8
    assert set(result.coefficients["variant"]) == set(table.index)
    assert "simulated" in repr(result)


@pytest.mark.slow
def test_a_variant_equals_the_study_done_by_hand():
    boundary = {"name": "vandesande2021", "lambda_start": 0.16}
    grid = {"boundaries": [boundary], "correction_sets": [["seeing"]], "mass_limits": [10.2]}
    table = only(**grid, prior_widths=[0.2], product=True, seed=4)
    assert len(table) == 16
    assert "vandesande2021 (lambda_start = 0.16)" in table.index[-1]
    sample = kinreg.classify(kinreg.load_survey(SURVEY, min_log_mass=10.2), boundary, ["seeing"])
    chosen = kinreg.search(sample, predictors=PREDICTORS, prior_width=0.2, seed=4).one_se()
    test = added_value(sample, given=chosen, prior_width=0.2, seed=4, simulations=0).headline
    found = table.iloc[-1]
    assert (found["galaxies"], found["n_slow"]) == (len(sample), sample["slow"].sum())
    assert found["chosen"] == " + ".join(chosen)
    assert list(found[["low", "high"]]) == pytest.approx(list(test[["low", "high"]].iloc[0]))


def test_a_failed_variant_loses_no_other():
    class Broken(kinreg.Boundary):
        name = "broken"

        def classify(self, table):
            raise ZeroDivisionError("oops")

    table = only(mass_limits=[13.0, 10.0], boundaries=[Broken(), "emsellem2007"])
    assert list(table["status"]) == ["ran", "failed", "ran", "failed", "ran"]
    assert "ZeroDivisionError: oops" in table.loc["boundary = broken", "note"]


def test_floors_and_joins_are_applied_in_each_variant():
    galaxies = kinreg.load_survey(SURVEY).table
    sfr = np.where(galaxies["quenched"] == 1, 0.0, 10 ** galaxies["log_sfr"])
    own = galaxies[["id", "log_mass", "ellipticity", "lambda_r"]].assign(sfr=sfr)
    columns = {"log_sfr": {"from": "sfr", "scale": "linear"}}
    survey = {"name": "table", "path": own, "columns": columns}
    join = {"path": galaxies[["id", "log_sigma5"]]}
    table = only(survey, joins=[join], sfr_floors=[-14.0], rule=["log_mass", "log_sfr"])
    assert list(table["status"]) == ["ran", "ran"]
    assert table["b_log_sfr"].iloc[0] < 1.5 * table["b_log_sfr"].iloc[1] < 0


def test_a_real_effect_of_environment_holds_in_every_variant():
    table = only(SURVEY | {"environment_effect": 1.5}, ["log_mass"], mass_limits=[10.3])
    assert table["verdict"].all()


def test_several_classes_keep_their_boundary_and_need_no_prior():
    settings = {"boundary": "lambda_bands", "boundaries": None, "backend": "statsmodels"}
    table = only(**settings, prior_widths=[3], mass_limits=[10], rule=["log_mass", "log_re"])
    assert list(table["status"]) == ["ran", "ran", "unchanged"]
    assert "uses no prior" in table["note"].iloc[-1]
    assert len(table.filter(like="b_log_mass").columns) == 2


def test_a_survey_with_its_own_labels_and_no_density(galaxies):
    survey = {"name": "table", "path": galaxies(1)}
    result = robustness(survey, predictors=["log_mass", "x"], boundary=None)
    assert result.predictor is None
    assert result.failed.empty
    assert result.to_dict()["ran"] == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prior_widths": range(1, 41), "mass_limits": range(40), "product": True}, "1,000"),
        ({"boundaries": ["capelari"]}, "Did you mean"),
        ({"survey": pd.DataFrame()}, "needs their survey"),
    ],
)
def test_bad_grids_are_refused(options, message):
    with pytest.raises(kinreg.KinregError, match=message):
        only(**options)


def test_sami_corrections_change_the_slow_rotators_as_in_the_recipe(sami_survey):
    table = only(sami_survey, ["log_mass", "round"], correction_sets=None)
    assert list(table["n_slow"]) == [112, 224, 118]
