"""From one set of conventions to another, and the flags that follow from other columns."""

import math
from collections.abc import Collection, Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from kinreg.catalogue.conventions import Conventions, Size
from kinreg.catalogue.cosmology import kpc_per_arcsec
from kinreg.catalogue.sample import Sample
from kinreg.catalogue.values import measurements
from kinreg.errors import KinregError
from kinreg.tables import find_column

ROUND_BELOW = 0.4
FLAG_SOURCES = {"round": ("ellipticity",), "quenched": ("log_sfr", "log_mass")}
# Relative to Salpeter (Madau & Dickinson 2014).
_IMF_FACTORS = {
    "log_mass": {"salpeter": 1.0, "kroupa": 0.66, "chabrier": 0.61},
    "log_sfr": {"salpeter": 1.0, "kroupa": 0.67, "chabrier": 0.63},
}
_DISTANCE_POWERS = {"log_mass": 2, "log_sfr": 2, "log_re": 1, "log_sigma5": -2}


def has(table: pd.DataFrame, *names: str) -> bool:
    return all(find_column(table, name, required=False) is not None for name in names)


def derive_flags(
    table: pd.DataFrame,
    conventions: Conventions,
    flags: Collection[str] = tuple(FLAG_SOURCES),
    *,
    needed: Collection[str] = (),
) -> pd.DataFrame:
    """`table` with `round` and `quenched` (0, 1 or NaN), where absent and their sources are not.

    Junk in a flag's source is an error only if that flag is `needed`.
    """
    table = table.copy(deep=False)
    for flag, sources in FLAG_SOURCES.items():
        if flag in flags and not has(table, flag) and has(table, *sources):
            with nullcontext() if flag in needed else suppress(KinregError):
                table[flag] = _flag(table, flag, conventions)
    return table


def convert(sample: Sample, to: Conventions) -> Sample:
    """The sample in the cosmology, IMF, kind of size and quenching threshold of `to`.

    A convention that the sample leaves undeclared is taken to be that of `to` already. The kind
    of star-formation rate, the corrections to λ and the label cannot be converted, and stay.
    """
    return _requench(_resize(_change_imf(_rescale(sample, to), to), to.size), sample, to)


def size_shift(table: pd.DataFrame, to: Size) -> np.ndarray:
    """What to add to `log_re` of the other kind: the circularised radius is a √(1 - ε)."""
    return (0.5 if to == "circularised" else -0.5) * np.log10(
        1 - measurements(table, "ellipticity")
    )


def _flag(table: pd.DataFrame, flag: str, conventions: Conventions) -> np.ndarray:
    if flag == "round":
        value, limit = measurements(table, "ellipticity"), ROUND_BELOW
    else:
        value = measurements(table, "log_sfr") - measurements(table, "log_mass")
        limit = conventions.quenched_log_ssfr
    return np.where(np.isnan(value), np.nan, value < limit)


def _rescale(sample: Sample, to: Conventions) -> Sample:
    own, table = sample.conventions, sample.table
    stated = {"h", "omega_m"} - set(sample.undeclared)
    # With h unstated, a stated Ωm means that sizes were worked out here, from angles.
    columns = _DISTANCE_POWERS if "h" in stated else {"log_re": 1} if stated else {}
    stretch: float | np.ndarray = math.log10(own.h / to.h)
    change = f"from h = {own.h:g} to {to.h:g}" if own.h != to.h else ""
    if "omega_m" in stated and own.omega_m != to.omega_m and has(table, "redshift"):
        z = measurements(table, "redshift")
        ratio = kpc_per_arcsec(z, omega_m=to.omega_m) / kpc_per_arcsec(z, omega_m=own.omega_m)
        stretch = stretch + np.nan_to_num(np.log10(ratio))
        change += f"{' and ' if change else ''}from Ωm = {own.omega_m:g} to {to.omega_m:g}"
    if change:
        sample = _shift(sample, {name: power * stretch for name, power in columns.items()}, change)
    return _restate(sample, h=to.h, omega_m=to.omega_m)


def _change_imf(sample: Sample, to: Conventions) -> Sample:
    own = sample.conventions.imf
    if own != to.imf and "imf" not in sample.undeclared:
        shifts = {name: math.log10(by[to.imf] / by[own]) for name, by in _IMF_FACTORS.items()}
        sample = _shift(sample, shifts, f"from a {own.title()} to a {to.imf.title()} IMF")
    return _restate(sample, imf=to.imf)


def _resize(sample: Sample, to: Size) -> Sample:
    own = sample.conventions.size
    if own != to and "size" not in sample.undeclared and has(sample.table, "log_re"):
        if not has(sample.table, "ellipticity"):
            note = f"log_re stays the {own} radius: there is no ellipticity to convert it with."
            return sample if note in sample.notes else sample.noting(note)
        shift = size_shift(sample.table, to)
        lost = np.sum(np.isnan(shift) & ~np.isnan(measurements(sample.table, "log_re")))
        change = f"from the {own} to the {to} radius"
        change += f", blanking {lost:,} without an ellipticity" if lost else ""
        sample = _shift(sample, {"log_re": shift}, change)
    return _restate(sample, size=to)


def _requench(sample: Sample, before: Sample, to: Conventions) -> Sample:
    """Redo `quenched` if its meaning moved, unless it is the user's own flag."""
    own, table = before.conventions, sample.table
    moved = own.quenched_log_ssfr != to.quenched_log_ssfr or (
        own.imf != to.imf and "imf" not in sample.undeclared
    )
    if moved and "quenched_log_ssfr" not in sample.undeclared and has(table, "quenched"):
        if not has(table, *FLAG_SOURCES["quenched"]):
            return sample
        table = table.copy(deep=False)
        table[find_column(table, "quenched")] = _flag(table, "quenched", to)
        note = f"Derived quenched again, as log sSFR < {to.quenched_log_ssfr:g}."
        sample = replace(sample, table=table).noting(note)
    return _restate(sample, quenched_log_ssfr=to.quenched_log_ssfr)


def _shift(sample: Sample, shifts: Mapping[str, float | np.ndarray], change: str) -> Sample:
    table = sample.table.copy(deep=False)
    present = [name for name in shifts if has(table, name)]
    for name in present:
        table[find_column(table, name)] = measurements(table, name) + shifts[name]
    notes = [f"Converted {', '.join(present)} {change}."] if present else []
    return replace(sample, table=table).noting(*notes)


def _restate(sample: Sample, **conventions: object) -> Sample:
    return replace(sample, conventions=sample.conventions.model_copy(update=conventions))
