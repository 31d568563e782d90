"""A catalogue's own columns and units, turned into the standard ones."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from kinreg.catalogue.conversion import has, size_shift
from kinreg.catalogue.cosmology import SPEED_OF_LIGHT, kpc_per_arcsec
from kinreg.catalogue.sample import Sample
from kinreg.catalogue.standard import STANDARD
from kinreg.catalogue.units import Unit
from kinreg.catalogue.values import identifiers, measurements, numbers, possible
from kinreg.errors import KinregError, suggest
from kinreg.options import Options, explained
from kinreg.tables.columns import find_column, origin

SFR_FLOOR = -12.0
# Each of these may draw on the mapped values of columns that are not in this list.
_LAST = ("log_re", "log_sfr")


class ColumnSpec(Options):
    """Where a column comes from and what it holds there. A bare name means `{from = name}`."""

    model_config = {"serialize_by_alias": True}  # noqa: RUF012

    source: str = Field(alias="from")
    """The column's name in the catalogue, in any letter case."""
    scale: Literal["linear", "log"] | None = None
    """Whether it holds the quantity or its log10. By default linear if it has a plain unit,
    else whatever the new name says."""
    unit: str | None = None
    """Its unit, such as "arcsec", "kpc" or "1e10 Msun". By default the one that the file
    declares, else the standard one. A size in angles needs a `redshift`."""
    axis: Literal["major", "circular"] | None = None
    """For `log_re`: whether it is the semi-major axis or the circularised radius."""
    kind: Literal["axis_ratio", "ellipticity", "eccentricity"] | None = None
    """For `ellipticity`: whether it holds b/a, 1 - b/a or √(1 - b²/a²)."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"from": value} if isinstance(value, str) else value


def floor_sfr(
    sfr: ArrayLike, log_mass: ArrayLike, floor: float = SFR_FLOOR
) -> tuple[np.ndarray, int]:
    """log10 of linear star-formation rates, and how many of them were non-detections.

    A rate of zero or less is set to log sSFR = `floor`, since dropping it would remove the
    passive galaxies. Blank the sentinels first, as `measurements` does.
    """
    sfr = np.asarray(sfr, dtype=float)
    log_sfr = np.where(sfr <= 0, np.asarray(log_mass, dtype=float) + floor, _log10(sfr))
    return log_sfr, int(np.sum((sfr <= 0) & ~np.isnan(log_sfr)))


def map_columns(
    sample: Sample, columns: Mapping[str, Any], *, sfr_floor: float = SFR_FLOOR
) -> Sample:
    """The sample with `columns`, each a ColumnSpec, its dict or a name, made from its own.

    Standard columns that are there already, in any letter case, get their standard name and unit.
    Junk in them is blanked and counted in the notes. All other columns pass through. The values
    stay in the sample's conventions, whose cosmology turns angles into kpc.
    """
    raw = sample.table
    specs = dict(_checked(name, spec) for name, spec in columns.items())
    unasked = {name: ColumnSpec(source=name) for name in STANDARD if name not in specs}
    specs |= unasked
    for name in sorted(specs, key=_LAST.__contains__):
        try:
            label = find_column(raw, specs[name].source, required=name not in unasked)
            if label is None:
                continue
            values, sample = _make(name, specs[name], raw, label, sample, sfr_floor)
        except KinregError:
            if name not in unasked:
                raise
            continue  # Nobody asked for this column. `measurements` objects if it is ever used.
        table = sample.table.copy(deep=False)
        if str(label).lower() == name.lower() and name not in table.columns:
            table = table.rename(columns={label: name})
        table[name] = values
        units = {key: unit for key, unit in table.attrs.get("units", {}).items() if key != name}
        table.attrs["units"] = {key: unit for key, unit in units.items() if key in table.columns}
        sample = replace(sample, table=table)
    return sample


def _checked(name: str, given: Any) -> tuple[str, ColumnSpec]:
    with explained(f"column {name!r}"):
        spec = ColumnSpec.model_validate(given)
    name = name.lower() if name.lower() in STANDARD else name
    for setting, owner in (("axis", "log_re"), ("kind", "ellipticity")):
        if getattr(spec, setting) and name != owner:
            raise KinregError(f"column {name!r}: `{setting}` is a setting of {owner} alone.")
    if spec.unit and name not in STANDARD:
        raise KinregError(
            f"column {name!r} is not a standard one, so there is no unit to convert it to. "
            f"Remove `unit` or change the name. {suggest(name, STANDARD)}"
        )
    return name, spec


def _make(
    name: str, spec: ColumnSpec, raw: pd.DataFrame, label: Hashable, sample: Sample, floor: float
) -> tuple[Any, Sample]:
    """One column's values, and the sample with whatever there is to record about them."""
    if name == "id":
        return identifiers(raw[label]).array, sample
    if name not in STANDARD and spec.scale is None:
        return raw[label].array, sample
    subject = f"column {label!r} of {origin(raw)}"
    declared = raw.attrs.get("units", {}).get(label)
    sexagesimal = name in ("ra", "dec") and raw[label].dtype.kind not in "iuf"
    unit = Unit.parse("" if sexagesimal else spec.unit or declared or "")
    factor, sample = _factor(name, unit, spec, sample, subject)
    is_log = _holds_log(name, spec, unit if factor is not None else None, str(label))
    factor = 1.0 if factor is None else factor

    values = numbers(raw, label, name)
    if not name.startswith("log_"):
        with np.errstate(over="ignore"):
            values = _ellipticity((10**values if is_log else values) * factor, spec.kind)
    elif is_log:
        values = values + np.log10(factor)
    elif name == "log_sfr":
        mass = measurements(sample.table, "log_mass") if has(sample.table, "log_mass") else np.nan
        values, floored = floor_sfr(values * factor, mass, floor)
        if floored:
            sample = sample.noting(
                f"Set {floored:,} star-formation rates of zero or less to log sSFR = {floor:g}."
            )
    else:
        linear = _log10(values * factor)
        # Files declare "Msun" for log masses too, and no galaxy weighs less than twenty suns.
        mislabelled = name == "log_mass" and not (spec.unit or spec.scale) and factor == 1
        values = np.where(mislabelled & (values < 20), values, linear)
    if spec.axis:
        values, sample = _on_axis(values, spec.axis, sample)
    values = possible(values, name, subject)

    if declared and not spec.unit and (np.any(factor != 1) or is_log != name.startswith("log_")):
        sample = sample.noting(f"Converted {label} to {name} from its declared unit, {declared}.")
    if blanked := np.sum(np.isnan(values) & raw[label].notna().to_numpy()):
        sample = sample.noting(
            f"Blanked {blanked:,} of {name}'s values: sentinels, impossible or not convertible."
        )
    return values, sample


