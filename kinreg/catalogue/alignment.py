"""Making a table ready for a model that was trained on another."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from kinreg.catalogue.conventions import Conventions, LabelDefinition
from kinreg.catalogue.conversion import FLAG_SOURCES, convert, derive_flags, has
from kinreg.catalogue.sample import Sample, as_sample
from kinreg.catalogue.standard import STANDARD
from kinreg.errors import KinregError, suggest
from kinreg.tables.columns import origin

_ACCEPTABLE = ("sfr_kind", "label")


def align(
    data: Any, conventions: Conventions, *, needed: Sequence[str], accept: Collection[str] = ()
) -> Sample:
    """`data`, with every row and its index, as a model trained under `conventions` needs it.

    The notes gain what was converted and assumed. A declared kind of star-formation rate that is
    not the model's is refused, unless `accept` holds "sfr_kind".
    """
    sample = convert(as_sample(data), conventions)
    sample = replace(sample, table=derive_flags(sample.table, conventions, needed=needed))
    for name in needed:
        _require(sample, name, conventions)
    notes = _assumptions(sample, needed)
    if {"log_sfr", "quenched"} & set(needed):
        notes += _check_sfr(sample.conventions, conventions, _accepted(accept))
    return sample.noting(*(note for note in notes if note not in sample.notes))


def check_labels(
    target: Conventions, trained: Conventions, accept: Collection[str] = ()
) -> tuple[str, ...]:
    """Notes on comparing a model's classes with a target's.

    Different definitions are refused, unless `accept` holds "label".
    """
    if target.label is None or trained.label is None:
        return ("Assumed that the labels are defined as those that the model was trained on.",)
    theirs, ours = _describe(target.label), _describe(trained.label)
    if theirs == ours:
        return ()
    mismatch = f"the labels follow {theirs}, but the model was trained on {ours}"
    if "label" in _accepted(accept):
        return (f"Accepted that {mismatch}.",)
    raise KinregError(
        f"{mismatch}. Refit the model on labels of the same definition, or compare them anyway "
        'with accept = ["label"].'
    )


def _accepted(accept: Collection[str]) -> Collection[str]:
    names = [accept] if isinstance(accept, str) else accept
    for name in names:
        if name not in _ACCEPTABLE:
            raise KinregError(f"accept: unknown mismatch {name!r}. {suggest(name, _ACCEPTABLE)}")
    return names


def _describe(label: LabelDefinition) -> str:
    settings = label.model_dump(mode="json")["options"]
    options = ", ".join(f"{key} = {value}" for key, value in sorted(settings.items()))
    corrections = " and ".join(sorted(set(label.corrections), reverse=True)) or "no"
    return f"{label.boundary}{f' ({options})' if options else ''} with {corrections} corrections"


def _require(sample: Sample, name: str, wanted: Conventions) -> None:
    table, own = sample.table, sample.conventions
    if not has(table, name):
        # A flag is derived, so what is wanting is its source.
        absent = next((s for s in FLAG_SOURCES.get(name, ()) if not has(table, s)), name)
        meaning = f" ({STANDARD[absent].description})" if absent in STANDARD else ""
        purpose = "" if absent == name else f" to derive {name!r}"
        raise KinregError(
            f"{origin(table)} has no column {absent!r}{meaning}, which the model needs{purpose}. "
            f"Map one to it, with --column {absent}=NAME or the `columns` of the table survey. "
            f"{suggest(absent, table.columns)}"
        )
    if name == "log_re" and own.size != wanted.size:
        raise KinregError(
            f"log_re is the {own.size} radius and the model needs the {wanted.size} one. "
            "Converting it takes an ellipticity column: add or map one."
        )
    if name == "quenched" and own.quenched_log_ssfr != wanted.quenched_log_ssfr:
        raise KinregError(
            f"quenched means log sSFR < {own.quenched_log_ssfr:g} here and "
            f"< {wanted.quenched_log_ssfr:g} in the model. Add log_sfr and log_mass to redo it."
        )


def _assumptions(sample: Sample, needed: Sequence[str]) -> list[str]:
    own, masses = sample.conventions, {"log_mass", "log_sfr"}
    bearing = {
        "h": (f"h = {own.h:g}", {*masses, "log_re", "log_sigma5"}),
        "imf": (f"a {own.imf.title()} IMF", masses),
        "size": (f"{own.size} radii", {"log_re"}),
        "quenched_log_ssfr": (f"quenched below log sSFR {own.quenched_log_ssfr:g}", {"quenched"}),
    }
    assumed = [
        phrase
        for name, (phrase, columns) in bearing.items()
        if name in sample.undeclared and columns & set(needed)
    ]
    note = f"Assumed the model's conventions where the table declares none: {', '.join(assumed)}."
    return [note] if assumed else []


def _check_sfr(own: Conventions, trained: Conventions, accept: Collection[str]) -> list[str]:
    if own.sfr_kind is None or trained.sfr_kind is None:
        kind = f" ({trained.sfr_kind})" if trained.sfr_kind else ""
        return [f"Assumed that the star-formation rates are of the model's kind{kind}."]
    if own.sfr_kind == trained.sfr_kind:
        return []
    mismatch = (
        f"the star-formation rates are of kind {own.sfr_kind!r}, but the model was trained on "
        f"{trained.sfr_kind!r}"
    )
    if "sfr_kind" in accept:
        return [f"Accepted that {mismatch}."]
    raise KinregError(
        f"{mismatch}, and one kind cannot be converted into another. Refit the model on the same "
        'kind, or go ahead with accept = ["sfr_kind"].'
    )
