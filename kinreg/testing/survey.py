"""Checks for a Survey, on the files that its settings name."""

import hashlib

import numpy as np
import pandas as pd

from kinreg.catalogue import STANDARD, Sample, measurements
from kinreg.interfaces.survey import Survey
from kinreg.testing.requirement import require


def check_has_galaxies(survey: Survey) -> None:
    """The survey gives galaxies with at least one standard measurement."""
    table = survey.load().table
    require(len(table), "it gave no galaxies")
    require(table.columns.is_unique, "two columns share a name")
    require(_measured(table), "no column has a standard name, such as log_mass or lambda_r")


def _measured(table: pd.DataFrame) -> list[str]:
    return [name for name in STANDARD if name in table and name != "id"]


def check_identifiers(survey: Survey) -> None:
    """`id`, if given, never repeats and is text, so that every digit survives."""
    if (names := survey.load().table.get("id")) is not None:
        require(pd.api.types.is_string_dtype(names.dropna()), f"id must be text, not {names.dtype}")
        require(names.dropna().is_unique, "an id repeats: keep one row for each galaxy")


def check_standard_values(survey: Survey) -> None:
    """Standard columns hold numbers in standard units, with NaN in place of sentinels and junk."""
    read = survey.read()  # not load, whose conversions would disguise a sentinel
    table = read.table if isinstance(read, Sample) else read
    for name in _measured(table):
        require(table[name].dtype.kind in "biuf", f"{name} must hold numbers")
        junk = table[name][table[name].notna() & np.isnan(measurements(table, name))]
        require(junk.empty, f"{name} holds {junk[:3].tolist()}: put NaN where nothing was measured")


def check_cuts_add_up(survey: Survey) -> None:
    """From the first cut on, every galaxy that goes is counted."""
    sample = survey.load()
    following = [*(cut.remaining + len(cut.removed) for cut in sample.history[1:]), len(sample)]
    for cut, count in zip(sample.history, following, strict=False):
        require(
            cut.remaining == count,
            f"{cut.reason!r} left {cut.remaining} galaxies, but then there are {count}. Drop rows "
            "only with Sample.keep.",
        )


def check_origin(survey: Survey) -> None:
    """The sample names the files behind it, which a study checksums, or says it is simulated."""
    sample = survey.load()
    require(sample.sources or sample.simulated, "set the Sample's sources, or simulated=True")
    for source in sample.sources:
        require(source.is_file(), f"the source {source} is not a file")


def check_repeatable(survey: Survey) -> None:
    """A second reading gives the same table, and leaves the files as they were."""
    first = survey.load()
    before = _checksums(first)
    require(first.table.equals(survey.load().table), "two readings differ: seed any random choice")
    require(_checksums(first) == before, "reading changed a source file")


def _checksums(sample: Sample) -> list[bytes]:
    return [hashlib.sha256(path.read_bytes()).digest() for path in sample.sources if path.is_file()]


CHECKS = (
    check_has_galaxies,
    check_identifiers,
    check_standard_values,
    check_cuts_add_up,
    check_origin,
    check_repeatable,
)
