"""Run the benchmark: `make bench`, or `python -m tests.benchmarks`. Run nothing else meanwhile.

Each job runs in a process of its own, and prints its rows of a section's Markdown table.
"""

import argparse
import os
import re
import subprocess
import sys
from importlib import import_module

from tests.benchmarks.timing import DATA, ROOT, SMOKE_VARIABLE, timed

PAGE = ROOT / "docs" / "performance.md"
BESIDE_PEERS = "job | kinreg | peak memory | peer | peer's time | kinreg's lead | agreement"
SECTIONS = {
    "machine": ("", {"commands": "machine"}),
    "search": (
        "512 subsets of the SAMI sample | time | against `native` | largest ELPD error",
        {"headline": "headline samplers"},
    ),
    "others": (BESIDE_PEERS, {"versus": "criteria one_model four_classes lasso predictions"}),
    "beyond": (BESIDE_PEERS, {"beyond": "spin groups smooth noisy_fit"}),
    "size": (
        "job | time | peak memory",
        {
            "sizes": "thirty category small_samples noisy_search noisy_predictions million "
            "million_four million_lasso study",
            "commands": "start first_search demo files",
        },
    ),
    "features": ("model | `fit` | LOO | `check` | `predict` | `validate`", {"features": "tenfold"}),
    "width": ("galaxies | subsets | rare class | balanced | four classes", {"sizes": "width"}),
}
"""Each section's headings, and its jobs by their module."""


def jobs_of(section):
    return {job: module for module, jobs in SECTIONS[section][1].items() for job in jobs.split()}


def run(module, job):
    """The lines that a job prints, or None if it fails."""
    command = [sys.executable, "-m", "tests.benchmarks", "--in-process", f"{module}.{job}"]
    took, done = timed(lambda: subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True))
    print(f"{job}: {'FAILED after' if done.returncode else 'took'} {took:.0f} s", file=sys.stderr)
    return None if done.returncode else done.stdout.splitlines()


def markdown(headings, lines):
    """The rows under their headings, and then any other lines as a paragraph."""
    rule = " | ".join("---" for _ in headings.split(" | "))
    rows = [f"| {headings} |", f"| {rule} |", *(line for line in lines if line.startswith("|"))]
    notes = [line for line in lines if not line.startswith("|")]
    return "\n".join("\n".join(part) + "\n" for part in (rows if headings else [], notes) if part)


def write(section, text):
    page = PAGE.read_text(encoding="utf-8")
    start, end = f"<!-- {section} -->\n", f"<!-- /{section} -->\n"
    before, _, after = re.split(f"{start}|{end}", page if start in page else page + start + end)
    PAGE.write_text(before + start + text + end + after, encoding="utf-8")


def main():
    listing = "\n".join(f"  {section}: {' '.join(jobs_of(section))}" for section in SECTIONS)
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"sections, and their jobs:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", help="sections or jobs; by default all")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--write", action="store_true", help="put whole sections in performance.md")
    mode.add_argument("--smoke", action="store_true", help="tiny sizes, to see that all runs")
    parser.add_argument("--in-process", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.in_process:
        module, job = arguments.in_process.split(".")
        return getattr(import_module(f"tests.benchmarks.{module}"), job)()
    names = set(arguments.names or SECTIONS)
    if unknown := names.difference(SECTIONS, *map(jobs_of, SECTIONS)):
        parser.error(f"there is no section or job {unknown.pop()!r}")
    if not (DATA / "reference").is_dir():
        parser.error("the benchmark needs the real catalogues: set KINREG_TEST_DATA")
    if arguments.smoke:
        os.environ[SMOKE_VARIABLE] = "1"
        print("A smoke test: the sizes are not those stated, and the figures mean nothing.\n")

    failed = []
    for section, (headings, _) in SECTIONS.items():
        jobs = jobs_of(section)
        printed = {job: run(jobs[job], job) for job in jobs if names & {section, job}}
        failed += [job for job, lines in printed.items() if lines is None]
        finished = [lines for lines in printed.values() if lines is not None]
        if finished:
            text = markdown(headings, [line for lines in finished for line in lines])
            print(text, flush=True)
            if arguments.write and len(finished) == len(jobs):
                write(section, text)
    return f"These jobs failed: {' '.join(failed)}" if failed else None


sys.exit(main())
