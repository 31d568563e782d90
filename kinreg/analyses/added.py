"""Does one predictor add anything to the others?"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from kinreg.analyses.evidence import gain_scorer, paired_gain, term_intervals, with_error
from kinreg.analyses.power import detectable_effects
from kinreg.analyses.refitting import counted, rebuild
from kinreg.analyses.switch import AnalysisOptions
from kinreg.catalogue import Sample, as_sample
from kinreg.display import Readable
from kinreg.errors import KinregError
from kinreg.interfaces.backend import Backend
from kinreg.interfaces.scorer import Scorer
from kinreg.model.fit import Fit
from kinreg.model.fitting import backend_for, checked_seed
from kinreg.parallel import map_in_order, on_cluster
from kinreg.registry import Choice
from kinreg.regression.problem import Problem, as_names
from kinreg.selection.ranking import formula
from kinreg.tables import find_column

ENGINE = {"name": "native", "draws": 1000}


class AddedValueOptions(AnalysisOptions):
    """Does one predictor add anything?"""

    predictor: str = "log_sigma5"
    """The column or term to test."""
    mass: str = "log_mass"
    """The column for the test given mass alone, which is left out if the table lacks it."""
    simulations: int = Field(default=1000, ge=0, le=100_000)
    """Simulated samples for the smallest detectable effect of each sign; 0 for none."""
    power: float = Field(default=0.8, ge=0.5, le=0.95)
    """How often a detectable effect is detected."""


@dataclass(frozen=True, eq=False, repr=False)
class AddedValue(Readable):
    """The evidence for one predictor. Headline numbers are given `given`, on the study's rows."""

    predictor: str
    given: tuple[str, ...]
    table: pd.DataFrame
    """A row per `rows` ("study", "all"), `given` ("nothing", "mass", "model"), `class` and
    `coefficient`: galaxies, mean, sd, the 95% interval `low` to `high`, the simultaneous interval
    `joint_low` to `joint_high`, excludes_zero, gain, gain_se and note."""
    scorer: str
    """What `gain` measures: the rise in "elpd_loo" or the fall in "aic"."""
    cuts: pd.DataFrame
    """The cuts that left the study's rows."""
    power: float
    sensitivity: pd.DataFrame | None
    """For each class and coefficient, the values `above` and `below` zero that are detected with
    `power`, and their Monte Carlo errors. None without simulations."""
    engine: str | None
    """The backend that fitted the simulations, whichever fitted the galaxies."""
    simulated: bool

    @property
    def headline(self) -> pd.DataFrame:
        """The rows of `table` behind the verdict, one for each coefficient."""
        return self.table[(self.table["rows"] == "study") & (self.table["given"] == "model")]

    @property
    def verdict(self) -> bool:
        """Whether the 95% interval excludes zero; of several, whether a simultaneous one does."""
        return bool(self.headline["excludes_zero"].any())

    @property
    def detectable(self) -> float:
        """The least positive coefficient found with `power`: of several, the hardest to find."""
        return np.nan if self.sensitivity is None else float(self.sensitivity["above"].max())

    @property
    def detectable_negative(self) -> float:
        """The same for a coefficient below zero."""
        return np.nan if self.sensitivity is None else float(self.sensitivity["below"].min())

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"added_value": self.table, "detectable_effect": self.sensitivity}
        return {name: table for name, table in tables.items() if table is not None}

    def to_dict(self) -> dict[str, Any]:
        names = ["predictor", "given", "verdict", "scorer", "power", "engine", "simulated"]
        names += ["detectable", "detectable_negative"]
        rows = {"headline": self.headline.to_dict("records"), "all": self.table.to_dict("records")}
        return {name: getattr(self, name) for name in names} | rows

    def describe(self) -> list[str | pd.DataFrame]:
        first, several = self.headline.iloc[0], len(self.headline) > 1
        if several:
            found = self.headline["excludes_zero"].sum()
            finding = f"{found} of {len(self.headline)} simultaneous 95% intervals exclude zero"
        else:
            finding = (
                f"{first['mean']:+.3g}, with a 95% interval of {first['low']:+.3g} to "
                f"{first['high']:+.3g} that {'excludes' if self.verdict else 'includes'} zero"
            )
        lines = [
            f"{self.predictor} given {formula(self.given)}, on "
            f"{counted(first['galaxies'], self.simulated)}: {finding}.",
            f"Gain by {self.scorer}: {with_error(first['gain'], first['gain_se'])}.",
        ]
        if self.sensitivity is not None:
            sides = {"above": self.detectable, "below": self.detectable_negative}
            reach = " or ".join(f"{k} {v:+.2g}" for k, v in sides.items() if np.isfinite(v))
            lines.append(
                f"{f'A coefficient {reach}' if reach else 'No coefficient'} would be detected "
                f"{self.power:.0%} of the time (simulated with the {self.engine} backend)."
            )
        keys = ["rows", "given", *["class", "coefficient"] * several]
        bounds = ["joint_low", "joint_high"] if several else ["low", "high"]
        shown = self.table.set_index(keys)[["galaxies", "mean", *bounds, "gain", "gain_se"]]
        return [*lines, shown, *filter(None, self.table["note"].unique())]


