"""Sentences on the analyses: added value, bias from the cuts, robustness and a critical mass."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from kinreg import analyses
from kinreg.report import wording as say
from kinreg.study.result import Study


def losses(cuts: pd.DataFrame) -> str:
    """The rows lost to cuts, as a clause."""
    cuts = cuts[cuts["removed"] > 0].sort_values("removed", ascending=False)
    if cuts.empty:
        return "no rows were lost to cuts"
    largest = [f"{n:,} by “{cut}”" for cut, n in cuts[["cut", "removed"]].to_numpy()[:3]]
    rest = cuts["removed"].iloc[3:].sum()
    parts = say.listed([*largest, *[f"{rest:,} by others"] * bool(rest)])
    return f"cuts removed {say.count(cuts['removed'].sum(), 'row')} ({parts})"


def added_value(study: Study) -> Iterator[str]:
    if (effect := study.added_value) is None:
        return
    rows, name = effect.headline, say.named(effect.predictor)
    given = f"Given {say.model(effect.given)}" if effect.given else "With no other predictor"
    claim = f"{'the data do not show that ' * (not effect.verdict)}{name} adds information"
    first = rows.iloc[0]
    galaxies = say.count(first["galaxies"], f"{'simulated ' * effect.simulated}galaxy")
    yield f"{given}, {claim}: {_coefficients(rows)}{_strongest(rows) if len(rows) > 1 else ''}."
    yield f"That rests on {galaxies}; {losses(effect.cuts)}."
    yield _reach(effect)
    yield (
        f"Adding it {'improves' if first['gain'] > 0 else 'worsens'} the "
        f"{say.scorer(effect.scorer)} by {say.with_error(abs(first['gain']), first['gain_se'])}."
    )
    yield from _other_contexts(effect, study.settings.added_value.mass)


def _coefficients(rows: pd.DataFrame) -> str:
    if len(rows) == 1:
        row = rows.iloc[0]
        return f"its coefficient is {say.estimate(row['mean'], row['low'], row['high'])}"
    found = rows["excludes_zero"].sum()
    return (
        f"{found or 'none'} of its {len(rows)} simultaneous 95% intervals "
        f"{'exclude' if found > 1 else 'excludes'} zero"
    )


def _strongest(rows: pd.DataFrame) -> str:
    row = rows.iloc[int(np.argmax((rows["mean"] / rows["sd"]).abs()))]
    which = [row[key] for key in ("coefficient", "class") if rows[key].nunique() > 1]
    value = say.estimate(row["mean"], row["joint_low"], row["joint_high"], "interval")
    return f", and the strongest coefficient, for {' in '.join(which)}, is {value}"


def _reach(effect: analyses.AddedValue) -> str:
    if effect.sensitivity is None:
        unknown = "The smallest detectable effect was not simulated"
        return unknown + ("." if effect.verdict else ", and any effect in the interval may exist.")
    sides = {"above": effect.detectable, "below": effect.detectable_negative}
    reach = [f"{side} {say.signed(size)}" for side, size in sides.items() if np.isfinite(size)]
    often = f"would be detected {effect.power:.0%} of the time"
    if not reach:
        return f"For at least one coefficient, no value of either sign {often}."
    missed = ", so a smaller one is not ruled out" * (not effect.verdict)
    return f"A coefficient {say.listed(reach, joint='or')} {often}{missed}."


def _other_contexts(effect: analyses.AddedValue, mass: str) -> Iterator[str]:
    contexts = dict(list(effect.table.dropna(subset="mean").groupby(["rows", "given"])))
    if effect.given and (alone := contexts.get(("study", "nothing"))) is not None:
        text = f"On its own, {_coefficients(alone)}"
        if effect.given != (mass,) and (rows := contexts.get(("study", "mass"))) is not None:
            text += f"; given {say.noun(mass)} alone, {_coefficients(rows)}"
        yield f"{text}."
    # The fullest test that wins back rows which the study lost.
    for given, test in {"model": "", "mass": f" given {say.noun(mass)} alone"}.items():
        wider, own = contexts.get(("all", given)), contexts.get(("study", given))
        if wider is None or own is None or (n := wider["galaxies"].max()) <= own["galaxies"].max():
            continue
        differs = wider["excludes_zero"].any() != own["excludes_zero"].any()
        yield (
            f"On all {n:,.0f} galaxies that the test{test} can use, "
            f"{'the verdict changes: ' * bool(differs)}{_coefficients(wider)}."
        )
        return


def attrition(study: Study) -> Iterator[str]:
    if (lost := study.attrition) is None or lost.table.empty:
        return
    if lost.notable.empty:
        yield "No difference stands out between the galaxies lost to cuts and those kept."
        return
    # A cut on a column always shifts that column, which is no news.
    notable = lost.notable
    news = notable[[column not in cut for cut, column in notable[["cut", "column"]].to_numpy()]]
    yield "The cuts do not remove galaxies at random."
    largest = lost.cuts.sort_values("removed", ascending=False).drop_duplicates("cut")
    for cut, removed in largest[largest["cut"].isin(news["cut"])][["cut", "removed"]].values[:3]:
        rows = news[news["cut"] == cut].head(2).to_dict("records")
        yield f"The {removed:,} that fail “{cut}” differ most in {say.listed(map(_shift, rows))}."


def _shift(row: dict[Any, Any]) -> str:
    lost, kept = (
        say.percent(value) if row["kind"] == "fraction" else f"{value:#.3g}".replace("-", "−")
        for value in (row["lost"], row["kept"])
    )
    return f"{row['column']} ({'mean ' * (row['kind'] == 'mean')}{lost}, against {kept} if kept)"


def robustness(study: Study) -> Iterator[str]:
    if (result := study.robustness) is None:
        return
    facts, table = result.to_dict(), result.table
    ran = table.iloc[1:][table["status"].iloc[1:] == "ran"]
    if ran.empty:
        yield "No variant of the study gave a different fit, so its robustness is untested."
    else:
        # A model that the settings name is always the one chosen, so that would test nothing.
        searched = isinstance(study.settings.model.predictors, str)
        column, what = ("chosen", "adopted model") if searched else ("best", "winner")
        same = (ran[column] == table[column].iloc[0]).sum()
        text = f"The {what} is the same in {same} of {say.count(len(ran), 'variant')}"
        if result.predictor is None or pd.isna(verdict := table["verdict"].iloc[0]):
            yield f"{text}."
        else:
            yield f"{text}, the verdict on {say.noun(result.predictor)} in {facts['same_verdict']}."
            if flipped := list(ran.loc[(ran["verdict"] != verdict).fillna(False), "variant"]):
                yield f"The verdict changes with {say.listed(flipped, 3)}."
    if unchanged := facts["unchanged"]:
        yield f"Not counted: {say.count(unchanged, 'variant')} that changed nothing."
    if failed := list(result.failed["variant"]):
        yield f"The study failed with {say.listed(failed, 3)}."


def critical_mass(study: Study) -> Iterator[str]:
    if (bend := study.critical_mass) is None:
        return
    claim = "The log odds bend" if bend.verdict else "The data do not show a bend in the log odds"
    yield (
        f"{claim} with {say.noun(bend.column)}: the best of {say.count(len(bend.scan), 'break')} "
        f"tried, at {bend.column} = {bend.best_break:g}, has p = {bend.p_value:.2g} against a "
        "straight line, allowing for the scan."
    )
    if bend.verdict:
        text = "The break lies between {:.4g} and {:.4g} (95%)".format(*bend.break_interval)
        if len(slopes := bend.slopes.dropna()) == len(bend.slopes) == 1:
            below, above = (
                say.with_error(slopes[side].item(), slopes[f"{side}_sd"].item(), "+")
                for side in ("below", "above")
            )
            text += f", where the slope changes from {below} to {above}"
        yield f"{text}."
    rivals = bend.table[~bend.table["model"].isin(["linear", "broken line"])]
    gains = [
        f"{say.with_error(gain, error, '+')} for {'a spline' if name == 'spline' else name}"
        for name, gain, error in rivals[["model", "gain", "gain_se"]].to_numpy()
    ]
    yield f"The gain in {say.scorer(bend.scorer)} over that line is {say.listed(gains)}."
