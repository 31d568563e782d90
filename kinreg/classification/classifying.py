"""From a sample to its kinematic classes: corrections to λ, then a boundary."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, get_args

import numpy as np
import pandas as pd

from kinreg.catalogue.conventions import Correction, LabelDefinition
from kinreg.catalogue.conversion import has, size_shift
from kinreg.catalogue.corrections import (
    CITATIONS,
    DEFAULT_SERSIC_N,
    correct_for_seeing,
    project_edge_on,
)
from kinreg.catalogue.cosmology import kpc_per_arcsec
from kinreg.catalogue.sample import Sample, as_sample
from kinreg.catalogue.standard import STANDARD
from kinreg.catalogue.steps import add_flags, sersic_indices
from kinreg.catalogue.values import measurements
from kinreg.errors import KinregError, suggest
from kinreg.interfaces.boundary import Boundary
from kinreg.registry import Choice, create
from kinreg.tables import find_column
from kinreg.tables.columns import origin

_ORDER: tuple[Correction, ...] = get_args(Correction)
_NEEDS = {"seeing": ("ellipticity", "psf_fwhm", "log_re", "redshift"), "edge_on": ("ellipticity",)}
_OUTCOMES = ("slow", "kinematic_class")
_WRITTEN = (*_OUTCOMES, *(f"lambda_r_{name}" for name in _ORDER))
# Marks the notes that a later classification makes untrue.
_NOTE = "Classes: "


def classify(
    data: Any,
    boundary: Choice[Boundary] = "cappellari2016",
    corrections: Sequence[str] | None = None,
    **boundary_options: Any,
) -> pd.DataFrame:
    """Every row of `data`, with λ after each correction and its class.

    The class is `slow` (True, False or missing) or, for several classes, `kinematic_class`.
    `corrections`, any of "seeing" and "edge_on", overrides the survey's choice.
    """
    chosen = create(Boundary, boundary, **boundary_options)
    return classify_sample(as_sample(data), chosen, corrections).to_frame()


def classify_sample(
    sample: Sample,
    boundary: Choice[Boundary] = "cappellari2016",
    corrections: Sequence[str] | None = None,
) -> Sample:
    """`classify`, as a Sample whose conventions define the labels and whose notes count them.

    Corrections always start from the catalogued λ, so classifying again never compounds them.
    """
    rule = create(Boundary, boundary)
    asked = _checked(sample.corrections if corrections is None else corrections)
    sample = add_flags(sample)
    held = sample.conventions.lambda_corrections
    table, notes = _without_classes(sample)
    seen = _as_the_boundary_sees_it(sample, rule)
    classes = _apply(rule, seen)

    uses_lambda = "lambda_r" in rule.needs
    applied = _still_to_apply(asked, held) if uses_lambda else []
    for name in applied:
        seen["lambda_r"], remarks = _correct(name, seen["lambda_r"].to_numpy(), sample)
        table[f"lambda_r_{name}"] = seen["lambda_r"].to_numpy()
        before, classes = classes, _apply(rule, seen)
        notes += [*remarks, _changes(name, before, classes)]
    if uses_lambda:
        notes += [
            f"λ is catalogued with the {name} correction, which is not applied again."
            for name in asked
            if name in held
        ]
    if missing := classes.isna().sum():
        wanting = dict.fromkeys([*rule.needs, *(n for name in applied for n in _NEEDS[name])])
        notes.append(f"{missing:,} galaxies have none, for want of {' or '.join(wanting)}.")

    table["slow" if classes.dtype == "boolean" else "kinematic_class"] = classes.array
    label = LabelDefinition(
        boundary=rule.name,
        options=rule.model_dump(mode="json"),
        corrections=tuple(name for name in _ORDER if uses_lambda and name in (*held, *applied)),
    )
    cited = (*sample.citations, *(CITATIONS[name] for name in applied), *rule.citations)
    earlier = (note for note in sample.notes if not note.startswith(_NOTE))
    return replace(
        sample,
        table=table,
        conventions=sample.conventions.model_copy(update={"label": label}),
        notes=(*earlier, *(_NOTE + note for note in notes)),
        citations=tuple(dict.fromkeys(cited)),
    )


def outcome_column(sample: Sample) -> str:
    """Which of `slow` and `kinematic_class` a classified sample has."""
    return "kinematic_class" if "kinematic_class" in sample.table else "slow"


def lambda_column(sample: Sample) -> str:
    """The column of the λ that a classified sample's boundary was given."""
    own = sample.conventions
    included = own.label.corrections if own.label else ()
    applied = [name for name in included if name not in own.lambda_corrections]
    return f"lambda_r_{applied[-1]}" if applied else "lambda_r"


