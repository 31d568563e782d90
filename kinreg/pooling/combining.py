"""Several samples as one, for a model that is trained on them all."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from kinreg.catalogue import (
    STANDARD,
    Cut,
    Sample,
    as_sample,
    concatenate,
    convert,
    has,
    identifier_keys,
    identifiers,
    map_columns,
)
from kinreg.catalogue.conventions import CLASS_COLUMNS
from kinreg.catalogue.mismatches import accepted
from kinreg.errors import KinregError
from kinreg.interfaces.boundary import Boundary
from kinreg.interfaces.correction import Correction
from kinreg.pooling.calibration import ENOUGH_MATCHES, TooFewMatches, cross_calibrate
from kinreg.pooling.labels import Parts, each_its_own, has_classes, with_one_definition
from kinreg.pooling.matching import Matching
from kinreg.registry import Choice

SURVEY = "survey"


def combine(
    samples: Mapping[str, Any],
    *,
    accept: Collection[str] = (),
    boundary: Choice[Boundary] | None = None,
    corrections: Sequence[Choice[Correction]] | None = None,
    calibrate: bool = False,
    on: str | None = None,
    radius_arcsec: float = 2.0,
) -> Sample:
    """Pool surveys, in the first one's conventions and with one definition of the classes.

    Parameters
    ----------
    samples
        Each survey's name, with its Sample, table or file.
    accept
        Differences to pool in spite of: "sfr_kind", and "label" for classes that cannot be
        defined alike.
    boundary, corrections
        As for `classify`. By default those of the first survey, as far as the others can follow.
    calibrate
        Whether to put each survey on the first one's zero points, if they share enough galaxies.
    on, radius_arcsec
        How to find the galaxies that they share, as for `cross_calibrate`.

    Returns
    -------
    Sample
        With a column `survey`, to use as a predictor for an offset between them. A galaxy that
        was seen twice keeps its more complete row, or else its first.

    Examples
    --------
    >>> import kinreg
    >>> near = kinreg.load_survey("simulated", n=300)
    >>> far = kinreg.load_survey("simulated", n=200, selection="manga", cosmology_h=1)
    >>> both = kinreg.combine({"near": near, "far": far})
    >>> both.table["survey"].value_counts().to_dict()
    {'near': 300, 'far': 200}
    """
    accept, matching = accepted(accept), Matching(on=on, radius_arcsec=radius_arcsec)
    parts, notes = _converted(samples), []
    try:
        parts = with_one_definition(parts, boundary, corrections)
    except KinregError as error:
        if "label" not in accept:
            raise KinregError(f'{error} To pool them anyway, set accept = ["label"].') from None
        parts = each_its_own(parts, boundary)
        notes.append(f"Accepted classes of different definitions: {error}")
    if calibrate:
        parts = _calibrated(parts, matching)
    notes += _check_sfr(parts, accept)
    return _pooled(_with_distinct_ids(_without_repeats(parts, matching))).noting(*notes)


def _converted(samples: Mapping[str, Any]) -> dict[str, Sample]:
    if not isinstance(samples, Mapping) or len(samples) < 2:
        raise KinregError(
            'combine takes two or more samples, each with a name: {"sami": sami, "manga": manga}.'
        )
    # Mapped, so that each standard column has one name and one unit in all the parts.
    parts = {
        str(name): map_columns(as_sample(data), {}).stating(name=str(name))
        for name, data in samples.items()
    }
    wanted = next(iter(parts.values())).conventions
    for name, part in parts.items():
        if has(part.table, SURVEY):
            raise KinregError(
                f"{name} has a column {SURVEY!r} already. Rename it or, if this sample is pooled "
                "itself, combine all the surveys in one call."
            )
    return {name: convert(part, wanted) for name, part in parts.items()}


def _calibrated(parts: Parts, matching: Matching) -> dict[str, Sample]:
    (leader, reference), *others = parts.items()
    done = {leader: reference}
    for name, part in others:
        done[name] = part.noting(f"Not calibrated: it shares too few galaxies with {leader}.")
        with suppress(TooFewMatches):
            found = cross_calibrate(reference, part, min_matches=ENOUGH_MATCHES, **dict(matching))
            done[name] = found.apply(part)
    return done


def _check_sfr(parts: Parts, accept: Collection[str]) -> list[str]:
    kinds = {n: p.conventions.sfr_kind for n, p in parts.items() if has(p.table, "log_sfr")}
    if len(set(kinds.values()) - {None}) < 2:
        unknown = len(kinds) > 1 and None in kinds.values()
        return ["Assumed that the star-formation rates are of one kind."] if unknown else []
    listed = ", ".join(f"{kind} in {name}" for name, kind in kinds.items() if kind)
    if "sfr_kind" in accept:
        return [f"Accepted star-formation rates of different kinds: {listed}."]
    raise KinregError(
        f"The star-formation rates are of different kinds: {listed}. If the surveys share "
        f"{ENOUGH_MATCHES} galaxies or more, calibrate = true converts them. Otherwise pool them "
        'anyway, with accept = ["sfr_kind"].'
    )


def _without_repeats(parts: Parts, matching: Matching) -> dict[str, Sample]:
    done = dict(parts)
    for pair in combinations(parts, 2):
        first, second = (done[name].table for name in pair)
        here, there = matching.pairs(first, second)
        ours, theirs = first.iloc[here], second.iloc[there]
        if matching.key(first, second) is None:
            note = f"A galaxy also in {pair[0]} is kept twice: no position or id tells of it."
            done[pair[1]] = done[pair[1]].noting(note)
        elif len(here) and not matching.only_share_numbers(ours, theirs):
            later_wins = _gaps(theirs, ours) < _gaps(ours, theirs)
            losers = here[later_wins], there[~later_wins]
            for name, rival, rows in zip(pair, pair[::-1], losers, strict=True):
                if len(rows):
                    stays = ~np.isin(np.arange(len(done[name])), rows)
                    done[name] = done[name].keep(stays, f"not also in {rival}", lost=False)
    return done


def _gaps(table: pd.DataFrame, rival: pd.DataFrame) -> np.ndarray:
    """How much each row lacks. No class counts for more than any number of predictors."""
    predictors = [name for name in STANDARD if STANDARD[name].is_predictor and name in rival]
    unclassified = table.filter(CLASS_COLUMNS).isna().all(axis=1)
    return (table.filter(predictors).isna().sum(axis=1) + len(STANDARD) * unclassified).to_numpy()


def _with_distinct_ids(parts: Parts) -> dict[str, Sample]:
    """Different galaxies may have one identifier in two surveys. Then each gains its survey's."""
    named = {name: part for name, part in parts.items() if "id" in part.table}
    keys = identifier_keys(*(part.table["id"] for part in named.values()))
    clash = any(set(a.dropna()) & set(b.dropna()) for a, b in combinations(keys, 2))
    done = dict(parts)
    for name, part in named.items():
        ids = (f"{name}:" if clash else "") + identifiers(part.table["id"])
        done[name] = replace(part, table=part.table.assign(id=ids))
    return done


def _pooled(parts: Parts) -> Sample:
    pooled = concatenate(list(parts.values()))
    survey = pd.Categorical(np.repeat(list(parts), [len(p) for p in parts.values()]), list(parts))
    history = [
        Cut(f"{name}: {cut.reason}", cut.removed.assign(survey=name), cut.remaining, cut.lost)
        for name, part in parts.items()
        for cut in part.history
    ]
    labels = [part.conventions.label for part in parts.values() if has_classes(part)]
    notes = [f"{name}: {note}" for name, part in parts.items() for note in part.notes]
    notes += [note for note in pooled.notes if not any(note in p.notes for p in parts.values())]
    return pooled.stating(
        table=pooled.table.reset_index(drop=True).assign(survey=survey),
        name=" and ".join(parts),
        history=tuple(history),
        notes=tuple(notes),
        # Any difference that is left has been accepted, so the rows need not remember it.
        sfr_kind=pooled.conventions.sfr_kind,
        label=None if None in labels else pooled.conventions.label,
    )
