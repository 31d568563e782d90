"""Compiled code is cached even from a read-only install, and the cache changes no digit."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import kinreg
import kinreg_native

SCRIPT = """
import hashlib, kinreg

table = kinreg.classify(kinreg.load_survey("simulated"))
fit = kinreg.fit(table, predictors=["log_mass", "log_sfr", "log_re", "round"])
for values in (fit.posterior.draws, fit.score().pointwise, fit.fraction(table).draws):
    print(hashlib.sha256(values.tobytes()).hexdigest())
"""


@pytest.mark.slow
def test_the_first_run_from_a_read_only_install_is_repeated_exactly(tmp_path):
    for package in (kinreg, kinreg_native):
        copy = tmp_path / "site" / package.__name__
        shutil.copytree(Path(package.__file__).parent, copy, ignore=lambda *_: ["__pycache__"])
        # Permissions do not stop root, but a file where the cache's folder would go does.
        for folder in [path.parent for path in copy.rglob("__init__.py")]:
            (folder / "__pycache__").touch()
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"}
    environment |= {"PYTHONPATH": str(tmp_path / "site"), "XDG_CACHE_HOME": str(tmp_path / "cache")}

    def run():
        command = [sys.executable, "-c", SCRIPT]
        digests = subprocess.check_output(command, cwd=tmp_path, env=environment)
        return digests, {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nbc")}

    compiling, cached = run(), run()
    assert compiling == cached
    assert cached[1]
    assert all(path.is_relative_to(tmp_path / "cache") for path in cached[1])
