"""Whole processes, from start to exit. This module stays small, to add nothing to their peak."""

import os
import platform
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.timing import DATA, NINE, process, row, seconds, sized

SEARCH = f"""
import kinreg, pandas
table = pandas.read_csv({str(DATA / "reference" / "sami_sample.csv")!r})
kinreg.search(table, predictors={NINE[: sized(9, 2)]})
"""
CATALOGUE = """
import sys, kinreg, pathlib
rows, columns = int(sys.argv[2]), ["id", "log_mass", "log_sfr", "log_re", "ellipticity"]
piece = kinreg.load_survey("simulated", n=min(rows, 1_000_000)).table[columns].round(5)
kinreg.tables.write_chunks([piece] * (rows // len(piece)), pathlib.Path(sys.argv[1]))
"""


def report(name, *arguments, repeats=1, **environment):
    """The quickest of `repeats`, since the first may still have code to compile."""
    took, memory = min(process(*arguments, **environment) for _ in range(sized(repeats, 1)))
    row(f"{name}, whole process", seconds(took), memory)


def start():
    report("`import kinreg`", "-c", "import kinreg", repeats=3)
    report("`kinreg --help`", "-m", "kinreg", "--help", repeats=3)


def first_search():
    with TemporaryDirectory() as empty:
        for name in ("the first 512-subset search after install", "the same once compiled"):
            report(name, "-c", SEARCH, NUMBA_CACHE_DIR=empty)


def demo():
    with TemporaryDirectory() as folder:
        report("`kinreg demo`", "-m", "kinreg", "demo", f"--out={folder}", repeats=2)


def files():
    for rows, kind, repeats in [
        (1000, "csv", 3),
        (2_000_000, "csv", 1),
        (20_000_000, "parquet", 1),
    ]:
        with TemporaryDirectory() as folder:
            source, out = Path(folder, f"in.{kind}"), f"--out={folder}/out.{kind}"
            process("-c", CATALOGUE, source, sized(rows, 1000))
            name = f"`kinreg predict`, {rows:,} rows of {kind}"
            report(name, "-m", "kinreg", "predict", source, out, repeats=repeats)


def machine():
    cpu = Path("/proc/cpuinfo")
    lines = cpu.read_text().splitlines() if cpu.exists() else []
    model = next((line.partition(":")[2].strip() for line in lines if "model name" in line), "")
    found = []
    for name in [
        "numba",
        "numpy",
        "cmdstanpy",
        "arviz-stats",
        "pymc",
        "nutpie",
        "bambi",
        "kulprit",
        "statsmodels",
    ]:
        with suppress(PackageNotFoundError):
            found.append(f"{name} {version(name)}")
    print(
        f"{os.cpu_count()} cores of {model or platform.processor()}, {platform.system()}, "
        f"Python {platform.python_version()}; {', '.join(found)}."
    )