def _checked(corrections: Sequence[str]) -> list[Correction]:
    names = [corrections] if isinstance(corrections, str) else corrections
    for name in names:
        if name not in _ORDER:
            raise KinregError(f"There is no correction {name!r}. {suggest(name, _ORDER)}")
    return [name for name in _ORDER if name in names]


def _still_to_apply(asked: list[Correction], held: tuple[Correction, ...]) -> list[Correction]:
    remaining = [name for name in asked if name not in held]
    if "seeing" in remaining and "edge_on" in held:
        raise KinregError(
            "The seeing correction comes before deprojection, but this λ is catalogued edge-on. "
            'Leave "seeing" out of corrections, or use the observed λ.'
        )
    return remaining


def _without_classes(sample: Sample) -> tuple[pd.DataFrame, list[str]]:
    """The table with room for the new columns: earlier results go, the user's own are renamed."""
    table = sample.to_frame()
    if sample.conventions.label is not None:
        return table.drop(columns=list(_WRITTEN), errors="ignore"), []
    own = {find_column(table, name): f"{name}_catalogued" for name in _WRITTEN if has(table, name)}
    notes = [f"the table's own column {old} is kept as {new}." for old, new in own.items()]
    return table.rename(columns=own), notes


def _as_the_boundary_sees_it(sample: Sample, rule: Boundary) -> pd.DataFrame:
    """The table with the columns that `rule` needs under those names, and junk blanked."""
    table = sample.table.reset_index(drop=True)
    for name in rule.needs:
        renamed = f"{name.lower()}_catalogued"
        source = renamed if name.lower() in _WRITTEN and renamed in table else name
        _require(table, source, f"the {rule.name} boundary")
        is_number = name in STANDARD and name != "id"
        table[name] = measurements(table, name) if is_number else table[find_column(table, source)]
    return table


def _require(table: pd.DataFrame, name: str, user: str, way_out: str = "") -> None:
    if not has(table, name):
        raise KinregError(
            f"{origin(table)} has no column {name!r}, which {user} needs. Add it or map one to "
            f"it{way_out}. {suggest(name, table.columns)}"
        )


def _apply(rule: Boundary, table: pd.DataFrame) -> pd.Series:
    answer = rule.classify(table.copy(deep=False))
    if np.shape(answer) != (len(table),):
        raise KinregError(f"The {rule.name} boundary must return one class for each galaxy.")
    classes = pd.Series(answer).reindex(table.index)
    if not isinstance(classes.dtype, pd.CategoricalDtype):
        try:
            classes = classes.astype("boolean")
        except (TypeError, ValueError):
            raise KinregError(
                f"The {rule.name} boundary must return booleans or a categorical, "
                f"not {classes.dtype}."
            ) from None
    return classes.where(table[list(rule.needs)].notna().all(axis=1))


def _correct(name: str, lambda_r: np.ndarray, sample: Sample) -> tuple[np.ndarray, list[str]]:
    table, own = sample.table, sample.conventions
    for column in _NEEDS[name]:
        _require(table, column, f"the {name} correction", f", or leave {name!r} out of corrections")
    ellipticity = measurements(table, "ellipticity")
    if name == "edge_on":
        return project_edge_on(lambda_r, ellipticity), []
    log_major = measurements(table, "log_re")
    if own.size != "major":
        log_major += size_shift(table, "major")
    re_arcsec = 10**log_major / kpc_per_arcsec(measurements(table, "redshift"), own.h, own.omega_m)
    index = sersic_indices(sample)
    corrected = correct_for_seeing(
        lambda_r,
        ellipticity,
        measurements(table, "psf_fwhm") / re_arcsec,
        np.nan_to_num(index, nan=DEFAULT_SERSIC_N),
    )
    assumed = np.sum(np.isnan(index) & ~np.isnan(corrected))
    note = (
        f"the seeing correction assumes Sérsic n = {DEFAULT_SERSIC_N:g} for {assumed:,} galaxies."
    )
    return corrected, [note] if assumed else []


def _changes(name: str, before: pd.Series, after: pd.Series) -> str:
    both = before.notna() & after.notna()
    old, new = before[both].to_numpy(), after[both].to_numpy()
    note = f"the {name} correction changes {np.sum(old != new):,} labels"
    if after.dtype != "boolean":
        return f"{note}."
    return f"{note}, and takes the slow rotators from {before.sum():,} to {after.sum():,}."
