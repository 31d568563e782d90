"""Running the chains for as long as accuracy demands, and turning their points into a posterior."""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from kinreg import Design, KinregError, Loo, Posterior
from kinreg_native.draws import resample as resample
from kinreg_native.hierarchical.chains import Chains, effective_sizes, out_of_reach
from kinreg_native.hierarchical.leaving_out import AIM, leave_one_out
from kinreg_native.hierarchical.ratios import RatioSums

_LOO_DRAWS = 4000
_CHAINS = 4  # that the draws are shuffled into, for other tools' sake
_EFFECTIVE_PER_DRAW = 1.25
_FAIR_ESS = 1000  # accepted once the work passes `_BUDGET`; a mean is then good to 0.03 sd
_LEAST_ESS = 400  # accepted once it passes `_MOST_ITERATIONS` or ten budgets
_BUDGET = 1e9  # rows of a small logistic model × gradients
_MOST_ITERATIONS = 2**12
_MOST_STORED = 2**26  # coordinates × points
_SLUGGISH = 0.15  # effective points for each iteration, below which trajectories are lengthened


def fit(design: Design, seed: int, draws: int) -> Posterior:
    """The posterior. With the usual number of draws, leave-one-out comes from the same chains."""
    run = _Run(design, seed, draws, with_loo=draws == _LOO_DRAWS)
    posterior = run.posterior()
    if run.sums:
        # The draws are good even if some galaxy's density is not; asking for that raises again.
        with suppress(KinregError):
            return replace(posterior, loo=leave_one_out(design, posterior, run.sums, run.chains))
    return posterior


def loo(design: Design, seed: int) -> Loo:
    """Leave-one-out densities, the same as a fit with this seed gives."""
    run = _Run(design, seed, _LOO_DRAWS, with_loo=True)
    assert run.sums
    return leave_one_out(design, run.posterior(), run.sums, run.chains)


class _Run:
    """Chains that have run until every quantity in the summary is known well enough."""

    def __init__(self, design: Design, seed: int, draws: int, *, with_loo: bool) -> None:
        self._design, self._draws = design, draws
        self._rng = np.random.default_rng(seed)
        self.chains = chains = Chains.start(design, self._rng)
        self.sums = (
            RatioSums(chains.pointwise, chains.target.likelihood.weights) if with_loo else None
        )
        self._stored: list[np.ndarray] = []
        self._reported: list[np.ndarray] = []
        self._stride, self._iterations = 1, 0
        wanted = _EFFECTIVE_PER_DRAW * draws
        more = max(16, math.ceil(min(wanted, self._affordable()) / chains.count))
        while True:
            self._advance(more)
            reported = np.stack(self._reported, axis=1)
            centred = reported - reported.mean(axis=(1, 2), keepdims=True)
            # The tolerance on an sd is the easier to meet, so its ESS counts double.
            self._ess = np.minimum(effective_sizes(reported), 2 * effective_sizes(centred**2))
            ess, spent = max(self._ess.min(), 1.0), chains.work / _BUDGET
            shortfall = wanted / ess
            if self.sums and ess < 4 * wanted:
                shortfall = max(shortfall, (self.sums.error(self.sums.noise < AIM / 2) / AIM) ** 2)
            shortfall = max(min(shortfall, 1 / spent), min(wanted, _FAIR_ESS) / ess)
            if shortfall <= 1:
                return
            if self._iterations > _MOST_ITERATIONS * max(1, draws / _LOO_DRAWS) or spent > 10:
                if ess >= min(wanted, _LEAST_ESS):
                    return
                if self._iterations > _MOST_ITERATIONS or ess < _LEAST_ESS / 8:
                    raise out_of_reach(design, "the posterior")
            if ess < _SLUGGISH * self._iterations * chains.count:
                chains.lengthen(reported[:, -more:])
            more = max(8, math.ceil(self._iterations * (min(1.05 * shortfall, 3) - 1)))

    def _affordable(self) -> float:
        """About how many points the budget buys."""
        return max(_FAIR_ESS, 16 * self.chains.count * _BUDGET / self.chains.work)

    def _advance(self, iterations: int) -> None:
        chains = self.chains
        capacity = min(_MOST_STORED // len(chains.white), 6 * self._draws)
        capacity = max(capacity, self._draws // 2, 32 * chains.count) // chains.count
        # Half precision keeps a standard normal coordinate to a part in 2,000.
        dtype = np.float16 if len(chains.white) * self._draws > _MOST_STORED / 8 else np.float32
        for _ in range(iterations):
            chains.move()
            self._reported.append(chains.target.reported(chains.metric.points(chains.white)))
            if self.sums:
                self.sums.add(chains.pointwise)
            if self._iterations % self._stride == 0:
                self._stored.append(chains.white.astype(dtype))
            self._iterations += 1
            if len(self._stored) > capacity:
                self._stored, self._stride = self._stored[::2], 2 * self._stride

    def posterior(self) -> Posterior:
        """Equally weighted draws. This uses up the stored points."""
        design, chains, draws = self._design, self.chains, self._draws
        reported = np.hstack(self._reported[:: self._stride]).T
        scores = (reported - reported.mean(axis=0)) / reported.std(axis=0)
        chosen = resample(scores, np.full(len(scores), 1 / len(scores)), draws, self._rng)
        parameters = {
            block.name: np.empty((draws, design.shape[0], block.size), np.float32)
            for block in design.blocks
        }
        order = np.argsort(chosen)
        white, self._stored = np.hstack(self._stored), []
        for some in np.array_split(order, max(1, draws // (4 * chains.count))):
            points = chains.metric.points(np.ascontiguousarray(white[:, chosen[some]], dtype=float))
            for name, effects in chains.target.block_effects(points).items():
                parameters[name][some] = effects

        names = [
            *(p.name for p in design.family_parameters),
            *(b.scale_name for b in design.blocks),
        ]
        shapes = design.parameter_shapes
        edges = np.cumsum([math.prod(design.shape), *(shapes[name][0] for name in names[:-1])])
        coefficients, *others = np.split(reported[chosen], edges, axis=1)
        coefficient_ess, *other_ess = np.split(np.minimum(self._ess, draws), edges)
        parameters |= dict(zip(names, others, strict=True))
        return Posterior(
            coefficients.reshape(_CHAINS, -1, *design.shape),
            {"method": "hierarchical", "points": len(scores), "ess": float(self._ess.min())},
            {"ess": coefficient_ess.reshape(design.shape)},
            parameters={
                name: parameters[name].reshape(_CHAINS, -1, *shapes[name]) for name in shapes
            },
            parameter_diagnostics={
                name: {"ess": ess} for name, ess in zip(names, other_ess, strict=True)
            },
        )
