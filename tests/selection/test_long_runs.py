"""Failed subsets, interruptions and resuming."""

import subprocess
import sys
from typing import ClassVar

import pandas as pd
import pytest

import kinreg

FOUR = ["log_mass", "log_sfr", "noise", "round"]


class Watched(kinreg.Scorer):
    """AIC that records its calls, and raises `trouble` at the subsets that hold `noise`."""

    name, higher_is_better, uses_backend = "watched", False, False
    calls: ClassVar[list] = []
    trouble: ClassVar = None

    def score(self, fit):
        if self.trouble and "noise" in fit.problem.predictors:
            raise self.trouble
        self.calls.append(fit.problem.predictors)
        return fit.score("aic")


@pytest.fixture
def run(galaxies, tmp_path, monkeypatch):
    def search(table=galaxies, trouble=None, **options):
        monkeypatch.setattr(Watched, "calls", [])
        monkeypatch.setattr(Watched, "trouble", trouble)
        options = {"checkpoint": tmp_path / "search.db"} | options
        with kinreg.limit_cores(1):
            return kinreg.search(table, predictors=FOUR, scorers=[Watched()], **options)

    return search


def test_a_failed_subset_is_reported_loses_no_other_and_is_tried_again(run, caplog):
    found = run(trouble=ZeroDivisionError("bad luck"))
    assert found.failed["error"].tolist() == ["ZeroDivisionError: bad luck"] * 8
    assert "8 of 16 subsets failed" in caplog.text
    assert {"log_mass", "log_sfr"} <= set(found.best())
    assert run().failed.empty
    assert len(Watched.calls) == 8


def test_after_ctrl_c_a_search_resumes(run):
    with pytest.raises(KeyboardInterrupt):
        run(trouble=KeyboardInterrupt(), max_size=1)
    resumed = run(max_size=1)
    assert Watched.calls == [("noise",), ("round",)]
    pd.testing.assert_frame_equal(resumed.table, run(max_size=1, checkpoint=None).table)


@pytest.mark.parametrize("change", ["seed", "prior", "value", "label", "backend"])
def test_results_of_other_data_or_settings_are_never_reused(run, galaxies, change):
    run()
    run()
    assert not Watched.calls
    run(
        **{
            "seed": {"seed": 9},
            "prior": {"prior_width": 2},
            "value": {"table": galaxies.assign(noise=[1.0, *galaxies.noise[1:]])},
            "label": {"table": galaxies.assign(slow=[1 - galaxies.slow[0], *galaxies.slow[1:]])},
            "backend": {"backend": "statsmodels"},
        }[change]
    )
    assert len(Watched.calls) == 16


KILLED = """
import os, sys, kinreg, pandas as pd

class Mortal(kinreg.Scorer):
    name = "mortal"

    def score(self, fit):
        if len(fit.problem.predictors) == int(sys.argv[1]):
            os.kill(os.getpid(), 9)
        print("scored", flush=True)
        return fit.score("elpd_loo")

with kinreg.limit_cores(1):
    predictors = ["log_mass", "log_sfr", "noise", "round"]
    table = pd.read_csv("galaxies.csv")
    found = kinreg.search(table, predictors=predictors, scorers=Mortal(), checkpoint="db")
found.table.to_csv("out")
"""


@pytest.mark.slow
def test_after_a_kill_a_search_resumes(galaxies, tmp_path):
    galaxies.to_csv(tmp_path / "galaxies.csv")
    killed, resumed = (
        subprocess.run([sys.executable, "-c", KILLED, size], cwd=tmp_path, capture_output=True)
        for size in ("3", "9")
    )
    assert (killed.returncode, resumed.returncode) == (-9, 0)
    assert resumed.stdout.count(b"scored") == 8
    whole = kinreg.search(galaxies, predictors=FOUR).table
    table = pd.read_csv(tmp_path / "out")
    assert table["mortal_diff_se"].to_numpy() == pytest.approx(whole["elpd_loo_diff_se"], abs=1e-4)


def test_a_foreign_checkpoint_is_refused_and_left_alone(run, tmp_path):
    (tmp_path / "notes.txt").write_text("my notes " * 50)
    with pytest.raises(kinreg.KinregError, match=r"notes\.txt"):
        run(checkpoint=tmp_path / "notes.txt")
    assert (tmp_path / "notes.txt").read_text() == "my notes " * 50
