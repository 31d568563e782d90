"""The coefficients and effects of one linear predictor, in coordinates fitted to the likelihood.

Coefficients, smooths and a few groups are *dense*: columns of one matrix. Each block of them is
turned so that the data inform its effects separately, with later blocks integrated out. Many
groups are *sparse*, and come last, each given all that went before.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate, pairwise

import numpy as np
from scipy.sparse import csr_array

from kinreg import Design
from kinreg_native.hierarchical import kernels

_MOST_DENSE_GROUPS = 32
_ROWS_AT_ONCE = 2**14


class Groups:
    """A sparse block. A row with a negative index is in none of its groups."""

    def __init__(
        self, design: Design, owner: int, span: slice, pull: np.ndarray, curvature: np.ndarray
    ) -> None:
        block = design.blocks[owner]
        self.name, self.owner, self.span = block.name, owner, span
        index = np.asarray(block.index)
        rows = np.flatnonzero(index >= 0)
        members = csr_array((np.ones(len(rows)), (index[rows], rows)), (block.size, len(index)))
        self.by_row = members.T.tocsr()
        self.pulls, self.information = members @ pull, members @ curvature
        order, starts = members.indices.astype(np.int64), members.indptr.astype(np.int64)
        self.tables = self.information, curvature, order, starts


class Effects:
    """Coordinates `z` and values `u` are (size, chains): the dense effects, then the sparse."""

    def __init__(
        self, design: Design, pull: np.ndarray, curvature: np.ndarray, tau: np.ndarray
    ) -> None:
        """`pull` and `curvature` describe each row's likelihood, and `tau` has typical scales."""
        self._design, blocks = design, design.blocks
        by_size = sorted(range(len(blocks)), key=lambda owner: blocks[owner].size)
        sparse = [
            o for o in by_size if blocks[o].basis is None and blocks[o].size > _MOST_DENSE_GROUPS
        ]
        dense = [owner for owner in by_size if owner not in sparse]
        self._blocks = [blocks[owner] for owner in dense]
        # The coefficients are a last dense block, whose scale is fixed at one.
        owners = [*dense, len(blocks), *sparse]
        sizes = [blocks[o].size if o < len(blocks) else len(design.columns) for o in owners]
        spans = [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]
        self._owners, self._spans = np.repeat(owners, sizes), spans[: len(dense) + 1]
        self.dense, self.size = self._spans[-1].stop, sum(sizes)
        self._groups = [
            Groups(design, owner, span, pull, curvature)
            for owner, span in zip(sparse, spans[len(dense) + 1 :], strict=True)
        ]
        quadratic = self._collapse(pull, curvature, tau)
        self._turn, self._pulls, own, coupling = _diagonalise(
            *quadratic, self._spans, [*tau[dense], 1]
        )
        self._tables = own, coupling, self._owners
        self._information = np.concatenate([own, *(g.information for g in self._groups)])
        self._columns = np.empty((len(design.x), self.dense + 1), np.float32)
        for rows, columns in self._dense_columns([]):
            self._columns[rows, :-1] = columns[:, :-1] @ self._turn
            self._columns[rows, -1] = columns[:, -1]

    def _dense_columns(self, follows: list[np.ndarray]) -> Iterator[tuple[slice, np.ndarray]]:
        """The dense effects' columns and then the prior's mean, for a few rows at a time.

        `follows` says how the effects of the first sparse blocks move with each column.
        """
        design = self._design
        for start in range(0, len(design.x), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            pieces = [
                np.asarray(b.index)[:, None] == np.arange(b.size) if b.basis is None else b.basis
                for b in (block.take(rows) for block in self._blocks)
            ]
            x = design.x[rows]
            columns = np.column_stack([*pieces, x * design.prior_scale, x @ design.prior_mean])
            for groups, follow in zip(self._groups, follows, strict=False):
                columns += groups.by_row[rows] @ follow
            yield rows, columns

    def _collapse(
        self, pull: np.ndarray, curvature: np.ndarray, tau: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The information and pulls of the dense effects, while the sparse ones follow them."""
        information, pulls = np.zeros((self.dense + 1,) * 2), np.zeros(self.dense + 1)
        follows: list[np.ndarray] = []
        for groups in self._groups:
            follow = np.zeros((len(groups.pulls), self.dense + 1))
            follow[:, -1] = groups.pulls
            for rows, columns in self._dense_columns(follows):
                follow -= groups.by_row[rows].T @ (curvature[rows, None] * columns)
            follow /= (groups.information + tau[groups.owner] ** -2)[:, None]
            information += follow.T @ follow / tau[groups.owner] ** 2
            follows.append(follow)
        for rows, columns in self._dense_columns(follows):
            rooted = columns * np.sqrt(curvature[rows, None])
            information += rooted.T @ rooted
            pulls += pull[rows] @ columns
        return information[:-1, :-1], (pulls - information[-1])[:-1]

    def place(
        self, tau: np.ndarray, z: np.ndarray, u: np.ndarray, eta: np.ndarray, inverse: bool = False
    ) -> None:
        """Fill `u` from `z`, or the reverse, and then `eta` (rows, chains)."""
        self.place_dense(tau, z, u, inverse)
        single = np.ones((self.dense + 1, u.shape[1]), np.float32)
        single[:-1] = u[: self.dense]
        np.matmul(self._columns, single, out=eta)
        for g in self._groups:
            kernels.place_groups(
                g.pulls, *g.tables, tau[g.owner], z[g.span], u[g.span], eta, inverse
            )

    def place_dense(
        self, tau: np.ndarray, z: np.ndarray, u: np.ndarray, inverse: bool = False
    ) -> None:
        kernels.place_dense(self._pulls, *self._tables, tau, z[: self.dense], u, inverse)

    def pull_back(
        self,
        slopes: np.ndarray,
        tau: np.ndarray,
        z: np.ndarray,
        u: np.ndarray,
        by_z: np.ndarray,
        by_log_tau: np.ndarray,
    ) -> None:
        """The gradient of the log posterior, from the likelihood's `slopes`, which are spent."""
        for g in reversed(self._groups):
            own = tau[g.owner], z[g.span], u[g.span], by_z[g.span], by_log_tau[g.owner]
            kernels.pull_back_groups(slopes, *g.tables, *own)
        forces = (self._columns.T @ slopes).astype(float)
        kernels.pull_back_dense(forces, *self._tables, tau, z[: self.dense], u, by_z, by_log_tau)

    def log_prior(self, tau: np.ndarray, u: np.ndarray) -> np.ndarray:
        return kernels.log_prior(u, self._information, self._owners, tau)

    def coefficients(self, u: np.ndarray) -> np.ndarray:
        """(columns, chains)."""
        standard = self._turn[self._spans[-1]] @ u[: self.dense]
        return self._design.prior_mean[:, None] + self._design.prior_scale[:, None] * standard

    def by_block(self, u: np.ndarray) -> dict[str, np.ndarray]:
        """Each block's effects (size, chains), as the design defines them."""
        turned = self._turn @ u[: self.dense]
        dense = {b.name: turned[span] for b, span in zip(self._blocks, self._spans, strict=False)}
        return dense | {groups.name: u[groups.span] for groups in self._groups}

    def adopt(self, other: Effects, u: np.ndarray) -> None:
        """Turn values that are in another's axes into these."""
        u[: self.dense] = self._turn.T @ (other._turn @ u[: self.dense])


def _diagonalise(
    information: np.ndarray, pulls: np.ndarray, spans: list[slice], tau: list[float]
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Block elimination, from the last block to the first.

    Returns the rotation of all blocks; and each turned effect's pull, information, and coupling to
    earlier ones.
    """
    information, pulls = information.copy(), pulls.copy()
    turn, coupling, own = np.zeros_like(information), np.zeros_like(information), pulls.copy()
    for span, scale in zip(reversed(spans), tau[::-1], strict=True):
        earlier = slice(span.start)
        values, turn[span, span] = np.linalg.eigh(information[span, span])
        own[span] = values.clip(min=0)
        pulls[span] = pulls[span] @ turn[span, span]
        coupling[span, earlier] = turn[span, span].T @ information[span, earlier]
        response = coupling[span, earlier].T / (own[span] + scale**-2)
        information[earlier, earlier] -= response @ coupling[span, earlier]
        pulls[earlier] -= response @ pulls[span]
    return turn, pulls, own, coupling @ turn
