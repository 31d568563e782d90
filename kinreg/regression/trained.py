"""A model as plain data, which is all that prediction, checks and storage need of it."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from kinreg.catalogue import Conventions
from kinreg.errors import KinregError
from kinreg.interfaces.family import Family
from kinreg.interfaces.logistic import Logistic
from kinreg.interfaces.posterior import Posterior
from kinreg.registry import create
from kinreg.regression.card import Card
from kinreg.regression.deferred import Deferred
from kinreg.regression.summary import (
    SET_BY_PRIOR,
    Bound,
    bound,
    coefficient_table,
    parameter_table,
    prior_response,
)
from kinreg.regression.terms import design_blocks, design_columns, fixed_terms


def family_of(card: Card) -> Family:
    """The registered family that a card names, with its settings."""
    # Looking a name up imports every plugin, which a quick prediction can do without.
    if card.family == Logistic.name:
        return Logistic()
    return create(Family, card.family, **card.family_settings)


class Trained:
    """Draws, and the card that says what they mean. It cannot be changed.

    Parameters
    ----------
    card, posterior
        Each may be a function of no arguments, which is called when it is first needed.
    family
        By default the registered family that the card names.
    """

    _card: Deferred[Card]
    _posterior: Deferred[Posterior]
    _family: Family | None

    def __init__(
        self,
        card: Card | Callable[[], Card],
        posterior: Posterior | Callable[[], Posterior],
        family: Family | None = None,
    ) -> None:
        vars(self).update(_card=Deferred(card), _posterior=Deferred(posterior), _family=family)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("A fitted model cannot be changed.")

    @property
    def card(self) -> Card:
        """The model's definition and origin."""
        return self._card()

    @property
    def posterior(self) -> Posterior:
        """The draws of its coefficients and other parameters."""
        return self._posterior()

    @property
    def predictors(self) -> tuple[str, ...]:
        """The terms' names, in the order listed."""
        return tuple(term.name for term in self.card.terms)

    @property
    def inputs(self) -> tuple[str, ...]:
        """The catalogue columns that a prediction needs."""
        return tuple(dict.fromkeys(name for term in self.card.terms for name in term.inputs))

    @property
    def columns(self) -> tuple[str, ...]:
        """The names along the last axis of `posterior.draws`."""
        return design_columns(self.card.terms)

    @property
    def classes(self) -> tuple[str, ...]:
        """The reference class comes first. A continuous outcome has none."""
        return self.card.labels.classes

    @property
    def family(self) -> Family:
        """The likelihood, with its settings."""
        return self._family or family_of(self.card)

    @property
    def conventions(self) -> Conventions:
        """What the training table's standard columns meant."""
        return self.card.conventions

    @property
    def diagnostics(self) -> Mapping[str, float | str]:
        """Facts about the whole fit, such as the number of divergences."""
        return self.posterior.diagnostics

    @property
    def has_intervals(self) -> bool:
        """False if separation left a coefficient without a finite estimate."""
        estimate = self.posterior.estimate
        return estimate is None or bool(np.isfinite(estimate).all())

    def require_intervals(self) -> None:
        """Refuse a model whose draws give no intervals."""
        if not self.has_intervals:
            unbounded = self.summary().index[self.summary()["mean"].isna()]
            raise KinregError(
                f"This needs intervals, but {', '.join(map(str, unbounded))} has no finite "
                'maximum-likelihood estimate. Use a Bayesian backend such as "native".'
            )

    def summary(self) -> pd.DataFrame:
        """The coefficients, then the family's parameters and the scales of groups and smooths.

        Returns
        -------
        pandas.DataFrame
            Mean, sd, percentiles and the backend's diagnostics, indexed by coefficient, and by
            class too if each class has its own. `prior_sensitivity` is how far a coefficient's
            mean or width moves, in its own sds, per e-fold widening of the priors.

        Examples
        --------
        >>> import kinreg
        >>> list(kinreg.load_model("sami-dr3").summary().index)
        ['intercept', 'log_mass', 'log_sfr', 'log_re', 'round']
        """
        table = self._coefficients()[0]
        own = [parameter.name for parameter in self.family.parameters(self.classes)]
        scales = [f"sd({name})" for name in design_blocks(self.card.terms)]
        if not own + scales:
            return table
        others = pd.concat([parameter_table(self.posterior, name) for name in own + scales])
        if table.index.nlevels > 1:
            others.index = pd.MultiIndex.from_product([[""], others.index])
        return pd.concat([table, others.rename_axis(table.index.names)])

    @property
    def bounds(self) -> dict[Hashable, Bound]:
        """The coefficients that their prior sets, by their index in the summary.

        The data give only a bound on each, so its mean and sd are not to be quoted.
        """
        table, shifts, prior_means = self._coefficients()
        if "prior_sensitivity" not in table:
            return {}
        rows = zip(table.iterrows(), shifts, prior_means, strict=True)
        return {
            name: bound(row, shift, mean)
            for (name, row), shift, mean in rows
            if row["prior_sensitivity"] > SET_BY_PRIOR
        }

    def _coefficients(self) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
        """Their table and, for each row, the mean's response to the prior and the prior's mean."""
        terms, columns = fixed_terms(self.card.terms), self.columns
        listed = ["intercept", *(column for term in terms for column in term.columns)]
        order = [columns.index(name) for name in listed]
        table = coefficient_table(self.posterior, order).set_axis(self._index(listed))
        priors = np.array([self.card.priors[name] for name in columns])
        shift, growth = prior_response(self.posterior.flat, priors)
        if self.card.bayesian:
            table["prior_sensitivity"] = np.maximum(np.abs(shift), growth)[:, order].ravel()
        return table, shift[:, order].ravel(), np.tile(priors[order, 0], len(shift))

    def _index(self, listed: list[str]) -> pd.Index:
        index = pd.Index(listed, name="coefficient")
        family, predictors = self.family, self.posterior.draws.shape[2]
        if predictors == 1 and (family.outcome == "binary" or not family.is_softmax):
            return index
        by_class = predictors == len(self.classes) - 1
        names: Any = self.classes[1:] if by_class else map(str, range(1, predictors + 1))
        return pd.MultiIndex.from_product([pd.Index(list(names), name="class"), index])
