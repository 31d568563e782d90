import tomllib

import numpy as np
import pandas as pd
import pytest
import tomli_w

import kinreg
from kinreg import Conventions, KinregError, Sample
from kinreg.registry import create

FRAME = pd.DataFrame(
    {"log_mass": [10, 9, np.nan], "log_sfr": [-0.5, 0, 0], "ellipticity": [0.75, 0.1, np.nan]}
).assign(log_re=1.0, sersic_n=[1, np.nan, np.nan])


def survey_of(galaxies, **options):
    class Mine(kinreg.Survey):
        name = "mine"
        citations = ("Me 2020",)

        def read(self):
            return galaxies

    return Mine(**options)


@pytest.mark.parametrize("galaxies", [FRAME, Sample(FRAME)])
def test_a_minimal_survey_gets_its_name_and_flags_and_keeps_its_rows(galaxies):
    sample = kinreg.load_survey(survey_of(galaxies), quenched_log_ssfr=-10)
    assert (sample.name, sample.citations) == ("mine", ("Me 2020",))
    np.testing.assert_array_equal(
        sample.table[["round", "quenched"]].T, [[0, 1, np.nan], [1, 0, np.nan]]
    )
    assert "round" not in FRAME


def test_the_mass_cut_follows_the_conversion():
    own = Sample(FRAME, conventions=Conventions(h=1, size="major"))
    sample = survey_of(own, min_log_mass=9.2, cosmology_h=0.5).load()
    np.testing.assert_allclose(sample.table["log_mass"], np.array([10, 9]) + np.log10(4))
    assert sample.table["log_re"][0] == pytest.approx(1)
    assert sample.cuts.to_numpy().tolist() == [["has log_mass", 1, 2], ["log_mass > 9.2", 0, 2]]


def test_the_assumed_sersic_index_only_fills_gaps():
    assert survey_of(FRAME, sersic_n=2).load().table["sersic_n"].tolist() == [1, 2, 2]


def test_corrections_override_the_surveys_own():
    own = Sample(FRAME, corrections=("seeing",))
    assert survey_of(own).load().corrections == ("seeing",)
    assert survey_of(own, corrections=[]).load().corrections == ()


def test_faults_are_explained():
    with pytest.raises(KinregError, match="must return a Sample"):
        survey_of(None).load()
    with pytest.raises(KinregError, match="no log_mass"):
        survey_of(FRAME[["log_re"]], min_log_mass=9).load()
    with pytest.raises(KinregError, match="no archive"):
        survey_of(FRAME).fetch()


@pytest.mark.parametrize(
    "settings",
    [
        {"name": "sami", "min_log_mass": None, "sfr_table": {"path": "a.csv", "column": "S"}},
        {"name": "manga", "path": ["a.fits", "b"], "columns": {"lambda_r": "L"}, "sfr_table": "c"},
        {"name": "sdss", "subsample": 0, "corrections": []},
    ],
)
def test_settings_survive_toml(settings):
    survey = create(kinreg.Survey, settings)
    text = tomli_w.dumps(survey.model_dump(mode="json", exclude_none=True))
    assert type(survey)(**tomllib.loads(text)) == survey
