"""Settings from a file, the environment, assignments and Python."""

import tomllib
from pathlib import Path

import pytest

import kinreg
from kinreg import KinregError, Settings
from kinreg.registry import create
from kinreg.study.layers import merge

FILE = """
seed = 1
[survey]
name = "table"
path = "data/mine.csv"
imf = "salpeter"
[survey.columns]
log_mass = { from = "MSTAR", scale = "linear" }
lambda_r = "LAMBDA_RE"
[backend]
name = "stan"
"""


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "project" / "study.toml"
    path.parent.mkdir()
    path.write_text(FILE)
    return path


def test_each_layer_overrides_the_one_below(file, monkeypatch):
    assert Settings.from_file(file).seed == 1
    monkeypatch.setenv("KINREG_SEED", "2")
    assert Settings.from_file(file).seed == Settings(survey="simulated").seed == 2
    assert Settings.from_file(file, ["seed=3"]).seed == 3
    assert Settings.from_file(file, ["seed=3"], seed=4).seed == 4


def test_nested_variables_reach_a_plugin_and_keep_its_other_settings(file, monkeypatch):
    monkeypatch.setenv("KINREG_SURVEY__H", "1")
    monkeypatch.setenv("KINREG_BACKEND", "pymc")
    monkeypatch.setenv("KINREG_SEARCH__PREDICTORS", '["a", "b"]')
    settings = Settings.from_file(file, ["backend.draws=500"])
    assert (settings.survey.h, settings.survey.imf) == (1, "salpeter")
    assert (settings.backend.name, settings.backend.draws) == ("pymc", 500)
    assert settings.search.predictors == ("a", "b")


def test_paths_start_at_the_file_unless_they_were_typed(file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Settings.from_file("project/study.toml").survey.path == file.parent / "data/mine.csv"
    typed = Settings.from_file("project/study.toml", ["survey.path=other.csv"])
    assert typed.survey.path == tmp_path / "other.csv"


def test_written_settings_read_back_the_same(file, tmp_path):
    settings = Settings.from_file(file, ['search.scorers=[{name="kfold", folds=3}]'])
    (tmp_path / "again.toml").write_text(settings.to_toml())
    again = Settings.from_file(tmp_path / "again.toml")
    assert again.to_dict() == settings.to_dict()
    assert again.survey.columns["log_mass"].scale == "linear"
    assert again.search.scorers[0].folds == 3


def test_a_file_saved_on_windows_reads_the_same(file, tmp_path):
    expected = Settings.from_file(file).to_dict()
    file.write_bytes(FILE.replace("\n", "\r\n").encode("utf-8-sig"))
    assert Settings.from_file(file).to_dict() == expected


def test_python_takes_names_tables_and_instances():
    survey = create(kinreg.Survey, "simulated", n=7)
    for given in (survey, {"name": "simulated", "n": 7}):
        assert Settings(survey=given, backend="statsmodels").survey.n == 7


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("sead=1", "unknown setting 'sead'. Did you mean 'seed'"),
        ("search.predictor=[]", "search: unknown setting 'predictor'. Did you mean 'predictors'"),
        ("survey.pth=x", "survey 'table'.*'pth'. Did you mean 'path'"),
        ("backend.name=stann", "Did you mean 'stan'"),
        ("survey.imf=salpter", "imf.*salpeter"),
        ("lasso.folds=1", r"study\.toml: lasso\.folds"),
        ("model.predictors=bset", "'best' or 'one-se'"),
        ("seed", "key=value"),
    ],
)
def test_mistakes_are_refused_with_the_nearest_valid_names(file, assignment, message):
    with pytest.raises(KinregError, match=message):
        Settings.from_file(file, [assignment])


@pytest.mark.parametrize(
    ("typed", "meant"), [("KINREG_SEAD", "KINREG_SEED"), ("KINREG_BACKEND_NAME", "KINREG_BACKEND")]
)
def test_a_misspelt_variable_is_refused(file, monkeypatch, typed, meant):
    monkeypatch.setenv(typed, "1")
    with pytest.raises(KinregError, match=f"Did you mean {meant}"):
        Settings.from_file(file)


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"seed = ", "not valid TOML"), ("seed = 1".encode("utf-16"), "UTF-8"), (b"", "survey")],
)
def test_an_unreadable_file_is_named(file, content, message):
    file.write_bytes(content)
    with pytest.raises(KinregError, match=rf"study\.toml.*{message}"):
        Settings.from_file(file)


def test_settings_saved_at_format_version_1_open_whole():
    saved = Path(__file__).parent / "version1" / "settings.toml"
    now = Settings.from_file(saved).to_dict()
    assert merge(now, tomllib.loads(saved.read_text("utf-8"))) == now
