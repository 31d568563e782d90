"""From a sample to its kinematic classes: corrections to λ, then a boundary."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from kinreg.catalogue import (
    STANDARD,
    LabelDefinition,
    Sample,
    as_sample,
    error_column,
    has,
    identifiers,
    is_spin,
    measurements,
)
from kinreg.catalogue.conventions import CLASS_COLUMNS
from kinreg.catalogue.derivation import follow, refresh
from kinreg.catalogue.gathering import by_parts
from kinreg.catalogue.steps import add_flags
from kinreg.classification import correcting
from kinreg.classification.labelling import chance_of_slow, verdicts
from kinreg.errors import KinregError, suggest
from kinreg.interfaces.boundary import Boundary
from kinreg.interfaces.correction import Correction
from kinreg.interfaces.needs import ReadsColumns, needed_columns
from kinreg.registry import Choice, create, registry
from kinreg.tables import find_column, origin

# Marks the notes that a later classification makes untrue.
_NOTE = "Classes: "


def classify(
    data: Any,
    boundary: Choice[Boundary] = "cappellari2016",
    corrections: Sequence[Choice[Correction]] | None = None,
    **boundary_options: Any,
) -> pd.DataFrame:
    """Every row of a table, with λ after each correction and its class.

    Parameters
    ----------
    data : Sample, table or path
    boundary : str, dict or Boundary
    corrections : sequence of str, dict or Correction, optional
        Such as ["seeing", "edge_on"]. By default the survey's choice. One that the catalogued λ
        holds already is not applied again.
    **boundary_options
        The boundary's settings. With `probabilistic=True`, `slow` is a probability.

    Returns
    -------
    pandas.DataFrame
        With `slow` (True, False or missing) or, for several classes, `kinematic_class`. Its column
        `kinreg_conventions` records how they were defined.

    Examples
    --------
    >>> classify({"lambda_r": [0.05, 0.6], "ellipticity": [0.1, 0.5]})["slow"].tolist()
    [True, False]
    """
    chosen = create(Boundary, boundary, **boundary_options)
    return classify_sample(as_sample(data), chosen, corrections).to_frame()


def classify_sample(
    sample: Sample,
    boundary: Choice[Boundary] = "cappellari2016",
    corrections: Sequence[Choice[Correction]] | None = None,
) -> Sample:
    """`classify`, as a Sample that keeps its cuts and whose notes count what each step changed.

    Corrections always start from the catalogued λ, so classifying again never compounds them.

    Parameters
    ----------
    sample : Sample
    boundary : str, dict or Boundary
    corrections : sequence of str, dict or Correction, optional
        By default the survey's choice.

    Returns
    -------
    Sample

    Examples
    --------
    >>> import kinreg
    >>> print(classify_sample(kinreg.load_survey("simulated", n=50)).conventions.label)
    cappellari2016 with no corrections
    """
    rule, sample = create(Boundary, boundary), as_sample(sample)
    if has(sample.table, "id"):
        identifiers(sample.table[find_column(sample.table, "id")])  # refuses lost digits
    needs = needed_columns(rule)
    if "lambda_r" in needs and {"corrections", "lambda_corrections"} & set(sample.mixed):
        return by_parts(sample, lambda part: classify_sample(part, rule, corrections))
    asked = correcting.in_order(sample.corrections if corrections is None else corrections)
    held = correcting.in_order(sample.conventions.lambda_corrections)
    if "lambda_r" not in needs:
        asked, held = [], []
    steps = correcting.still_to_apply(asked, held)

    sample = refresh(add_flags(sample), needs)
    table, notes = _without_classes(sample, asked)
    seen = _as_plugins_see_it(sample, rule, steps)
    notes += [
        f"λ is catalogued with the {own.name} correction, so {one.name} is not applied again."
        for one in asked
        for own in held
        if correcting.effect(one) == correcting.effect(own)
    ]
    if held and correcting.effect(held[-1]) in map(correcting.effect, asked):
        table[correcting.column_of(held[-1])] = seen["lambda_r"].to_numpy()
    classes, current = verdicts(rule, seen), seen
    for step in steps:
        spin = correcting.corrected(step, current, sample.conventions)
        table[correcting.column_of(step)] = spin
        assumed = step.assumptions(current[~np.isnan(spin)])
        current = current.assign(lambda_r=spin)
        before, classes = classes, verdicts(rule, current)
        notes += [f"the {step.name} correction assumes {phrase}." for phrase in assumed]
        notes.append(_changes(step.name, before, classes))
    if missing := classes.isna().sum():
        wanting = dict.fromkeys(n for plugin in (rule, *steps) for n in needed_columns(plugin))
        notes.append(f"{missing:,} galaxies have none, for want of {' or '.join(wanting)}.")
    if rule.probabilistic and classes.dtype != float:
        classes, remarks = _probabilities(rule, steps, seen, sample, classes)
        notes += remarks

    several = isinstance(classes.dtype, pd.CategoricalDtype)
    table["kinematic_class" if several else "slow"] = classes.array
    cited = (*sample.citations, *(c for step in steps for c in step.citations), *rule.citations)
    earlier = (note for note in sample.notes if not note.startswith(_NOTE))
    classified = sample.stating(
        table=table,
        label=_definition(rule, [*held, *steps]),
        notes=(*earlier, *(_NOTE + note for note in notes)),
        citations=tuple(dict.fromkeys(cited)),
    )
    return follow(classified, [*CLASS_COLUMNS, *map(correcting.column_of, asked)])


def outcome_column(sample: Sample) -> str:
    """Which of `slow` and `kinematic_class` a classified sample has."""
    return "kinematic_class" if "kinematic_class" in sample.table else "slow"


def lambda_column(sample: Sample) -> str:
    """The column of the λ that a classified sample's boundary was given."""
    label = sample.conventions.label
    if not (label and label.corrections):
        return "lambda_r"
    name = f"lambda_r_{_effects().get(label.corrections[-1], label.corrections[-1])}"
    return name if name in sample.table else "lambda_r"


