"""The steps that every survey's galaxies go through once they are read."""

from dataclasses import replace

import numpy as np

from kinreg.catalogue.conversion import derive_flags, has
from kinreg.catalogue.corrections import DEFAULT_SERSIC_N
from kinreg.catalogue.sample import Sample
from kinreg.catalogue.values import measurements
from kinreg.errors import KinregError
from kinreg.tables import find_column


def add_flags(sample: Sample) -> Sample:
    return replace(sample, table=derive_flags(sample.table, sample.conventions))


def sersic_indices(sample: Sample) -> np.ndarray:
    """The galaxies' own indices, NaN where they have none."""
    if not has(sample.table, "sersic_n"):
        return np.full(len(sample), np.nan)
    return measurements(sample.table, "sersic_n")


def assume_sersic_n(sample: Sample, index: float) -> Sample:
    """Write `index` where there is none, unless it is what the correction assumes anyway."""
    if index == DEFAULT_SERSIC_N:
        return sample
    own, table = sersic_indices(sample), sample.to_frame()
    table[find_column(table, "sersic_n", required=False) or "sersic_n"] = np.nan_to_num(
        own, nan=index
    )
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
