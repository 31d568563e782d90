"""The log posterior and its gradient, in coordinates where it is close to a standard normal."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri_exp

from kinreg.numerics import constrain, find_mode, free_priors
from kinreg_native.hierarchical import kernels
from kinreg_native.hierarchical.effects import Effects
from kinreg_native.hierarchical.likelihood import Likelihood
from kinreg_native.hierarchical.ridge import Ridge

_FIRST_SCALE = 0.4  # of a scale's prior one
_AT_UNIT = 0.34  # the coordinate at which a scale equals its unit
_DENSE_PER_ROW = 40  # columns that cost as much as the rest of a logistic row


class Values(NamedTuple):
    """What some points stand for. The last axis of each array is the chain."""

    tau: np.ndarray
    """Each block's scale, and then a row of ones for the coefficients."""
    scale_terms: np.ndarray
    """See `kernels.scales`."""
    z: np.ndarray
    """The points, with any ridge bent back."""
    effects: list[np.ndarray]
    eta: np.ndarray
    free: np.ndarray
    """With `eta`, the arguments of the likelihood."""


class Target:
    """A point holds the scales, the family's free values, and each linear predictor's effects.

    Any coordinates give the exact posterior. Better ones only let the chains take longer steps.
    """

    def __init__(
        self, likelihood: Likelihood, tau: np.ndarray, eta: np.ndarray, free: np.ndarray
    ) -> None:
        """Coordinates that suit these typical values, whose last axis is the chain."""
        self.likelihood, design = likelihood, likelihood.design
        self._units = tau.mean(axis=1)
        self._priors = np.array([block.prior_scale for block in design.blocks], dtype=float)
        self._free_means, self._free_scales = free_priors(design)[:, :, None]
        self._effects = [
            Effects(design, pull, curvature, self._units)
            for pull, curvature in zip(*likelihood.quadratic(eta, free), strict=True)
        ]
        self._ridge: Ridge | None = None
        self._scales = slice(len(tau))
        self._free = slice(len(tau), len(tau) + len(self._free_means))
        dense, size = self._effects[0].dense, self._effects[0].size
        self.size = self._free.stop + len(eta) * size
        self._spans = [slice(a, a + size) for a in range(self._free.stop, self.size, size)]
        inner = (np.arange(span.start, span.start + dense) for span in self._spans)
        self.dense = np.concatenate([np.arange(self._free.stop), *inner])
        """The coordinates other than those of sparse blocks."""
        self.cost = len(eta) * len(design.x) * (likelihood.cost + dense / _DENSE_PER_ROW)
        self.cost += self.size - len(self.dense)
        """The work for one gradient, in rows of a small logistic model."""

    @classmethod
    def first(cls, likelihood: Likelihood) -> tuple[Target, np.ndarray, np.ndarray]:
        """Coordinates from the fit without any block, and a rough mean and sd in them."""
        design = likelihood.design
        mode = find_mode(design.with_columns(range(len(design.columns))))
        eta = (mode.coefficients @ design.x.T)[:, :, None].astype(np.float32)
        tau = np.array([[_FIRST_SCALE * block.prior_scale] for block in design.blocks])
        target = cls(likelihood, tau, eta, _with_scales(mode.free[:, None], tau, likelihood))
        mean, sd = np.zeros((target.size, 1)), np.full((target.size, 1), 0.7)
        mean[target._scales], sd[target._scales] = _AT_UNIT, 0.35
        mean[target._free, 0] = mode.free
        sd[target._free, 0] *= mode.curvature.diagonal()[mode.coefficients.size :] ** -0.5
        return target, mean, sd

    def refitted(
        self, visited: list[np.ndarray], likelihood: Likelihood
    ) -> tuple[Target, list[np.ndarray]]:
        """Coordinates that suit these sets of points, and the same points in them."""
        last = self.values(visited[-1])
        target = Target(likelihood, last.tau[:-1], last.eta, last.free)
        moved = [target._same_as(self, points) for points in visited]
        for block in likelihood.absorbed:
            tau = [target.values(points, dense_only=True).tau for points in moved]
            coordinates = self.dense[-len(likelihood.design.columns) :]
            target._ridge = ridge = Ridge(block, coordinates, np.hstack(moved), np.hstack(tau))
            moved = [ridge.shifted(*pair, sign=-1) for pair in zip(moved, tau, strict=True)]
        return target, moved

    def _same_as(self, other: Target, points: np.ndarray) -> np.ndarray:
        values, moved = other.values(points), points.copy()
        moved[self._scales] = -ndtri_exp(-values.tau[:-1] / self._units[:, None])
        for new, old, span, u in zip(
            self._effects, other._effects, self._spans, values.effects, strict=True
        ):
            new.adopt(old, u)
            new.place(values.tau, moved[span], u, values.eta[0], inverse=True)
        return moved

    def values(self, points: np.ndarray, *, dense_only: bool = False) -> Values:
        """With `dense_only`, sparse effects and linear predictors are left out."""
        chains, blocks = points.shape[1], len(self._units)
        tau, terms = np.ones((blocks + 1, chains)), np.empty((3, blocks, chains))
        kernels.scales(points[self._scales], self._units, self._priors, tau, terms)
        z = self._ridge.shifted(points, tau) if self._ridge else points
        rows = 0 if dense_only else len(self.likelihood.design.x)
        eta = np.empty((len(self._effects), rows, chains), np.float32)
        placed = [np.empty((e.dense if dense_only else e.size, chains)) for e in self._effects]
        for effects, span, u, own in zip(self._effects, self._spans, placed, eta, strict=True):
            if dense_only:
                effects.place_dense(tau, z[span], u)
            else:
                effects.place(tau, z[span], u, own)
        return Values(
            tau, terms, z, placed, eta, _with_scales(points[self._free], tau, self.likelihood)
        )

    def gradient(self, points: np.ndarray) -> np.ndarray:
        values = self.values(points)
        return self._pull_back(points, values, *self.likelihood.slopes(values.eta, values.free))

    def evaluate(
        self, points: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The log density, its gradient, and each galaxy's log likelihood."""
        values = self.values(points)
        density, by_eta, by_free, pointwise = self.likelihood.evaluate(values.eta, values.free, rng)
        scores = (points[self._free] - self._free_means) / self._free_scales
        density += values.scale_terms[0].sum(axis=0) - 0.5 * np.square(scores).sum(axis=0)
        for effects, u in zip(self._effects, values.effects, strict=True):
            density += effects.log_prior(values.tau, u)
        return density, self._pull_back(points, values, by_eta, by_free), pointwise

    def _pull_back(
        self, points: np.ndarray, values: Values, by_eta: np.ndarray, by_free: np.ndarray
    ) -> np.ndarray:
        gradient, by_log_tau = np.empty_like(points), np.zeros_like(values.tau)
        for effects, span, u, slopes in zip(
            self._effects, self._spans, values.effects, by_eta, strict=True
        ):
            effects.pull_back(slopes, values.tau, values.z[span], u, gradient[span], by_log_tau)
        if self._ridge:
            self._ridge.pull_back(gradient, values.tau, by_log_tau)
        own = len(self._free_means)
        for block, by_tau in zip(self.likelihood.absorbed, by_free[own:], strict=True):
            by_log_tau[block] += by_tau * values.tau[block]
        gradient[self._scales] = values.scale_terms[1] + values.scale_terms[2] * by_log_tau[:-1]
        if own:
            pull = (self._free_means - points[self._free]) / self._free_scales**2
            gradient[self._free] = by_free[:own] + pull
        return gradient

    def reported(self, points: np.ndarray) -> np.ndarray:
        """What a summary shows (quantities, chains): coefficients, family parameters and scales."""
        values = self.values(points, dense_only=True)
        pairs = zip(self._effects, values.effects, strict=True)
        coefficients = [effects.coefficients(u) for effects, u in pairs]
        parameters = constrain(self.likelihood.design, points[self._free].T).values()
        return np.vstack([*coefficients, *(p.T for p in parameters), values.tau[:-1]])

    def block_effects(self, points: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Each block's effects (linear predictors, size, chains)."""
        is_dense = len(self.dense) == self.size and not self.likelihood.absorbed
        values = self.values(points, dense_only=is_dense)
        each = [e.by_block(u) for e, u in zip(self._effects, values.effects, strict=True)]
        sampled = {name: np.stack([row[name] for row in each]) for name in each[0]}
        return self.likelihood.all_effects(sampled, values.eta, values.free, rng)


def _with_scales(free: np.ndarray, tau: np.ndarray, likelihood: Likelihood) -> np.ndarray:
    return np.vstack([free, tau[list(likelihood.absorbed)]]) if likelihood.absorbed else free
