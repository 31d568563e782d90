"""Coordinates for effects with a learned scale, with no funnel however much data they have."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from kinreg import numerics
from kinreg.interfaces.design import Design
from kinreg.interfaces.rows import Block

if TYPE_CHECKING:
    from scipy.sparse import sparray

_TRIAL_SCALE = 0.5
"""The share of its prior's width at which each scale stands while the coordinates are chosen."""


@dataclass(frozen=True, eq=False)
class Effects:
    """The map from a sampler's coordinates to the scales and effects of a design's blocks.

    Each effect is measured against a normal approximation to its posterior, given its scale and
    the coefficients (after Kleppe 2019, Journal of Computational and Graphical Statistics 28, 493).
    One that the data hardly bound is then non-centred, and one that they fix is centred::

        scale = scale_prior * softplus(t)
        sd = scale / sqrt(1 + scale² * information)
        effect = sd * (z + sd * (pull - coupling @ whitened coefficients))

    With the Jacobian, the posterior is exactly the design's whatever the approximation's quality.
    Arrays over the effects run through all blocks for one linear predictor, then for the next.
    """

    blocks: tuple[Block, ...]
    """Those with a basis come first, turned onto the axes that the data bound independently."""
    rotations: dict[str, np.ndarray]
    """What turns their effects back, by the block's name."""
    information: np.ndarray
    pull: np.ndarray
    coupling: np.ndarray

    @classmethod
    def of(
        cls, design: Design, coefficients: np.ndarray, free: np.ndarray
    ) -> tuple[Effects, np.ndarray]:
        """The map, from one Newton step at a fit without effects.

        Returns
        -------
        effects
            Its `coupling` is to the coefficients themselves, until they are whitened.
        information
            What the data say of the coefficients, once the effects are integrated out.
        """
        from scipy import sparse
        from scipy.sparse.linalg import cg

        gradient, weights = _working_weights(design, coefficients, free)
        blocks, rotations = _turned(design.blocks, np.trace(weights))
        each_predictor = sparse.eye_array(len(weights))
        x = sparse.kron(each_predictor, sparse.csr_array(design.x), "csr")
        z = sparse.kron(each_predictor, sparse.hstack([_matrix(block) for block in blocks]), "csr")
        w = sparse.block_array([[sparse.diags_array(each) for each in row] for row in weights])
        scales = np.concatenate([np.full(block.size, block.prior_scale) for block in blocks])
        precision = np.tile((_TRIAL_SCALE * scales) ** -2.0, len(weights))
        information, cross = z.T @ w @ z, (z.T @ w @ x).toarray()

        curvature = information + sparse.diags_array(precision)
        diagonal = curvature.diagonal()
        solved = np.column_stack(
            [
                cg(curvature, column, maxiter=200, M=sparse.diags_array(1 / diagonal))[0]
                for column in (z.T @ gradient.ravel(), *cross.T)
            ]
        )
        slopes = diagonal[:, None] * solved
        effects = cls(blocks, rotations, information.diagonal(), slopes[:, 0], slopes[:, 1:])
        return effects, (x.T @ w @ x).toarray() - cross.T @ solved[:, 1:]

    @property
    def scale_prior(self) -> np.ndarray:
        """The width of each block's half-normal prior."""
        return np.array([block.prior_scale for block in self.blocks], dtype=float)

    @property
    def block_of(self) -> np.ndarray:
        """Each effect's position in `blocks`."""
        sizes = [block.size for block in self.blocks]
        return np.resize(np.repeat(np.arange(len(sizes)), sizes), len(self.pull))

    @property
    def basis(self) -> list[np.ndarray]:
        """For each of a linear predictor's first effects, what every row multiplies it by."""
        return [each for block in self.blocks if block.basis is not None for each in block.basis.T]

    @property
    def index(self) -> list[np.ndarray]:
        """For each block of groups, every row's position among a linear predictor's effects."""
        starts = np.cumsum([0, *(block.size for block in self.blocks)])
        pairs = zip(starts, self.blocks, strict=False)
        return [start + block.index for start, block in pairs if block.index is not None]

    def parameters(self, whitened: np.ndarray, z: np.ndarray) -> dict[str, np.ndarray]:
        """Scales and effects by name, from `z` (..., blocks + effects): the t first."""
        t, z = np.split(z, [len(self.blocks)], axis=-1)
        scales = self.scale_prior * np.logaddexp(0.0, t)
        each = scales[..., self.block_of]
        sd = each / np.sqrt(1 + each**2 * self.information)
        effects = sd * (z + sd * (self.pull - whitened @ self.coupling.T))
        ends = np.cumsum([block.size for block in self.blocks])
        by_block = np.split(effects.reshape(*z.shape[:-1], -1, *ends[-1:]), ends[:-1], axis=-1)
        found = {}
        for position, (block, values) in enumerate(zip(self.blocks, by_block, strict=True)):
            rotation = self.rotations.get(block.name)
            found[block.scale_name] = scales[..., [position]]
            found[block.name] = values if rotation is None else values @ rotation.T
        return found


NO_EFFECTS = Effects((), {}, np.empty(0), np.empty(0), np.empty((0, 0)))


def _working_weights(
    design: Design, coefficients: np.ndarray, free: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The likelihood's slope (predictors, rows) and bend (predictors, predictors, rows) in eta."""
    count = len(coefficients)
    eta = (coefficients @ design.x.T)[..., None]
    found = numerics.differentiate(design, eta, free[None], second=True)
    shares = found.shares[:, 0] * (1 if design.weights is None else design.each_row(design.weights))
    # An outlier's likelihood can bend the wrong way.
    bends, axes = np.linalg.eigh(-found.second[:count, :count, :, 0].T)
    weights = np.einsum("rja,ra,rka->jkr", axes, bends.clip(min=0), axes)
    return shares * found.first[:count, :, 0], shares * weights


def _turned(
    blocks: tuple[Block, ...], weights: np.ndarray
) -> tuple[tuple[Block, ...], dict[str, np.ndarray]]:
    """A block's prior is the same in all directions, so its basis can be turned freely."""
    smooths, rotations = [], {}
    for block in blocks:
        if block.basis is not None:
            _, rotations[block.name] = np.linalg.eigh((block.basis.T * weights) @ block.basis)
            smooths.append(replace(block, basis=block.basis @ rotations[block.name]))
    return (*smooths, *(block for block in blocks if block.basis is None)), rotations


def _matrix(block: Block) -> sparray:
    from scipy.sparse import csr_array, eye_array

    if block.index is None:
        return csr_array(block.basis)
    return eye_array(block.size, format="csr")[block.index]
