import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from kinreg_example import ComplementaryLogLog, Firth, Spindle, Surprises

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


@pytest.mark.parametrize(
    "check",
    [*checks_for(Firth()), *checks_for(ComplementaryLogLog()), *checks_for(Surprises())],
    ids=str,
)
def test_conforms(check):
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


def test_cloglog_agrees_with_statsmodels():
    table = kinreg.classify(kinreg.load_survey("simulated", n=6000))
    fit = kinreg.fit(table, predictors=["log_mass", "log_sfr"], family=ComplementaryLogLog())
    link = sm.families.Binomial(sm.families.links.CLogLog())
    glm = sm.GLM(fit.design.y, fit.design.x, link).fit(method="newton")
    assert fit.score("aic").value == pytest.approx(glm.aic, abs=1e-4)
    np.testing.assert_allclose(fit.max_likelihood.coefficients[0], glm.params, rtol=1e-4)
    # With so many galaxies, the posterior is close to the estimate's normal distribution.
    np.testing.assert_allclose((fit.summary()["mean"] - glm.params) / glm.bse, 0, atol=0.15)
    np.testing.assert_allclose(fit.summary()["sd"], glm.bse, rtol=0.06)
