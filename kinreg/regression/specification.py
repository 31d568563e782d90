"""The choices that define a model, besides its predictors: classes, family and priors."""

import numpy as np
import pandas as pd
from pydantic import PositiveFloat

from kinreg.catalogue import STANDARD
from kinreg.errors import KinregError
from kinreg.interfaces.family import Family
from kinreg.interfaces.logistic import Logistic
from kinreg.options import Options
from kinreg.registry import create
from kinreg.regression.labels import Labels, labels_in
from kinreg.regression.terms import Term

STANDARD_SCALE = 5.0
SCALE_PER_SD = 2.5


class Specification(Options):
    """Keyword arguments of `fit`, `search` and the analyses; the [model] table of a study."""

    family: str | None = None
    """The likelihood. By default logistic for two classes and multinomial for more."""
    positive: bool | int | str | None = None
    """The outcome's value for a slow rotator. Needed unless it is 1, true or "slow"."""
    classes: tuple[str | int, ...] | None = None
    """Order of several classes, reference first. By default a categorical's own, or sorted."""
    prior_scale: PositiveFloat | dict[str, PositiveFloat] | None = None
    """Prior sd of every coefficient, or of the predictors named. By default 5 for standard
    columns, flags and splines, and 2.5 over the column's sd for any other."""
    prior_width: PositiveFloat = 1.0
    """Multiplies every prior sd, the intercept's too."""
    intercept_mean: float | None = None
    """Prior mean of the intercept. By default -3 if logistic and 0 if multinomial."""
    intercept_scale: PositiveFloat = STANDARD_SCALE
    """Prior sd of the intercept."""

    def labelling(self, table: pd.DataFrame, outcome: str) -> tuple[Family, Labels]:
        name = self.family
        if name is None:
            binary = self.classes is None and (
                self.positive is not None
                or outcome.lower() == "slow"
                or (len(labels_in(table, outcome)) == 2 and outcome != "kinematic_class")
            )
            name = "logistic" if binary else "multinomial"
        family = create(Family, name)
        if isinstance(family, Logistic):
            if self.classes is not None:
                raise KinregError("The logistic family takes positive=, not classes=.")
            return family, Labels.slow_and_fast(table, outcome, self.positive)
        if self.positive is not None:
            raise KinregError(f"The {name} family takes classes=, not positive=.")
        return family, Labels.several(table, outcome, self.classes)

    def scales(self, term: Term, block: np.ndarray) -> np.ndarray:
        """The prior sd of each of a term's columns, whose training values are `block`."""
        given = self.prior_scale
        scale = given.get(term.name) if isinstance(given, dict) else given
        standard = STANDARD.get(term.name.lower())
        has_units = any(factor.kind == "continuous" for factor in term.factors)
        if scale is None and has_units and not (standard and standard.is_predictor):
            # Tied to the column's spread, so that its units cannot change an answer.
            return SCALE_PER_SD / block.std(axis=0, ddof=1)
        return np.full(block.shape[1], scale or STANDARD_SCALE)
