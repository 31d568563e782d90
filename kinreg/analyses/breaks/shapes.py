"""A straight line in one predictor, against a spline and a broken line."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Unpack

import numpy as np
import pandas as pd
from pydantic import Field

from kinreg.analyses.breaks.result import CriticalMass
from kinreg.analyses.breaks.scan import Scan, Truth, p_value
from kinreg.analyses.curves import probability_curve, slopes_around, typical_galaxy
from kinreg.analyses.evidence import ALPHA, gain_scorer, paired_gain
from kinreg.analyses.keywords import AnalysisOptions
from kinreg.analyses.refitting import quoted, rebuild, without_inputs
from kinreg.errors import KinregError
from kinreg.interfaces.backend import Backend
from kinreg.interfaces.scorer import Score, Scorer
from kinreg.model.fit import Fit
from kinreg.model.fitting import backend_for, fit_problem
from kinreg.parallel import map_in_order, on_cluster
from kinreg.registry import Choice
from kinreg.regression.keywords import ModelKeywords, with_model_keywords
from kinreg.regression.problem import Problem, as_names
from kinreg.seeds import checked_seed
from kinreg.selection.ranking import formula

_MIXED = (np.arange(10) + 0.5) / 10  # the break's quantiles that the broken line's curve averages


class CriticalMassOptions(AnalysisOptions):
    """Is there a critical mass?"""

    column: str = "log_mass"
    """The predictor whose effect may bend."""
    extra: tuple[str, ...] = ()
    """Further terms, such as "log_mass:log_sfr". Each is added to the linear model in turn."""
    spline_df: int = Field(default=3, ge=2, le=12)
    """Columns of the natural cubic spline."""
    breaks: int = Field(default=15, ge=2, le=200)
    """How many evenly spaced breaks to try."""
    simulations: int = Field(default=399, ge=39, le=100_000)
    """Samples simulated from the straight line, for the scan's p-value."""


@with_model_keywords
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
    **options: Unpack[ModelKeywords],
) -> CriticalMass:
    """Compare shapes for the effect of `column`, given the other `predictors`.

    All models use the galaxies that have every term.

    Parameters
    ----------
    data : table or Sample
    outcome : str
    predictors : list of str
    column : str
        The predictor whose effect may bend.
    extra : list of str
        Further terms, each added to the straight line in turn.
    spline_df, breaks : int
        The columns of the natural cubic spline, and the number of breaks to try.
    simulations : int
        Samples simulated from the straight line, for the p-value.
    backend, seed
        As for `fit`.
    client : Dask client or address, optional
    **options

    Returns
    -------
    CriticalMass

    Examples
    --------
    >>> import kinreg
    >>> galaxies = kinreg.classify(kinreg.load_survey("simulated"))
    >>> bend = kinreg.critical_mass(galaxies, predictors=["round"], breaks=4, simulations=39)
    >>> bend.table["model"].tolist()
    ['linear', 'spline', 'broken line']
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
    scan = Scan.of(line, column, settings.breaks)
    ratios = scan.likelihood_ratios()
    best = float(scan.breaks[ratios.argmax()])
    low, high, *spread = scan.quantiles(np.array([ALPHA / 2, 1 - ALPHA / 2, *_MIXED])).tolist()
    problems = _alternatives(whole, line, settings, best)
    scorer = gain_scorer(engine)
    with on_cluster(client):
        fitted = partial(fit_problem, backend=engine, seed=seed)
        scored, safe = partial(_scored, fitted, scorer), engine.thread_safe
        done = map_in_order(scored, [*problems.values()], thread_safe=safe)
        mixed = map_in_order(fitted, [_broken_line(line, at) for at in spread], thread_safe=safe)
        simulated = scan.simulated_ratios(_truth(done[0][0]), settings.simulations, seed)
    p = p_value(ratios.max(), simulated)
    influential, p_without = scan.leans_on(simulated) if p <= ALPHA else ([], np.nan)
    fits = {name: fit for name, (fit, _) in zip(problems, done, strict=True)}
    table = pd.DataFrame(
        {"model": name, "predictors": formula(fit.problem.predictors), "score": score.value}
        | paired_gain(score, done[0][1], scorer)
        for name, (fit, score) in zip(problems, done, strict=True)
    )
    held_at = typical_galaxy(line, column)
    shapes = {"linear": [fits["linear"]], "spline": [fits["spline"]], "broken line": mixed}
    curves = {name: probability_curve(shape, column, held_at) for name, shape in shapes.items()}
    return CriticalMass(
        column=column,
        table=table,
        scorer=scorer.name,
        scan=pd.DataFrame({"break": scan.breaks, "likelihood_ratio": ratios}),
        best_break=best,
        break_interval=(low, high),
        slopes=slopes_around(fits["broken line"], column, best, held_at),
        p_value=p,
        least_p=p_value(np.inf, simulated),
        leans_on=line.sample.table.iloc[influential],
        p_without=p_without,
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
    kept = []
    for term in others:
        if term.kind == "smooth":
            kept += without_inputs([term], [column])
        elif {name.lower() for name in term.inputs} != {column}:
            kept.append(term.name)
    if set(kept) <= set(whole.predictors):
        return whole.with_predictors([first.name, *kept])
    return rebuild(whole, whole.sample, [first.name, *kept])


def _truth(line: Fit) -> Truth:
    """The straight line that samples are simulated from."""
    if not line.design.blocks:
        return line.max_likelihood.coefficients, line.max_likelihood.parameters
    parameters = line.posterior.flat_parameters
    return line.posterior.flat.mean(axis=0), {k: v.mean(axis=0) for k, v in parameters.items()}


def _alternatives(
    whole: Problem, line: Problem, settings: CriticalMassOptions, best: float
) -> dict[str, Problem]:
    problems = {
        "linear": line,
        "spline": _reshaped(line, "cr", f"df={settings.spline_df}"),
        "broken line": _broken_line(line, best),
    }
    for text in settings.extra:
        added = whole.with_predictors(whole.names(text)).terms
        parts = [part for term in added for part in term.parts]
        terms = [*line.predictors, *parts, *(term.name for term in added)]
        problems[text] = rebuild(whole, line.sample, terms)
    return problems


def _broken_line(line: Problem, place: float) -> Problem:
    return _reshaped(line, "bs", f"degree=1, knots=[{place!r}]")


def _reshaped(line: Problem, basis: str, arguments: str) -> Problem:
    column, *others = line.predictors
    return rebuild(line, line.sample, [f"{basis}({quoted(column)}, {arguments})", *others])


def _scored(
    fitted: Callable[[Problem], Fit], scorer: Scorer, problem: Problem
) -> tuple[Fit, Score]:
    return (fit := fitted(problem)), fit.score(scorer)
