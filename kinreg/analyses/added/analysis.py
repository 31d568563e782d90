"""What a predictor adds, as a step of a study."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from kinreg import wording as say
from kinreg.analyses.added import figure
from kinreg.analyses.added.result import AddedValue
from kinreg.analyses.added.testing import AddedValueOptions, added_value
from kinreg.analyses.evidence import bound_cells, describe_coefficient
from kinreg.analyses.fitted import ENVIRONMENT, FittedStudy
from kinreg.analyses.refitting import quietly
from kinreg.interfaces.analysis import Analysis, AnalysisResult, NotApplicable, Plot, Table

_CAPTIONS = {
    "added_value": "The tested coefficient in the {}, its 95% interval and the gain in score: "
    "given nothing, mass or the adopted model, on the study's rows and on all usable rows",
    "detectable_effect": "The smallest coefficients that the sample would detect, by simulation",
    "added_value_stress": "The tested coefficient in the {}, given the adopted model, with gaps "
    "and with measurement errors modelled",
}
_HEADINGS = {"above_mcse": "MCSE(above)", "below_mcse": "MCSE(below)", "joint_p": "Joint p"}
_STRESSES = {"kept": "keeping all galaxies", "errors": "measurement errors"}


class AddedValueAnalysis(AddedValueOptions, Analysis):
    """Does environment, or another predictor, add anything to the adopted model?"""

    name = "added_value"
    default, strict, order = True, True, 20
    provides = ("added_value",)

    spin: bool = True
    """Whether to repeat the test with λ itself as the outcome."""
    stress: bool = True
    """Whether to repeat it with all galaxies kept, and with measurement errors: the declared
    ones, or else 0.1 dex in mass and 0.3 dex in SFR."""

    def tested(self, study: FittedStudy) -> str | tuple[str, ...] | None:
        """The predictor, unless it is the default and the survey lacks it."""
        absent = self.predictor == ENVIRONMENT and not study.varies(ENVIRONMENT)
        return None if absent else self.predictor

    def run(self, study: FittedStudy) -> AnalysisResult:
        if self.tested(study) is None:
            raise NotApplicable(
                f"The survey has no local density ({ENVIRONMENT}), so environment was not tested."
            )
        with quietly():  # the study has logged these cuts, and the result lists its own
            effect = added_value(
                study.sample,
                given=study.fit.predictors,
                complete=study.problem.predictors,
                **self.keywords(),
                **study.fit_options,
            )
        subject = "environment" if effect.predictor == ENVIRONMENT else say.model(effect.predictors)
        verb = "does" if len(effect.predictors) == 1 else "do"
        caption = "Its 95% intervals, alone and given other predictors"
        caption += ", on the classes and on λ itself." if effect.spin else "."
        if effect.sensitivity is not None:
            caption += " A true value in the grey band could well be missed."
        title = f"The test of {say.model(effect.predictors)}"
        return AnalysisResult(
            findings={f"What {verb} {subject} add?": _sentences(effect, self.mass)},
            tables=_tables(effect),
            figures={
                "added_value": Plot(partial(figure.added_value, effect), title, caption, panels=0)
            },
            data=effect.to_dict(),
            objects={"added_value": effect},
        )


def _tables(effect: AddedValue) -> dict[str, Table]:
    tables = {}
    for name, frame in effect.tables().items():
        own = effect.spin if effect.spin and name.endswith("_spin") else effect
        caption = _CAPTIONS[name.removesuffix("_spin")].format(own.scale)
        hidden = {"bound", "limit", "test", "excludes_zero" if len(own.headline) == 1 else ""}
        if len(own.headline) == 1:
            hidden |= {"class", "joint_low", "joint_high"}
        cells = bound_cells(frame, "mean", "sd", "low", "high") if "bound" in frame else {}
        tables[name] = Table(frame, caption, headings=_HEADINGS, hidden=hidden, cells=cells)
    return tables


def _sentences(effect: AddedValue, mass: str) -> Iterator[str]:
    given = f"Given {say.model(effect.given)}" if effect.given else "With no other predictor"
    adds = "adds" if len(effect.predictors) == 1 else "together add"
    doubt = "" if effect.verdict else "the data do not show that "
    claim = f"{given}, {doubt}{say.model(effect.predictors)} {adds} information"
    if (spin := effect.spin) is None:
        yield f"{claim}{_answer(effect)}."
    else:
        agrees = "too" if spin.verdict else "either"
        also = f" {agrees}" if spin.verdict == effect.verdict else ""
        shown = "show an effect" if spin.verdict else "do not show an effect"
        yield (
            f"{claim} on the classes{_answer(effect)}. On λ itself, the data {shown}{also}"
            f"{_answer(spin)}."
        )
    first = effect.headline.iloc[0]
    yield f"That rests on {say.galaxies(first['galaxies'], effect.simulated)}; {effect.losses}."
    yield from _details(effect, mass)
    if spin is not None:
        yield from (f"On λ, {text[0].lower()}{text[1:]}" for text in _details(spin, mass, True))
    yield from effect.notes


def _answer(effect: AddedValue) -> str:
    """The evidence, and at once whatever undermines it."""
    rows = effect.headline
    text = f": {effect.evidence(rows)}"
    if len(rows) > 1 and effect.test != "gain":
        row = rows.iloc[int(np.argmax((rows["mean"] / rows["sd"]).abs()))]
        which = [say.noun(row[key]) for key in ("coefficient", "class") if rows[key].nunique() > 1]
        value = describe_coefficient(row, "simultaneous interval", "joint_")
        text += f", and the strongest coefficient, for {' in '.join(which)}, is {value}"
    if overturned := [_STRESSES[test] for test in effect.overturned_by]:
        text += f", but this verdict does not survive {say.listed(overturned, joint='or')}"
    return text


def _details(effect: AddedValue, mass: str, brief: bool = False) -> Iterator[str]:
    if effect.leans_on is not None:
        yield (
            f"The verdict leans on {say.count(effect.leans_on, 'galaxy')}, without which it would "
            "be reversed."
        )
    yield from _stresses(effect)
    if effect.test != "gain" and not brief:
        first = effect.headline.iloc[0]
        yield _reach(effect)
        yield (
            f"The {say.scorer(effect.scorer)} {'improves' if first['gain'] > 0 else 'worsens'} by "
            f"{say.with_error(abs(first['gain']), first['gain_se'])}."
        )
    yield from _other_contexts(effect, mass, brief)


def _stresses(effect: AddedValue) -> Iterator[str]:
    if effect.stress is None:
        return
    for _, rows in effect.stress.groupby("test", sort=False):
        first = rows.iloc[0]
        if first["note"]:
            yield f"The test could not be made with {first['condition']}. {first['note']}"
        else:
            size = f" ({first['galaxies']:,.0f})" if first["test"] == "kept" else ""
            yield f"With {first['condition']}{size}, {effect.evidence(rows)}."


def _reach(effect: AddedValue) -> str:
    if effect.sensitivity is None:
        unknown = "The smallest detectable effect was not simulated"
        return unknown + ("." if effect.verdict else ", and any effect in the interval may exist.")
    sides = {"above": effect.detectable, "below": effect.detectable_negative}
    reach = [f"{side} {say.signed(size)}" for side, size in sides.items() if np.isfinite(size)]
    often = f"would be detected {effect.power:.0%} of the time"
    if not reach:
        return f"For at least one coefficient, no value of either sign {often}."
    missed = "" if effect.verdict else ", so a smaller one is not ruled out"
    return f"A coefficient {say.listed(reach, joint='or')} {often}{missed}."


def _other_contexts(effect: AddedValue, mass: str, brief: bool) -> Iterator[str]:
    contexts: dict[object, pd.DataFrame]
    contexts = dict(list(effect.table.dropna(subset="mean").groupby(["rows", "given"])))
    clauses = []
    if effect.given and not brief and (rows := contexts.get(("study", "nothing"))) is not None:
        clauses.append(f"with no other predictor, {effect.evidence(rows)}")
    if set(effect.given) - {mass} and (rows := contexts.get(("study", "mass"))) is not None:
        clauses.append(f"given {say.noun(mass)} alone, {effect.evidence(rows)}")
    if clauses:
        yield f"{say.capital('; '.join(clauses))}."
    # The fullest test that wins back rows which the study lost.
    for given, test in {"model": "", "mass": f" given {say.noun(mass)} alone"}.items():
        wider, own = contexts.get(("all", given)), contexts.get(("study", given))
        if wider is None or own is None or (n := wider["galaxies"].max()) <= own["galaxies"].max():
            continue
        differs = wider["supported"].any() != own["supported"].any()
        yield (
            f"For all {n:,.0f} galaxies that the test{test} can use, "
            f"{'the verdict changes: ' if differs else ''}{effect.evidence(wider)}."
        )
        return
