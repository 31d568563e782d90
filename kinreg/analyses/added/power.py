"""The smallest effect that a sample could have detected, by simulation.

The galaxies keep their predictors and the model its other fitted coefficients. One coefficient is
set to a trial value, new outcomes are drawn, and the model is fitted and tested again.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from statistics import NormalDist

import numpy as np
import pandas as pd

from kinreg.analyses.added.comparison import Comparison
from kinreg.analyses.evidence import ALPHA, coefficient_classes, interval, wald_statistic
from kinreg.analyses.refitting import simulated_statistics, with_simulated_outcomes
from kinreg.interfaces.backend import Backend
from kinreg.interfaces.design import Design
from kinreg.interfaces.posterior import Posterior
from kinreg.model.fit import Fit
from kinreg.numerics.refitting import sample_posterior
from kinreg.progress import progress_bar
from kinreg.seeds import MAX_SEED

SIDES = {"above": 1, "below": -1}
FEWEST_SIMULATIONS = 20
_MOST_TRIALS = 8
_SEEDS = 32  # that the fits take in turn, since the engine keeps each seed's points for reuse
_NEAR = 1.2  # the factor within which an effect is close enough to rescale, not simulate again
_SETTLED = 1.15
_NORMAL = NormalDist()


@dataclass(frozen=True, eq=False)
class _Experiment:
    """The test of one coefficient, in one direction."""

    design: Design
    engine: Backend
    null: np.ndarray
    """The fitted coefficients, with all of the tested term's at zero."""
    joint: Sequence[int]
    """The columns of a joint test, if that is the test."""
    place: tuple[int, int]
    sign: int
    alpha: float
    stream: tuple[int, ...]
    """The fit's seed, and then what sets this experiment's random numbers apart."""

    def statistic(self, size: float, repeat: int) -> float:
        """One simulated sample's z, scaled to pass the critical value just when the test fires."""
        truth, rng = self.null.copy(), np.random.default_rng([*self.stream, repeat])
        truth[self.place] = self.sign * size
        design = with_simulated_outcomes(self.design, truth, {}, rng)
        seed = (self.stream[0] + repeat % _SEEDS) % MAX_SEED
        posterior = sample_posterior(self.engine, design, seed)
        return self.critical * self._share_of_critical(posterior)

    def _share_of_critical(self, posterior: Posterior) -> float:
        if self.joint:
            from scipy.special import chdtri

            statistic, degrees = wald_statistic(posterior, self.joint)
            return float(np.sqrt(statistic / chdtri(degrees, ALPHA)))
        ends = self.sign * interval(posterior, self.alpha)[:, *self.place]
        return ends[1] / (ends[1] - ends.min())

    @property
    def critical(self) -> float:
        return _NORMAL.inv_cdf(1 - self.alpha / 2)


def detectable_effects(
    comparison: Comparison, fit: Fit, power: float, simulations: int
) -> pd.DataFrame:
    """For each tested coefficient, the values above and below zero found with `power`.

    The coefficients share the `simulations` of each direction. An infinite value means that no
    effect of that sign is found so often, as when it would leave a rare class with no members.
    """
    design, span, draws = fit.design, comparison.span, fit.posterior.flat
    null = draws.mean(axis=0)
    null[:, span] = 0.0
    places = list(product(range(len(null)), span))
    joint = span if comparison.test == "joint" else ()
    classes = coefficient_classes(design.classes, len(null))
    if design.features or not design.family.is_softmax:
        return _by_formula(fit, classes, places, power)
    repeats = max(FEWEST_SIMULATIONS, simulations // len(places))
    rows = []
    with progress_bar("Simulating detectable effects", 2 * repeats * len(places)) as advance:
        for place in places:
            kind, column = classes[place[0]], design.columns[place[1]]
            row: dict[str, object] = {"class": kind, "coefficient": column}
            for side, sign in SIDES.items():
                stream = fit.seed, *place, sign + 1
                test = _Experiment(
                    *(design, fit.backend, null, joint),
                    *(place, sign, ALPHA / len(places), stream),
                )
                size, error = _solve(test, draws[:, *place].std(), power, repeats, advance)
                row |= {side: sign * size, f"{side}_mcse": error}
            rows.append(row | {"simulations": repeats})
    return pd.DataFrame(rows)


def _by_formula(
    fit: Fit, classes: Sequence[str], places: Sequence[tuple[int, int]], power: float
) -> pd.DataFrame:
    """The large-sample value, for models without the fast kernels that thousands of refits need."""
    sds = _NORMAL.inv_cdf(1 - ALPHA / 2 / len(places)) + _NORMAL.inv_cdf(power)
    sizes = sds * fit.posterior.flat.std(axis=0)
    return pd.DataFrame(
        {"class": classes[row], "coefficient": fit.design.columns[column]}
        | {"above": sizes[row, column], "below": -sizes[row, column], "simulations": 0}
        for row, column in places
    )


def _solve(
    test: _Experiment, sd: float, power: float, repeats: int, advance: Callable[[float], None]
) -> tuple[float, float]:
    """The effect that has `power`, and its Monte Carlo error.

    z grows about in proportion to the effect, so each trial says how to rescale it. Small trials
    come first, and a full one only near the answer.
    """
    shift = _NORMAL.inv_cdf(power)
    wanted = test.critical + shift
    pilot = max(FEWEST_SIMULATIONS, repeats // 8)
    size, too_small, too_large = wanted * sd, 0.0, np.inf
    for trial in range(1, _MOST_TRIALS + 1):
        z = simulated_statistics(partial(test.statistic, size), range(pilot), advance)
        factor = _rescaling(z, power, wanted)
        if 1 / _NEAR < factor < _NEAR or too_large < _NEAR * too_small:
            break
        if trial == _MOST_TRIALS:
            return np.inf, np.nan
        too_small, too_large = (size, too_large) if factor > 1 else (too_small, size)
        size *= factor
        if too_small and np.isfinite(too_large):
            size = np.sqrt(too_small * too_large)
    # z levels off where classes separate, so the last step must be a short one.
    for _ in range(_MOST_TRIALS):
        more = simulated_statistics(partial(test.statistic, size), range(len(z), repeats), advance)
        z = np.append(z, more)
        size *= (factor := _rescaling(z, power, wanted))
        if 1 / _SETTLED < factor < _SETTLED:
            error = z.std() * np.sqrt(power * (1 - power) / repeats) / _NORMAL.pdf(shift)
            return float(size), float(size * error / wanted)
        z = z[:0]
    return np.inf, np.nan


def _rescaling(z: np.ndarray, power: float, wanted: float) -> float:
    reached = np.quantile(z, 1 - power, method="median_unbiased") + _NORMAL.inv_cdf(power)
    return float(wanted / np.clip(reached, wanted / 2, wanted * 2))
