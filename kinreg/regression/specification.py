"""The choices that define a model, besides its predictors: family, classes, priors and weights."""

from functools import partial
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import Field, PlainSerializer, PlainValidator, PositiveFloat

from kinreg.catalogue import ColumnSpec
from kinreg.interfaces.family import Family
from kinreg.registry import create
from kinreg.regression.labels import Labels
from kinreg.regression.outcome import labelling
from kinreg.regression.priors import PAPER_SCALE
from kinreg.regression.uncertainty import Uncertainty


def _written(family: Family, info: Any) -> Any:
    """In a file, a name or a table. In Python the family itself, which need not be registered."""
    if not info.mode_is_json():
        return family
    settings = family.model_dump(mode="json")
    return {"name": family.name, **settings} if settings else family.name


ChosenFamily = Annotated[Family, PlainValidator(partial(create, Family)), PlainSerializer(_written)]


class Specification(Uncertainty):
    """Keyword arguments of `fit`, `search` and the analyses; the [model] table of a study."""

    family: ChosenFamily | None = None
    """The likelihood: a name, or a table of its name and settings. By default logistic for two
    classes, multinomial for more, and beta for a standard λ column."""
    positive: bool | int | str | None = None
    """The outcome's value for a slow rotator, where its name and values do not tell."""
    classes: tuple[str | int, ...] | None = None
    """Order of the classes, reference first. By default a categorical's own, or sorted."""
    columns: dict[str, ColumnSpec] = Field(default_factory=dict)
    """What the table's columns are called and hold, as in a catalogue's column mapping."""
    weights: str | None = None
    """The column of weights that undo the selection. Only their ratios matter."""
    repeats: Literal["refuse", "first", "independent"] = "refuse"
    """What to do with rows that share an identifier but differ: refuse, keep the first, or take
    them for different galaxies. Mere copies count once, unless they are "independent"."""
    prior_scale: PositiveFloat | dict[str, PositiveFloat] | None = None
    """Prior sd of every coefficient, or of the predictors named. By default 2.5 over the column's
    spread; 5 for flags, categories, splines and standard columns that spread by 0.2 or more."""
    prior_mean: dict[str, float] = Field(default_factory=dict)
    """Prior mean of the predictors named, such as a published value. By default 0."""
    prior_width: PositiveFloat = 1.0
    """Multiplies every coefficient's prior sd, the intercept's too."""
    intercept_mean: float | None = None
    """Prior mean of the intercept. By default -3 for the log odds of being slow, else 0."""
    intercept_scale: PositiveFloat = PAPER_SCALE
    """Prior sd of the intercept."""

    def labelling(self, table: pd.DataFrame, outcome: str) -> tuple[Family, Labels]:
        """The family, and the meaning of the outcome's values. All rows of `table` have one."""
        return labelling(table, outcome, self.family, self.positive, self.classes)
