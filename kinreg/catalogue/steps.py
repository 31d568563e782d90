"""The steps that every survey's galaxies go through once they are read."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from kinreg.catalogue.companions import UPPER, as_flags, limit_column
from kinreg.catalogue.derivation import derive_flags, refresh
from kinreg.catalogue.marks import FOREIGN_FLAGS
from kinreg.catalogue.sample import Sample
from kinreg.catalogue.values import has, measurements, values_and_sides
from kinreg.errors import KinregError
from kinreg.tables import find_column

DEFAULT_SERSIC_N = 4.0
_AT_THE_FLOOR = 1e-6


def add_flags(sample: Sample) -> Sample:
    """`round` and `quenched`, derived afresh unless the table came with them."""
    for flag, open_ in FOREIGN_FLAGS.items():
        if open_ not in sample.undeclared:
            with suppress(KinregError):  # Junk in a source stops only what uses the flag.
                sample = refresh(sample, [flag])
    return replace(sample, table=derive_flags(sample.table, sample.conventions))


def limit_nondetections(sample: Sample, floor: float) -> Sample:
    """Rates that are still at the floor become upper limits there."""
    if not has(sample.table, "log_sfr", "log_mass"):
        return sample
    table = sample.to_frame()
    specific = measurements(table, "log_sfr") - measurements(table, "log_mass")
    if not (floored := np.abs(specific - floor) < _AT_THE_FLOOR).any():
        return sample
    sides = values_and_sides(table, "log_sfr")[1]
    flags = as_flags(np.where(floored, UPPER, "" if sides is None else sides))
    table[limit_column(find_column(table, "log_sfr"))] = flags
    note = (
        f"Turned {floored.sum():,} star-formation rates at log sSFR = {floor:g} into upper limits."
    )
    return replace(sample, table=table).noting(note)


def assume_sersic_n(sample: Sample, index: float) -> Sample:
    """Write `index` where there is none, unless it is what the corrections assume anyway."""
    if index == DEFAULT_SERSIC_N:
        return sample
    table = sample.to_frame()
    label = find_column(table, "sersic_n", required=False)
    own = np.full(len(table), np.nan) if label is None else measurements(table, "sersic_n")
    table[label or "sersic_n"] = np.nan_to_num(own, nan=index)
    note = f"Assumed a Sérsic index of {index:g} for {np.isnan(own).sum():,} galaxies."
    return replace(sample, table=table).noting(note)


def cut_in_mass(sample: Sample, min_log_mass: float) -> Sample:
    if not has(sample.table, "log_mass"):
        raise KinregError(
            f"min_log_mass is {min_log_mass:g}, but the survey gives no log_mass. Add or map a "
            "column of masses, or set min_log_mass = 0."
        )
    known = ~np.isnan(measurements(sample.table, "log_mass"))
    if not known.all():
        sample = sample.keep(known, "has log_mass")
    massive = measurements(sample.table, "log_mass") > min_log_mass
    return sample.keep(massive, f"log_mass > {min_log_mass:g}")
