"""Simulating labelled galaxies under a model, and comparing the result with their labels.

The method is posterior predictive checking (Gelman, Meng & Stern 1996, Statistica Sinica 6, 733).
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kinreg import numerics
from kinreg.catalogue import check_labels
from kinreg.checks.agreement import Check, Validation
from kinreg.checks.observed import OBSERVED_COLUMNS, observe
from kinreg.checks.skill import Skill, calibration_table
from kinreg.errors import KinregError
from kinreg.prediction.bins import BIN_COLUMNS, Bins, By, Grouping
from kinreg.prediction.estimate import Estimate, reported
from kinreg.prediction.probability import predictor_of
from kinreg.prediction.simulation import Simulation, Tally
from kinreg.prediction.target import Target
from kinreg.tables import find_column

if TYPE_CHECKING:
    from kinreg.model.fit import Fit
    from kinreg.regression.trained import Trained

_POINTS = {"min": 0, "q16": 16, "q50": 50, "q84": 84, "max": 100}
_PREDICTED_COLUMNS = ("predicted", "predicted_sd", *(f"simulated_{n}" for n in _POINTS), "p_value")


def check(fit: Fit, by: By, bins: Bins, seed: int) -> Check:
    fit.require_intervals()
    design, sample = fit.design, fit.problem.sample
    grouping = Grouping.of(sample.table, fit.inputs if by is None else by, bins)
    simulation = Simulation(predictor_of(fit), design.x, seed)
    return Check(
        **_compare(simulation, design.y, _left_out(fit), grouping, fit.classes),
        survey=sample.name,
        used=len(sample),
        missing=0,
        extrapolated=0,
        assumptions=(),
        simulated=sample.simulated,
    )


def validate(
    model: Trained,
    target: Target,
    outcome: str | None,
    accept: Collection[str],
    by: By,
    bins: Bins,
    seed: int,
) -> Validation:
    model.require_intervals()
    target.require_complete(model)
    table, outcome = target.sample.table, outcome or model.card.labels.outcome
    if find_column(table, outcome, required=False) is None:
        raise KinregError(
            f"Validation needs labels, but the table has no column {outcome!r}. "
            "Give it classes with kinreg.classify, or name its own with outcome=."
        )
    notes = check_labels(target.sample.conventions, model.conventions, accept)
    target = replace(target, assumptions=(*target.assumptions, *notes))
    y = model.card.labels.encode(table, outcome)
    used = target.complete & (y >= 0)
    if not used.any():
        raise KinregError(f"No galaxy has both a label in {outcome!r} and every input.")
    grouping = Grouping.of(table[used], model.inputs if by is None else by, bins)
    simulation = Simulation(predictor_of(model), target.x[used], seed)
    p, _ = simulation.predictor.moments(simulation.x)
    return Validation(
        **_compare(simulation, y[used], p, grouping, model.classes),
        unlabelled=int(target.complete.sum() - used.sum()),
        **target.transfer(used),
    )


def _left_out(fit: Fit) -> np.ndarray:
    """Probabilities (classes, galaxies), each from the fit without that galaxy.

    That of the observed class comes from `fit.loo`, which mends what importance sampling gets
    wrong. The other classes share the rest as importance sampling says.
    """
    own = fit.design.y, np.arange(len(fit.design.y))
    if len(fit.classes) == 2:
        p = np.ones((2, len(fit.design.y)))
    else:
        p = numerics.loo_probabilities(fit.design, fit.posterior.flat).T.copy()
    p[own] = 0
    p *= -np.expm1(fit.loo.pointwise) / p.sum(axis=0)
    p[own] = np.exp(fit.loo.pointwise)
    return p


def _compare(
    simulation: Simulation,
    y: np.ndarray,
    p: np.ndarray,
    grouping: Grouping,
    classes: tuple[str, ...],
) -> dict[str, Any]:
    """The fields of an Agreement, from each galaxy's class and probabilities."""
    tallies = simulation.tallies([np.arange(len(y)), *(group.rows for group in grouping.groups)])
    whole = next(tallies)
    binned = [
        group.record() | record
        for group, tally in zip(grouping.groups, tallies, strict=True)
        for record in _records(tally, y[group.rows], classes)
    ]
    columns = [*OBSERVED_COLUMNS, *_PREDICTED_COLUMNS]
    return {
        "overall": pd.DataFrame(_records(whole, y, classes)).assign(n=len(y))[["n", *columns]],
        "binned": pd.DataFrame(binned, columns=[*BIN_COLUMNS, *columns]),
        "unbinned": grouping.unbinned,
        "counts": Estimate.of(whole.counts(), classes),
        "expected": Estimate.of(whole.expected(), classes),
        "calibration": calibration_table(p, y, classes),
        "skill": Skill.of(p, y, classes),
    }


def _records(tally: Tally, y: np.ndarray, classes: tuple[str, ...]) -> list[dict[str, Any]]:
    records, shown = observe(y, classes), reported(classes)
    simulated = tally.expected()[shown], tally.counts()[shown]
    for record, expected, counts in zip(records, *simulated, strict=True):
        beyond = min((counts <= record["count"]).sum(), (counts >= record["count"]).sum())
        # The observed survey counts as one more, so that no p-value is zero.
        p_value = min(1.0, 2 * (beyond + 1) / (len(counts) + 1))
        points = np.percentile(counts, list(_POINTS.values())) / len(y)
        values = expected.mean(), expected.std(), *points, p_value
        record |= dict(zip(_PREDICTED_COLUMNS, values, strict=True))
    return records
