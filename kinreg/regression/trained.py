"""A model as plain data, which is all that prediction, checks and storage need of it."""

from collections.abc import Mapping
from typing import NoReturn

import numpy as np
import pandas as pd

from kinreg.catalogue import Conventions
from kinreg.errors import KinregError
from kinreg.interfaces.family import Family
from kinreg.interfaces.logistic import Logistic
from kinreg.interfaces.posterior import Posterior
from kinreg.registry import create
from kinreg.regression.card import Card
from kinreg.regression.summary import summarise
from kinreg.regression.terms import design_columns


class Trained:
    """Draws, and the card that says what they mean. It cannot be changed."""

    card: Card
    posterior: Posterior

    def __init__(self, card: Card, posterior: Posterior) -> None:
        vars(self).update(card=card, posterior=posterior)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("A fitted model cannot be changed.")

    @property
    def predictors(self) -> tuple[str, ...]:
        return tuple(term.name for term in self.card.terms)

    @property
    def inputs(self) -> tuple[str, ...]:
        """The catalogue columns that a prediction needs."""
        return tuple(dict.fromkeys(f.column for term in self.card.terms for f in term.factors))

    @property
    def columns(self) -> tuple[str, ...]:
        """The names along the last axis of `posterior.draws`."""
        return design_columns(self.card.terms)

    @property
    def classes(self) -> tuple[str, ...]:
        """The reference class comes first."""
        return self.card.labels.classes

    @property
    def family(self) -> Family:
        # Looking a name up imports every plugin, which a quick prediction can do without.
        if self.card.family == "logistic":
            return Logistic()
        return create(Family, self.card.family)

    @property
    def conventions(self) -> Conventions:
        return self.card.conventions

    @property
    def diagnostics(self) -> Mapping[str, float | str]:
        return self.posterior.diagnostics

    @property
    def has_intervals(self) -> bool:
        """False if separation left a coefficient without a finite estimate."""
        estimate = self.posterior.estimate
        return estimate is None or bool(np.isfinite(estimate).all())

    def require_intervals(self) -> None:
        if not self.has_intervals:
            unbounded = self.summary().index[self.summary()["mean"].isna()]
            raise KinregError(
                f"This needs intervals, but {', '.join(map(str, unbounded))} has no finite "
                'maximum-likelihood estimate. Use a Bayesian backend such as "native".'
            )

    def summary(self) -> pd.DataFrame:
        """Mean, sd, percentiles and diagnostics of each coefficient (and class, if several)."""
        listed = ["intercept", *(column for term in self.card.terms for column in term.columns)]
        index = pd.Index(listed, name="coefficient")
        if self.card.family != "logistic":
            index = pd.MultiIndex.from_product([pd.Index(self.classes[1:], name="class"), index])
        return summarise(self.posterior, index, [self.columns.index(name) for name in listed])
