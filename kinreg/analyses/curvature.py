"""Is there a critical mass? A straight line in the log odds, against a spline and a broken line."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from kinreg.analyses.breaks import likelihood_ratios, scan_p_value
from kinreg.analyses.curves import probability_curve, typical_galaxy
from kinreg.analyses.evidence import ALPHA, gain_scorer, paired_gain
from kinreg.analyses.refitting import counted, rebuild
from kinreg.analyses.switch import AnalysisOptions
from kinreg.catalogue import measurements
from kinreg.display import Readable
from kinreg.errors import KinregError
from kinreg.interfaces.backend import Backend
from kinreg.interfaces.scorer import Score, Scorer
from kinreg.model.fit import Fit
from kinreg.model.fitting import backend_for, checked_seed
from kinreg.model.problem import Problem, as_names
from kinreg.parallel import map_in_order, on_cluster
from kinreg.registry import Choice
from kinreg.selection.ranking import formula

SHAPES = ("linear", "spline", "broken line")
_FEWEST_BEYOND = 10  # galaxies on each side of a break


class CriticalMassOptions(AnalysisOptions):
    """Is there a critical mass?"""

    column: str = "log_mass"
    """The predictor whose effect may bend."""
    extra: tuple[str, ...] = ()
    """Further terms, such as "log_mass:log_sfr". Each is added to the linear model in turn."""
    spline_df: int = Field(default=3, ge=2, le=12)
    """Columns of the natural cubic spline."""
    breaks: int = Field(default=15, ge=1, le=200)
    """How many evenly spaced breaks to try."""
    simulations: int = Field(default=399, ge=39, le=100_000)
    """Samples simulated from the straight line, for the scan's p-value."""


@dataclass(frozen=True, eq=False, repr=False)
class CriticalMass(Readable):
    """Whether the log odds bend with one predictor."""

    column: str
    table: pd.DataFrame
    """A row per `model` ("linear", "spline", "broken line" and each extra term): predictors, score,
    and its gain over the linear model with gain_se. The broken line's gain is flattered by the
    choice of its break; `p_value` is not."""
    scorer: str
    scan: pd.DataFrame
    """A row per `break` tried, with its `likelihood_ratio` (twice the log) against the line."""
    best_break: float
    p_value: float
    """How often a straight line gives a best break as good as this one."""
    curves: pd.DataFrame
    """For a galaxy like `held_at`: a row per `model`, `class` and `value` of the column, with the
    mean probability `p` and its 95% band `low` to `high`."""
    held_at: Mapping[str, Any]
    fits: Mapping[str, Fit]
    """Each model of `table`, for prediction."""
    simulated: bool

    @property
    def verdict(self) -> bool:
        """Whether there is evidence of a break, after allowing for the scan."""
        return self.p_value <= ALPHA

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"critical_mass": self.table, "break_scan": self.scan}

    def to_dict(self) -> dict[str, Any]:
        names = "column", "scorer", "verdict", "best_break", "p_value", "simulated"
        return {n: getattr(self, n) for n in names} | {"models": self.table.to_dict("records")}

    def describe(self) -> list[str | pd.DataFrame]:
        galaxies = counted(len(self.fits["linear"].design.y), self.simulated)
        return [
            f"{'Evidence' if self.verdict else 'No evidence'} of a break in {self.column}, on "
            f"{galaxies}. The best of {len(self.scan)} tried is at {self.best_break:g}, with "
            f"p = {self.p_value:.2g} allowing for the scan.",
            f"Gains by {self.scorer}, of which the broken line's is flattered by the scan:",
            self.table.set_index("model")[["score", "gain", "gain_se"]],
        ]


