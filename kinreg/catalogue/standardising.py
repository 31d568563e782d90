"""One column of a catalogue, with its errors and limits, in a standard column's scale and unit."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from kinreg.catalogue import scales
from kinreg.catalogue.column_spec import ColumnSpec, Shape
from kinreg.catalogue.companions import LOWER, UPPER, error_column, flag_label, limit_sides
from kinreg.catalogue.conversion import size_shift
from kinreg.catalogue.cosmology import SPEED_OF_LIGHT, kpc_per_arcsec
from kinreg.catalogue.galaxies import S
from kinreg.catalogue.standard import STANDARD
from kinreg.catalogue.units import Unit
from kinreg.catalogue.values import describe_column, has, measurements, numbers, possible
from kinreg.errors import KinregError
from kinreg.tables import find_column

SFR_FLOOR = -12.0
# A rate that is not detected is below this many of its own errors.
_LIMIT_IN_ERRORS = 2
_LN_10 = np.log(10)


@dataclass(frozen=True)
class Measured:
    """A column's values and, if it has any, their errors and which of them are limits."""

    values: Any
    errors: np.ndarray | None = None
    sides: np.ndarray | None = None

    def becoming(self, values: np.ndarray, slope: float | np.ndarray) -> "Measured":
        """The same after a change of variable with this derivative, to first order."""
        return replace(
            self, values=values, errors=None if self.errors is None else self.errors * slope
        )


def companion_labels(
    raw: pd.DataFrame, label: Hashable, spec: ColumnSpec
) -> tuple[Hashable | None, Hashable | None]:
    """The catalogue's columns for the errors and the limit flags of column `label`."""
    flags = find_column(raw, spec.limit) if spec.limit else flag_label(raw, label)
    if spec.error is not None:
        return find_column(raw, spec.error) if isinstance(spec.error, str) else None, flags
    for usual in (error_column(label), f"e_{label}", f"{label}_error", f"err_{label}"):
        with suppress(KinregError):  # Nobody asked for these errors.
            if (found := find_column(raw, usual, required=False)) is not None:
                numbers(raw, found)
                return found, flags
    return None, flags


def with_errors_and_limits(
    values: Any, raw: pd.DataFrame, label: Hashable, spec: ColumnSpec
) -> Measured:
    errors, flags = companion_labels(raw, label, spec)
    constant = np.full(len(raw), spec.error) if isinstance(spec.error, float) else None
    return Measured(
        values,
        constant if errors is None else numbers(raw, errors),
        None if flags is None else limit_sides(raw[flags]),
    )


def standardise(
    name: str, spec: ColumnSpec, raw: pd.DataFrame, label: Hashable, sample: S, floor: float
) -> tuple[Measured, S]:
    """Column `label` of `raw` as `name`, and the sample with whatever there is to record."""
    subject, declared = describe_column(raw, label), raw.attrs.get("units", {}).get(label)
    is_position = name in ("ra", "dec")
    values = numbers(raw, label, name, real=spec.real, hours=spec.unit not in ("deg", "degrees"))
    column = Measured(values) if is_position else with_errors_and_limits(values, raw, label, spec)
    sexagesimal = is_position and pd.to_numeric(raw[label].dropna()[:1], "coerce").isna().any()
    unit = Unit.parse("" if sexagesimal else spec.unit or declared or "")
    factor, sample = _factor(name, unit, spec, sample, subject)
    if name == "log_re" and factor is None:
        scales.refuse_unstated_angle(str(label), subject)
    telling = unit if factor is not None or (unit.is_log and name.startswith("log_")) else None
    if spec.scale:
        is_log = spec.scale == "log"
        if name == "log_sfr" and not (is_log or spec.real):
            scales.refuse_log_rates(values, subject)
    else:
        is_log = scales.holds_log(name, str(label), telling, values, subject)
    factor = 1.0 if factor is None else factor

    with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
        if is_log and name.startswith("log_"):
            column = column.becoming(values + np.log10(factor), 1)
        elif is_log:
            column = column.becoming(10**values * factor, _LN_10 * 10**values * factor)
        else:
            column = column.becoming(values * factor, factor)
        if name == "log_sfr" and not is_log:
            column, sample = _log_rates(column, spec, sample, floor)
        elif name.startswith("log_") and not is_log:
            column = _logarithm(column)
        elif name == "ellipticity":
            kind = spec.kind or scales.shape_kind(str(label), column.values, subject)
            column = _ellipticity(column, kind)
            if kind not in (spec.kind, "ellipticity"):
                sample = sample.noting(f"Read {label} as an {kind.replace('_', ' ')}, by its name.")
    if spec.axis:
        column, sample = _on_axis(column, spec.axis, sample)
    if declared and not spec.unit and (np.any(factor != 1) or is_log != name.startswith("log_")):
        change = name if label == name else f"{label} to {name}"
        sample = sample.noting(f"Converted {change} from its declared unit, {declared}.")
    return replace(column, values=possible(column.values, name, subject)), sample


