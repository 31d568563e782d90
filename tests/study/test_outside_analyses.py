"""A stranger's analyses and families, in a study."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kinreg
from kinreg.interfaces.analysis import RESERVED_NAMES, Analysis, AnalysisResult, Plot
from kinreg.registry import Registry, registry
from kinreg.settings import study_schema
from kinreg.settings.study_file import installed_analyses

OFF = {"enabled": False}
QUICK = {
    "survey": {"name": "simulated", "n": 400},
    "model": {"predictors": ["log_mass"]},
    **dict.fromkeys(["search", "lasso", "checks", "added_value", "straight_line"], OFF),
}


class Giants(Analysis):
    """How many galaxies are massive?"""

    name = "giants"
    citations = ("A Manual of Counting",)

    above: float = 11.0
    """The least log mass of a giant."""

    def run(self, study):
        mass = study.galaxies["log_mass"]
        count = (mass > self.above).sum()
        return AnalysisResult(
            findings={"How many giants?": f"There are {count} <giants>."},
            tables={"cuts": mass.describe().to_frame()},
            figures={"giants": Plot(lambda ax: ax.hist(mass), "The masses")},
            data={"count": count, "quartiles": mass.quantile([0.25, 0.75])},
        )


class Broken(Analysis):
    name = "broken"
    order = 1

    how: str

    def run(self, study):
        return {
            "raises": lambda: 1 / 0,
            "refuses": lambda: study.fit.predict(pd.DataFrame({"a": [1]})),
            "returns nothing": lambda: None,
            "bad data": lambda: AnalysisResult(data={"fit": study.fit}),
            "bad name": lambda: AnalysisResult(tables={"../up": pd.DataFrame()}),
            "bad sentence": lambda: AnalysisResult(findings={"Why?": (1 / n for n in [0])}),
            "bad file": lambda: AnalysisResult(files={"mine.txt": lambda path: 1 / 0}),
        }[self.how]()


class Cloglog(kinreg.Family):
    name = "cloglog"
    outcome = "binary"
    scale = "complementary log-log"

    def log_probabilities(self, eta):
        rate = np.exp(np.clip(eta, -300, 300))
        return np.concatenate([-rate, np.log(-np.expm1(-rate))])


@pytest.fixture(autouse=True)
def installed(monkeypatch):
    found: Registry = registry()
    monkeypatch.setattr(found, "_claims", dict(found._claims))
    for plugin in (Giants, Broken, Cloglog):
        kinreg.register(plugin)


def run(**settings):
    return kinreg.run(kinreg.Settings(**QUICK | settings))


@pytest.mark.slow
def test_a_table_a_sentence_and_a_figure_reach_every_output(tmp_path):
    class Undrawable(Analysis):
        name = "undrawable"

        def run(self, study):
            return AnalysisResult(figures={"nothing": Plot(lambda ax: 1 / 0, "Nothing")})

    study = run(giants={"above": 10.8}, undrawable=Undrawable(), out=tmp_path, compute={"cores": 2})
    count = (study.sample.table["log_mass"] > 10.8).sum()
    results = json.loads((tmp_path / "results.json").read_bytes())
    assert results["giants"]["count"] == study.giants.data["count"] == count
    assert f"There are {count} <giants>." in results["findings"]
    assert results["settings"]["giants"] == {"enabled": True, "above": 10.8}
    assert {"tables/giants_cuts.csv", "tables/cuts.csv", "figures/giants.pdf"} < set(
        results["files"]
    )
    page = (tmp_path / "report.html").read_text("utf-8")
    for part in (f"{count} &lt;giants&gt;", "table-giants_cuts", "figure-giants", "of Counting"):
        assert part in page
    assert "could not be drawn. ZeroDivisionError" in page
    assert set(results) - set(installed_analyses()) <= {*RESERVED_NAMES, "check", "undrawable"}


def test_one_that_is_only_installed_leaves_no_trace():
    study = run()
    assert study.giants is None
    assert "giants" not in study.settings.to_toml() + json.dumps(list(study.to_dict()))
    assert "above" in study_schema()["$defs"]["Giants"]["properties"]


@pytest.mark.parametrize(
    "how",
    ["raises", "refuses", "returns nothing", "bad data", "bad name", "bad sentence", "bad file"],
)
def test_a_failure_is_reported_and_costs_the_others_nothing(tmp_path, how):
    run(broken={"how": how}, giants={}, report=OFF, out=tmp_path)
    results = json.loads((tmp_path / "results.json").read_bytes())
    assert list(results["failed"]) == ["broken"]
    assert results["findings"][-1].startswith("Failed: broken.")
    assert results["giants"]["count"] > 0


def test_a_mistake_is_raised_once_the_other_results_are_written(tmp_path):
    with pytest.raises(kinreg.KinregError, match=r"\[checks\].*log_mas.*other results"):
        run(checks={"by": ["log_mas"]}, giants={}, report=OFF, out=tmp_path)
    assert json.loads((tmp_path / "results.json").read_bytes())["giants"]["count"] > 0


def test_a_name_that_the_study_uses_is_refused():
    assert set(kinreg.Settings.model_fields) <= RESERVED_NAMES
    with pytest.raises(kinreg.KinregError, match="cannot be named 'search'"):

        class Clash(Giants):
            name = "search"


def test_study_and_report_name_no_analysis():
    names = "|".join(set(installed_analyses()) - {"selection", "prediction"})
    root = Path(kinreg.__file__).parent
    for path in (*root.glob("study/*.py"), *root.glob("report/*.py")):
        code = re.sub(r'""".*?"""', "", path.read_text("utf-8"), flags=re.S)
        assert not re.search(rf"\b({names})\b", code), path


@pytest.mark.slow
def test_an_outside_family_runs_a_default_study_in_its_own_words():
    settings = kinreg.Settings(
        survey={"name": "simulated", "n": 500},
        search={"predictors": ["log_mass", "log_sfr"]},
        model={"family": "cloglog"},
        added_value={"simulations": 20},
        critical_mass={"simulations": 39, "breaks": 2},
        averaging={"members": 4},
    )
    study = kinreg.run(settings)
    assert not study.failed
    assert {"added_value", "checks", "straight_line", "critical_mass"} <= set(study.results)
    text = " ".join(study.findings)
    assert "complementary log-log of being slow" in text
    assert "log odds" not in text
