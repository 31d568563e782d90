"""Timing calls and whole processes, and printing what was found."""

import os
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
DATA = Path(os.environ.get("KINREG_TEST_DATA", ROOT.parent / "shared")).resolve()
NINE = ["log_mass", "log_sigma5", "log_re", "log_sfr", "redshift", "quenched", "round"]
NINE += ["log_age", "metallicity"]
FOUR = ["log_mass", "log_sfr", "log_re", "round"]
ERRORS = {"log_mass": 0.1, "log_sfr": 0.3}
SMOKE_VARIABLE = "BENCHMARK_SMOKE"


def sized(full, tiny):
    """`full`, unless this is a smoke test."""
    return tiny if os.environ.get(SMOKE_VARIABLE) else full


def timed(call):
    """Seconds taken, and the result."""
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def warm(call, repeats=5):
    """Median seconds after one call that compiles, and the last result."""
    call()
    runs = [timed(call) for _ in range(sized(repeats, 1))]
    return statistics.median(seconds for seconds, _ in runs), runs[-1][1]


def peak():
    """The most memory that this process has held so far."""
    return megabytes(resource.getrusage(resource.RUSAGE_SELF))


def megabytes(usage):
    return f"{usage.ru_maxrss / (2**20 if sys.platform == 'darwin' else 2**10):,.0f} MB"


def process(*arguments, **environment):
    """Run Python afresh: seconds and peak memory.

    A child's peak starts at its parent's size, so call this only from a small process.
    """
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        cwd=ROOT,
        env=os.environ | environment,
    ) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed:\n{output[-3000:]}")
    return time.perf_counter() - start, megabytes(usage)


def seconds(value):
    return (
        f"{value:,.0f} s" if value >= 100 else f"{value:#.3g} s" if value >= 1 else f"{value:.2g} s"
    )


def ratio(value):
    return f"{value:,.0f}×" if value >= 10 else f"{value:.2g}×"


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def beside(job, ours, memory, peer, theirs, agreement):
    row(job, seconds(ours), memory, peer, seconds(theirs), ratio(theirs / ours), agreement)