def _factor(
    name: str, unit: Unit, spec: ColumnSpec, sample: S, subject: str
) -> tuple[float | np.ndarray | None, S]:
    """What takes linear values to the standard unit, or None if the unit says nothing."""
    if not unit.physical or name not in STANDARD:
        return None, sample
    own, wanted = sample.conventions, STANDARD[name].unit
    if name == "redshift" and (speed := unit.factor("km/s")):
        return speed / SPEED_OF_LIGHT, sample
    if factor := unit.factor(wanted):
        return factor * own.h**unit.h_power, _declare(sample, "h") if unit.h_power else sample
    if name == "log_re" and (arcsec := unit.factor("arcsec")):
        if not has(sample.table, "redshift"):
            raise KinregError(
                f"{subject} is an angle, and turning it into kpc takes a redshift. "
                'Map one too, as in redshift = "Z".'
            )
        scale = kpc_per_arcsec(measurements(sample.table, "redshift"), own.h, own.omega_m)
        return arcsec * scale, _declare(sample, "omega_m")
    # A pure number's declared unit is only ever a remark, such as "dex" or "---".
    if spec.unit or (wanted and spec.scale is None):
        raise KinregError(
            f"{subject} is in {unit.physical!r}, which cannot be converted to {name} "
            f"({STANDARD[name].description}). Give its true `unit` and `scale` in the mapping."
        )
    return None, sample


def _logarithm(column: Measured) -> Measured:
    positive = np.where(column.values > 0, column.values, np.nan)
    return column.becoming(np.log10(positive), 1 / (_LN_10 * positive))


def _log_rates(rates: Measured, spec: ColumnSpec, sample: S, floor: float) -> tuple[Measured, S]:
    """Dropping a rate of zero or less would remove the passive galaxies, so it gets a floor."""
    mass = measurements(sample.table, "log_mass") if has(sample.table, "log_mass") else np.nan
    logs, undetected = _logarithm(rates), rates.values <= 0
    values = np.where(undetected, mass + floor, logs.values)
    fate, sides = f"log sSFR = {floor:g}", rates.sides
    if spec.nondetections == "limit":
        fate = f"upper limits at {fate}"
        if rates.errors is not None:
            fate = f"upper limits of {_LIMIT_IN_ERRORS} times their error, or else to {fate}"
            limits = np.log10(_LIMIT_IN_ERRORS * rates.errors)
            values = np.where(undetected & np.isfinite(limits), limits, values)
        sides = np.where(undetected, UPPER, "" if sides is None else sides)
    if count := np.sum(undetected & ~np.isnan(values)):
        sample = sample.noting(f"Set {count:,} star-formation rates of zero or less to {fate}.")
    return replace(logs, values=values, sides=sides), sample


def _ellipticity(column: Measured, kind: Shape) -> Measured:
    if kind == "eccentricity":
        e = np.where((column.values >= 0) & (column.values < 1), column.values, np.nan)
        return column.becoming(1 - np.sqrt(1 - e**2), e / np.sqrt(1 - e**2))
    if kind == "ellipticity":
        return column
    sides = column.sides
    if sides is not None:
        sides = np.select([sides == UPPER, sides == LOWER], [LOWER, UPPER], "")
    return replace(column, values=1 - column.values, sides=sides)


def _on_axis(log_re: Measured, axis: str, sample: S) -> tuple[Measured, S]:
    size, own = "major" if axis == "major" else "circularised", sample.conventions.size
    sample = _declare(sample, "size")
    if size == own:
        return log_re, sample
    if not has(sample.table, "ellipticity"):
        return log_re, sample.stating(size=size)
    converted = replace(log_re, values=log_re.values + size_shift(sample.table, own))
    return converted, sample.noting(f"Converted log_re from the {size} to the {own} radius.")


def _declare(sample: S, convention: str) -> S:
    return replace(sample, undeclared=tuple(n for n in sample.undeclared if n != convention))
