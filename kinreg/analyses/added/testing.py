"""Testing predictors alone, given mass and given a model, on the classes and on λ."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial
from typing import Any, Unpack

import pandas as pd
from pydantic import Field

from kinreg import wording as say
from kinreg.analyses.added.comparison import Comparison
from kinreg.analyses.added.power import detectable_effects
from kinreg.analyses.added.result import AddedValue
from kinreg.analyses.added.stress import stress_tests
from kinreg.analyses.evidence import gain_scorer
from kinreg.analyses.fitted import ENVIRONMENT
from kinreg.analyses.keywords import AnalysisOptions
from kinreg.analyses.refitting import reads, rebuild
from kinreg.catalogue import Sample, as_sample, has
from kinreg.classification.classifying import lambda_column
from kinreg.errors import KinregError
from kinreg.interfaces.backend import Backend
from kinreg.model.fit import Fit
from kinreg.model.fitting import backend_for
from kinreg.parallel import map_in_order, on_cluster
from kinreg.registry import Choice
from kinreg.regression.keywords import ModelKeywords, with_model_keywords
from kinreg.regression.problem import Problem, as_names
from kinreg.regression.specification import Specification
from kinreg.seeds import checked_seed

ENGINE = {"name": "native", "draws": 1000}
"""Fits the simulations, and the checks of influence, gaps and errors: they are many or costly."""
# The options that belong to the outcome, and so do not carry over from the classes to λ.
_OF_THE_OUTCOME = ("family", "positive", "classes", "intercept_mean", "prior_mean")


class AddedValueOptions(AnalysisOptions):
    """Does a predictor add anything?"""

    predictor: str | tuple[str, ...] = ENVIRONMENT
    """The column or term to test, or a list of them to test together."""
    mass: str = "log_mass"
    """The column for the test given mass alone, which is left out if the table lacks it."""
    simulations: int = Field(default=1000, ge=0, le=100_000)
    """Simulated samples for the smallest detectable effect of each sign; 0 for none. Any but a
    plain logistic or multinomial model gets the large-sample formula in their place."""
    power: float = Field(default=0.8, ge=0.5, le=0.95)
    """How often a detectable effect is detected."""


@with_model_keywords
def added_value(
    data: Any,
    *,
    outcome: str = "slow",
    predictor: str | Iterable[str] = ENVIRONMENT,
    given: Iterable[str] = (),
    complete: Iterable[str] = (),
    mass: str = "log_mass",
    simulations: int = 1000,
    power: float = 0.8,
    spin: bool = False,
    stress: bool = False,
    backend: Choice[Backend] = "native",
    seed: int = 0,
    client: Any = None,
    **options: Unpack[ModelKeywords],
) -> AddedValue:
    """Test `predictor` alone, given `mass`, and given the model `given`.

    Each test is made on the study's rows, and on all the rows of `data` that it can use.

    Parameters
    ----------
    data : table or Sample
    outcome : str
    predictor : str or list of str
        A column or term, or several to test together.
    given : list of str
        The other predictors. Any term that holds `predictor` is taken out of them.
    complete : list of str
        Further predictors that the study's rows must have, such as a search's candidates.
    mass : str
        The column for the test given mass alone.
    simulations : int
        Simulated samples for the smallest effect that is detected with the probability `power`.
    power : float
    spin : bool
        Whether to repeat the test with λ itself as the outcome.
    stress : bool
        Whether to repeat it with all galaxies kept, and with measurement errors.
    backend, seed
        As for `fit`.
    client : Dask client or address, optional
    **options

    Returns
    -------
    AddedValue

    Examples
    --------
    >>> import kinreg
    >>> galaxies = kinreg.classify(kinreg.load_survey("simulated", environment_effect=1.5))
    >>> kinreg.added_value(galaxies, given=["log_mass", "round"], simulations=0).verdict
    True
    """
    tested = tuple(as_names(predictor))
    settings = AddedValueOptions.checked(
        "added_value", predictor=tested, mass=mass, simulations=simulations, power=power
    )
    if not tested:
        raise KinregError("added_value needs at least one predictor to test.")
    sample, given = as_sample(data), as_names(given)
    needed = [*tested, *given, *as_names(complete)]
    study = Problem.build(sample, outcome=outcome, predictors=needed, **options)
    headline = Comparison.of(study, tested, given)
    engine, seed = backend_for(study, backend), checked_seed(seed)
    with on_cluster(client):
        effect = _test(headline, sample, settings, stress, engine, seed)
        if not (spin and study.design.classes and has(sample.table, lambda_column(sample))):
            return effect
        try:
            on_spin = _with_spin_as_outcome(headline, lambda_column(sample))
            if engine.refusal(on_spin.problem.design):
                engine = backend_for(on_spin.problem, "native")
            settings = settings.model_copy(update={"simulations": 0})
            return replace(effect, spin=_test(on_spin, sample, settings, stress, engine, seed))
        except KinregError as error:
            return replace(effect, notes=(f"The test could not be made on λ. {error}",))


def _with_spin_as_outcome(headline: Comparison, column: str) -> Comparison:
    model = headline.problem
    defaults = {name: getattr(Specification(), name) for name in _OF_THE_OUTCOME}
    problem = rebuild(model, model.sample, model.predictors, outcome=column, **defaults)
    return Comparison(problem, headline.tested)


def _test(
    headline: Comparison,
    sample: Sample,
    settings: AddedValueOptions,
    stress: bool,
    backend: Backend,
    seed: int,
) -> AddedValue:
    model = headline.problem
    contexts = {"nothing": [], "mass": [settings.mass], "model": list(headline.given)}
    tests_mass = any(reads(t, [settings.mass]) for t in model.terms if t.name in headline.tested)
    if tests_mass or not has(sample.table, settings.mass):
        del contexts["mass"]
    table = _evidence_table(headline, sample, contexts, backend, seed)
    fast, sensitivity = Fit(model, backend_for(model, ENGINE), seed), None
    if settings.simulations and headline.test != "gain":
        sensitivity = detectable_effects(headline, fast, settings.power, settings.simulations)
    effect = AddedValue(
        predictors=headline.tested,
        given=headline.given,
        table=table,
        test=headline.test,
        scorer=gain_scorer(backend).name,
        scale=say.scale(model.design.family, model.design.classes, model.labels.outcome),
        cuts=model.sample.cuts,
        losses=say.losses(model.sample),
        power=settings.power,
        sensitivity=sensitivity,
        engine=None if sensitivity is None else fast.backend.name,
        simulated=sample.simulated,
        stress=stress_tests(headline, sample, fast.backend, seed) if stress else None,
    )
    return replace(effect, leans_on=headline.leans_on(fast)) if effect.verdict else effect


def _evidence_table(
    headline: Comparison,
    sample: Sample,
    contexts: dict[str, list[str]],
    backend: Backend,
    seed: int,
) -> pd.DataFrame:
    model, comparisons, failures = headline.problem, {}, {}

    @cache  # contexts often coincide, and so do the rows
    def compared(source: Sample, *others: str) -> Comparison:
        problem = rebuild(model, source, [*others, *headline.tested])
        return Comparison.of(problem, headline.tested, others)

    every = sample if len(sample) > len(model.sample) else model.sample
    for rows, source in {"study": model.sample, "all": every}.items():
        for given, others in contexts.items():
            try:
                comparisons[rows, given] = compared(source, *others)
            except KinregError as error:
                failure = {"excludes_zero": [False], "supported": False, "note": str(error)}
                failures[rows, given] = pd.DataFrame(failure)
    digests = {key: each.problem.design.digest() for key, each in comparisons.items()}
    distinct = {digests[key]: each for key, each in comparisons.items()}
    work = partial(Comparison.fitted_evidence, backend=backend, seed=seed)
    results = map_in_order(work, [*distinct.values()], thread_safe=backend.thread_safe)
    by_digest = dict(zip(distinct, results, strict=True))
    tables = {key: by_digest[digest] for key, digest in digests.items()} | failures
    if note := tables["study", "model"]["note"].iloc[0]:
        raise KinregError(note)
    return pd.concat(tables, names=["rows", "given", None]).droplevel(-1).reset_index()
