"""Does it hold under other choices? The whole study, repeated over a grid of them."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from kinreg.analyses.evidence import gain_scorer
from kinreg.analyses.fitted import ENVIRONMENT
from kinreg.analyses.refitting import quietly
from kinreg.analyses.variants.grid import (
    Galaxies,
    RobustnessOptions,
    in_order,
    list_variants,
    variant_description,
    variant_name,
)
from kinreg.analyses.variants.repetition import Findings, Repetition, try_variant
from kinreg.catalogue import Join, Sample, has
from kinreg.classification.classifying import outcome_column
from kinreg.display import Readable
from kinreg.errors import KinregError
from kinreg.interfaces.backend import Backend
from kinreg.interfaces.boundary import Boundary
from kinreg.interfaces.scorer import Scorer
from kinreg.interfaces.survey import Survey
from kinreg.model.fitting import backend_for
from kinreg.options import explained
from kinreg.parallel import on_cluster
from kinreg.progress import progress_bar
from kinreg.registry import Choice, create
from kinreg.regression.problem import Problem, as_names
from kinreg.selection.ranking import formula
from kinreg.selection.searching import Method, search_problem
from kinreg.settings.sources import TrainingSet

log = logging.getLogger("kinreg")

_COEFFICIENTS = [
    "variant",
    "role",
    "class",
    "coefficient",
    "mean",
    "sd",
    "low",
    "high",
    "bound",
    "limit",
]


@dataclass(frozen=True, eq=False, repr=False)
class Robustness(Readable):
    """What each variant of a study finds. The baseline comes first."""

    table: pd.DataFrame
    """A row per `variant`: its `status` ("ran", "unchanged" or "failed"), galaxies, n_<class>, its
    `best` and `chosen` models, same_choice, the tested predictor's mean, low and high (if it has
    one coefficient), verdict, the baseline model's coefficients as b_<name>, a note and a
    `description`. same_choice holds if the variant chooses the baseline's model or one tied with
    it; where the model is given and not chosen, it compares their winners."""
    coefficients: pd.DataFrame
    """For figures, a row per variant, class and coefficient: mean, sd and the 95% interval `low`
    to `high`. Its `role` is "model" in the baseline's chosen model, refitted, and "test" for the
    tested predictor given the variant's own choice."""
    predictor: str | None
    simulated: bool

    @property
    def failed(self) -> pd.DataFrame:
        return self.table.loc[self.table["status"] == "failed", ["variant", "note"]]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"robustness": self.table}

    def to_dict(self) -> dict[str, Any]:
        """Counts are of the variants that ran, so one that changes nothing confirms nothing."""
        others = self.table.iloc[1:]
        ran = others[others["status"] == "ran"]
        agree = None
        if self.predictor is not None:
            agree = int((ran["verdict"] == self.table["verdict"].iloc[0]).sum())
        return {
            "predictor": self.predictor,
            "ran": len(ran),
            "unchanged": int((others["status"] == "unchanged").sum()),
            "failed": len(self.failed),
            "same_choice": int(ran["same_choice"].sum()),
            "same_verdict": agree,
            "variants": self.table.astype(object)
            .where(self.table.notna(), None)
            .to_dict("records"),
            "simulated": self.simulated,
        }

    def describe(self) -> list[str | pd.DataFrame]:
        facts, table = self.to_dict(), self.table.set_index("variant")
        line = (
            f"Of {facts['ran']} variants{' on simulated galaxies' if self.simulated else ''}, "
            f"{facts['same_choice']} choose the baseline's model"
        )
        if self.predictor is not None:
            line += f", and {facts['same_verdict']} reach its verdict on {self.predictor}"
        shown = table.filter(["galaxies", "n_slow", "chosen", "mean", "low", "high", "verdict"])
        notes = [f"{variant}: {note}" for variant, note in table["note"].items() if note]
        return [f"{line}.", shown[table["status"] == "ran"], *notes]


