"""The coefficients and effects of one linear predictor, in coordinates fitted to the likelihood.

Coefficients, smooths and a few groups are *dense*: columns of one matrix. Each block of them is
turned so that the data inform its effects separately, with later blocks integrated out. Many
groups are *sparse*, and come last, each given all that went before.
"""

import numpy as np
from scipy.sparse import csr_array

from kinreg import Block, Design
from kinreg_native.hierarchical import kernels

_MOST_DENSE_GROUPS = 32


def is_sparse(block: Block) -> bool:
    return block.index is not None and block.size > _MOST_DENSE_GROUPS


def _columns(block: Block) -> np.ndarray:
    return (
        np.equal.outer(block.index, np.arange(block.size)) if block.basis is None else block.basis
    )


class Groups:
    """A sparse block."""

    def __init__(
        self, block: Block, owner: int, start: int, pull: np.ndarray, curvature: np.ndarray
    ) -> None:
        index = np.asarray(block.index)
        self.name, self.owner, self.span = block.name, owner, slice(start, start + block.size)
        rows = np.flatnonzero(index >= 0)
        self.members = csr_array(
            (np.ones(len(rows)), (index[rows], rows)), (block.size, len(index))
        )
        self.pulls, self.information = self.members @ pull, self.members @ curvature
        order, starts = self.members.indices.astype(np.int64), self.members.indptr.astype(np.int64)
        self.tables = self.information, curvature, order, starts


class Effects:
    """Coordinates `z` and values `u` are (size, chains): the dense effects, then the sparse."""

    def __init__(
        self, design: Design, pull: np.ndarray, curvature: np.ndarray, tau: np.ndarray
    ) -> None:
        """`pull` and `curvature` describe each row's likelihood, and `tau` has typical scales."""
        self._design = design
        numbered = sorted(enumerate(design.blocks), key=lambda pair: pair[1].size)
        dense = [(owner, block) for owner, block in numbered if not is_sparse(block)]
        # The coefficients are a last dense block, whose scale is fixed at one.
        owners = [*(owner for owner, _ in dense), len(design.blocks)]
        sizes = [*(block.size for _, block in dense), len(design.columns)]
        self._spans = [
            slice(stop - size, stop) for size, stop in zip(sizes, np.cumsum(sizes), strict=True)
        ]
        self._names = [block.name for _, block in dense]
        self.dense = self.size = sum(sizes)
        self._groups: list[Groups] = []
        for owner, block in numbered:
            if is_sparse(block):
                self._groups.append(Groups(block, owner, self.size, pull, curvature))
                self.size += block.size
        every = [*owners, *(groups.owner for groups in self._groups)]
        self._owners = np.repeat(every, [*sizes, *(len(groups.pulls) for groups in self._groups)])

        pieces = [_columns(block) for _, block in dense]
        offset = design.x @ design.prior_mean
        columns = np.column_stack([*pieces, design.x * design.prior_scale, offset])
        information, pulls = self._collapse(columns, pull, curvature, tau)
        self._turn, tables = _diagonalise(
            information, pulls, self._spans, np.append(tau, 1)[owners]
        )
        self._pulls, *self._tables = tables
        self._information = np.concatenate([tables[1], *(g.information for g in self._groups)])
        self._columns = np.column_stack([columns[:, :-1] @ self._turn, offset]).astype(np.float32)

    def _collapse(
        self, columns: np.ndarray, pull: np.ndarray, curvature: np.ndarray, tau: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The quadratic in the dense effects, while the sparse ones follow them."""
        # The last column is a fixed offset, which the groups' own pulls move too.
        information = np.zeros((columns.shape[1],) * 2)
        for groups in self._groups:
            follow = -(groups.members @ (curvature[:, None] * columns))
            follow[:, -1] += groups.pulls
            follow /= (groups.information + tau[groups.owner] ** -2)[:, None]
            columns = columns + groups.members.T @ follow
            information += follow.T @ follow / tau[groups.owner] ** 2
        rooted = columns * np.sqrt(curvature)[:, None]
        information += rooted.T @ rooted
        return information[:-1, :-1], (pull @ columns - information[-1])[:-1]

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
        tables = self._pulls, *self._tables, self._owners
        kernels.place_dense(*tables, tau, z[: self.dense], u, inverse)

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
        tables = *self._tables, self._owners
        kernels.pull_back_dense(forces, *tables, tau, z[: self.dense], u, by_z, by_log_tau)

    def log_prior(self, tau: np.ndarray, u: np.ndarray) -> np.ndarray:
        return kernels.log_prior(u, self._information, self._owners, tau)

    def coefficients(self, u: np.ndarray) -> np.ndarray:
        """(columns, chains)."""
        standard = self._turn[self._spans[-1]] @ u[: self.dense]
        return self._design.prior_mean[:, None] + self._design.prior_scale[:, None] * standard

    def by_block(self, u: np.ndarray) -> dict[str, np.ndarray]:
        """Each block's effects (size, chains), as the design defines them."""
        turned = self._turn @ u[: self.dense]
        dense = {name: turned[span] for name, span in zip(self._names, self._spans, strict=False)}
        return dense | {groups.name: u[groups.span] for groups in self._groups}

    def adopt(self, other: "Effects", u: np.ndarray) -> None:
        """Turn values that are in another's axes into these."""
        u[: self.dense] = self._turn.T @ (other._turn @ u[: self.dense])


def _diagonalise(
    information: np.ndarray, pulls: np.ndarray, spans: list[slice], tau: np.ndarray
) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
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
    return turn, (pulls, own, coupling @ turn)
