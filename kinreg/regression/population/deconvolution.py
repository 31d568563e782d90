"""Extreme deconvolution (Bovy, Hogg & Roweis 2011): the mixture behind imperfect measurements."""

from __future__ import annotations

import numpy as np

from kinreg.regression.population.mixture import Mixture, Observed

MAX_COMPONENTS = 6
MIN_MEMBERS = 15  # of a component, so that none describes a single galaxy
_MOST_GAIN = 1.0  # in log likelihood, that a split can be hoped to give each galaxy
_CONVERGED = 0.03  # gain in log likelihood from one step
_MAX_STEPS = 60
_TRIES = 2  # splits that may fail before the mixture is taken to be rich enough
# An inverse-Wishart prior, which keeps a component from collapsing onto a repeated value.
_PRIOR_GALAXIES, _PRIOR_SHARE = 1.0, 0.2
_HALF_NORMAL_MEAN = np.sqrt(2 / np.pi)


class Deconvolution:
    """Expectation-maximisation for the galaxies of one table, which count by their `weights`."""

    def __init__(self, observed: Observed, weights: np.ndarray) -> None:
        self.observed, self.weights = observed, weights
        measured = np.where(observed.measured, observed.values, np.nan)
        self.centres, variances = np.nanmean(measured, axis=1), np.nanvar(measured, axis=1)
        self.variances = np.where(variances > 0, variances, 1)
        traits = np.vstack([np.isnan(measured[observed.flags]), observed.exact.all(axis=0)])
        self.batches = list(observed.alike(traits, MAX_COMPONENTS))

    def best(self) -> Mixture:
        """From one component, split the least normal one for as long as BIC improves."""
        start = Mixture(np.ones(1), self.centres[None], np.diag(self.variances)[None])
        mixture, value, shares = self._converge(start)
        size = len(self.centres)
        price = (size + 1) * (size + 2) / 2 * np.log(self.weights.sum()) / 2
        # With very many variables no split could pay, and trying one is slow.
        while len(mixture) < MAX_COMPONENTS and price < _MOST_GAIN * self.weights.sum():
            for component, variable in self._least_normal(shares):
                richer, gained, new_shares = self._converge(_split(mixture, component, variable))
                if gained > value + price and new_shares.sum(axis=1).min() >= MIN_MEMBERS:
                    mixture, value, shares = richer, gained, new_shares
                    break
            else:
                break
        return mixture

    def step(self, mixture: Mixture, weights: np.ndarray) -> tuple[Mixture, float, np.ndarray]:
        """A better mixture; and, under this one, the log likelihood and each galaxy's shares."""
        all_shares, value = np.empty((len(mixture), len(weights))), 0.0
        first, second = np.zeros_like(mixture.means), np.zeros_like(mixture.covariances)
        for galaxies, observed in self.batches:
            belief = mixture.given(observed).given_limits(observed)
            shares, log_density = belief.shares()
            all_shares[:, galaxies], free = shares, belief.free
            value += log_density @ weights[galaxies]
            shares = shares * weights[galaxies]
            offsets = observed.values - mixture.means[:, :, None]
            offsets[:, free] = belief.means - mixture.means[:, free, None]
            first += (offsets @ shares[:, :, None])[..., 0]
            second += (offsets * shares[:, None]) @ offsets.transpose(0, 2, 1)
            second[:, free[:, None], free] += np.einsum("kijn,kn->kij", belief.covariances, shares)
        members = all_shares @ weights + 1e-9
        shifts = first / members[:, None]
        second -= first[:, :, None] * shifts[:, None]
        second += _PRIOR_GALAXIES * _PRIOR_SHARE * np.diag(self.variances)
        covariances = (second + second.transpose(0, 2, 1)) / 2
        covariances /= (members + _PRIOR_GALAXIES)[:, None, None]
        better = Mixture(members / members.sum(), mixture.means + shifts, covariances)
        return better, value, all_shares

    def _converge(self, mixture: Mixture) -> tuple[Mixture, float, np.ndarray]:
        before = -np.inf
        for _ in range(_MAX_STEPS):
            mixture, value, shares = self.step(mixture, self.weights)
            if value - before < _CONVERGED:
                break
            before = value
        return mixture, value, shares

    def _least_normal(self, shares: np.ndarray) -> list[tuple[int, int]]:
        """The components and variables with the most skewness and kurtosis (Jarque & Bera 1980)."""
        observed, scores = self.observed, {}
        for variable in np.flatnonzero(~observed.flags):
            seen = observed.measured[variable]
            values = (observed.values[variable, seen] - self.centres[variable]) / np.sqrt(
                self.variances[variable]
            )
            for component, share in enumerate(shares[:, seen]):
                if (members := share.sum()) >= 2 * MIN_MEMBERS:
                    offsets = values - share @ values / members
                    z = offsets / np.sqrt(share @ offsets**2 / members + 1e-12)
                    skewness, kurtosis = (share * z * z) @ z, (share * z * z) @ (z * z)
                    statistic = (skewness**2 + (kurtosis - 3 * members) ** 2 / 4) / members
                    scores[component, int(variable)] = statistic
        return sorted(scores, key=scores.__getitem__, reverse=True)[:_TRIES]


def _split(mixture: Mixture, component: int, variable: int) -> Mixture:
    """With one component replaced by its two halves along a variable."""
    order = [*range(len(mixture)), component]
    weights, means = mixture.weights[order], mixture.means[order]
    covariances, halves = mixture.covariances[order], [component, -1]
    slopes = covariances[-1, variable] / np.sqrt(covariances[-1, variable, variable])
    offset = _HALF_NORMAL_MEAN * slopes
    weights[halves] /= 2
    means[halves] += [offset, -offset]
    covariances[halves] -= np.outer(offset, offset)
    return Mixture(weights, means, covariances)
