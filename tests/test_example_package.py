"""The example plugin package, installed as a stranger's would be."""

import json
import subprocess
import sys
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest

import kinreg
from kinreg.cli.commands import app
from kinreg.provenance import versions
from kinreg.registry import Registry, registry

DOCS = Path(__file__).parents[1] / "docs"
PACKAGE = DOCS / "examples" / "kinreg-example"
STUDY = """
[survey]
name = "spindle"
path = "spindle.csv"

[search]
predictors = ["log_mass", "log_sfr", "round"]

[model]
predictors = "best"

[backend]
name = "firth"

[surprises]
top = 5
"""
DEFAULT_STUDY = """
survey = { name = "simulated", n = 400 }
model = { family = "cloglog" }
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder with the example installed in it."""
    target = tmp_path_factory.mktemp("site")
    pip = ["uv", "pip", "--python", sys.executable] if find_spec("uv") else ["pip"]
    install = [*pip[:2], "install", *pip[2:], "--no-deps", "--target", target, PACKAGE]
    done = subprocess.run([sys.executable, "-m", *install], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return target


@pytest.fixture
def installed(site, tmp_path, monkeypatch):
    """This process finds the example through its entry point, as a new one would."""
    monkeypatch.setattr(registry(), "_claims", {})  # before the example is on the path
    monkeypatch.syspath_prepend(site)
    monkeypatch.chdir(tmp_path)
    registry()._claims = Registry(entry_points(group="kinreg"))._claims
    versions.cache_clear()
    yield
    versions.cache_clear()


def run(study):
    Path("study.toml").write_text(study)
    assert not app(["run", "study.toml", "--out", "out"], standalone_mode=False)


@pytest.mark.slow
def test_its_own_tests_pass(installed):
    assert pytest.main(["-q", "-p", "no:cacheprovider", str(PACKAGE / "tests")]) == 0


@pytest.mark.slow
def test_a_study_runs_through_it(installed, tmp_path):
    galaxies = kinreg.load_survey("simulated").table
    catalogue = {
        "NAME": galaxies["id"],
        "MSTAR": 10 ** galaxies["log_mass"],
        "SFR": 10 ** galaxies["log_sfr"],
        "BA": 1 - galaxies["ellipticity"],
        "SPIN": galaxies["lambda_r"],
        "SNR": [5, 20, 30] * 500,
    }
    pd.DataFrame(catalogue).to_csv(tmp_path / "spindle.csv", index=False)
    run(STUDY)

    results = json.loads((tmp_path / "out" / "results.json").read_text())
    assert results["settings"]["survey"]["name"] == "spindle"
    model = kinreg.load_model(next((tmp_path / "out").glob("model*")))
    assert model.card.backend["name"] == "firth"
    assert sum(model.card.counts) == 1000
    assert 0 < model.summary().loc["round", "mean"] < 10  # finite, though separated

    assert results["versions"]["kinreg-example"] == "0.1.0"
    table = pd.read_csv(next((tmp_path / "out").rglob("surprises.csv")))
    assert len(table) == 5
    assert table["probability"][0] == pytest.approx(results["surprises"]["least_probability"])
    report = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "The least expected galaxy" in report
    assert "class was expected" in report


@pytest.mark.slow
def test_its_family_runs_a_default_study(installed, tmp_path):
    run(DEFAULT_STUDY)
    assert not json.loads((tmp_path / "out" / "results.json").read_text())["failed"]
    assert "log of the rate" in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_the_tutorial_shows_the_package_as_it_is():
    page = (DOCS / "plugins.md").read_text()
    source = PACKAGE / "src" / "kinreg_example"
    for path in [PACKAGE / "pyproject.toml", *source.glob("*.py")]:
        assert path.read_text() in page, path.name