def added_value(
    data: Any,
    *,
    outcome: str = "slow",
    predictor: str = "log_sigma5",
    given: Iterable[str] = (),
    complete: Iterable[str] = (),
    mass: str = "log_mass",
    simulations: int = 1000,
    power: float = 0.8,
    backend: Choice[Backend] = "native",
    seed: int = 0,
    client: Any = None,
    **options: Any,
) -> AddedValue:
    """Test `predictor` alone, given `mass`, and given the model `given`.

    The study's rows have `predictor`, `given` and every predictor in `complete`, such as a
    search's candidates. Each test is repeated on all the rows of `data` that it can use.
    `options` are those of `fit`.
    """
    settings = AddedValueOptions.checked(
        "added_value", predictor=predictor, mass=mass, simulations=simulations, power=power
    )
    sample, given = as_sample(data), as_names(given)
    needed = [predictor, *given, *as_names(complete)]
    study = Problem.build(sample, outcome=outcome, predictors=needed, **options)
    model = with_term(study, predictor, given)
    *others, term = model.predictors
    fit = Fit(model, backend_for(study, backend), checked_seed(seed))
    contexts = {"nothing": [], "mass": [mass], "model": others}
    if find_column(sample.table, mass, required=False) is None or _uses(model, term, mass):
        del contexts["mass"]
    with on_cluster(client):
        table = _evidence_table(fit, sample, contexts)
        sensitivity, engine = None, None
        if settings.simulations:
            fast = Fit(model, backend_for(model, ENGINE), fit.seed)
            engine = fast.backend.name
            sensitivity = detectable_effects(fast, term, settings.power, settings.simulations)
    return AddedValue(
        predictor=term,
        given=tuple(others),
        table=table,
        scorer=gain_scorer(fit.backend).name,
        cuts=study.sample.cuts,
        power=settings.power,
        sensitivity=sensitivity,
        engine=engine,
        simulated=sample.simulated,
    )


def with_term(problem: Problem, predictor: str, given: Sequence[str]) -> Problem:
    """The model `given` with `predictor` last, less any term that would hide its effect.

    An interaction or spline of the predictor would carry its effect even when it is left out.
    """
    if len(names := problem.names(predictor)) != 1:
        raise KinregError(f"predictor must be one term, but {predictor!r} is {formula(names)}.")
    terms = {term.name: term for term in problem.terms}
    tested = terms[names[0]]
    inputs = {factor.column.lower() for factor in tested.factors}
    is_plain = all(factor.kind in ("continuous", "flag") for factor in tested.factors)
    others = [
        name
        for name in problem.names(given)
        if not set(tested.parts) <= set(terms[name].parts)
        and not (is_plain and all(_uses(problem, name, column) for column in inputs))
    ]
    model = problem.with_predictors([*others, tested.name])
    if _rank(model) - _rank(model.with_predictors(others)) < len(tested.columns):
        raise KinregError(
            f"{tested.name} is wholly or partly a linear combination of {formula(others)}, so its "
            "coefficient cannot be told from theirs. Leave one of them out or, for the shape of "
            "an effect, use critical_mass."
        )
    return model


def _rank(problem: Problem) -> int:
    x = problem.design.x / np.linalg.norm(problem.design.x, axis=0)
    return int(np.linalg.matrix_rank(x.T @ x, tol=1e-10, hermitian=True))


def _uses(problem: Problem, name: str, column: str) -> bool:
    factors = problem.terms[problem.predictors.index(name)].factors
    return column.lower() in {factor.column.lower() for factor in factors}


def _evidence_table(headline: Fit, sample: Sample, contexts: dict[str, list[str]]) -> pd.DataFrame:
    model = headline.problem
    term = model.predictors[-1]
    problems, failures = {}, {}
    for rows, source in {"study": model.sample, "all": sample}.items():
        for given, others in contexts.items():
            try:
                problem = rebuild(model, source, [*others, term])
                problems[rows, given] = with_term(problem, term, others)
            except KinregError as error:
                failures[rows, given] = pd.DataFrame({"excludes_zero": [False], "note": str(error)})
    digests = {key: problem.design.digest() for key, problem in problems.items()}
    distinct = {digests[key]: problem for key, problem in problems.items()}
    work = partial(_evidence, headline.backend, gain_scorer(headline.backend), headline.seed)
    results = map_in_order(work, [*distinct.values()], thread_safe=headline.backend.thread_safe)
    by_digest = dict(zip(distinct, results, strict=True))
    tables = {key: by_digest[digest] for key, digest in digests.items()} | failures
    if note := tables["study", "model"]["note"].iloc[0]:
        raise KinregError(note)
    return pd.concat(tables, names=["rows", "given", None]).droplevel(-1).reset_index()


def _evidence(backend: Backend, scorer: Scorer, seed: int, problem: Problem) -> pd.DataFrame:
    *others, term = problem.predictors
    fit, without = (Fit(p, backend, seed) for p in (problem, problem.with_predictors(others)))
    table = term_intervals(fit, term)
    table.insert(0, "galaxies", len(problem.sample))
    note = ""
    if table["mean"].isna().any():
        note = (
            f"{term} has no finite maximum-likelihood estimate, and so no interval. "
            'Use a Bayesian backend such as "native".'
        )
    return table.assign(**paired_gain(fit.score(scorer), without.score(scorer), scorer), note=note)