def critical_mass(
    data: Any,
    *,
    outcome: str = "slow",
    predictors: Iterable[str],
    column: str = "log_mass",
    extra: Iterable[str] = (),
    spline_df: int = 3,
    breaks: int = 15,
    simulations: int = 399,
    backend: Choice[Backend] = "native",
    seed: int = 0,
    client: Any = None,
    **options: Any,
) -> CriticalMass:
    """Compare shapes for the effect of `column`, given the other `predictors`.

    All models use the galaxies that have every term. `options` are those of `fit`.
    """
    numbers = {"spline_df": spline_df, "breaks": breaks, "simulations": simulations}
    settings = CriticalMassOptions.checked(
        "critical_mass", column=column, extra=as_names(extra), **numbers
    )
    predictors = [column, *as_names(predictors)]
    whole = Problem.build(
        data, outcome=outcome, predictors=[*predictors, *settings.extra], **options
    )
    engine, seed = backend_for(whole, backend), checked_seed(seed)
    line = _straight_line(whole, predictors)
    values = measurements(line.sample.table, column)
    places = _candidate_breaks(line, values, settings.breaks)
    ratios = likelihood_ratios(line.design, values, places)
    best = float(places[ratios.argmax()])
    problems = _rivals(whole, line, settings, best)
    scorer = gain_scorer(engine)
    with on_cluster(client):
        p_value = scan_p_value(
            line.design, values, places, ratios.max(), settings.simulations, seed
        )
        unfitted = [Fit(problem, engine, seed) for problem in problems.values()]
        done = map_in_order(partial(_fit, scorer), unfitted, thread_safe=engine.thread_safe)
    fits = {name: fit for name, (fit, _) in zip(problems, done, strict=True)}
    table = pd.DataFrame(
        {"model": name, "predictors": formula(fit.problem.predictors), "score": score.value}
        | paired_gain(score, done[0][1], scorer)
        for name, (fit, score) in zip(problems, done, strict=True)
    )
    held_at = typical_galaxy(line, column)
    curves = {name: probability_curve(fits[name], column, held_at) for name in SHAPES}
    return CriticalMass(
        column=column,
        table=table,
        scorer=scorer.name,
        scan=pd.DataFrame({"break": places, "likelihood_ratio": ratios}),
        best_break=best,
        p_value=p_value,
        curves=pd.concat(curves, names=["model", None]).droplevel(-1).reset_index(),
        held_at=held_at,
        fits=fits,
        simulated=line.sample.simulated,
    )


def _straight_line(whole: Problem, predictors: list[str]) -> Problem:
    """The column first, then the other predictors without any curve that they give it already."""
    first, *others = whole.with_predictors(whole.names(predictors)).terms
    column = first.factors[0].column.lower()
    if [factor.kind for factor in first.factors] != ["continuous"]:
        raise KinregError(f"column must name a continuous measurement, and {first.name!r} is not.")
    kept = [t.name for t in others if {f.column.lower() for f in t.factors} != {column}]
    return whole.with_predictors([first.name, *kept])


def _candidate_breaks(line: Problem, values: np.ndarray, count: int) -> np.ndarray:
    """Evenly spaced between the 5th and 99th percentiles: a critical mass would be a high one.

    They must not depend on the classes, which the bootstrap draws anew.
    """
    ordered, n = np.sort(values), len(values)
    below, above = max(_FEWEST_BEYOND, n // 20), max(_FEWEST_BEYOND, n // 100)
    inside = ordered[below:-above]
    inside = inside[(inside > ordered[0]) & (inside < ordered[-1])]
    if len(np.unique(inside)) < 3:
        raise KinregError(
            f"{line.predictors[0]} has too few different values among these {n:,} galaxies to "
            "look for a break. Use a continuous column and a larger sample."
        )
    places = np.linspace(inside[0], inside[-1], count + 2 * (count == 1))[count == 1 :][:count]
    # Short decimals, since a break becomes part of its term's name.
    rounded = places.round(2 - int(np.floor(np.log10(inside[-1] - inside[0]))))
    return np.unique(np.where((rounded > ordered[0]) & (rounded < ordered[-1]), rounded, places))


def _rivals(
    whole: Problem, line: Problem, settings: CriticalMassOptions, best: float
) -> dict[str, Problem]:
    column, *others = line.predictors
    quoted = column if column.isidentifier() else f"`{column}`"
    spline = f"cr({quoted}, df={settings.spline_df})"
    broken = f"bs({quoted}, degree=1, knots=[{best!r}])"
    problems = {"linear": line}
    for name, term in zip(SHAPES[1:], (spline, broken), strict=True):
        problems[name] = rebuild(whole, line.sample, [term, *others])
    for text in settings.extra:
        added = whole.with_predictors(whole.names(text)).terms
        parts = [part for term in added for part in term.parts]
        terms = [*line.predictors, *parts, *(term.name for term in added)]
        problems[text] = rebuild(whole, line.sample, terms)
    return problems


def _fit(scorer: Scorer, fit: Fit) -> tuple[Fit, Score]:
    _ = fit.posterior
    return fit, fit.score(scorer)
