"""Carrying a study's model to its other surveys."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from kinreg.catalogue import Join, Sample
from kinreg.checks import Validation
from kinreg.classification.classifying import classify_sample, outcome_column
from kinreg.errors import KinregError
from kinreg.interfaces.survey import Survey
from kinreg.model.fit import Fit
from kinreg.model.fitting import fit as fit_model
from kinreg.study.sections import ValidationTarget
from kinreg.study.settings import Settings


def load_joined(survey: Survey, joins: Iterable[Join]) -> Sample:
    sample = survey.load()
    for join in joins:
        sample = join.apply(sample)
    return sample


def load_targets(settings: Settings) -> tuple[dict[str, Sample], dict[str, str]]:
    """The other surveys, and why any optional one could not be read, each by its table's name."""
    samples, skipped = {}, {}
    for kind in ("validation", "prediction"):
        for name, target in getattr(settings, kind).items():
            key = f"{kind}.{name}"
            try:
                if target.enabled:
                    samples[key] = load_joined(target.survey, target.join)
            except KinregError as error:
                if not target.optional:
                    raise KinregError(f"[{key}] {error}") from None
                skipped[key] = str(error)
    return samples, skipped


def validate(fit: Fit, sample: Sample, target: ValidationTarget, settings: Settings) -> Validation:
    """Test the model on `sample`, after training it on classes that are defined as the target's."""
    outcome, notes = settings.model.outcome, []
    if outcome is None:
        sample = classify_sample(sample, settings.boundary)
        outcome, wanted = outcome_column(sample), sample.conventions.label
        if wanted is not None and wanted != fit.conventions.label:
            rows = classify_sample(fit.problem.sample, settings.boundary, wanted.corrections)
            fit = fit_model(
                rows,
                outcome=outcome,
                predictors=fit.predictors,
                backend=fit.backend,
                seed=fit.seed,
                **settings.model.specification,
            )
            notes.append(_retrained(fit))
    result = fit.validate(sample, by=target.by, outcome=outcome, accept=target.accept)
    return replace(result, assumptions=(*notes, *result.assumptions))


def _retrained(fit: Fit) -> str:
    label = fit.conventions.label
    corrections = " and ".join(label.corrections if label else ()).replace("_", "-") or "no"
    counts = ", ".join(f"{n:,} {c}" for c, n in zip(fit.classes, fit.card.counts, strict=True))
    return (
        f"To match this survey's classes, the model was refitted with {corrections} correction "
        f"to λ ({counts})."
    )


@contextmanager
def in_table(name: str) -> Iterator[None]:
    """Say which table of the settings an error belongs to."""
    try:
        yield
    except KinregError as error:
        raise KinregError(f"[{name}] {error}") from None
