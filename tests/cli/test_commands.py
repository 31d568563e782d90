"""The command line."""

import io
import json
import logging
import os
import subprocess
import sys
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

import kinreg
from kinreg import cli
from tests.archives import serving


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """The command, run in this interpreter and in a folder of its own."""
    log = logging.getLogger("kinreg")
    level = log.level
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KINREG_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(cli, "signal", Mock())  # which would outlast the test, as would these
    monkeypatch.setattr(cli, "atexit", Mock())
    monkeypatch.setattr(cli, "gc", Mock())

    def call(*arguments, ok=True):
        monkeypatch.setattr(sys, "argv", ["kinreg", *map(str, arguments)])
        monkeypatch.setattr(log, "handlers", [])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        (stdout, stderr), status = capsys.readouterr(), stop.value.code
        stderr += status if isinstance(status, str) else ""  # as the interpreter prints it
        assert (status == 0) == ok, stderr
        return subprocess.CompletedProcess(arguments, status, stdout, stderr)

    yield call
    log.setLevel(level)


@pytest.fixture
def process(tmp_path):
    """The command as a whole process."""

    def call(*arguments, ok=True, **environment):
        done = subprocess.run(
            [sys.executable, "-m", "kinreg", *arguments],
            cwd=tmp_path,
            env=os.environ | environment,
            capture_output=True,
            text=True,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == (0 if ok else 1), done.stderr
        return done

    return call


def results(folder):
    return json.loads((folder / "results.json").read_text())


@pytest.mark.slow
def test_the_demo_runs_every_step_and_ends_with_findings_and_the_report(process, tmp_path):
    done = process("demo")
    printed = done.stdout
    assert "could not be drawn" not in done.stderr
    found = results(tmp_path / "kinreg-demo")
    assert printed.splitlines()[-1] == f"Report: {tmp_path / 'kinreg-demo/report.html'}"
    assert all(finding in " ".join(printed.split()) for finding in found["findings"])
    assert (found["simulated"], found["skipped"]) == (True, {})
    assert {"log_mass", "round"} <= set(found["model"]["predictors"])
    assert all((tmp_path / "kinreg-demo" / name).stat().st_size for name in found["files"])


@pytest.mark.slow
def test_the_papers_study_goes_from_sami_to_manga_and_xgass(command, shared, tmp_path):
    data = shared / "data"
    paths = {
        "survey.path": data / "sami",
        "survey.sfr_table": data / "sami/sfr.csv",
        "validation.manga.survey.path": data / "manga/manga.Pipe3D-v2_1_2.fits",
        "prediction.sdss.survey.path": data / "sdss/xGASS_representative_sample.fits",
    }
    command("init")
    changes = paths | {"added_value.simulations": 0, "compute.cores": 1}
    command("run", "study.toml", *(f"--set={key}={value}" for key, value in changes.items()))
    found = results(tmp_path / "kinreg-results")
    assert {3068, 1833, 1748, 1486} <= {cut["remaining"] for cut in found["sample"]["cuts"]}
    assert found["sample"]["classes"] == {"fast": 1398, "slow": 88}
    assert (found["search"]["subsets"], found["wider_search"]["subsets"]) == (128, 512)
    assert found["model"]["predictors"] == ["log_mass", "log_sfr", "log_re", "round"]
    assert (list(found["validation"]), list(found["prediction"])) == (["manga"], ["sdss"])
    assert found["added_value"]["verdict"] is False


@pytest.mark.slow
def test_the_papers_study_runs_on_fetched_tables_alone(command, tmp_path):
    with serving() as archive:
        for survey, settings in archive.settings.items():
            command("fetch", survey, *(f"--set={key}={value}" for key, value in settings.items()))
    command("init")
    command("run", "study.toml", "--set=added_value.simulations=0", "--set=report.enabled=false")
    found = results(tmp_path / "kinreg-results")
    assert found["skipped"] == {}
    assert found["sample"]["conventions"]["sfr_kind"] == "halpha_re"
    for result in (found["validation"]["manga"], found["prediction"]["sdss"]):
        assert result["used"] > 100
        assert any("Accepted" in sentence for sentence in result["assumptions"])


def test_init_keeps_an_existing_file_and_its_study_says_how_to_get_sami(command, process):
    command("init", "mine.toml")
    assert "already exists" in process("init", "mine.toml", ok=False).stderr
    assert "kinreg fetch sami" in command("run", "mine.toml", ok=False).stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"slow": 1}, "only one class"),
        ({"log_sfr": -999}, "No rows are left"),
        ({"noise": "loud"}, "'noise' is constant"),
        ({"noise": 3}, "'noise' is constant"),
        ({"noise": None}, "noise"),
    ],
)
def test_bad_data_gives_one_clear_line(command, galaxies, tmp_path, change, message):
    galaxies.assign(**change).dropna(axis=1).to_csv(tmp_path / "mine.csv", index=False)
    (tmp_path / "study.toml").write_text(
        'survey = {name = "table", path = "mine.csv"}\nmodel.outcome = "slow"\n'
        'search.predictors = ["log_sfr", "noise"]'
    )
    error = command("run", "study.toml", ok=False).stderr
    assert error.startswith("Error: ")
    assert message in error