def _factor(
    name: str, unit: Unit, spec: ColumnSpec, sample: Sample, subject: str
) -> tuple[float | np.ndarray | None, Sample]:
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


def _holds_log(name: str, spec: ColumnSpec, unit: Unit | None, label: str) -> bool:
    if spec.scale:
        return spec.scale == "log"
    if unit is None:
        return name.startswith("log_")
    # Catalogues often give a column such as logMstar the unit of what it is the logarithm of.
    return unit.is_log or bool(re.search(r"(?:^|[^a-z])(?:log|lg)", label.lower()))


def _ellipticity(values: np.ndarray, kind: str | None) -> np.ndarray:
    if kind == "axis_ratio":
        return 1 - values
    if kind == "eccentricity":
        return 1 - np.sqrt(1 - np.where((values >= 0) & (values < 1), values, np.nan) ** 2)
    return values


def _on_axis(log_re: np.ndarray, axis: str, sample: Sample) -> tuple[np.ndarray, Sample]:
    size, own = "major" if axis == "major" else "circularised", sample.conventions
    sample = _declare(sample, "size")
    if size == own.size:
        return log_re, sample
    if not has(sample.table, "ellipticity"):
        return log_re, replace(sample, conventions=own.model_copy(update={"size": size}))
    note = f"Converted log_re from the {size} to the {own.size} radius."
    return log_re + size_shift(sample.table, own.size), sample.noting(note)


def _declare(sample: Sample, convention: str) -> Sample:
    return replace(sample, undeclared=tuple(n for n in sample.undeclared if n != convention))


def _log10(values: np.ndarray) -> np.ndarray:
    return np.log10(np.where(values > 0, values, np.nan))
