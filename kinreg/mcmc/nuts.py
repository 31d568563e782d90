"""What all No-U-Turn backends share: their settings, and the loop that refuses a poor run."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field

from kinreg import numerics
from kinreg.errors import KinregError
from kinreg.interfaces.backend import Backend
from kinreg.interfaces.design import Design
from kinreg.interfaces.posterior import Posterior
from kinreg.mcmc.arviz_adapter import convergence
from kinreg.mcmc.whitening import Whitening

# The limits that Vehtari et al. (2021) recommend for four chains.
MAX_R_HAT = 1.01
MIN_ESS = 400


@dataclass(frozen=True, eq=False)
class Chains:
    """One run of a sampler, without its warm-up."""

    z: np.ndarray
    """Whitened draws (chains, draws, whitening.size)."""
    statistics: Mapping[str, np.ndarray]
    """Arrays (chains, draws) under ArviZ's names. `diverging` is required."""


class NutsBackend(Backend):
    """A backend that runs the No-U-Turn sampler (Hoffman & Gelman 2014). Only `run` is required.

    One that declares more `families` or `features` finds their coordinates in the `Whitening`.
    Probabilistic labels reach `run` as weighted copies of the galaxies.

    Examples
    --------
    >>> import kinreg
    >>> class Gaussian(NutsBackend):  # stands in for a sampler
    ...     name = "gaussian"
    ...
    ...     def run(self, design, whitening, seed):
    ...         shape = self.chains, self.draws
    ...         z = np.random.default_rng(seed).normal(size=(*shape, whitening.size))
    ...         return Chains(z, {"diverging": np.zeros(shape, dtype=bool)})
    >>> table = kinreg.classify(kinreg.load_survey("simulated"))
    >>> kinreg.fit(table, predictors=["log_mass"], backend=Gaussian()).diagnostics["divergences"]
    0
    """

    chains: int = Field(4, ge=2)
    """Number of Markov chains."""
    warmup: int = Field(1000, ge=100)
    """Iterations that each chain spends on adaptation."""
    draws: int = Field(1000, ge=100)
    """Draws kept from each chain."""
    target_accept: float = Field(0.8, gt=0, lt=1)
    """Acceptance rate that the step size is tuned to; higher is slower and safer."""
    retries: int = Field(4, ge=0)
    """Further runs allowed: with smaller steps after divergences, longer after poor mixing."""

    @abstractmethod
    def run(self, design: Design, whitening: Whitening, seed: int) -> Chains:
        """Sample once, with this object's settings.

        Parameters
        ----------
        design
            The model, with certain labels.
        whitening
            The coordinates to sample in.
        seed
            The only source of randomness. It fits a signed 32-bit integer.

        Returns
        -------
        Chains
        """

    def fit(self, design: Design, seed: int) -> Posterior:
        design, _ = numerics.with_certain_labels(design)
        whitening = Whitening.of(design)
        attempt = self
        # Halved to fit the signed 32-bit seeds that some samplers take.
        seeds = np.random.SeedSequence(seed).generate_state(self.retries + 1) // 2
        for retries, run_seed in enumerate(seeds.tolist()):
            chains = attempt.run(design, whitening, run_seed)
            draws = whitening.coefficients(chains.z)
            parameters = whitening.parameters(design, chains.z)
            measures = convergence(draws)
            # Not of the effects: among thousands, some R-hat would always fail by chance.
            others = {
                name: convergence(values) for name, values in parameters.items() if values.ndim == 3
            }
            r_hat, ess = _worst([measures, *others.values()])
            divergences = int(chains.statistics["diverging"].sum())
            mixed = r_hat <= MAX_R_HAT and ess >= MIN_ESS
            if mixed and not divergences:
                diagnostics = {
                    "divergences": divergences,
                    "max_r_hat": r_hat,
                    "min_ess": ess,
                    "retries": retries,
                    "target_accept": attempt.target_accept,
                }
                return Posterior(
                    draws,
                    diagnostics,
                    measures,
                    sampler_statistics=chains.statistics,
                    parameters=parameters,
                    parameter_diagnostics=others,
                )
            if retries < self.retries:
                attempt = attempt._safer(smaller_steps=divergences > 0, longer=not mixed)
        raise KinregError(
            f"The {self.name} backend did not converge on {', '.join(design.columns)}. Its last "
            f"run (draws = {attempt.draws}, target_accept = {attempt.target_accept:.6g}) had "
            f"{divergences} divergences, R-hat {r_hat:.3f} and an effective sample size of "
            f"{ess:.0f}; it needs none, at most {MAX_R_HAT} and at least {MIN_ESS}. Look for far "
            "outliers, narrow prior_scale, raise the backend's retries or use the native backend."
        )

    def _safer(self, *, smaller_steps: bool, longer: bool) -> Self:
        changes: dict[str, float] = {}
        if smaller_steps:
            changes["target_accept"] = 1 - (1 - self.target_accept) / 5
        if longer:
            changes |= {"warmup": 2 * self.warmup, "draws": 2 * self.draws}
        return self.model_copy(update=changes)


def _worst(measures: list[dict[str, np.ndarray]]) -> tuple[float, float]:
    """The highest R-hat and the lowest effective sample size, or NaN if a chain is stuck."""
    joined = {name: np.concatenate([m[name].ravel() for m in measures]) for name in measures[0]}
    return float(joined["r_hat"].max()), float(np.min([joined["ess_bulk"], joined["ess_tail"]]))
