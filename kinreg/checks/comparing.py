"""Simulating labelled galaxies under a model, and comparing the result with their labels.

The method is posterior predictive checking (Gelman, Meng & Stern 1996, Statistica Sinica 6, 733).
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from kinreg import numerics
from kinreg.catalogue import check_labels, source_columns
from kinreg.checks.agreement import Check, Validation, p_value
from kinreg.checks.distribution import Distribution, compare_distribution
from kinreg.checks.observed import OBSERVED_COLUMNS, Observed
from kinreg.checks.recalibration import offset_and_slope
from kinreg.checks.skill import Skill, calibration_table
from kinreg.errors import KinregError
from kinreg.interfaces.design import Design
from kinreg.interfaces.posterior import Loo
from kinreg.prediction.bins import BIN_COLUMNS, Bins, By, Grouping
from kinreg.prediction.estimate import Estimate, reported
from kinreg.prediction.predictor import Predictor
from kinreg.prediction.simulation import Simulation, Tally
from kinreg.prediction.systematics import Systematics, ZeroPoints
from kinreg.prediction.target import Target
from kinreg.regression.problem import Problem
from kinreg.regression.trained import Trained
from kinreg.tables import find_column

_POINTS = {"min": 0, "q16": 16, "q50": 50, "q84": 84, "max": 100}
_PREDICTED_COLUMNS = ("predicted", "predicted_sd", *(f"simulated_{n}" for n in _POINTS), "p_value")
_INFLUENTIAL = 0.003  # the change in a galaxy's log probability, on leaving it out, that counts


def check(
    model: Trained, problem: Problem, loo: Loo, by: By, bins: Bins, seed: int
) -> Check | Distribution:
    """Against the galaxies that the model was fitted to."""
    design, sample = problem.design, problem.sample
    grouping = _grouping(model, sample.table, by, bins)
    weights = np.ones(design.galaxies) if design.weights is None else design.weights
    record: dict[str, Any] = {
        "survey": sample.name,
        "used": len(sample),
        "simulated": sample.simulated,
    }
    record |= {"missing": 0, "extrapolated": 0, "assumptions": ()}
    predictor = Predictor.of(model)
    if not model.classes:
        fields = compare_distribution(predictor, design, design.y, weights, grouping, None, seed)
        fields["log_score"] = float(np.average(loo.pointwise, weights=weights))
        return Distribution(outcome=model.card.labels.outcome, **fields | record)
    simulation = Simulation(predictor, design, seed, weights)
    observed = Observed.of(model.classes, design.y, design.label_probabilities, simulation.weights)
    fields, _ = _compare(simulation, observed, grouping)
    p = _left_out(model, design, loo, simulation.mean_probabilities())
    return Check(**fields | _scores(p, observed) | record)


def validate(
    model: Trained,
    target: Target,
    *,
    outcome: str | None,
    accept: Collection[str],
    weights: Any,
    systematics: Systematics,
    by: By,
    bins: Bins,
    seed: int,
) -> Validation | Distribution:
    """Against the galaxies of another table."""
    model.require_intervals()
    target.require_complete(model)
    labels, table = model.card.labels, target.sample.table
    outcome = outcome or labels.outcome
    if find_column(table, outcome, required=False) is None:
        raise KinregError(
            f"Validation needs labels, but the table has no column {outcome!r}. "
            "Give it classes with kinreg.classify, or name its own with outcome=."
        )
    notes = _compare_definitions(model, target, accept)
    target = replace(target, assumptions=(*target.assumptions, *notes))
    labelled, (_, values) = target.complete & labels.known(table, outcome), target.weights(weights)
    used = labelled & (values > 0)
    if not used.any():
        raise KinregError(f"No galaxy has both a label in {outcome!r} and every input.")
    table, values = table[used], values[used] / values[used].max()
    grouping = _grouping(model, table, by, bins)
    zero_points = ZeroPoints.of(model, target, used, values, systematics)
    record: dict[str, Any] = target.transfer(used) | {
        "unlabelled": int(target.complete.sum() - labelled.sum()),
        "unweighted": int(labelled.sum() - used.sum()),
    }
    predictor, galaxies = Predictor.of(model), target.galaxies(used)
    if not model.classes:
        y = labels.encode(table, outcome)
        fields = compare_distribution(predictor, galaxies, y, values, grouping, zero_points, seed)
        return Distribution(outcome=outcome, **fields | record)

    simulation = Simulation(predictor, galaxies, seed, values)
    observed = Observed.labelled(labels, table, outcome, values)
    fields, whole = _compare(simulation, observed, grouping)
    p, _ = predictor.moments(galaxies)  # with all their digits, as `predict` gives them
    shifts, shown = zero_points.shifts(whole.expected(), simulation.rng), reported(model.classes)
    chances = p_value(observed.mean(observed.members), (whole.realised() + shifts).clip(0, 1))
    fields["overall"]["p_value_systematic"] = chances[shown]
    fields["overall"]["offset_systematic_sd"] = zero_points.log_odds_sd()[shown]
    offset, slope = offset_and_slope(predictor, galaxies, p, observed, simulation.rng)
    return Validation(
        systematic=Estimate.of(shifts, model.classes),
        zero_points=zero_points.sds,
        offset=Estimate.of(offset, model.classes),
        slope=Estimate.of(slope, model.classes),
        **fields | _scores(p, observed) | record,
    )


def _compare_definitions(
    model: Trained, target: Target, accept: Collection[str]
) -> tuple[str, ...]:
    """Notes on whether the target's outcome means what the model's did, or a refusal."""
    theirs, ours = target.sample.conventions, model.conventions
    if model.classes:
        return check_labels(target.sample, ours, accept)
    # A plain `lambda_r` holds whatever corrections its catalogue made.
    same = set(theirs.lambda_corrections) == set(ours.lambda_corrections)
    if same or model.card.labels.outcome.lower() != "lambda_r":
        return ()
    mismatch = "lambda_r holds {} corrections here, and held {} ones in training".format(
        *(" and ".join(each.lambda_corrections) or "no" for each in (theirs, ours))
    )
    if "label" in accept:
        return (f"Accepted that {mismatch}.",)
    raise KinregError(
        f"{mismatch}. Fit and validate on a λ that is corrected alike in both, such as "
        'lambda_r_seeing, or compare them anyway with accept = ["label"].'
    )


def _grouping(model: Trained, table: pd.DataFrame, by: By, bins: Bins) -> Grouping:
    """By default in the model's inputs, and in the measurements behind its flags."""
    if by is None:
        names = dict.fromkeys([*model.inputs, *source_columns(model.conventions, model.inputs)])
        by = [name for name in names if find_column(table, name, required=False)]
    return Grouping.of(table, by, bins)


