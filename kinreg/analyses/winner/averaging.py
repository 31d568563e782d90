"""Model averaging: every subset of a search, weighted by how well it predicts."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from kinreg import wording as say
from kinreg.analyses.keywords import AnalysisOptions
from kinreg.display import Readable
from kinreg.errors import KinregError
from kinreg.interfaces.posterior import Posterior
from kinreg.model.fit import Fit
from kinreg.model.model import Model
from kinreg.parallel import map_tasks, on_cluster
from kinreg.progress import progress_bar
from kinreg.regression.card import Card
from kinreg.selection.ranking import Search, formula
from kinreg.selection.subsets import Subset

DRAWS = 4000


class AveragingOptions(AnalysisOptions):
    """Model averaging."""

    scorer: str | None = None
    """The score behind the weights, such as elpd_loo or bic. By default the search's first."""
    members: int = Field(default=200, ge=1, le=DRAWS)
    """The averaged model is made of this many equal shares, dealt out by weight. Each model that
    gets a share is fitted. The weights themselves do not depend on it."""


@dataclass(frozen=True, eq=False, repr=False)
class Averaging(Readable):
    """Weights of models and predictors, and the averaged model."""

    scorer: str
    weights: pd.DataFrame
    """A row per subset, heaviest first: predictors, size, weight, and its share of the draws."""
    inclusion: pd.DataFrame
    """A row per predictor: the summed `weight` of the models that hold it."""
    model: Model
    """Predicts and saves like any other. A term is zero in the draws of a model without it."""
    simulated: bool

    @property
    def effective_models(self) -> float:
        """How many equally weighted models would be as spread out."""
        return float(1 / np.square(self.weights["weight"]).sum())

    def tables(self) -> dict[str, pd.DataFrame]:
        weights = self.weights.assign(predictors=self.weights["predictors"].map(formula))
        return {"model_weights": weights, "inclusion_weights": self.inclusion}

    def to_dict(self) -> dict[str, Any]:
        return {
            "scorer": self.scorer,
            "effective_models": self.effective_models,
            "inclusion": self.inclusion.set_index("predictor")["weight"].to_dict(),
            "heaviest": self.weights.head(10).to_dict("records"),
            "simulated": self.simulated,
        }

    def describe(self) -> list[str | pd.DataFrame]:
        top = self.weights.head(5)
        galaxies = say.galaxies(self.model.card.galaxies, self.simulated)
        return [
            f"{len(self.weights):,} models of {galaxies}, weighted by {self.scorer}: "
            f"in effect {self.effective_models:.1f} models",
            top.set_index(top["predictors"].map(formula))[["weight"]],
            "Inclusion weights:",
            self.inclusion.set_index("predictor"),
        ]


def average_models(
    search: Search, *, scorer: str | None = None, members: int = 200, client: Any = None
) -> Averaging:
    """Weight each subset by exp(ELPD) (pseudo-BMA; Yao et al. 2018), or by exp(-AIC/2) or BIC.

    Parameters
    ----------
    search : Search
    scorer : str, optional
        One of the search's scorers that sets `to_log_weight`. By default its first.
    members : int
        The number of equal shares that the averaged model is made of.
    client : Dask client or address, optional

    Returns
    -------
    Averaging

    Examples
    --------
    >>> import kinreg
    >>> galaxies = kinreg.classify(kinreg.load_survey("simulated"))
    >>> found = kinreg.search(galaxies, predictors=["log_mass", "round"])
    >>> kinreg.average_models(found).inclusion["weight"].round().tolist()
    [1.0, 1.0]
    """
    members = AveragingOptions.checked("average_models", scorer=scorer, members=members).members
    if not isinstance(search, Search):
        raise KinregError("average_models needs the result of kinreg.search.")
    search.require_exhaustive("Model averaging")
    name, to_log_weight = search.scorer(scorer).name, search.scorer(scorer).to_log_weight
    if to_log_weight is None:
        raise KinregError(
            f"Scores by {name!r} cannot be turned into weights. "
            "Search and average with one of elpd_loo, kfold, aic, bic, or set its to_log_weight."
        )
    ranked = search.ranked(name).reset_index(drop=True)
    weight = np.exp(to_log_weight * ranked[f"{name}_diff"].to_numpy())
    weight /= weight.sum()
    # Systematic resampling: unlike a cut at the heaviest models, it keeps the long tail's weight.
    dealt = np.searchsorted(weight.cumsum(), (np.arange(members) + 0.5) / members)
    counts = np.bincount(dealt, minlength=len(weight)) * (DRAWS // members)
    weights = ranked[["predictors", "size"]].assign(weight=weight, share=counts / counts.sum())
    held = [weight[[term in s for s in ranked["predictors"]]].sum() for term in search.predictors]
    with on_cluster(client):
        model = _mix(
            search, [(ranked["predictors"][i], counts[i]) for i in counts.nonzero()[0]], name
        )
    inclusion = pd.DataFrame({"predictor": search.predictors, "weight": np.minimum(held, 1.0)})
    return Averaging(name, weights, inclusion, model, search.simulated)


def _mix(search: Search, shares: list[tuple[Subset, int]], scorer: str) -> Model:
    used = {term for subset, _ in shares for term in subset}
    union = search.problem.with_predictors(term for term in search.predictors if term in used)
    work = partial(_member, Fit(union, search.backend, search.seed))
    members = {}
    with progress_bar("Averaging models", len(shares)) as advance:
        for position, member in map_tasks(work, shares, thread_safe=search.backend.thread_safe):
            members[position] = member
            advance(1)
    parts = [members[position] for position in range(len(shares))]
    # Shuffled, so that any part of the draws is a fair sample of the mixture.
    order = np.random.default_rng(search.seed).permutation(sum(count for _, count in shares))
    draws = np.concatenate([part.flat for part in parts])[order]
    draws.flags.writeable = False
    parameters = {
        name: np.concatenate([part.flat_parameters[name] for part in parts])[None, order]
        for name in union.design.parameter_shapes
    }
    posterior = Posterior(draws[None], parameters=parameters)
    estimates = [part.estimate for part in parts if part.estimate is not None]
    if (unbounded := np.isnan(estimates).any(axis=0)).any():
        # A separated member's draws are one point, so the mixture's spread means nothing.
        estimate = np.where(unbounded, np.nan, draws.mean(axis=0))
        posterior = replace(posterior, estimate=estimate, standard_error=estimate * np.nan)
    origin = f"An average of {len(shares):,} models, weighted by {scorer}."
    card = Card.describe(union, search.backend, search.seed).model_copy(update={"origin": origin})
    return Model(card, posterior, union.design.family)


def _member(union: Fit, share: tuple[Subset, int]) -> Posterior:
    """Some of one model's draws, with zeros for the union's columns and blocks that it lacks."""
    subset, count = share
    fit = Fit(union.problem.with_predictors(subset), union.backend, union.seed)
    own, columns = fit.posterior, [union.design.columns.index(c) for c in fit.design.columns]
    rng = np.random.default_rng([union.seed, *columns])
    chosen = rng.choice(len(own.flat), count, replace=count > len(own.flat))
    draws, estimate = np.zeros((1, count, *union.design.shape)), None
    draws[0][..., columns] = own.flat[chosen]
    shapes = union.design.parameter_shapes
    parameters = {name: np.zeros((1, count, *shape)) for name, shape in shapes.items()}
    parameters |= {name: values[None, chosen] for name, values in own.flat_parameters.items()}
    if own.estimate is not None:
        estimate = np.zeros(union.design.shape)
        estimate[:, columns] = own.estimate
    return Posterior(draws, estimate=estimate, parameters=parameters)
