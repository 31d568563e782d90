"""The tables of a study file."""

from functools import partial
from typing import Annotated, Any, Literal

from pydantic import Field, PlainSerializer, PlainValidator, StringConstraints

from kinreg.catalogue import Join
from kinreg.interfaces.backend import Backend
from kinreg.interfaces.boundary import Boundary
from kinreg.interfaces.plugin import Plugin
from kinreg.interfaces.scorer import Scorer
from kinreg.interfaces.survey import Survey
from kinreg.options import Options
from kinreg.registry import create
from kinreg.regression.specification import Specification


def _written(plugin: Plugin) -> dict[str, Any]:
    return {"name": plugin.name} | plugin.model_dump(mode="json", by_alias=True, exclude_none=True)


# A plugin's table holds its name and its own settings, which its own model validates.
_AS_TABLE = PlainSerializer(_written)
ChosenSurvey = Annotated[Survey, PlainValidator(partial(create, Survey)), _AS_TABLE]
ChosenBoundary = Annotated[Boundary, PlainValidator(partial(create, Boundary)), _AS_TABLE]
ChosenBackend = Annotated[Backend, PlainValidator(partial(create, Backend)), _AS_TABLE]
ChosenScorer = Annotated[Scorer, PlainValidator(partial(create, Scorer)), _AS_TABLE]

TargetName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,40}$")]


class SearchSettings(Options):
    """The exhaustive search."""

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


class ModelSettings(Specification):
    """The model that the checks and predictions use, and the priors of every model."""

    predictors: Literal["best", "one-se"] | tuple[str, ...] = "one-se"
    """The first search's best model, its smallest within one standard error, or a list."""
    outcome: str | None = None
    """A column that already holds the classes. By default the boundary gives them."""

    @property
    def specification(self) -> dict[str, Any]:
        return self.model_dump(include=set(Specification.model_fields))


class LassoSettings(Options):
    """The cross-validated LASSO over the first search's candidates."""

    enabled: bool = True
    """Whether to run it."""
    folds: int = Field(5, ge=2)
    """The number of cross-validation folds."""


class CheckSettings(Options):
    """Posterior predictive checks and calibration of the chosen model."""

    enabled: bool = True
    """Whether to run them."""
    by: tuple[str, ...] | None = None
    """Columns to bin in. By default the model's continuous inputs and `log_sigma5`."""


class Target(Options):
    """Another survey that the chosen model is carried to."""

    enabled: bool = True
    """Whether to use this survey."""
    survey: ChosenSurvey
    """The survey's name and settings."""
    join: tuple[Join, ...] = ()
    """Tables of further columns for it."""
    accept: tuple[Literal["sfr_kind", "label"], ...] = ()
    """Mismatches with the model's conventions that you accept. Each is stated by the result."""
    optional: bool = False
    """If the survey cannot be read, say so in the report and go on."""


class ValidationTarget(Target):
    """A survey with kinematics, on which predictions meet observed classes."""

    by: tuple[str, ...] | None = None
    """Columns to bin in. By default the model's inputs."""


class PredictionTarget(Target):
    """A survey for which the class fractions are predicted."""

    weights: str | None = None
    """A column of weights, such as volume corrections."""
    by: str | None = None
    """A column to group or bin the fraction by."""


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
