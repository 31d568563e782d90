"""The example plugin package, installed as a stranger's would be."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest

import kinreg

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
def python(tmp_path_factory):
    """Runs Python's -m with the example installed in a folder of its own."""
    target = tmp_path_factory.mktemp("site")
    pip = ["uv", "pip", "--python", sys.executable] if find_spec("uv") else ["pip"]
    install = [*pip[:2], "install", *pip[2:], "--no-deps", "--target", target, PACKAGE]

    def run(*arguments, cwd=target):
        path = os.pathsep.join(filter(None, [str(target), os.environ.get("PYTHONPATH")]))
        environment = os.environ | {"PYTHONPATH": path}
        command = [sys.executable, "-m", *arguments]
        result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr

    run(*install)
    return run


def test_its_own_tests_pass(python):
    python("pytest", "-p", "no:cacheprovider", PACKAGE / "tests")


def test_a_study_runs_through_it(python, tmp_path):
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
    (tmp_path / "study.toml").write_text(STUDY)
    python("kinreg", "run", "study.toml", "--out", "out", cwd=tmp_path)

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
def test_its_family_runs_a_default_study(python, tmp_path):
    (tmp_path / "study.toml").write_text(DEFAULT_STUDY)
    python("kinreg", "run", "study.toml", "--out", "out", cwd=tmp_path)
    assert not json.loads((tmp_path / "out" / "results.json").read_text())["failed"]
    assert "log of the rate" in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_the_tutorial_shows_the_package_as_it_is():
    page = (DOCS / "plugins.md").read_text()
    source = PACKAGE / "src" / "kinreg_example"
    for path in [PACKAGE / "pyproject.toml", *source.glob("*.py")]:
        assert path.read_text() in page, path.name