def test_predict_maps_columns_converts_and_keeps_every_row(command, tmp_path):
    standard = pd.DataFrame(
        {"log_mass": [11.3, np.nan, 9.0], "log_sfr": -1.0, "log_re": 0.7, "ellipticity": 0.1}
    )
    mine = standard.assign(
        id=["007", "12345678901234567890", "c"],
        MSTAR=10**standard.log_mass / 0.61,
        log_sfr=standard.log_sfr - np.log10(0.63),
    )
    mine.drop(columns="log_mass").to_csv(tmp_path / "mine.csv", index=False)
    described = ["--set=imf=salpeter", "--set=columns.log_mass.scale=linear"]
    done = command("predict", "mine.csv", "--column=log_mass=MSTAR", *described)
    table = pd.read_csv(io.StringIO(done.stdout), dtype={"id": str})
    assert list(table["id"]) == list(mine["id"])
    expected = kinreg.load_model("sami-dr3").predict(standard)["p_slow"]
    np.testing.assert_allclose(table["p_slow"], expected, rtol=1e-4)
    assert "salpeter" in done.stderr.lower()


def test_predict_is_told_how_to_read_a_file(command, tmp_path):
    (tmp_path / "two.txt").write_text("a b\n1 2\n3 4\n\nm s r e\n11.3 -1 0.7 0.1\n")
    assert "several tables" in command("predict", "two.txt", ok=False).stderr
    names = "--names=log_mass,log_sfr,log_re,ellipticity"
    printed = command("predict", "two.txt", "--sheet=1", names, "--format=whitespace").stdout
    assert printed.splitlines()[1].startswith("11.3,-1,0.7,0.1,0.")


@pytest.mark.slow
def test_an_ascii_terminal_gets_words_for_symbols(process):
    printed = process("plugins", "table", PYTHONIOENCODING="ascii").stdout
    assert printed.isascii()
    assert "lambda" in printed


def test_predict_takes_many_files_and_never_overwrites_one(command, tmp_path):
    table = kinreg.load_survey("simulated", n=20).table
    for name in ("a.csv", "b.fits"):
        kinreg.write_table(table, tmp_path / name)
    command("predict", "a.csv", "b.fits", "--out=found")
    a, b = (pd.read_csv(tmp_path / f"found/{name}.predicted.csv") for name in "ab")
    np.testing.assert_allclose(a["p_slow"], b["p_slow"], rtol=1e-6)
    assert "overwrite" in command("predict", "a.csv", "--out=a.csv", ok=False).stderr


@pytest.mark.slow
def test_plugins_lists_settings_and_why_one_failed(command, process, tmp_path):
    package = tmp_path / "site/broken-1.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[kinreg]\nbroken = no_such_module\n")
    listed = process("plugins", PYTHONPATH=os.pathsep.join([str(package.parent), *sys.path])).stdout
    assert all(
        word in listed for word in ("native", "sfr_table", "No module named 'no_such_module'")
    )
    assert "folds (10)" in command("plugins", "kfold").stdout


def test_the_schema_covers_plugins_and_the_version_is_printed(command):
    assert "machine_learning" in json.loads(command("schema").stdout)["properties"]
    assert command("--version").stdout.strip() == kinreg.__version__


def test_importing_kinreg_and_asking_for_help_load_nothing_heavy():
    code = "import sys, kinreg, kinreg.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "kinreg.cli" in loaded.split()
    assert not {"numpy", "pandas", "numba", "pydantic", "matplotlib"} & set(loaded.split())