def _effects() -> dict[str, str]:
    plugins = registry().plugins
    return {one.name: one.effect or one.name for one in plugins if issubclass(one, Correction)}


def _definition(rule: Boundary, corrections: Sequence[Correction]) -> LabelDefinition:
    # Probabilities are of the same classes.
    options = rule.model_dump(mode="json", exclude={"probabilistic"})
    for one in corrections:
        options |= {f"{one.name}.{key}": v for key, v in one.model_dump(mode="json").items()}
    names = tuple(one.name for one in corrections)
    return LabelDefinition(boundary=rule.name, options=options, corrections=names)


def _without_classes(sample: Sample, asked: Sequence[Correction]) -> tuple[pd.DataFrame, list[str]]:
    """The table with room for the new columns: earlier results go, the user's own are renamed."""
    table, label = sample.to_frame(), sample.conventions.label
    effects = [*_effects().values(), *map(correcting.effect, asked)]
    effects += label.corrections if label else ()
    written = dict.fromkeys([*CLASS_COLUMNS, *(f"lambda_r_{effect}" for effect in effects)])
    if label or "label" in sample.mixed:
        return table.drop(columns=list(written), errors="ignore"), []
    own = {find_column(table, name): f"{name}_catalogued" for name in written if has(table, name)}
    notes = [f"the table's own column {old} is kept as {new}." for old, new in own.items()]
    return table.rename(columns=own), notes


def _as_plugins_see_it(sample: Sample, rule: Boundary, steps: Sequence[Correction]) -> pd.DataFrame:
    """The table with the columns that are needed under those names, and junk blanked."""
    given = sample.table.reset_index(drop=True)
    table = given.copy(deep=False)
    plugins: list[ReadsColumns] = [rule, *steps]
    for plugin in plugins:
        for name in needed_columns(plugin):
            renamed = f"{name.lower()}_catalogued"
            is_result = name.lower() in CLASS_COLUMNS or (is_spin(name) and name != "lambda_r")
            source = renamed if is_result and renamed in given else name
            way_out = "" if plugin is rule else f", or leave {plugin.name!r} out of corrections"
            _require(given, source, f"the {plugin.name} {plugin.kind}", way_out)
            column = given[find_column(given, source)]
            if name in STANDARD and name != "id":
                column = measurements(given, source)
            elif column.dtype.kind in "iuf":
                column = column.where(~np.isnan(measurements(given, source)))
            table[name] = column
    return table


def _require(table: pd.DataFrame, name: str, user: str, way_out: str = "") -> None:
    if not has(table, name):
        raise KinregError(
            f"{origin(table)} has no column {name!r}, which {user} needs. Add it or map one to "
            f"it{way_out}. {suggest(name, table.columns)}"
        )


def _probabilities(
    rule: Boundary,
    steps: Sequence[Correction],
    seen: pd.DataFrame,
    sample: Sample,
    classes: pd.Series,
) -> tuple[pd.Series, list[str]]:
    if classes.dtype != "boolean" or "lambda_r" not in needed_columns(rule):
        raise KinregError(
            f"probabilistic needs a boundary that divides slow from fast by λ, and {rule.name} "
            "does not. A column of probabilities can be a fit's outcome as it is."
        )
    _require(seen, name := error_column("lambda_r"), "a probabilistic boundary")
    errors = measurements(seen, name)
    if (errors < 0).any():
        raise KinregError(f"{name} has negative values, such as {np.nanmin(errors):g}.")

    def is_slow(spin: np.ndarray) -> pd.Series:
        for step in steps:
            spin = correcting.corrected(step, seen.assign(lambda_r=spin), sample.conventions)
        return verdicts(rule, seen.assign(lambda_r=spin))

    chances = chance_of_slow(is_slow, seen["lambda_r"].to_numpy(), np.nan_to_num(errors))
    exact = np.sum(np.isnan(errors) & classes.notna())
    notes = [f"{exact:,} galaxies have no {name}, so their class is taken as certain."]
    return pd.Series(chances).where(classes.notna()), notes if exact else []


def _changes(name: str, before: pd.Series, after: pd.Series) -> str:
    if float in (before.dtype, after.dtype):
        totals = f"from {before.sum():,.1f} to {after.sum():,.1f}"
        return f"the {name} correction takes the expected number of slow rotators {totals}."
    both = before.notna() & after.notna()
    old, new = before[both].to_numpy(), after[both].to_numpy()
    note = f"the {name} correction changes {np.sum(old != new):,} labels"
    if after.dtype != "boolean":
        return f"{note}."
    return f"{note}, and takes the slow rotators from {before.sum():,} to {after.sum():,}."
