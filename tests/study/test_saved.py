"""Opening a folder of results, from this release and from the first."""

import json
import shutil
import tomllib
from pathlib import Path

import pandas as pd
import pytest

import kinreg
from kinreg.settings import merge
from kinreg.study.saved import load_study

RELEASED = Path(__file__).parent / "version1" / "results"


def test_a_released_folder_opens_whole(monkeypatch):
    monkeypatch.setenv("KINREG_SEED", "9")
    saved, written = load_study(RELEASED), json.loads((RELEASED / "results.json").read_bytes())
    assert written.items() <= saved.results.items()
    assert saved.findings == written["findings"]
    settings = saved.settings.to_dict()
    assert merge(settings, tomllib.loads((RELEASED / "settings.toml").read_text())) == settings
    means = [row["mean"] for row in written["model"]["coefficients"]]
    assert saved.model.summary()["mean"].tolist() == pytest.approx(means, rel=1e-5)
    assert set(saved.models) == {"model", "averaged"}
    assert len(saved.predictions["volume"]) == 40
    for name, table in saved.tables().items():
        expected = pd.read_csv(RELEASED / "tables" / f"{name}.csv")
        assert (list(table), len(table)) == (list(expected), len(expected))


@pytest.mark.slow
def test_the_released_settings_run_and_keep_every_key_and_file(tmp_path):
    def keys(value, path=()):
        if isinstance(value, dict):
            return {
                k for key, part in value.items() for k in {(*path, key)} | keys(part, (*path, key))
            }
        return set()

    old = load_study(RELEASED)
    study = kinreg.run(old.settings.model_copy(update={"out": tmp_path}))
    new = load_study(tmp_path)
    assert keys(old.results) - keys(
        {"model": {"diagnostics": old.results["model"]["diagnostics"]}}
    ) <= keys(new.results)
    assert set(old.files) <= set(new.files)
    assert (new.findings, set(new.tables())) == (study.findings, set(study.tables()))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: "[]", "not written by a kinreg study"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 99'), "Upgrade"),
        (lambda text: text.replace('"findings"', '"findingz"'), "lacks findings"),
    ],
)
def test_a_folder_that_cannot_be_opened_says_why(tmp_path, change, message):
    with pytest.raises(kinreg.KinregError, match="finished study"):
        load_study(tmp_path)
    (tmp_path / "results.json").write_text(change((RELEASED / "results.json").read_text("utf-8")))
    with pytest.raises(kinreg.KinregError, match=message):
        load_study(tmp_path)


def test_a_missing_file_is_named(tmp_path):
    shutil.copy(RELEASED / "results.json", tmp_path)
    with pytest.raises(kinreg.KinregError, match=r"model\.kinreg is missing"):
        _ = load_study(tmp_path).model
