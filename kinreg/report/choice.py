"""Sentences on the choice of a model: which wins, by how much, and which went on."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from kinreg import wording as say
from kinreg.analyses.evidence import SMALL_DIFFERENCE, coefficient_rows, describe_bound, is_clear
from kinreg.analyses.fitted import FittedStudy
from kinreg.selection.ranking import Search

_MOST_QUOTED = 6  # coefficients in a sentence


def winner(study: FittedStudy) -> Iterator[str]:
    if (search := study.search) is None:
        return
    first, *others = (scorer.name for scorer in search.scorers)
    best = search.best()
    yield (
        f"Of {say.count(len(search.ranked()), 'model')}{' scored' if search.proof else ''}, "
        f"the best by {say.scorer(first)} uses "
        f"{say.model(best)}."
    )
    for favourite in dict.fromkeys(map(search.best, others)):
        names = [say.scorer(name) for name in others if search.best(name) == favourite]
        s = "s" if len(names) == 1 else ""
        opinion = f"agree{s}" if favourite == best else f"prefer{s} {say.model(favourite)}"
        yield f"{say.listed(names)} {opinion}."
    if search.proof:
        proved = search.proof.sentences(scorer.name for scorer in search.scorers)
        yield from (re.sub(r"\w+", lambda word: say.scorer(word[0]), text) for text in proved)
    if failed := len(search.failed):
        cause = search.failed["error"].iloc[0].rstrip(".")
        yield f"Another {failed:,} could not be scored, and may hide a better one ({cause})."
    if study.wider_search is not None:
        yield _wider(search, study.wider_search)


def _wider(search: Search, wider: Search) -> str:
    extra = [name for name in wider.predictors if name not in search.predictors]
    models, ranked = say.count(len(wider.ranked()), "model"), wider.ranked()
    failed = f"; {len(wider.failed):,} more failed" if len(wider.failed) else ""
    start = f"Offering {say.model(extra)} as well" if extra else "The wider search"
    start += f" ({models}{failed})"
    if set(wider.best()) == set(search.best()):
        return f"{start} leaves the winner unchanged."
    old = ranked[[set(subset) == set(search.best()) for subset in ranked["predictors"]]]
    lead = f", by {_gap(wider, old.iloc[0])}" if len(old) else ""
    return f"{start} puts {say.model(wider.best())} first{lead}."


def margin(study: FittedStudy) -> Iterator[str]:
    if study.search is not None and len(study.search.ranked()) > 1:
        yield from _runner_up(study.search)
        yield from _needed(study.search)


def _runner_up(search: Search) -> Iterator[str]:
    name, ranked = search.scorer().name, search.ranked()
    second, ties = ranked.iloc[1], search.ties()
    runner_up = f"the runner-up ({_change(search.best(), second['predictors'])})"
    if second["predictors"] in ties:
        how = "within Monte Carlo error" if f"{name}_mcse" in ranked else "exactly"
        more = f", as with {say.count(len(ties) - 1, 'other model')}" if len(ties) > 1 else ""
        yield f"The winner is tied {how} with {runner_up}{more}."
    else:
        verdict = (
            ", a clear margin" if _is_clear(search, second) else ", too little to tell them apart"
        )
        judged = name in SMALL_DIFFERENCE or f"{name}_diff_se" in ranked
        yield f"The winner leads {runner_up} by {_gap(search, second)}{verdict if judged else ''}."
    if f"{name}_diff_se" not in ranked:
        yield f"{say.scorer(name)} has no standard error to measure that against."
    elif others := len(search.within_one_se()) - 1:
        smallest = search.one_se()
        yield (
            f"{say.count(others, 'other model')} {'is' if others == 1 else 'are'} within one "
            "paired standard error of it, and "
            + (
                "none is smaller."
                if smallest == search.best()
                else f"the smallest uses {say.model(smallest)}."
            )
        )


def _needed(search: Search) -> Iterator[str]:
    """Near-copies of a winner always come close. What matters is the cost of each predictor."""
    ranked = search.ranked()
    if search.proof or f"{search.scorer().name}_diff_se" not in ranked:
        return
    costs: dict[bool, list[str]] = {True: [], False: []}
    for term in search.best():
        without = ranked[[term not in subset for subset in ranked["predictors"]]]
        if len(without):
            row = without.iloc[0]
            costs[_is_clear(search, row)].append(f"{say.noun(term)} ({_gap(search, row)})")
    if costs[True]:
        yield f"It clearly beats every model without {say.listed(costs[True], joint='or')}."
    if costs[False]:
        yield f"It does not clearly beat the best without {say.listed(costs[False], joint='or')}."


def _difference(search: Search, row: pd.Series) -> tuple[float, float]:
    name = search.scorer().name
    return abs(row[f"{name}_diff"]), row.get(f"{name}_diff_se", np.nan)


def _gap(search: Search, row: pd.Series) -> str:
    return say.with_error(*_difference(search, row))


def _is_clear(search: Search, row: pd.Series) -> bool:
    return is_clear(*_difference(search, row), search.scorer().name)


def _change(old: tuple[str, ...], new: tuple[str, ...]) -> str:
    added, dropped = [t for t in new if t not in old], [t for t in old if t not in new]
    changes = {"adds": added, "drops": dropped}
    return "which " + " and ".join(
        f"{k} {say.model(terms)}" for k, terms in changes.items() if terms
    )


def adopted(study: FittedStudy) -> Iterator[str]:
    fit, rule = study.fit, study.settings.model.predictors
    if not isinstance(rule, str):
        why = "as the settings ask"
    elif study.search is None:
        why = "with no search"
    elif rule == "best" or set(fit.predictors) == set(study.search.best()):
        why = "the winner"
    else:
        why = "the smallest within one standard error of the winner"
    yield f"The adopted model uses {say.model(fit.predictors)} ({why})."
    rows = coefficient_rows(fit)
    slopes = rows[rows["coefficient"].isin(fit.columns[1:])].dropna(subset="mean")
    if fit.design.shape[0] == 1 and 0 < len(slopes) <= _MOST_QUOTED:
        scale = say.scale(fit.family, fit.classes, fit.card.labels.outcome)
        values = say.listed(map(_coefficient, slopes.to_dict("records")))
        yield f"In the {scale}, it gives {values}."
    if bounded := list(slopes.loc[slopes["bound"] != "", "coefficient"].unique()):
        yield (
            f"For {say.listed(map(say.noun, bounded), 5)}, the prior sets the size of the "
            "coefficient, and the data give at most a bound."
        )
    if unbounded := list(rows.loc[rows["mean"].isna(), "coefficient"].unique()):
        yield (
            "There is no finite maximum-likelihood estimate for "
            f"{say.listed(map(say.noun, unbounded), 5)}, so predictions have no intervals."
        )


def _coefficient(row: dict) -> str:
    value = f"{say.signed(row['mean'], row['sd'])} ± {say.signed(row['sd']).lstrip('+')}"
    if row["bound"]:
        value = "no constraint" if row["bound"] == "none" else f"a value {describe_bound(row)}"
    return f"{value} for {say.noun(row['coefficient'])}"
