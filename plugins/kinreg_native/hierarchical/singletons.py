"""A logistic likelihood with the effects of one-galaxy groups integrated out.

When nearly every group has one galaxy, the data hardly know the scale, but any one set of effects
fixes it tightly. Chains that carried the effects would crawl along that thin ridge.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from kinreg import Design
from kinreg.numerics import kernel, single_exp, single_log
from kinreg_native.hierarchical.likelihood import Evaluation, weighted_sum
from kinreg_native.hierarchical.softmax import Softmax

_NEARLY_ALL = 0.9
# The trapezoid rule, in prior sds towards the galaxy's own class. Good to 1e-3 for scales up to 4.
_SPACING = 0.5
_NODES = np.arange(-4.5, 6.6, _SPACING)


def lonely_block(design: Design) -> int | None:
    """The position of a block that `Singletons` should absorb, if there is one."""
    if not (design.family.is_softmax and design.shape[0] == 1) or design.family_parameters:
        return None
    is_weighted = design.weights is not None and not np.isin(design.weights, (0, 1)).all()
    if is_weighted or design.starts is not None or design.label_probabilities is not None:
        return None
    for position, block in enumerate(design.blocks):
        alone = 0 if block.index is None else (np.bincount(block.index) == 1).sum()
        if alone > _NEARLY_ALL * design.galaxies and block.prior_scale <= 1:
            return position
    return None


class Singletons(Softmax):
    """Its `design` keeps only the block's groups of several galaxies."""

    cost = 4.0

    def __init__(self, design: Design) -> None:
        super().__init__(design)
        position = lonely_block(design)
        assert position is not None
        self.absorbed, self._block = (position,), design.blocks[position]
        self._index = np.asarray(self._block.index)
        self._sampled = np.bincount(self._index, minlength=self._block.size) != 1
        self._alone = ~self._sampled[self._index]
        index = np.where(self._alone, -1, self._sampled.cumsum()[self._index] - 1)
        blocks = list(design.blocks)
        blocks[position] = replace(self._block, size=int(self._sampled.sum()), index=index)
        self.design = replace(design, blocks=tuple(blocks))
        self._signs = (2 * design.y - 1).astype(np.float32)[:, None]

    def slopes(self, eta: np.ndarray, free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        by_eta, by_free, *_ = self._marginal(eta, free)
        return by_eta, by_free

    def evaluate(self, eta: np.ndarray, free: np.ndarray, rng: np.random.Generator) -> Evaluation:
        by_eta, by_scale, values = self._marginal(eta, free)
        pointwise = self.pointwise(eta + self._draw(eta, free, rng), free[:0])
        return Evaluation(weighted_sum(self.weights, values), by_eta, by_scale, pointwise)

    def all_effects(
        self,
        sampled: dict[str, np.ndarray],
        eta: np.ndarray,
        free: np.ndarray,
        rng: np.random.Generator,
    ) -> dict[str, np.ndarray]:
        effects = np.empty((1, self._block.size, eta.shape[2]))
        effects[0, self._index] = self._draw(eta, free, rng)
        effects[:, self._sampled] = sampled[self._block.name]
        return sampled | {self._block.name: effects}

    def _marginal(self, eta: np.ndarray, scale: np.ndarray) -> tuple[np.ndarray, ...]:
        """The gradients by eta and by the scale, and each galaxy's log likelihood."""
        by_eta, _, values = self._differentiate(eta, scale[:0])
        by_scale = np.zeros_like(scale)
        nodes = _NODES[:, None] + np.zeros_like(scale)
        tables = self._signs, self.weights, self._alone, *_rule(nodes, scale)
        _integrate(eta[0], *tables, _NODES.astype(np.float32), by_eta[0], by_scale[0], values)
        return by_eta, by_scale, values

    def _draw(self, eta: np.ndarray, scale: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Effects (galaxies, chains). A node of a randomly shifted rule has their very density."""
        nodes = _NODES[:, None] + _SPACING * rng.random(scale.shape)
        chosen = rng.random(eta.shape[1:], np.float32)
        _choose(eta[0], self._signs, self.weights, *_rule(nodes, scale), chosen)
        first, spacing = ((each * scale).astype(np.float32) for each in (nodes[0], _SPACING))
        return (first + chosen * spacing) * (self._signs * self._alone[:, None])


def _rule(nodes: np.ndarray, scale: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each node's weight, and its factor on the odds against a galaxy's class: (nodes, chains)."""
    weights = _SPACING / math.sqrt(2 * math.pi) * np.exp(-(nodes**2) / 2)
    return weights.astype(np.float32), np.exp(-(nodes * scale).clip(-40, 40)).astype(np.float32)


@kernel
def _integrate(
    eta: np.ndarray,
    signs: np.ndarray,
    weights: np.ndarray,
    alone: np.ndarray,
    masses: np.ndarray,
    factors: np.ndarray,
    nodes: np.ndarray,
    slopes: np.ndarray,
    by_scale: np.ndarray,
    own: np.ndarray,
) -> None:
    """Replace the slopes and log likelihoods of the galaxies that are alone."""
    one, limit = np.float32(1), np.float32(40)
    odds, total = np.empty_like(masses[0]), np.empty_like(masses[0])
    rise, moment = np.empty_like(odds), np.empty_like(odds)
    for i in range(len(eta)):
        if not alone[i]:
            continue
        for c in range(len(odds)):
            odds[c] = single_exp(min(-signs[i, 0] * eta[i, c], limit))
            total[c] = rise[c] = moment[c] = 0
        for q in range(len(nodes)):
            for c in range(len(odds)):
                p = one / (one + odds[c] * factors[q, c])
                total[c] += masses[q, c] * p
                rise[c] += masses[q, c] * p * (one - p)
                moment[c] += masses[q, c] * p * (one - p) * nodes[q]
        for c in range(len(odds)):
            # Past the limit, the log likelihood is linear in eta.
            own[i, c] = single_log(total[c]) + min(limit + signs[i, 0] * eta[i, c], np.float32(0))
            slopes[i, c] = np.float32(weights[i]) * signs[i, 0] * rise[c] / total[c]
            by_scale[c] += weights[i] * (moment[c] / total[c])


@kernel
def _choose(
    eta: np.ndarray,
    signs: np.ndarray,
    weights: np.ndarray,
    masses: np.ndarray,
    factors: np.ndarray,
    chosen: np.ndarray,
) -> None:
    """Turn each uniform number in `chosen` into the position of a node, by its posterior mass."""
    one, chains = np.float32(1), eta.shape[1]
    odds, below = np.empty(chains, np.float32), np.zeros((len(masses) + 1, chains), np.float32)
    for i in range(len(eta)):
        weight = np.float32(weights[i])
        for c in range(chains):
            odds[c] = weight * single_exp(min(-signs[i, 0] * eta[i, c], np.float32(40)))
        for q in range(len(masses)):
            for c in range(chains):
                below[q + 1, c] = below[q, c] + masses[q, c] / (one + odds[c] * factors[q, c])
        for c in range(chains):
            odds[c], chosen[i, c] = chosen[i, c] * below[len(masses), c], 0
        for q in range(1, len(masses)):
            for c in range(chains):
                chosen[i, c] += np.float32(below[q, c] < odds[c])
