"""What a predictor adds, in sentences, with the classes and λ side by side."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from kinreg import wording as say
from kinreg.analyses.added.result import AddedValue
from kinreg.analyses.evidence import describe_coefficient

_STRESSES = {"kept": "keeping all galaxies", "errors": "measurement errors"}


def sentences(effect: AddedValue, mass: str) -> Iterator[str]:
    """The first has each verdict, its evidence, and whatever overturns it."""
    given = f"Given {say.model(effect.given)}" if effect.given else "With no other predictor"
    adds = "adds" if len(effect.predictors) == 1 else "together add"
    doubt = "" if effect.verdict else "the data do not show that "
    claim = f"{given}, {doubt}{say.model(effect.predictors)} {adds} information"
    if (spin := effect.spin) is None:
        yield f"{claim}{_answer(effect)}."
    else:
        shown = f"the data {'show' if spin.verdict else 'do not show'} an effect{_answer(spin)}"
        yield f"{claim} on the classes{_answer(effect)}; on λ itself {shown}."
    yield from _given_mass(effect, mass)
    galaxies = say.galaxies(effect.headline["galaxies"].iloc[0], effect.simulated)
    yield f"The model's test rests on {galaxies}; {effect.losses}."
    for outcome, each in _outcomes(effect).items():
        if each.leans_on is not None:
            few = say.count(each.leans_on, "galaxy")
            yield f"The verdict{outcome} leans on {few}, without which it would be reversed."
    yield from _stresses(effect)
    yield from _more_galaxies(effect)
    if effect.test != "gain":
        first = effect.headline.iloc[0]
        yield _reach(effect)
        yield (
            f"The {say.scorer(effect.scorer)}{next(iter(_outcomes(effect)))} "
            f"{'improves' if first['gain'] > 0 else 'worsens'} by "
            f"{say.with_error(abs(first['gain']), first['gain_se'])}."
        )
    yield from effect.notes


def _outcomes(effect: AddedValue) -> dict[str, AddedValue]:
    return {" on the classes": effect, " on λ": effect.spin} if effect.spin else {"": effect}


def _side_by_side(effect: AddedValue, pick: Callable[[AddedValue], pd.DataFrame]) -> str:
    """The evidence in the rows that `pick` finds for each outcome, as a clause."""
    found = ((words, each, pick(each)) for words, each in _outcomes(effect).items())
    clauses = [each.evidence(rows) + words for words, each, rows in found if len(rows)]
    if len(clauses) == 2 and clauses[0].startswith(opening := "its coefficient is "):
        clauses[1] = clauses[1].removeprefix(opening)
    return ", and ".join(clauses)


def _context(effect: AddedValue, rows: str, given: str) -> pd.DataFrame:
    table = effect.table.dropna(subset="mean")
    return table[(table["rows"] == rows) & (table["given"] == given)]


def _answer(effect: AddedValue) -> str:
    rows = effect.headline
    text = f": {effect.evidence(rows)}"
    if len(rows) > 1 and effect.test != "gain":
        row = rows.iloc[int(np.argmax((rows["mean"] / rows["sd"]).abs()))]
        which = [say.noun(row[key]) for key in ("coefficient", "class") if rows[key].nunique() > 1]
        value = describe_coefficient(row, "simultaneous interval", "joint_")
        text += f", and the strongest coefficient, for {' in '.join(which)}, is {value}"
    if overturned := [_STRESSES[test] for test in effect.overturned_by]:
        change = "is lost" if effect.verdict else "appears"
        text += (
            f", but this verdict does not survive {say.listed(overturned, joint='or')}, with which "
            f"{'the' if effect.verdict else 'an'} effect {change}"
        )
    return text


def _given_mass(effect: AddedValue, mass: str) -> Iterator[str]:
    """An effect at fixed mass that the model's other predictors explain is the paper's claim."""
    if not set(effect.given) - {mass} or (rows := _context(effect, "all", "mass")).empty:
        return
    explained = [
        words
        for words, each in _outcomes(effect).items()
        if _context(each, "all", "mass")["supported"].any() and not each.verdict
    ]
    evidence = _side_by_side(effect, lambda each: _context(each, "all", "mass"))
    yield (
        f"Given {say.noun(mass)} alone, on all {rows['galaxies'].max():,.0f} galaxies that this "
        f"test can use, {evidence}."
    )
    if explained:
        yield (
            f"So there is an effect{' and'.join(explained)} at fixed {say.noun(mass)}, which is "
            "no longer seen given the model's other predictors."
        )


def _stresses(effect: AddedValue) -> Iterator[str]:
    if effect.stress is None:
        return
    for test, rows in effect.stress.groupby("test", sort=False):
        first = rows.iloc[0]
        if first["note"]:
            yield f"The test could not be made with {first['condition']}. {first['note']}"
            continue

        def pick(each: AddedValue, test: object = test) -> pd.DataFrame:
            assert each.stress is not None
            return each.stress[each.stress["test"] == test].dropna(subset="mean")

        size = f" ({first['galaxies']:,.0f})" if test == "kept" else ""
        yield f"With {first['condition']}{size}, {_side_by_side(effect, pick)}."


def _more_galaxies(effect: AddedValue) -> Iterator[str]:
    """The study's rows may have been cut for predictors that this model lacks."""
    wider = _context(effect, "all", "model")
    if len(wider) and (n := wider["galaxies"].max()) > effect.headline["galaxies"].max():
        change = "the verdict changes: " if wider["supported"].any() != effect.verdict else ""
        evidence = _side_by_side(effect, lambda each: _context(each, "all", "model"))
        yield f"On all {n:,.0f} galaxies that have these predictors, {change}{evidence}."


def _reach(effect: AddedValue) -> str:
    if effect.sensitivity is None:
        unknown = "The smallest detectable effect was not simulated"
        return unknown + ("." if effect.verdict else ", and any effect in the interval may exist.")
    reach = [f"{side} {say.signed(size)}" for side, size in effect.reach.items()]
    often = f"would be detected{next(iter(_outcomes(effect)))} {effect.power:.0%} of the time"
    if not effect.sensitivity["simulations"].any():
        often = f"{often}, by the large-sample formula"
    if not reach:
        return f"For at least one coefficient, no value of either sign {often}."
    missed = "" if effect.verdict else ", so a smaller one is not ruled out"
    return f"A coefficient {say.listed(reach, joint='or')} {often}{missed}."
