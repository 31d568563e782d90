"""What a study found, as a short answer to each question that it asked."""

from collections.abc import Iterator, Mapping

from kinreg import wording as say
from kinreg.analyses.fitted import FittedStudy
from kinreg.report import choice
from kinreg.settings.sources import SURVEY_COLUMN


def findings(study: FittedStudy) -> list[str]:
    """The study's answers in plain sentences.

    Parameters
    ----------
    study : Study

    Returns
    -------
    list of str
        One short paragraph for each question.
    """
    return [" ".join(sentences) for sentences in answers(study).values()]


def answers(study: FittedStudy) -> dict[str, list[str]]:
    """Each question's sentences. The first answers it, and the others support or qualify it."""
    found = {
        "Which galaxies?": list(_sample(study)),
        "Which model wins?": list(choice.winner(study)),
        say.MARGIN: list(choice.margin(study)),
        say.ADOPTED: list(choice.adopted(study)),
    }
    for result in study.results.values():
        for question, sentences in result.answers.items():
            found.setdefault(question, []).extend(sentences)
    found["What was skipped?"] = list(_reasons("Skipped: {}.", study.skipped))
    found["What failed?"] = list(_reasons("Failed: {}.", study.failed))
    return {question: sentences for question, sentences in found.items() if sentences}


def _sample(study: FittedStudy) -> Iterator[str]:
    fit, sample = study.fit, study.problem.sample
    counts, total = dict(zip(fit.classes, fit.card.counts, strict=True)), len(sample)
    source = "simulated galaxies" if study.simulated else f"galaxies of {say.survey(study.sample)}"
    if study.settings.training:
        sizes = sample.table[SURVEY_COLUMN].value_counts(sort=False)
        parts = say.listed(f"{n:,} of {say.proper(str(name))}" for name, n in sizes.items())
        source = f"{'simulated ' if study.simulated else ''}galaxies ({parts})"
    if not counts:
        split = f", and models their {say.noun(fit.card.labels.outcome)}"
    elif set(counts) == {"fast", "slow"}:
        split = f", of which {counts['slow']:,} ({say.percent(counts['slow'] / total)}) are slow"
    else:
        split = ": " + say.listed(f"{n:,} {say.members(name)}" for name, n in counts.items())
    yield f"The study uses {total:,} {source}{split}."
    if counts and (label := sample.conventions.label) and study.settings.model.outcome is None:
        after = f", after {say.corrections(label.corrections)} correction of λ"
        boundary = say.plugin(study.settings.boundary)
        after = after if label.corrections else ""
        yield f"Their classes come from the {boundary} boundary{after}."
    yield f"On the way, {say.losses(sample)}."
    if study.settings.training:
        yield from _pooling(study)
    if study.simulated:
        yield "Nothing here is a measurement."


def _pooling(study: FittedStudy) -> Iterator[str]:
    accepted = {
        mismatch for source in study.settings.training.values() for mismatch in source.accept
    }
    words = {"sfr_kind": "kinds of star-formation rate", "label": "definitions of the classes"}
    if accepted:
        allowed = say.listed(text for name, text in words.items() if name in accepted)
        yield f"The settings accept different {allowed} among the surveys."
    if SURVEY_COLUMN not in study.fit.inputs:
        yield "The adopted model has no offset between the surveys."


def _reasons(opening: str, reasons: Mapping[str, str]) -> Iterator[str]:
    steps: dict[str, list[str]] = {}
    for key, reason in reasons.items():
        name, _, entry = key.partition(".")
        words = name.replace("_", " ") + (f" ({say.proper(entry)})" if entry else "")
        steps.setdefault(reason, []).append(words)
    for reason, names in steps.items():
        yield f"{opening.format(say.listed(names))} {reason.rstrip('.')}."
