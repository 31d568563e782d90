"""Leave-one-out densities: by importance sampling, then by quadrature, then by refitting."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kinreg import Design, KinregError, Loo, Posterior, map_threads
from kinreg_native.hierarchical.draws import Draws
from kinreg_native.hierarchical.integration import NODES, SmallestGroups
from kinreg_native.hierarchical.ratios import Smoothed
from kinreg_native.hierarchical.refit import refit
from kinreg_native.hierarchical.run import ELPD_AIM, Run
from kinreg_native.hierarchical.softmax import likelihood_of

_HIGH_K = 0.7
_HEAVY_K = 0.5  # above it the variance is infinite, and a sample understates the error
_UNEVEN = 0.7  # sd of a galaxy's ratios over their mean, above which their tail is examined
_NOISIEST = 0.06  # error of one density
_NOTICEABLE = 0.02  # the same, above which a heavy tail matters
_FEW_GALAXIES = 400  # with fewer, each one matters more and refits cost less: doubt sooner
_HANDFUL = 20  # with so few, the fit without one can have tails that no k shows
_SMALL_GROUP = 30
_STEEP = 3.0  # sd of a linear predictor, above which a galaxy can truncate the posterior
_PLUNGE = 5.0  # a fall in its log likelihood that shows it to
_MOST_REFITS = 100
_MOST_NODES = 3e8  # galaxies × nodes × draws of a logistic model's quadrature
_FEWEST_DRAWS = 500
_CELLS = 2**18  # rows × draws at a time


def leave_one_out(posterior: Posterior, run: Run) -> Loo:
    """`run` gave the `posterior`, and its own estimates."""
    densities = _Densities(posterior, run)
    densities.integrate()
    densities.examine_tails()
    densities.find_truncation()
    densities.refit()
    return densities.result()


class _Densities:
    """Plain importance sampling over every point, then mended galaxy by galaxy."""

    def __init__(self, posterior: Posterior, run: Run) -> None:
        assert run.estimates
        self._posterior, self._chains, self._plain = posterior, run.chains, run.estimates
        self._likelihood = likelihood = run.chains.target.likelihood
        self._design, self._weights = likelihood.given, likelihood.weights
        self._draws = Draws(posterior.flat, posterior.flat_parameters)
        self._ess = float(run.ess.min())
        self._values, self._noise = self._plain.densities.copy(), self._plain.noise.copy()
        self._k = np.zeros(len(self._values))
        self._noticeable = _NOTICEABLE * min(1, math.sqrt(len(self._k) / _FEW_GALAXIES))
        self._suspect = ~(self._plain.variation <= _UNEVEN) & ~(self._noise <= self._noticeable)
        self._integrated, self._doubtful = np.zeros((2, len(self._values)), dtype=bool)
        self._integration_error = 0.0

    def integrate(self) -> None:
        """For suspects in small groups and, if the sum is noisy, all in the very smallest."""
        groups = SmallestGroups(self._design)
        self._integrated = self._suspect & (groups.sizes <= _SMALL_GROUP)
        # A value costs about a third of a slope.
        affordable = _MOST_NODES / (NODES * max(1, self._likelihood.cost / 3))
        tiny = groups.sizes <= 2
        if self._plain.error_of_sum(tiny) > ELPD_AIM and tiny.sum() * _FEWEST_DRAWS < affordable:
            self._integrated |= tiny
        cells = groups.sizes[self._integrated].sum() + 1
        draws = self._draws.first(max(_FEWEST_DRAWS, int(affordable / cells)))
        influence, inflation = np.zeros(len(draws)), math.sqrt(max(1, len(draws) / self._ess))
        for galaxies, found in groups.integrate(np.flatnonzero(self._integrated), draws):
            self._values[galaxies], self._k[galaxies] = found.densities, found.pareto_k
            # Judged as if by all the draws, since a refit would cost far more than those.
            self._noise[galaxies] = found.noise * math.sqrt(len(draws) / len(self._draws))
            self._doubtful[galaxies] = self._is_doubtful(galaxies)
            influence += (self._weights[galaxies] * ~self._doubtful[galaxies]) @ found.influence
        self._integration_error = inflation * float(np.linalg.norm(influence))

    def examine_tails(self) -> None:
        for galaxies, part in self._parts(self._suspect & ~self._integrated):
            values = _log_likelihoods(part, self._draws)
            self._k[galaxies] = Smoothed.of(
                -self._weights[galaxies, None] * values, values
            ).pareto_k
            self._doubtful[galaxies] = self._is_doubtful(galaxies)

    def find_truncation(self) -> None:
        """A far outlier can fit every draw, and yet forbid much of what the others allow.

        It shows when the coefficients are spread a little wider.
        """
        coefficients, x = self._draws.coefficients, self._design.x
        deviations = coefficients - coefficients.mean(axis=0)
        variances = [((x @ (d.T @ d)) * x).sum(axis=1) / len(d) for d in deviations.swapaxes(0, 1)]
        steep = np.zeros(len(self._values), dtype=bool)
        steep[self._design.each_row(np.arange(len(steep)))[np.max(variances, 0) > _STEEP**2]] = True
        draws = self._draws.first(_FEWEST_DRAWS)
        wider = replace(draws, coefficients=draws.coefficients + deviations[: len(draws)] / 2)
        for galaxies, part in self._parts(steep):
            before, after = _log_likelihoods(part, draws), _log_likelihoods(part, wider)
            plunges = (after < before.min(axis=1, keepdims=True) - _PLUNGE).mean(axis=1) > 0.01
            self._doubtful[galaxies] |= plunges

    def refit(self) -> None:
        galaxies = np.flatnonzero(self._doubtful)
        if len(galaxies) > _MOST_REFITS:
            raise KinregError(
                f"Leave-one-out would need {len(galaxies):,} refits, and the limit is "
                f'{_MOST_REFITS}. Use fewer predictors, or the "kfold" scorer.'
            )

        def without(task: tuple[int, np.random.Generator]) -> tuple[float, float]:
            galaxy, rng = task
            with_it = _log_likelihoods(self._design.take(np.array([galaxy])), self._draws)[0]
            return refit(self._chains, galaxy, with_it, rng)

        tasks = zip(map(int, galaxies), self._chains.rng.spawn(len(galaxies)), strict=True)
        for galaxy, found in zip(galaxies, map_threads(without, tasks), strict=True):
            self._values[galaxy], self._noise[galaxy] = found

    def result(self) -> Loo:
        # These two errors come from the same points, so they are not taken to be independent.
        untouched = ~self._integrated & ~self._doubtful
        shared = self._plain.error_of_sum(untouched) + self._integration_error
        refits = (self._weights * self._noise)[self._doubtful]
        diagnostics: dict[str, float | str] = {
            "method": self._posterior.diagnostics["method"],
            "ess": self._ess,
            "pareto_k": float(self._k[np.isfinite(self._k)].max(initial=0)),
            "n_high_k": int((self._k > _HIGH_K).sum()),
            "integrated": int(self._integrated.sum()),
            "refits": len(refits),
        }
        return Loo(self._values, math.hypot(shared, *refits), diagnostics)

    def _is_doubtful(self, galaxies: np.ndarray) -> np.ndarray:
        is_heavy = (self._k[galaxies] > _HEAVY_K) | (len(self._k) <= _HANDFUL)
        limits = np.where(is_heavy, self._noticeable, _NOISIEST)
        return ~(self._noise[galaxies] < limits)

    def _parts(self, chosen: np.ndarray) -> Iterator[tuple[np.ndarray, Design]]:
        galaxies = np.flatnonzero(chosen)
        step = max(1, _CELLS * len(chosen) // (len(self._design.x) * len(self._draws)))
        for some in (galaxies[start : start + step] for start in range(0, len(galaxies), step)):
            yield some, self._design.take(some)


def _log_likelihoods(design: Design, draws: Draws) -> np.ndarray:
    likelihood = likelihood_of(design)
    return likelihood.pointwise(*draws.inputs(likelihood.design))
