"""Settings from a file, the environment, assignments and Python."""

import json
import pickle
import tomllib
from pathlib import Path

import pytest

import kinreg
from kinreg import KinregError, Settings
from kinreg.registry import create
from kinreg.settings import merge, study_schema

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


def test_a_bad_variable_is_blamed_and_a_good_one_is_not(file, monkeypatch):
    monkeypatch.setenv("KINREG_SEED", "3")
    with pytest.raises(KinregError, match=r"^\S*study\.toml: lasso"):
        Settings.from_file(file, ["lasso.folds=1"])
    for variable in ("KINREG_SEARCH__PREDICTORS", "KINREG_LASSO__FOLDS", "KINREG_BACKEND__DRAWZ"):
        with monkeypatch.context() as patch:
            patch.setenv(variable, "log_mass,round")
            for build in (lambda: Settings.from_file(file), lambda: Settings(survey="simulated")):
                if variable.startswith("KINREG_BACKEND"):
                    patch.setenv("KINREG_BACKEND", "native")
                with pytest.raises(KinregError, match=f"^The environment variable .*{variable}"):
                    build()


def test_a_variable_for_a_name_and_one_for_its_setting_both_count(file, monkeypatch):
    monkeypatch.setenv("KINREG_SURVEY__N", "500")
    monkeypatch.setenv("KINREG_SURVEY", "simulated")
    assert Settings.from_file(file).survey.n == 500
    assert Settings.from_file(file, ["survey=simulated", "survey.seed=2"]).survey.n == 1500


def test_an_analysis_is_on_by_default_or_by_its_table():
    settings = Settings(survey="simulated", averaging={}, lasso={"enabled": False})
    running = {analysis.key for analysis in settings.analyses}
    assert {"averaging", "added_value", "checks"} <= running
    assert not {"lasso", "robustness"} & running
    assert (settings.robustness.enabled, settings.validation) == (False, {})
    assert pickle.loads(pickle.dumps(settings)).to_dict() == settings.to_dict()


def test_paths_inside_an_analysis_start_at_the_file(file):
    target = '[prediction.mine]\nsurvey = { name = "table", path = "b.dat", readme = "ReadMe" }'
    file.write_text(f"{FILE}\n{target}")
    (analysis,) = Settings.from_file(file).prediction.values()
    assert (analysis.key, analysis.survey.path) == ("prediction.mine", file.parent / "b.dat")
    assert analysis.survey.readme == file.parent / "ReadMe"


@pytest.fixture(scope="module")
def schema_errors(need):
    need("jsonschema")
    from jsonschema import Draft202012Validator

    schema = json.loads(json.dumps(study_schema()))
    Draft202012Validator.check_schema(schema)
    return lambda text: list(Draft202012Validator(schema).iter_errors(tomllib.loads(text)))


def test_the_schema_accepts_real_study_files(schema_errors):
    files = [*Path(kinreg.__file__).parent.rglob("*.toml"), *Path(__file__).parent.rglob("*.toml")]
    assert len(files) >= 4
    shorthands = 'where = "a > 1"\nsurvey = { name = "simulated", corrections = "edge_on" }'
    for text in (FILE, shorthands, *(path.read_text("utf-8") for path in files)):
        assert not schema_errors(text), text


@pytest.mark.parametrize(
    "mistake",
    [
        "sead = 1",
        'backend = "stann"',
        'backend = { name = "stan", drawz = 5 }',
        "lasso = { folds = 1 }",
        "validation.x = { optional = true }",
        'model = { family = "probbit" }',
    ],
)
def test_the_schema_refuses_what_a_study_would(schema_errors, mistake):
    assert schema_errors(f'survey = "simulated"\n{mistake}')
