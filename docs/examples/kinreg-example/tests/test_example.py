import numpy as np
import pandas as pd
import pytest
from kinreg_example import Firth, Spindle

import kinreg
from kinreg.testing import check_plugin, checks_for

INVENTED = """NAME,MSTAR,SFR,BA,SPIN,SNR
007,1e11,0.1,0.9,0.05,30
008,1e10,2.0,0.4,0.60,12
009,3e10,-99,0.7,0.30,25
010,2e10,1.0,0.5,0.50,4
"""


@pytest.fixture
def survey(tmp_path):
    (tmp_path / "spindle.csv").write_text(INVENTED)
    return Spindle(path=tmp_path / "spindle.csv")


@pytest.mark.parametrize("check", checks_for(Firth()), ids=str)
def test_backend_conforms(check):
    check()


def test_survey_conforms(survey):
    check_plugin(survey)


def test_survey_cuts_and_converts(survey):
    table = survey.load().table
    assert list(table["id"]) == ["007", "008", "009"]
    assert table["log_mass"].iloc[0] == pytest.approx(11 + np.log10(0.61))
    assert table["ellipticity"].iloc[0] == pytest.approx(0.1)


def test_firth_adds_a_half_to_each_cell_of_a_two_by_two_table():
    table = pd.DataFrame({"round": [0] * 20 + [1] * 10, "slow": [0] * 26 + [1] * 4})
    fit = kinreg.fit(table, predictors=["round"], backend=Firth())
    flat, round_ = np.log(0.5 / 20.5), np.log(4.5 / 6.5)
    np.testing.assert_allclose(fit.summary()["mean"], [flat, round_ - flat], atol=1e-6)
