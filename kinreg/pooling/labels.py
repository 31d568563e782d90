"""One definition of the classes for several samples."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from kinreg.catalogue import LabelDefinition, Sample, has
from kinreg.catalogue.conventions import CLASS_COLUMNS
from kinreg.classification.classifying import classify_sample
from kinreg.classification.correcting import effect, in_order
from kinreg.errors import KinregError
from kinreg.interfaces.boundary import Boundary
from kinreg.interfaces.correction import Correction
from kinreg.interfaces.needs import needed_columns
from kinreg.registry import Choice, create

Parts = Mapping[str, Sample]

_DEFAULT_BOUNDARY = "cappellari2016"


def with_one_definition(
    parts: Parts,
    boundary: Choice[Boundary] | None,
    corrections: Sequence[Choice[Correction]] | None,
) -> dict[str, Sample]:
    """The parts classified alike. A part with no λ and no classes is left without any.

    What is not given is as the first part with classes has it, as far as the others can follow.
    """
    labels = [part.conventions.label for part in parts.values()]
    if boundary is None and corrections is None and labels[0] and _alike(parts):
        return dict(parts)
    first = next((label for label in labels if label), None)
    if boundary is None:
        boundary = _choices(first)[0] if first else _DEFAULT_BOUNDARY
    rule = create(Boundary, boundary)
    needs = needed_columns(rule)
    able = {name: part for name, part in parts.items() if has(part.table, *needs)}
    unable = [name for name, part in parts.items() if name not in able and has_classes(part)]
    if unable and (able or first):
        raise KinregError(
            f"{unable[0]} has classes of its own, and lacks the {' or '.join(needs)} to "
            f"classify it by {rule.name} as the others are."
        )
    if not able:
        note = "Assumed that its classes are defined as the other surveys' are."
        return {n: part.noting(note) if n in unable else part for n, part in parts.items()}

    held = _one_for_each_effect(n for p in able.values() for n in p.conventions.lambda_corrections)
    usual = _choices(first)[1] if first else next(iter(able.values())).corrections
    wanted = _one_for_each_effect([*held, *in_order(usual if corrections is None else corrections)])
    try:
        return dict(parts) | _classified(able, rule, wanted)
    except KinregError as obstacle:
        if corrections is not None or wanted == held:
            raise
        note = f"Corrected λ no further than the catalogues have, since {obstacle}"
        fewest = _classified(able, rule, held)
        return dict(parts) | {name: part.noting(note) for name, part in fewest.items()}


def each_its_own(parts: Parts, boundary: Choice[Boundary] | None) -> dict[str, Sample]:
    """The parts with the classes that they have, or else those that they would get alone."""
    rule = create(Boundary, boundary or _DEFAULT_BOUNDARY)
    return {
        name: part
        if has_classes(part) or not has(part.table, *needed_columns(rule))
        else classify_sample(part, rule)
        for name, part in parts.items()
    }


def _classified(parts: Parts, rule: Boundary, wanted: Sequence[Correction]) -> dict[str, Sample]:
    done = {}
    for name, part in parts.items():
        try:
            done[name] = classify_sample(part, rule, wanted)
        except KinregError as error:
            raise KinregError(f"{name} cannot be classified as the others are: {error}") from None
    if not _alike(done):
        own = "; ".join(
            f"{name}: {', '.join(part.conventions.lambda_corrections) or 'none'}"
            for name, part in parts.items()
        )
        raise KinregError(f"The catalogues' λ hold corrections that cannot be matched ({own}).")
    # So that classifying the pooled sample again gives these classes.
    usual = tuple(map(_as_setting, wanted))
    return {name: part.stating(corrections=usual) for name, part in done.items()}


def _alike(parts: Parts) -> bool:
    first, *others = (part.conventions.label for part in parts.values())
    return all(label == first for label in others)


def _one_for_each_effect(choices: Iterable[Choice[Correction]]) -> list[Correction]:
    """The first of those that correct for the same thing, such as the seeing."""
    chosen: dict[str, Correction] = {}
    for choice in choices:
        correction = create(Correction, choice)
        chosen.setdefault(effect(correction), correction)
    return in_order(chosen.values())


def _choices(label: LabelDefinition) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The boundary and the corrections behind a label, each with its settings."""
    settings: dict[str, dict[str, Any]] = {name: {"name": name} for name in label.corrections}
    boundary: dict[str, Any] = {"name": label.boundary}
    for key, value in label.options.items():
        owner, _, setting = key.rpartition(".")
        (settings[owner] if owner else boundary)[setting] = value
    return boundary, list(settings.values())


def _as_setting(correction: Correction) -> str | dict[str, Any]:
    settings = correction.model_dump(mode="json")
    return {"name": correction.name, **settings} if settings else correction.name


def has_classes(part: Sample) -> bool:
    return any(has(part.table, name) for name in CLASS_COLUMNS)
