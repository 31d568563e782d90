"""What a study found, as a short answer to each question that it asked."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kinreg.catalogue import Sample
from kinreg.checks import Agreement, Validation
from kinreg.prediction import Fraction
from kinreg.report import choice, referee
from kinreg.report import wording as say
from kinreg.study.result import Study

ALPHA = 0.05


class Answer(NamedTuple):
    """The first sentence answers the question, and the others support or qualify it."""

    question: str
    sentences: tuple[str, ...]


def findings(study: Study) -> list[str]:
    """The study's answers in plain sentences: one short paragraph for each question."""
    return [" ".join(answer.sentences) for answer in answers(study)]


def answers(study: Study) -> list[Answer]:
    tested = study.settings.added_value.predictor
    subject = "environment" if tested == "log_sigma5" else say.noun(tested)
    bent = study.settings.critical_mass.column.removeprefix("log_")
    questions: dict[str, Iterable[str]] = {
        "Which galaxies?": _sample(study),
        "Which model wins?": choice.winner(study),
        "Is the win more than noise?": choice.margin(study),
        "Which model went on?": choice.adopted(study),
        f"What does {subject} add?": referee.added_value(study),
        "Do the cuts bias the sample?": referee.attrition(study),
        "Does it hold under other choices?": referee.robustness(study),
        f"Is there a critical {bent}?": referee.critical_mass(study),
        "Does the model fit?": _check(study),
    }
    for name, result in study.validations.items():
        questions[f"Does it carry over to {say.proper(name)}?"] = _validation(study, name, result)
    for name, share in study.fractions.items():
        questions[f"What does it predict for {say.proper(name)}?"] = _fraction(study, name, share)
    questions["What was skipped?"] = _skipped(study)
    found = (Answer(question, tuple(sentences)) for question, sentences in questions.items())
    return [answer for answer in found if answer.sentences]


def _sample(study: Study) -> Iterator[str]:
    counts = dict(zip(study.fit.classes, study.fit.card.counts, strict=True))
    total = sum(counts.values())
    source = "simulated galaxies" if study.simulated else f"galaxies of {say.survey(study.sample)}"
    if study.fit.classes == ("fast", "slow"):
        split = f", of which {counts['slow']:,} ({say.percent(counts['slow'] / total)}) are slow"
    else:
        split = ": " + say.listed(f"{n:,} {say.members(name)}" for name, n in counts.items())
    yield f"The study uses {total:,} {source}{split}."
    if (label := study.sample.conventions.label) and study.settings.model.outcome is None:
        corrected = say.listed(name.replace("_", "-") for name in label.corrections)
        after = f", after {corrected} correction of λ" * bool(corrected)
        yield f"Their classes come from the {label.boundary} boundary{after}."
    if study.added_value is None:  # which otherwise says it, beside its interval
        yield f"On the way, {referee.losses(study.cuts)}."
    if study.simulated:
        yield "Nothing here is a measurement."


def _check(study: Study) -> Iterator[str]:
    if (check := study.check) is None:
        return
    skill = check.skill
    # Without predictors, leaving a galaxy out ranks it backwards, and the area means nothing.
    ranking = f"the area under the ROC curve is {skill.auc:.2f}, and " * bool(study.fit.predictors)
    yield (
        f"With each galaxy left out in turn, {ranking}the Brier score is {skill.brier:.3f}, "
        f"against {skill.baseline_brier:.3f} with no predictors."
    )
    yield from _bins(check)


def _bins(result: Agreement) -> Iterator[str]:
    if len(binned := result.binned):
        off = binned[binned["p_value"] < ALPHA]
        where = f" (in {say.model(off['column'].unique())})" * bool(len(off))
        yield (
            f"Of {say.count(len(binned), 'binned count')}, {len(off) or 'none'} "
            f"{'lie' if len(off) > 1 else 'lies'} outside the model's 95% range{where}; chance "
            f"would put up to {ALPHA * len(binned):.1f} there."
        )


def _validation(study: Study, name: str, result: Validation) -> Iterator[str]:
    sample = study.targets[f"validation.{name}"]
    rows = result.overall.to_dict("records")
    shares = [
        f"{say.percent(row['predicted'])} {say.members(row['class'])} (68% range "
        f"{say.percent(row['simulated_q16'])} to {say.percent(row['simulated_q84'])}) where "
        f"{say.percent(row['observed'])} are seen"
        for row in rows
    ]
    # With several classes, the least of their p-values needs Bonferroni's allowance.
    p = min(1.0, result.overall["p_value"].min() * (len(rows) if len(rows) > 2 else 1))
    verdict = (
        f"On {_galaxies(name, sample, result)}, the model {'disagrees' if p < ALPHA else 'agrees'} "
        f"with the observed total{'s' * (len(rows) > 1)} "
        f"({'p < 0.001' if p < 0.001 else f'p = {p:.2g}'})"
    )
    if len(rows) == 1:
        yield f"{verdict}: it predicts {shares[0]}."
    else:
        yield from (f"{verdict}.", f"It predicts {'; '.join(shares)}.")
    yield from _bins(result)
    yield from _caveats(result, study.simulated and sample.simulated)


def _fraction(study: Study, name: str, result: Fraction) -> Iterator[str]:
    sample = study.targets[f"prediction.{name}"]
    shares = [
        f"{say.percent(row['mean'])} {say.members(row['class'])} (95% interval "
        f"{say.percent(row['q2.5'])} to {say.percent(row['q97.5'])})"
        for row in result.expected.records()
    ]
    weighted = f", weighted by “{result.weights}”" if result.weights else ", unweighted"
    galaxies = _galaxies(name, sample, result)
    yield f"For {galaxies}{weighted}, the model expects {say.listed(shares)}."
    if result.unweighted:
        yield f"Left out for want of a weight: {say.count(result.unweighted, 'galaxy')}."
    yield from _caveats(result, study.simulated and sample.simulated)


def _galaxies(name: str, sample: Sample, result: Validation | Fraction) -> str:
    galaxies = say.count(result.used, "simulated " * sample.simulated + "galaxy")
    return f"{galaxies} of {say.proper(name)}"


def _caveats(result: Validation | Fraction, all_simulated: bool) -> Iterator[str]:
    if not result.extrapolated:
        yield "No galaxy lies outside the training range."
    # If all is simulated, the sentence before has said so.
    yield from (text for text in result.caveats() if not (all_simulated and "simulated" in text))


def _skipped(study: Study) -> Iterator[str]:
    steps: dict[str, list[str]] = {}
    for step, reason in study.skipped.items():
        steps.setdefault(reason, []).append(step)
    for reason, names in steps.items():
        yield f"Skipped {say.listed(names)}. {reason.rstrip('.')}."
