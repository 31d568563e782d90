"""No fault damages earlier results, and no output replaces an input."""

import errno
import json
import shutil
import subprocess
import sys

import pytest

from kinreg import KinregError
from kinreg.study.folder import ResultsFolder, files_in


def write(folder, files, inputs=(), fail=None):
    with ResultsFolder(folder, inputs) as results, results.staged([]) as stage:
        for name, text in files.items():
            (stage / name).parent.mkdir(exist_ok=True)
            (stage / name).write_text(text)
        if fail:
            raise fail
        (stage / "results.json").write_text(json.dumps({"files": [*files, "results.json"]}))


def contents(folder):
    names = (name for name in files_in(folder) if not name.startswith((".kinreg", "earlier")))
    return {name: (folder / name).read_text() for name in names}


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "out", {"report.html": "first", "tables/lasso.csv": "first"})
    return tmp_path / "out"


def test_a_second_run_keeps_the_first_whole_and_the_users_files_alone(folder):
    first = contents(folder)
    (folder / "tables/mine.csv").write_text("mine")
    write(folder, {"report.html": "second"})
    write(folder, {"report.html": "third"})
    assert contents(folder / "earlier/1") == first
    assert (folder / "earlier/2/report.html").read_text() == "second"
    assert set(contents(folder)) == {"report.html", "results.json", "tables/mine.csv"}


def test_a_full_disk_changes_nothing(folder):
    before = contents(folder)
    with pytest.raises(KinregError, match="No space left"):
        write(folder, {"report.html": "second"}, fail=OSError(errno.ENOSPC, "No space left"))
    assert contents(folder) == before


KILLED = """
import os, pathlib, sys
from tests.study.test_folder import write

def die_in_time(event, arguments):
    if event in ("os.rename", "os.remove", "shutil.copyfile") and next(steps, 1) == 0:
        os.kill(os.getpid(), 9)

for folder in map(pathlib.Path, sys.argv[1:]):
    if not os.fork():
        steps = iter(range(int(folder.name), -1, -1))
        sys.addaudithook(die_in_time)
        write(folder, {"report.html": "second", "model.kinreg": "second"})
        os._exit(0)
    assert os.waitstatus_to_exitcode(os.wait()[1]) == -9
"""


def test_a_kill_at_any_step_leaves_the_first_run_whole(folder, tmp_path, pytestconfig):
    first = contents(folder)
    copies = [shutil.copytree(folder, tmp_path / str(step)) for step in range(9)]
    subprocess.run([sys.executable, "-c", KILLED, *copies], cwd=pytestconfig.rootpath, check=True)
    for killed in copies:
        assert first in (contents(killed), contents(killed / "earlier/1"))
        assert contents(killed) == first or "results.json" not in contents(killed)
        write(killed, {"report.html": "third"})
        assert (killed / "report.html").read_text() == "third"


def test_two_runs_at_once_are_refused(folder):
    with ResultsFolder(folder, []), pytest.raises(KinregError, match="Another run"):
        write(folder, {"report.html": "second"})


def test_a_folder_that_cannot_be_made_is_refused_at_the_start(folder):
    with pytest.raises(KinregError, match=r"Cannot write to .*report\.html"):
        ResultsFolder(folder / "report.html" / "out", []).__enter__()


def test_an_input_is_neither_overwritten_nor_tidied_away(folder):
    source = folder / "tables/lasso.csv"
    with pytest.raises(KinregError, match="overwrite the input"):
        write(folder, {"tables/lasso.csv": "second"}, inputs=[source])
    write(folder, {"report.html": "second"}, inputs=[source])
    assert source.read_text() == "first"


def test_a_foreign_index_cannot_reach_outside_the_folder(folder, tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    (folder / "results.json").write_text('{"files": ["../thesis.tex"]}')
    write(folder, {"report.html": "second"})
    assert (tmp_path / "thesis.tex").read_text() == "mine"


def test_an_identical_rerun_adds_nothing_to_earlier(folder):
    before = contents(folder)
    write(folder, {"report.html": "first", "tables/lasso.csv": "first"})
    assert contents(folder) == before
    assert not (folder / "earlier").exists()
    (folder / "report.html").write_text("edit!")  # of the same size
    write(folder, {"report.html": "first", "tables/lasso.csv": "first"})
    assert (folder / "earlier/1/report.html").read_text() == "edit!"
