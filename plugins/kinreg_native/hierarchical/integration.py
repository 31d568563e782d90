"""Leaving out a galaxy of a small group, with the group's effect integrated out.

Such a galaxy moves its own effect so far that plain importance ratios are wild. Averaging them
over that effect, given all else, tames them and changes no expectation (Vehtari et al. 2016).
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from kinreg import Design
from kinreg_native.hierarchical.draws import Draws
from kinreg_native.hierarchical.ratios import Smoothed
from kinreg_native.hierarchical.softmax import likelihood_of

NODES = 21
_REACH = 5.0  # prior sds that the nodes cover on each side of zero
_CELLS = 2**14  # galaxies × draws at a time
_PROBE = 0.25  # the shift by which a slope and a curvature are measured


class SmallestGroups:
    """For each galaxy, the smallest of the groups that it belongs to."""

    def __init__(self, design: Design) -> None:
        self._design = design
        self.sizes = np.full(design.galaxies, np.inf)
        self._owners = np.full(design.galaxies, -1)
        self._indices: dict[int, np.ndarray] = {}
        for owner, block in enumerate(design.blocks):
            if block.index is None:
                continue
            index = block.index if design.starts is None else block.index[design.starts[:-1]]
            if (design.each_row(index) == block.index).all():
                self._indices[owner], sizes = index, np.bincount(index)[index]
                self._owners[sizes < self.sizes] = owner
                self.sizes = np.minimum(self.sizes, sizes)

    def integrate(
        self, galaxies: np.ndarray, draws: Draws
    ) -> Iterator[tuple[np.ndarray, Smoothed]]:
        """The densities of these galaxies, a few at a time."""
        for owner, index in self._indices.items():
            own = galaxies[self._owners[galaxies] == owner]
            order, counts = np.argsort(index, kind="stable"), np.bincount(index)
            firsts = counts.cumsum() - counts
            batches = (counts[index[own]].cumsum() * len(draws)) // _CELLS
            for some in np.split(own, np.flatnonzero(np.diff(batches)) + 1) if len(own) else ():
                members = [order[firsts[g] : firsts[g] + counts[g]] for g in index[some]]
                yield some, self._integrate(owner, some, members, draws)

    def _integrate(
        self, owner: int, galaxies: np.ndarray, members: list[np.ndarray], draws: Draws
    ) -> Smoothed:
        sizes, everyone = np.array([len(group) for group in members]), np.concatenate(members)
        likelihood = likelihood_of(self._design.take(everyone))
        eta, free = draws.inputs(likelihood.design)
        turns = np.arange(len(galaxies)).repeat(sizes)  # whose companion each is
        is_own, weights = everyone == galaxies[turns], likelihood.weights.astype(np.float32)
        companions = csr_array((weights * ~is_own, (turns, np.arange(len(turns)))))
        rows, own_weights = likelihood.each_row(turns), weights[is_own, None]

        def shifted(shift: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """The galaxies' log likelihoods, and the weighted sums of their companions'."""
            values = likelihood.pointwise(eta + shift[:, rows], free).clip(min=-1e30)
            return values[is_own], companions @ values

        def total(shift: np.ndarray) -> np.ndarray:
            own, others = shifted(shift)
            return own_weights * own + others

        # With several linear predictors, integrate along the line that matters to the galaxy.
        direction = np.ones((len(eta), len(galaxies), 1), np.float32)
        if len(eta) > 1:
            units = np.eye(len(eta), dtype=np.float32)[:, :, None, None] * direction * _PROBE
            slopes = np.array([(shifted(u)[0] - shifted(-u)[0]).mean(axis=1) for u in units]) + 1e-9
            direction = (slopes / np.linalg.norm(slopes, axis=0))[:, :, None].astype(np.float32)
        bend = 2 * total(0 * direction) - total(_PROBE * direction) - total(-_PROBE * direction)
        block = self._design.blocks[owner]
        effects = draws.parameters[block.name][:, :, self._indices[owner][galaxies]]
        along = (effects.transpose(1, 2, 0) * direction).sum(axis=0)
        tau = draws.parameters[block.scale_name].T
        width = 2 * (bend.clip(min=0) / _PROBE**2 + tau**-2) ** -0.5
        along, tau, width = (np.asarray(a, np.float32) for a in (along, tau, width))
        # The trapezoid rule in sinh⁻¹ is fine near the draw, yet reaches the prior's tails.
        low, high = (np.arcsinh((end * tau - along) / width) for end in (-_REACH, _REACH))
        low, high = np.minimum(low, -1.5), np.maximum(high, 1.5)
        logs = np.empty((3, NODES, *along.shape), np.float32)
        for node in range(NODES):
            growth = np.exp(low + node / (NODES - 1) * (high - low))
            shift = width / 2 * (growth - 1 / growth)
            own, others = shifted(shift * direction)
            without = others + np.log(growth + 1 / growth) - 0.5 * ((along + shift) / tau) ** 2
            logs[:, node] = without, without + own_weights * own, without + own
        peaks = logs.max(axis=1, keepdims=True)
        logs -= peaks
        without, with_it, predicted = peaks[:, 0] + np.log(np.exp(logs, out=logs).sum(axis=1))
        return Smoothed.of(without - with_it, predicted - without)
