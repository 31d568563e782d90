"""Finding and compiling, on a mock CmdStan whose makefile only copies the source."""

import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from kinreg import KinregError
from kinreg_stan.compilation import executable
from kinreg_stan.installation import find_cmdstan

BUILD = "@echo built >> builds; sleep 1; cp $< $@"


def mock_cmdstan(folder, version="2.39.0", recipe=BUILD):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "makefile").write_text(f"CMDSTAN_VERSION := {version}\n%: %.stan\n\t{recipe}\n")
    return folder.resolve()


@pytest.fixture(autouse=True)
def bare_machine(tmp_path, monkeypatch):
    for name in ("CMDSTAN", "CONDA_PREFIX", "CXX"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("KINREG_CACHE_DIR", str(tmp_path / "my cache"))
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "python"))


def test_each_place_outranks_the_one_before(tmp_path, monkeypatch):
    with pytest.raises(KinregError, match="conda install -c conda-forge cmdstan"):
        find_cmdstan()
    mock_cmdstan(tmp_path / "home/.cmdstan/cmdstan-2.9.0", "2.9.0")  # too old to count
    monkeypatch.setenv("CONDA_PREFIX", str(tmp_path / "conda"))
    for place in [
        "python/cmdstan/bin/cmdstan",
        "conda/bin/cmdstan",
        "home/.cmdstan/cmdstan-2.39.0",
    ]:
        assert mock_cmdstan(tmp_path / place) == find_cmdstan().folder
    monkeypatch.setenv("CMDSTAN", str(mock_cmdstan(tmp_path / "variable")))
    assert find_cmdstan().folder.name == "variable"
    assert find_cmdstan(mock_cmdstan(tmp_path / "setting")).folder.name == "setting"


def test_a_wrong_folder_is_not_silently_replaced(tmp_path, monkeypatch):
    mock_cmdstan(tmp_path / "python/bin/cmdstan")
    monkeypatch.setenv("CMDSTAN", str(tmp_path / "typo"))
    with pytest.raises(KinregError, match=r"typo, from CMDSTAN, holds no CmdStan 2\.37"):
        find_cmdstan()


def test_condas_compiler_is_used_without_activation(tmp_path):
    folder = mock_cmdstan(tmp_path / "conda/bin/cmdstan", recipe="@echo $(CXX) > $@")
    (tmp_path / "conda/conda-meta").mkdir()
    (tmp_path / "conda/bin/x86_64-conda-linux-gnu-g++").touch()
    assert executable(find_cmdstan(folder)).read_text() == "x86_64-conda-linux-gnu-g++\n"


@pytest.mark.slow
def test_parallel_workers_build_once_and_a_new_version_builds_again(tmp_path):
    folder = mock_cmdstan(tmp_path / "cmdstan")
    with ProcessPoolExecutor(3, get_context("spawn")) as pool:
        (program,) = set(pool.map(executable, [find_cmdstan(folder)] * 3))
    assert program.is_relative_to(tmp_path / "my cache")
    assert "bernoulli_logit_glm" in program.read_text()
    assert (folder / "builds").read_text() == "built\n"
    assert executable(find_cmdstan(mock_cmdstan(folder, "2.40.0", "@cp $< $@"))) != program


def test_a_failed_build_is_explained_and_not_kept(tmp_path):
    folder = mock_cmdstan(tmp_path / "cmdstan", recipe="@touch $@; echo no compiler >&2; false")
    for _ in range(2):
        with pytest.raises(KinregError, match=r"could not compile(.|\n)*no compiler"):
            executable(find_cmdstan(folder))


def test_an_unusable_cache_names_the_remedy(tmp_path):
    (tmp_path / "my cache").touch()
    with pytest.raises(KinregError, match="KINREG_CACHE_DIR"):
        executable(find_cmdstan(mock_cmdstan(tmp_path / "cmdstan")))
