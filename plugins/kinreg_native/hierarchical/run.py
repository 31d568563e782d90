"""Running the chains for as long as accuracy demands."""

import math
from functools import partial

import numpy as np

from kinreg import Design, map_threads
from kinreg_native.hierarchical.chains import Chains
from kinreg_native.hierarchical.diagnostics import out_of_reach, stalled_share, summary_sizes
from kinreg_native.hierarchical.ratios import Estimates, RatioSums

ELPD_AIM = 0.1
"""The Monte Carlo error of the ELPD, above which more work is done."""

_TEAMS = 2  # of chains, each for a thread. Fixed, so that the cores do not change a result
_EFFECTIVE_PER_DRAW = 1.25
_MOST_PER_DRAW = 5  # the same, at which the ELPD's error is accepted as it is
_BUDGET = 2e9  # gradients × rows of a small logistic model
_FAIR_ESS = 1000  # enough once the budget is spent; a mean is then good to 0.03 sd
_LEAST_ESS = 400  # enough once the chains give up
_PATIENCE = 10  # budgets
_TYPICAL_STEPS = 4
_FEWEST_ITERATIONS = 8
_MOST_ITERATIONS = 2000  # for each 4,000 draws
_MOST_STORED = 6e7  # coordinates × points
_SLUGGISH = 0.15  # effective share of the points, below which trajectories are lengthened
_MOST_STALLED = 0.005


class Run:
    """Chains that have run until every quantity in the summary is known well enough.

    Attributes
    ----------
    chains
        One team. All have the same target and metric.
    estimates
        Leave-one-out densities from every point, if they were asked for.
    ess
        The effective sample size of each of the target's reported quantities.
    """

    def __init__(self, design: Design, seed: int, draws: int, *, with_loo: bool) -> None:
        self.chains = first = Chains.start(design, np.random.default_rng(seed))
        self._teams = first.teams(_TEAMS)
        weights = first.target.likelihood.weights
        self._sums = RatioSums(first.pointwise, weights, _TEAMS) if with_loo else None
        self.estimates: Estimates | None = None
        self._reported: list[list[np.ndarray]] = [[] for _ in self._teams]
        self._width = _TEAMS * first.count
        room = min(int(_MOST_STORED / len(first.white)), 6 * draws)
        self._capacity = max(room, draws // 2, 16 * self._width) // self._width
        # Half precision keeps a standard normal coordinate to a part in 2,000.
        dtype = np.float16 if room < 6 * draws else np.float32
        self._stored = np.empty((self._capacity, _TEAMS, *first.white.shape), dtype)
        self._sample(design, draws)

    @property
    def iterations(self) -> int:
        return len(self._reported[0])

    def reported(self) -> np.ndarray:
        """The reported quantities (quantities, points) of the stored points."""
        kept = range(0, self.iterations, self._stride(self.iterations))
        return np.hstack([team[iteration] for iteration in kept for team in self._reported])

    def points(self, positions: np.ndarray) -> np.ndarray:
        """Some of the stored points, as columns."""
        iteration, team, chain = np.unravel_index(
            positions, (self._capacity, _TEAMS, self.chains.count)
        )
        white = self._stored[iteration, team, :, chain].T
        return self.chains.metric.points(np.ascontiguousarray(white, dtype=float))

    def _sample(self, design: Design, draws: int) -> None:
        wanted, longest = _EFFECTIVE_PER_DRAW * draws, _MOST_ITERATIONS * max(1, draws / 4000)
        affordable = _BUDGET / (_TYPICAL_STEPS * self.chains.target.cost)
        points = min(wanted, max(affordable, _FAIR_ESS))
        while True:
            more = max(_FEWEST_ITERATIONS, math.ceil(points / self._width))
            map_threads(partial(self._advance, more), range(_TEAMS))
            reported = np.concatenate([np.stack(team, axis=1) for team in self._reported], axis=2)
            self.ess = summary_sizes(reported)
            self.estimates = self._sums.estimates() if self._sums else None
            ess, taken = max(self.ess.min(), 1.0), self.iterations * self._width
            spent = sum(team.work for team in self._teams) / _BUDGET
            # Chains stall where the steps are too long, and so hardly enter such a region either.
            is_stalling = stalled_share(reported[-1, -more:]) > _MOST_STALLED
            shortfall = min(max(wanted, self._wanted_for_loo(ess, draws)) / ess, 1 / spent)
            shortfall = max(shortfall, min(wanted, _FAIR_ESS) / ess, 2 if is_stalling else 0)
            if shortfall <= 1:
                return
            if self.iterations > longest or spent > _PATIENCE:
                if is_stalling or ess < min(wanted, _LEAST_ESS):
                    raise out_of_reach(design, "the posterior")
                return
            for team in self._teams:
                if is_stalling:
                    team.refine()
                elif ess < _SLUGGISH * taken:
                    team.lengthen(reported[:, -more:])
            points = taken * (min(1.03 * shortfall, 3) - 1)

    def _wanted_for_loo(self, ess: float, draws: int) -> float:
        if self.estimates is None:
            return 0.0
        # The noisiest galaxies will be dealt with one by one.
        error = self.estimates.error_of_sum(self.estimates.noise < ELPD_AIM / 2)
        return min(ess * (error / ELPD_AIM) ** 2, _MOST_PER_DRAW * draws)

    def _advance(self, iterations: int, team: int) -> None:
        chains, stored, reported = self._teams[team], self._stored[:, team], self._reported[team]
        for iteration in range(len(reported), len(reported) + iterations):
            chains.move()
            reported.append(chains.target.reported(chains.metric.points(chains.white)))
            if self._sums:
                self._sums.add(team, chains.pointwise)
            stride = self._stride(iteration + 1)
            if stride > self._stride(iteration):
                for slot in range(1, math.ceil(len(stored) / 2)):
                    stored[slot] = stored[2 * slot]
            if iteration % stride == 0:
                stored[iteration // stride] = chains.white

    def _stride(self, iterations: int) -> int:
        """The spacing, a power of two, at which this many iterations fit in the store."""
        return 1 << (max(iterations - 1, 0) // self._capacity).bit_length()
