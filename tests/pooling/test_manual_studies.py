"""The three study files of the manual, on the real catalogues as they come."""

import re
import tomllib
from pathlib import Path

import pytest

import kinreg

PAGE = Path(__file__).parents[2] / "docs" / "several-surveys.md"
HALOS, CLUSTERS, TOGETHER = re.findall(r"^```toml\n(.*?)^```", PAGE.read_text("utf-8"), re.S | re.M)
OFF = {"enabled": False}

pytestmark = pytest.mark.slow


@pytest.fixture
def run(shared, monkeypatch):
    """Run a file, with only its model and the test that answers its question."""
    monkeypatch.chdir(shared)

    def trimmed(text):
        values = tomllib.loads(text)
        values |= dict.fromkeys(["search", "lasso", "attrition", "straight_line", "checks"], OFF)
        brief = {"simulations": 0, "stress": False, "spin": False}
        values["added_value"] = values.get("added_value", {}) | brief
        return kinreg.run(kinreg.Settings(**values))

    return trimmed


def test_halo_mass_and_being_a_central_in_manga(run):
    study = run(HALOS)
    table = study.fit.problem.sample.table
    assert set(study.added_value.headline["galaxies"]) == {1625}
    assert table["log_halo_mass"].min() > 11  # no zero is taken for a mass
    assert set(table["central"].dropna()) == {0, 1}
    assert study.added_value.predictors == ("log_halo_mass", "central")
    assert not study.added_value.verdict


def test_density_within_samis_clusters(run):
    study = run(CLUSTERS)
    table = study.fit.problem.sample.table
    assert (len(table), table["host"].nunique()) == (620, 8)
    assert table["log_sfr"].isna().sum() == 224
    assert not study.added_value.verdict


def test_sami_and_manga_together(run):
    study = run(TOGETHER)
    assert not study.failed
    assert study.fit.conventions.label.corrections == ("seeing", "edge_on")
    # Two definitions of the classes would give an offset beyond -1.
    assert -0.6 < study.fit.summary().loc["survey[manga]", "mean"] < 0
    assert "leave_one_survey_out" in study.results
