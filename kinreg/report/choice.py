"""Sentences on the choice of a model: which wins, by how much, and which went on."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from kinreg.report import wording as say
from kinreg.selection.ranking import Search, formula
from kinreg.study.result import Study

# Differences below these count for little whatever their standard error, which is unreliable for
# models that predict almost alike (Sivula et al. 2020; Burnham & Anderson 2002).
_SMALL = {"elpd_loo": 4.0, "kfold": 4.0, "aic": 2.0, "bic": 2.0}


def winner(study: Study) -> Iterator[str]:
    if (search := study.search) is None:
        return
    first, *others = (scorer.name for scorer in search.scorers)
    best = search.best()
    terms = "" if say.model(best) == say.listed(best) or not best else f" ({formula(best)})"
    yield (
        f"Of {say.count(len(search.ranked()), 'model')}, the best by {say.scorer(first)} uses "
        f"{say.model(best)}{terms}."
    )
    for favourite in dict.fromkeys(map(search.best, others)):
        names = [say.scorer(name) for name in others if search.best(name) == favourite]
        s = "s" * (len(names) == 1)
        opinion = f"agree{s}" if favourite == best else f"prefer{s} {say.model(favourite)}"
        yield f"{say.listed(names)} {opinion}."
    if failed := len(search.failed):
        cause = search.failed["error"].iloc[0].rstrip(".")
        yield f"Another {failed:,} could not be scored, and may hide a better one ({cause})."
    if study.wider_search is not None:
        yield _wider(search, study.wider_search)


def _wider(search: Search, wider: Search) -> str:
    extra = [name for name in wider.predictors if name not in search.predictors]
    models, ranked = say.count(len(wider.ranked()), "model"), wider.ranked()
    failed = f"; {len(wider.failed):,} more failed" * bool(len(wider.failed))
    start = f"Offering {say.model(extra)} as well" if extra else "The wider search"
    start += f" ({models}{failed})"
    if set(wider.best()) == set(search.best()):
        return f"{start} leaves the winner unchanged."
    old = ranked[[set(subset) == set(search.best()) for subset in ranked["predictors"]]]
    lead = f", by {_gap(wider, old.iloc[0])}" if len(old) else ""
    return f"{start} puts {say.model(wider.best())} first{lead}."


def margin(study: Study) -> Iterator[str]:
    if study.search is not None and len(study.search.ranked()) > 1:
        yield from _runner_up(study.search)
        yield from _needed(study.search)
    if (check := study.selection) is not None:
        yield (
            f"With the whole search repeated in {len(check.choices)} folds, its "
            f"{'best' if check.rule == 'best' else 'one-standard-error'} model gains "
            f"{say.with_error(check.gain, check.gain_se)} in held-out ELPD over the smallest "
            f"({check.scores['predictors'].iloc[0]}), which is "
            f"{'more than' if check.verdict else 'within'} noise; ignoring the selection would "
            f"give {say.with_error(check.naive_gain, np.nan)}."
        )


def _runner_up(search: Search) -> Iterator[str]:
    name, ranked = search.scorer().name, search.ranked()
    second, ties = ranked.iloc[1], search.ties()
    rival = f"the runner-up ({_change(search.best(), second['predictors'])})"
    if second["predictors"] in ties:
        how = "within Monte Carlo error" if f"{name}_mcse" in ranked else "exactly"
        more = f", as with {say.count(len(ties) - 1, 'other model')}" * (len(ties) > 1)
        yield f"The winner is tied {how} with {rival}{more}."
    else:
        verdict = (
            ", a clear margin" if _is_clear(search, second) else ", too little to tell them apart"
        )
        judged = name in _SMALL or f"{name}_diff_se" in ranked
        yield f"The winner leads {rival} by {_gap(search, second)}{verdict * judged}."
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
    if f"{search.scorer().name}_diff_se" not in ranked:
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
    gap, error = _difference(search, row)
    return bool(gap > np.nanmax([2 * error, _SMALL.get(search.scorer().name, 0.0)]))


def _change(old: tuple[str, ...], new: tuple[str, ...]) -> str:
    added, dropped = [t for t in new if t not in old], [t for t in old if t not in new]
    changes = {"adds": added, "drops": dropped}
    return "which " + " and ".join(
        f"{k} {say.model(terms)}" for k, terms in changes.items() if terms
    )


def adopted(study: Study) -> Iterator[str]:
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
    summary = fit.summary().reset_index()
    slopes = summary[summary["coefficient"] != "intercept"].dropna(subset="mean")
    if "class" not in summary and 0 < len(slopes) <= 6:
        values = [
            f"{say.signed(mean, sd)} ± {say.signed(sd)[1:]} for {name}"
            for name, mean, sd in slopes[["coefficient", "mean", "sd"]].to_numpy()
        ]
        yield f"In the log odds of being slow, it gives {say.listed(values)}."
    if unbounded := list(summary.loc[summary["mean"].isna(), "coefficient"].unique()):
        yield (
            f"There is no finite maximum-likelihood estimate for {say.listed(unbounded, 5)}, so "
            "predictions have no intervals."
        )
    if (lasso := study.lasso) is not None:
        kept = say.model(lasso.selected) if lasso.selected else "no predictor"
        yield f"The LASSO, at one standard error, keeps {kept}."
    if (averaging := study.averaging) is not None:
        heavy = averaging.inclusion[averaging.inclusion["weight"] >= 0.9]["predictor"]
        yield (
            "Averaged over all models, the inclusion weight is at least 0.9 for "
            f"{say.model(heavy) if len(heavy) else 'no predictor'}."
        )
