"""The tables of a study file that every study has."""

from functools import partial
from typing import Annotated, Any, Literal

from pydantic import Field, PlainSerializer, PlainValidator, StringConstraints

from kinreg.interfaces.backend import Backend
from kinreg.interfaces.boundary import Boundary
from kinreg.interfaces.plugin import Plugin
from kinreg.interfaces.scorer import Scorer
from kinreg.interfaces.survey import Survey
from kinreg.options import Options
from kinreg.registry import create
from kinreg.regression.specification import Specification
from kinreg.selection.searching import Method


def _written(plugin: Plugin) -> dict[str, Any]:
    return {"name": plugin.name} | plugin.model_dump(mode="json", by_alias=True, exclude_none=True)


# A plugin's table holds its name and its own settings, which its own model validates.
_AS_TABLE = PlainSerializer(_written)
ChosenSurvey = Annotated[Survey, PlainValidator(partial(create, Survey)), _AS_TABLE]
ChosenBoundary = Annotated[Boundary, PlainValidator(partial(create, Boundary)), _AS_TABLE]
ChosenBackend = Annotated[Backend, PlainValidator(partial(create, Backend)), _AS_TABLE]
ChosenScorer = Annotated[Scorer, PlainValidator(partial(create, Scorer)), _AS_TABLE]

ENTRY_PATTERN = r"^[A-Za-z0-9_-]{1,40}$"
EntryName = Annotated[str, StringConstraints(pattern=ENTRY_PATTERN)]


class SearchSettings(Options):
    """The search among subsets of the predictors."""

    enabled: bool = True
    """Whether to search. If not, "best" and "one-se" mean all of `predictors`."""
    predictors: tuple[str, ...] | None = None
    """The candidates. By default, those of the paper's seven that the survey has."""
    extra_predictors: tuple[str, ...] = ()
    """Further candidates for a second, wider search on the same galaxies."""
    always: tuple[str, ...] = ()
    """Predictors that every model holds."""
    max_size: int | None = Field(None, ge=0)
    """The most predictors in one model."""
    scorers: tuple[ChosenScorer, ...] | None = None
    """The first ranks the models. By default elpd_loo (if the backend is Bayesian), aic and bic."""
    method: Method = "auto"
    """How subsets are covered. By default all are scored while that is quick, and beyond that
    the search is by branch and bound."""


class ModelSettings(Specification):
    """The model that the checks and predictions use, and the priors of every model."""

    predictors: Literal["best", "one-se"] | tuple[str, ...] = "one-se"
    """The first search's best model, its smallest within one standard error, or a list."""
    outcome: str | None = None
    """A column that already holds the classes, or a λ such as "lambda_r_edge_on" to model the
    spin itself. By default the boundary gives classes."""

    @property
    def specification(self) -> dict[str, Any]:
        """The keywords of `fit` that it sets."""
        return {name: getattr(self, name) for name in Specification.model_fields}


class ComputeSettings(Options):
    """Where the work runs. No result depends on this."""

    cores: int | None = Field(None, ge=1)
    """How many of this machine's cores to use. By default all."""
    scheduler: str | None = None
    """A Dask scheduler's address, or its .json scheduler file. By default work runs here."""


class ReportSettings(Options):
    """What is written besides results.json, the tables and the model."""

    enabled: bool = True
    """Whether to write report.html and the figures."""
    title: str | None = None
    """The report's heading."""
