"""The log posterior and its gradient, in coordinates where it is close to a standard normal."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri_exp

from kinreg.numerics import constrain, find_mode, free_priors
from kinreg_native.hierarchical import kernels
from kinreg_native.hierarchical.effects import Effects
from kinreg_native.hierarchical.likelihood import Likelihood

_FIRST_SCALE = 0.4  # of a scale's prior one
_AT_UNIT = 0.34  # the coordinate at which a scale equals its unit


@dataclass(frozen=True, eq=False)
class Values:
    """What some points stand for. The last axis of each array is the chain."""

    tau: np.ndarray
    """Each block's scale, and then a row of ones for the coefficients."""
    scale_terms: np.ndarray
    """See `kernels.scales`."""
    free: np.ndarray
    effects: list[np.ndarray]
    eta: np.ndarray


class Target:
    """A point holds the scales, the family's free values, and each linear predictor's effects.

    Any coordinates give the exact posterior. Better ones only let the chains take longer steps.
    """

    def __init__(
        self, likelihood: Likelihood, tau: np.ndarray, free: np.ndarray, eta: np.ndarray
    ) -> None:
        """Coordinates that suit these typical values, whose last axis is the chain."""
        self.likelihood, design = likelihood, likelihood.design
        self._units, self._priors = (
            tau.mean(axis=1),
            np.array([b.prior_scale for b in design.blocks], dtype=float),
        )
        self._free_means, self._free_scales = free_priors(design)[:, :, None]
        self.quadratic = likelihood.quadratic(eta, free)
        self._effects = [
            Effects(design, *row, self._units)
            for row in zip(self.quadratic.pull, self.quadratic.curvature, strict=True)
        ]
        self._free = slice(len(tau), len(tau) + len(free))
        dense, size, count = self._effects[0].dense, self._effects[0].size, len(self._effects)
        self.size = self._free.stop + count * size
        self._spans = [slice(a, a + size) for a in range(self._free.stop, self.size, size)]
        inner = (np.arange(span.start, span.start + dense) for span in self._spans)
        self.dense = np.concatenate([np.arange(self._free.stop), *inner])
        """The coordinates other than those of sparse blocks."""
        self.cost = count * len(design.x) * (dense / 60 + (1 if likelihood.is_compiled else 40))
        """The work for one gradient, in rows of a small logistic model."""

    @classmethod
    def first(cls, likelihood: Likelihood) -> tuple[Target, np.ndarray, np.ndarray]:
        """Coordinates from the fit without any block, and a rough mean and sd in them."""
        design = likelihood.design
        mode = find_mode(design.with_columns(range(len(design.columns))))
        eta = (mode.coefficients @ design.x.T)[:, :, None].astype(np.float32)
        tau = np.array([[_FIRST_SCALE * block.prior_scale] for block in design.blocks])
        target = cls(likelihood, tau, mode.free[:, None], eta)
        mean, sd = np.zeros((target.size, 1)), np.full((target.size, 1), 0.7)
        mean[: len(tau)], sd[: len(tau)] = _AT_UNIT, 0.35
        mean[target._free, 0] = mode.free
        sd[target._free, 0] *= mode.curvature.diagonal()[mode.coefficients.size :] ** -0.5
        return target, mean, sd

    def refitted(
        self, visited: list[np.ndarray], likelihood: Likelihood
    ) -> tuple[Target, list[np.ndarray]]:
        """Coordinates that suit these sets of points, and the same points in them."""
        last = self.values(visited[-1])
        target = Target(likelihood, last.tau[:-1], last.free, last.eta)
        return target, [target._same_as(self, points) for points in visited]

    def _same_as(self, other: Target, points: np.ndarray) -> np.ndarray:
        values, moved = other.values(points), points.copy()
        moved[: len(self._units)] = -ndtri_exp(-values.tau[:-1] / self._units[:, None])
        for new, old, span, u in zip(
            self._effects, other._effects, self._spans, values.effects, strict=True
        ):
            new.adopt(old, u)
            new.place(values.tau, moved[span], u, values.eta[0], inverse=True)
        return moved

    def values(self, points: np.ndarray, *, dense_only: bool = False) -> Values:
        chains, blocks = points.shape[1], len(self._units)
        tau, terms = np.ones((blocks + 1, chains)), np.empty((3, blocks, chains))
        kernels.scales(points[:blocks], self._units, self._priors, tau, terms)
        rows = 0 if dense_only else len(self.likelihood.design.x)
        eta = np.empty((len(self._effects), rows, chains), np.float32)
        placed = []
        for effects, span, own in zip(self._effects, self._spans, eta, strict=True):
            placed.append(np.empty((effects.dense if dense_only else effects.size, chains)))
            if dense_only:
                effects.place_dense(tau, points[span], placed[-1])
            else:
                effects.place(tau, points[span], placed[-1], own)
        return Values(tau, terms, points[self._free], placed, eta)

    def gradient(self, points: np.ndarray) -> np.ndarray:
        values = self.values(points)
        return self._pull_back(points, values, *self.likelihood.slopes(values.eta, values.free)[:2])

    def evaluate(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The log density, its gradient, and each galaxy's log likelihood."""
        values = self.values(points)
        by_eta, by_free, pointwise = self.likelihood.slopes(
            values.eta, values.free, with_values=True
        )
        density = np.einsum("i,ic->c", self.likelihood.weights, pointwise)
        density += values.scale_terms[0].sum(axis=0)
        density -= 0.5 * np.square((values.free - self._free_means) / self._free_scales).sum(axis=0)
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
            effects.pull_back(slopes, values.tau, points[span], u, gradient[span], by_log_tau)
        gradient[: len(self._units)] = (
            values.scale_terms[1] + values.scale_terms[2] * by_log_tau[:-1]
        )
        if len(by_free):
            gradient[self._free] = by_free - (values.free - self._free_means) / self._free_scales**2
        return gradient

    def reported(self, points: np.ndarray) -> np.ndarray:
        """What a summary shows (quantities, chains): coefficients, family parameters and scales."""
        values = self.values(points, dense_only=True)
        coefficients = [
            e.coefficients(u) for e, u in zip(self._effects, values.effects, strict=True)
        ]
        parameters = constrain(self.likelihood.design, values.free.T).values()
        return np.hstack([*coefficients, *parameters, values.tau[:-1].T]).T

    def block_effects(self, points: np.ndarray) -> dict[str, np.ndarray]:
        """Each block's effects (chains, linear predictors, size)."""
        placed = self.values(points, dense_only=len(self.dense) == self.size).effects
        each = [effects.by_block(u) for effects, u in zip(self._effects, placed, strict=True)]
        return {name: np.stack([row[name].T for row in each], axis=1) for name in each[0]}