def _left_out(model: Trained, design: Design, loo: Loo, p: np.ndarray) -> np.ndarray:
    """Probabilities (classes, galaxies), each from the fit without that galaxy.

    That of the observed class comes from `loo`, which mends what importance sampling gets wrong.
    The other classes share the rest: as importance sampling says or, where leaving the galaxy out
    changes little, as they do in the whole fit's `p`.
    """
    own, is_certain = (design.y, np.arange(design.galaxies)), design.label_probabilities is None
    p = p.clip(min=np.finfo(float).tiny)
    moved = np.abs(np.log(p[own]) - loo.pointwise) > _INFLUENTIAL
    moved = moved & (len(p) > 2) if is_certain else np.ones_like(moved)
    if moved.any():
        draws, parameters = model.posterior.flat, model.posterior.flat_parameters
        p[:, moved] = numerics.loo_probabilities(design.take(moved), draws, parameters=parameters).T
    if is_certain:
        p[own] = 0
        p *= -np.expm1(loo.pointwise) / p.sum(axis=0)
        p[own] = np.exp(loo.pointwise)
    return p


def _scores(p: np.ndarray, observed: Observed) -> dict[str, Any]:
    return {"calibration": calibration_table(p, observed), "skill": Skill.of(p, observed)}


def _compare(
    simulation: Simulation, observed: Observed, grouping: Grouping
) -> tuple[dict[str, Any], Tally]:
    """The fields of an Agreement that come from simulated surveys, and the tally of all."""
    n = len(observed.weights)
    tallies = simulation.tallies([np.arange(n), *(group.rows for group in grouping.groups)])
    whole = next(tallies)
    binned = [
        group.record() | record
        for group, tally in zip(grouping.groups, tallies, strict=True)
        for record in _records(tally, observed.take(group.rows))
    ]
    columns = [*OBSERVED_COLUMNS, *_PREDICTED_COLUMNS]
    counts = (whole.realised() * n).round().astype(np.int64)
    return {
        "overall": pd.DataFrame(_records(whole, observed)).assign(n=n)[["n", *columns]],
        "binned": pd.DataFrame(binned, columns=[*BIN_COLUMNS, *columns]),
        "unbinned": grouping.unbinned,
        "counts": Estimate.of(counts, observed.classes),
        "expected": Estimate.of(whole.expected(), observed.classes),
    }, whole


def _records(tally: Tally, observed: Observed) -> list[dict[str, Any]]:
    expected, realised = tally.expected(), tally.realised()
    points = np.percentile(realised, list(_POINTS.values()), axis=1)
    chances = p_value(observed.mean(observed.members), realised)
    rows = zip(expected.mean(axis=1), expected.std(axis=1), *points, chances, strict=True)
    return [
        record | dict(zip(_PREDICTED_COLUMNS, row, strict=True))
        for record, row in zip(observed.records(), rows, strict=True)
    ][reported(observed.classes)]