def robustness(
    survey: Choice[Survey] | TrainingSet,
    *,
    predictors: Iterable[str],
    complete: Iterable[str] = (),
    joins: Iterable[Join | Mapping[str, Any]] = (),
    boundary: Choice[Boundary] | None = "cappellari2016",
    corrections: Sequence[str] | None = None,
    outcome: str = "slow",
    always: Iterable[str] = (),
    max_size: int | None = None,
    scorer: Choice[Scorer] | None = None,
    method: Method = "auto",
    rule: str | Iterable[str] = "one-se",
    predictor: str | Iterable[str] | None = ENVIRONMENT,
    backend: Choice[Backend] = "native",
    seed: int = 0,
    client: Any = None,
    **options: Any,
) -> Robustness:
    """Classify, search, fit the model that `rule` chooses and test `predictor`, in each variant.

    The arguments define the baseline.

    Parameters
    ----------
    survey : str, dict or Survey
        It is loaded again for each mass limit. A study's Settings stand for all its surveys.
    predictors, always, max_size, scorer, method
        As for `search`.
    complete : list of str
        Further predictors that the galaxies must have.
    joins : list of dict
        Tables to join to the survey.
    boundary, corrections
        As for `classify`. With `boundary=None` the survey's own column `outcome` is fitted.
    outcome : str
        With a boundary, only a λ such as "lambda_r_edge_on" replaces the classes.
    rule : "one-se", "best" or list of str
        The model that each variant goes on with.
    predictor : str, list of str or None
        What to test. The default is left out if the survey lacks it.
    backend, seed
        As for `fit`.
    client : Dask client or address, optional
    **options
        The grid (`boundaries`, `correction_sets`, `mass_limits`, `sfr_floors`, `prior_widths` and
        `product`), and the options of `fit`.

    Returns
    -------
    Robustness

    Examples
    --------
    >>> import kinreg
    >>> grid = dict(boundaries=[], correction_sets=[], sfr_floors=[], prior_widths=[])
    >>> held = kinreg.robustness("simulated", predictors=["log_mass"], mass_limits=[10], **grid)
    >>> held.table["description"].tolist()
    ['baseline', 'log mass above 10']
    """
    own = {key: options.pop(key) for key in RobustnessOptions.model_fields if key in options}
    grid = RobustnessOptions.checked("robustness", **own)
    source = Galaxies(_training_set(survey, joins))
    first = next(iter(source.parts({}).values()))
    by_boundary = boundary is not None and not outcome.lower().startswith("lambda_r")
    choices = {
        "min_log_mass": source.source.survey.min_log_mass,
        "sfr_floor": source.source.survey.sfr_floor,
        "boundary": None if boundary is None else create(Boundary, boundary),
        "corrections": in_order(
            first.corrections if corrections is None else as_names(corrections)
        ),
        "by_boundary": by_boundary,
    }
    sample, always = source.classified(choices, {}), as_names(always)
    outcome = outcome_column(sample) if by_boundary else outcome
    candidates = [*as_names(predictors), *always]
    fixed = None if rule in ("best", "one-se") else as_names(rule)
    needed = [*candidates, *(fixed or []), *as_names(complete)]
    with quietly():  # the table counts each variant's galaxies
        problem = Problem.build(sample, outcome=outcome, predictors=needed, **options)
    choices["prior_width"] = problem.specification.prior_width
    variants = list_variants(grid, choices, len(problem.design.classes) == 2)
    absent = predictor == ENVIRONMENT and not has(sample.table, ENVIRONMENT)
    tested = () if predictor is None or absent else tuple(as_names(predictor))
    search = partial(
        search_problem,
        predictors=candidates,
        always=always,
        max_size=max_size,
        scorers=[scorer or gain_scorer(backend_for(problem, backend))],
        backend=backend,
        seed=seed,
        method=method,
    )
    log.info("Repeating the search in %d variants.", len(variants))
    with on_cluster(client), progress_bar("Repeating the study", 1 + len(variants)) as advance:
        with quietly():
            found = search(problem)
        study = Repetition(search, found, str(rule) if fixed is None else fixed, tested)
        results = {"baseline": study.read(found)}
        seen = {study.identity(problem): "baseline"}
        advance(1)
        for changes in variants:
            results[variant_name(changes)] = try_variant(
                study, source, choices, changes, seen, results
            )
            advance(1)
    described = [variant_description(changes) for changes in ({}, *variants)]
    return _collect(results, described, formula(tested) if tested else None, sample.simulated)


def _training_set(survey: Any, joins: Iterable[Join | Mapping[str, Any]]) -> TrainingSet:
    if isinstance(survey, TrainingSet):
        return survey
    if isinstance(survey, Sample | pd.DataFrame):
        raise KinregError(
            "robustness loads the galaxies again for each variant, so it needs their survey. "
            'For a table of your own, pass {"name": "table", "path": table}.'
        )
    chosen = create(Survey, survey)
    with explained("joins"):
        return TrainingSet(survey=chosen, join=tuple(map(Join.model_validate, joins)))


def _collect(
    results: Mapping[str, Findings], descriptions: list[str], predictor: str | None, simulated: bool
) -> Robustness:
    table = pd.DataFrame({"variant": name} | result.row for name, result in results.items())
    types = {name: "Int64" for name in table if name == "galaxies" or name.startswith("n_")}
    types |= {name: "boolean" for name in ("same_choice", "verdict") if name in table}
    table = table.astype(types)[[*table.columns.drop("note"), "note"]]
    table["description"] = descriptions
    parts = (result.coefficients.assign(variant=name) for name, result in results.items())
    coefficients = pd.concat(parts, ignore_index=True).reindex(columns=_COEFFICIENTS)
    return Robustness(table, coefficients, predictor, simulated)
