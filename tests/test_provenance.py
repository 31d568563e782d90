"""A plugin's fingerprint follows its settings, its code and its package's version."""

import os
import subprocess
import sys

from kinreg.provenance import fingerprint

NOTEBOOK = """
import kinreg
PENALTY = 2

def penalty(fit, floor=0):
    return sum(PENALTY for name in fit.columns if name not in {"a", "b", "c"})

class Size(kinreg.Scorer):
    name = "size"
    higher_is_better = False
    weight: float = 1.0

    def score(self, fit):
        return kinreg.Score(self.weight * penalty(fit))
"""
REPORT = """
from kinreg.provenance import fingerprint, versions
from sizes import Size
print(fingerprint(Size()), versions().get("kinreg-sizes"))
"""


def in_notebook(source, **settings):
    cell = {"__name__": "__main__"}
    exec(source, cell)
    return fingerprint(cell["Size"](**settings))


def test_every_edit_in_a_notebook_counts_and_a_rerun_does_not():
    edits = [
        ("PENALTY = 2", "PENALTY = 3"),
        ("floor=0", "floor=1"),
        ("not in", "in"),
        ('"c"', '"d"'),
        ("= False", "= True"),
        ("weight *", "weight +"),
    ]
    found = {in_notebook(NOTEBOOK.replace(*edit)) for edit in edits}
    found |= {in_notebook(NOTEBOOK), in_notebook(NOTEBOOK, weight=2)}
    assert len(found) == len(edits) + 2
    assert in_notebook(f"unrelated = 1\n{NOTEBOOK}") == in_notebook(NOTEBOOK)


def test_a_package_is_listed_and_its_upgrade_or_edit_counts(tmp_path):
    package, record = tmp_path / "sizes", tmp_path / "kinreg_sizes-1.dist-info"
    package.mkdir()
    record.mkdir()
    (package / "__init__.py").write_text(NOTEBOOK)
    (record / "entry_points.txt").write_text("[kinreg]\nsizes = sizes\n")

    def report(version, helper):
        (record / "METADATA").write_text(f"Name: kinreg-sizes\nVersion: {version}\n")
        (package / "helper.py").write_text(helper)
        command = [sys.executable, "-c", REPORT]
        environment = os.environ | {"PYTHONHASHSEED": "random"}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    first = report("1.0", "x = 1")
    assert first[1] == "1.0"
    assert report("1.0", "x = 1") == first
    assert len({first[0], report("1.1", "x = 1")[0], report("1.0", "x = 2")[0]}) == 3
