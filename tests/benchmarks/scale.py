"""Start-up, size and memory, each measured in a fresh process."""

import os
import platform
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from tests.benchmarks.timing import header, process, row, seconds


def job(*arguments, **environment):
    """The job's own seconds, its process's peak megabytes, and the whole process's seconds."""
    whole, peak, printed = process("-m", "tests.benchmarks.jobs", *arguments, **environment)
    return [float(word) for word in printed.split()], peak, whole


def command(*arguments, repeats=1):
    runs = sorted(process("-m", "kinreg", *arguments)[:2] for _ in range(repeats))
    return runs[repeats // 2]


def targets():
    def report(name, took, peak, target):
        row(name, seconds(took), f"{peak:,.0f} MB", target)

    def report_job(name, target, *arguments):
        (took,), peak, _ = job(*arguments)
        report(name, took, peak, target)

    header("job", "time", "peak memory", "target")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        report("`import kinreg`, whole process", *process("-c", "import kinreg")[:2], "0.5 s")
        report("`kinreg --help`", *command("--help", repeats=3), "0.5 s")
        _, peak, whole = job("sami_search", NUMBA_CACHE_DIR=str(folder / "numba"))
        report("first 512-subset search after install, whole process", whole, peak, "20 s")
        job("sami_search")
        _, peak, whole = job("sami_search")
        report("the same once compiled, whole process", whole, peak, "1 GB")
        report("`kinreg demo`", *command("demo", f"--out={folder}", repeats=3), "20 s")
        report_job("a SAMI study with all five analyses", "120 s", "analyses")
        report_job("2^16 subsets, 1,500 galaxies", "360 s, 1 GB", "search", 1500, 16)
        report_job("one fit with LOO, 1,000,000 galaxies", "30 s, 2 GB", "fit", 1_000_000)
        report_job("`predict`, 1,000,000 galaxies", "1 GB", "predict", 1_000_000)
        for rows, kind, target in [
            (1000, "csv", "2 s"),
            (20_000_000, "parquet", "1 GB"),
            (20_000_000, "csv", "1 GB"),
        ]:
            source, out = folder / f"in.{kind}", f"--out={folder}/out.{kind}"
            job("write_catalogue", source, rows)
            measured = command("predict", source, out, repeats=3 if rows == 1000 else 1)
            report(f"`kinreg predict`, {rows:,} rows of {kind}, whole process", *measured, target)


def width():
    sizes = [(200, 3), (200, 10), (2000, 7), (2000, 10), (20_000, 7), (200_000, 7)]
    header("search: galaxies", "subsets", "rare class", "balanced", "four classes")
    for rows, predictors in sizes:
        times = (
            job("search", rows, predictors, kind)[0][0] for kind in ("rare", "balanced", "four")
        )
        row(f"{rows:,}", f"{2**predictors:,}", *map(seconds, times))
    print()
    header("galaxies", "classes", "fit with LOO", "predict", "fraction", "check", "LASSO")
    for kind in ("rare", "four"):
        for rows in (1000, 100_000, 1_000_000):
            times = [seconds(took) for took in job("features", rows, kind)[0]]
            row(f"{rows:,}", kind, *[*times, "–"][:5])


def machine():
    cpu = Path("/proc/cpuinfo")
    lines = cpu.read_text().splitlines() if cpu.exists() else []
    model = next((line.partition(":")[2].strip() for line in lines if "model name" in line), "")
    packages = ("numba", "numpy", "cmdstanpy", "arviz", "pymc", "nutpie", "bambi", "kulprit")
    print(
        f"{os.cpu_count()} cores of {model or platform.processor()}, {platform.system()}, "
        f"Python {platform.python_version()}; "
        + ", ".join(f"{name} {version(name)}" for name in (*packages, "statsmodels"))
        + "."
    )


if __name__ == "__main__":
    globals()[sys.argv[1]]()
