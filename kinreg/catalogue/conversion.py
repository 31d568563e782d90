"""From one set of conventions to another, and onto another catalogue's zero points."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from kinreg.catalogue.conventions import Conventions, SfrKind, Size, ZeroPoint
from kinreg.catalogue.cosmology import kpc_per_arcsec
from kinreg.catalogue.derivation import FLAG_SOURCES, direct_sources, follow
from kinreg.catalogue.galaxies import S
from kinreg.catalogue.standard import STANDARD
from kinreg.catalogue.values import has, measurements, values_and_sides
from kinreg.errors import KinregError
from kinreg.tables import find_column

# Relative to Salpeter (Madau & Dickinson 2014).
_IMF_FACTORS = {
    "log_mass": {"salpeter": 1.0, "kroupa": 0.66, "chabrier": 0.61},
    "log_sfr": {"salpeter": 1.0, "kroupa": 0.67, "chabrier": 0.63},
}
_DISTANCE_POWERS = {"log_mass": 2, "log_sfr": 2, "log_re": 1, "log_sigma5": -2}
DECLARABLE = ("h", "imf", "size")


def convert(sample: S, to: Conventions) -> S:
    """A sample in another cosmology, IMF, kind of size and quenching threshold.

    A convention that the sample leaves undeclared is taken to be the wanted one already. Limits,
    flags and derived columns follow. The kind of star-formation rate, the corrections to λ and the
    label cannot be converted, and stay.

    Parameters
    ----------
    sample : Sample
    to : Conventions

    Returns
    -------
    Sample
        With a note on each conversion.

    Examples
    --------
    >>> import kinreg
    >>> sample = kinreg.Sample(pd.DataFrame({"log_mass": [10.0]}))
    >>> convert(sample, Conventions(h=1)).table["log_mass"].round(2).tolist()
    [9.69]
    """
    before = sample.conventions
    sample = _requench(_resize(_change_imf(_rescale(sample, to), to), to.size), to)
    declared = [name for name in DECLARABLE if name not in sample.undeclared]
    changed = [n for n in declared if getattr(before, n) != getattr(sample.conventions, n)]
    if changed or (declared and sample.converted_from is None):
        catalogued = {name: getattr(before, name) for name in changed}
        sample = sample.stating(converted_from=catalogued | (sample.converted_from or {}))
    return sample


def shift_zero_points(
    sample: S, points: Mapping[str, ZeroPoint], sfr_kind: SfrKind | None = None
) -> S:
    """A sample on another catalogue's scale, by offsets that shared galaxies measured.

    Each is recorded in `conventions.zero_points`, and replaces any that is there: it is never
    added to it. Limits, flags and derived columns follow.

    Parameters
    ----------
    sample : Sample
    points : mapping of str to ZeroPoint
        The offset to subtract from each column as it was catalogued.
    sfr_kind : str, optional
        The kind that `log_sfr` becomes, if that is among the columns.

    Returns
    -------
    Sample

    Examples
    --------
    >>> import kinreg
    >>> sample = kinreg.Sample(pd.DataFrame({"log_mass": [10.0]}))
    >>> points = {"log_mass": ZeroPoint(offset=-0.2, error=0.01)}
    >>> shift_zero_points(sample, points).table["log_mass"].tolist()
    [10.2]
    """
    for name, point in points.items():
        name = name.lower() if name.lower() in STANDARD else str(find_column(sample.table, name))
        find_column(sample.table, name)
        if sources := direct_sources(sample.conventions, name):
            raise KinregError(f"{name} follows from {' and '.join(sources)}. Calibrate those.")
        recorded = sample.conventions.zero_points
        if recorded.get(name) != point:
            shift = (recorded[name].offset if name in recorded else 0) - point.offset
            scale = point.reference or "the reference"
            change = f"to the scale of {scale}, by {shift:+.3f} ± {point.error:.3f}"
            sample = _shift(sample, {name: shift}, change)
            sample = sample.stating(zero_points=recorded | {name: point})
        if name == "log_sfr" and sfr_kind:
            sample = sample.stating(sfr_kind=sfr_kind)
    return sample


def size_shift(table: pd.DataFrame, to: Size) -> np.ndarray:
    """What to add to `log_re` of the other kind: the circularised radius is a √(1 - ε)."""
    half = 0.5 if to == "circularised" else -0.5
    return half * np.log10(1 - measurements(table, "ellipticity"))


def _rescale(sample: S, to: Conventions) -> S:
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


def _change_imf(sample: S, to: Conventions) -> S:
    own = sample.conventions.imf
    if own != to.imf and "imf" not in sample.undeclared:
        shifts = {name: math.log10(by[to.imf] / by[own]) for name, by in _IMF_FACTORS.items()}
        sample = _shift(sample, shifts, f"from a {own.title()} to a {to.imf.title()} IMF")
    return _restate(sample, imf=to.imf)


def _resize(sample: S, to: Size) -> S:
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


def _requench(sample: S, to: Conventions) -> S:
    """Redo `quenched` if its threshold moves, unless it is the user's own flag."""
    moves = sample.conventions.quenched_log_ssfr != to.quenched_log_ssfr
    restated = _restate(sample, quenched_log_ssfr=to.quenched_log_ssfr)
    if not moves or "quenched_log_ssfr" in sample.undeclared or not has(sample.table, "quenched"):
        return restated
    if not has(sample.table, *FLAG_SOURCES["quenched"]):
        return sample
    note = f"Derived quenched again, as log sSFR < {to.quenched_log_ssfr:g}."
    return follow(restated, ["quenched"]).noting(note)


def _shift(sample: S, shifts: Mapping[str, float | np.ndarray], change: str) -> S:
    """Errors are the same after a shift, and limits move with the measurements."""
    table = sample.to_frame()
    if not (present := [name for name in shifts if has(table, name)]):
        return sample
    for name in present:
        table[find_column(table, name)] = values_and_sides(table, name)[0] + shifts[name]
    notes = (*sample.notes, f"Converted {', '.join(present)} {change}.")
    return follow(replace(sample, table=table, notes=notes), present)


def _restate(sample: S, **conventions: object) -> S:
    same = all(getattr(sample.conventions, key) == value for key, value in conventions.items())
    return sample if same else sample.stating(**conventions)
