"""Model averaging: every subset of a search, weighted by how well it predicts."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from kinreg.analyses.refitting import counted
from kinreg.analyses.switch import AnalysisOptions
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
# What turns each score into a log weight. Other scores have no such scale.
_TO_LOG_WEIGHT = {"elpd_loo": 1.0, "kfold": 1.0, "aic": -0.5, "bic": -0.5}


class AveragingOptions(AnalysisOptions):
    """Model averaging."""

    scorer: str | None = None
    """The score behind the weights: elpd_loo, kfold, aic or bic. By default the search's first."""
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
        galaxies = counted(sum(self.model.card.counts), self.simulated)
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
    """Weight each subset by exp(ELPD) (pseudo-BMA; Yao et al. 2018), or by exp(-AIC/2) or BIC."""
    members = AveragingOptions.checked("average_models", scorer=scorer, members=members).members
    if not isinstance(search, Search):
        raise KinregError("average_models needs the result of kinreg.search.")
    name = search.scorer(scorer).name
    if name not in _TO_LOG_WEIGHT:
        raise KinregError(
            f"Scores by {name!r} cannot be turned into weights. "
            f"Search and average with one of {', '.join(_TO_LOG_WEIGHT)}."
        )
    ranked = search.ranked(name).reset_index(drop=True)
    weight = np.exp(_TO_LOG_WEIGHT[name] * ranked[f"{name}_diff"].to_numpy())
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
    draws = np.concatenate([members[position][0] for position in range(len(shares))])
    # Shuffled, so that any part of the draws is a fair sample of the mixture.
    draws = np.random.default_rng(search.seed).permutation(draws)
    draws.flags.writeable = False
    posterior = Posterior(draws[None])
    if (unbounded := np.any([member[1] for member in members.values()], axis=0)).any():
        # A separated member's draws are one point, so the mixture's spread means nothing.
        estimate = np.where(unbounded, np.nan, draws.mean(axis=0))
        posterior = Posterior(draws[None], estimate=estimate, standard_error=estimate * np.nan)
    origin = f"An average of {len(shares):,} models, weighted by {scorer}."
    card = Card.describe(union, search.backend, search.seed).model_copy(update={"origin": origin})
    return Model(card, posterior)


def _member(union: Fit, share: tuple[Subset, int]) -> tuple[np.ndarray, np.ndarray]:
    """One model's draws in the union's columns, and which of them have no finite estimate."""
    subset, count = share
    fit = Fit(union.problem.with_predictors(subset), union.backend, union.seed)
    own, columns = fit.posterior.flat, [union.design.columns.index(c) for c in fit.design.columns]
    draws, unbounded = np.zeros((count, *union.design.shape)), np.zeros(union.design.shape, bool)
    rng = np.random.default_rng([union.seed, *columns])
    draws[..., columns] = own[rng.choice(len(own), count, replace=count > len(own))]
    if fit.posterior.estimate is not None:
        unbounded[:, columns] = np.isnan(fit.posterior.estimate)
    return draws, unbounded
