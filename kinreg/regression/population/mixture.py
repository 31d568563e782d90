"""A Gaussian mixture, and what it says of galaxies that are only partly known."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

LEAST_CHANCE = 1e-3  # of either value of a flag, whose linear prediction can leave 0 to 1
_CELLS = 2**19  # numbers in the covariances of the galaxies that are handled at once
_HALF_LOG_TAU = 0.5 * np.log(2 * np.pi)


@dataclass(frozen=True, eq=False)
class Observed:
    """Measurements, each array as (variables, galaxies)."""

    values: np.ndarray
    """NaN in a gap."""
    errors: np.ndarray
    """One sd, and 0 if the value is exact or absent."""
    limited: np.ndarray
    """True where the value is an upper limit: a measurement would have been below it."""
    flags: np.ndarray
    """(variables,): those that are 0 or 1. They come first, and are exact or absent."""

    def __len__(self) -> int:
        return self.values.shape[1]

    @cached_property
    def measured(self) -> np.ndarray:
        return ~(np.isnan(self.values) | self.limited)

    @cached_property
    def exact(self) -> np.ndarray:
        return self.measured & (self.errors == 0)

    def take(self, galaxies: np.ndarray | slice) -> Observed:
        own = (array[:, galaxies] for array in (self.values, self.errors, self.limited))
        values, errors, limited = map(np.ascontiguousarray, own)
        return Observed(values, errors, limited, self.flags)

    def over(self, kept: np.ndarray) -> Observed:
        """Only the variables at these positions."""
        return Observed(self.values[kept], self.errors[kept], self.limited[kept], self.flags[kept])

    def alike(self, traits: np.ndarray, components: int) -> Iterator[tuple[np.ndarray, Observed]]:
        """Batches of galaxies that agree in all boolean `traits`, with their positions."""
        traits = traits[traits.any(axis=1) & ~traits.all(axis=1)]
        order = np.lexsort(traits) if len(traits) else np.arange(len(self))
        edges = np.flatnonzero(np.diff(traits[:, order], axis=1).any(axis=0)) + 1
        ordered = self.take(order) if len(traits) else self
        for first, last in pairwise([0, *edges, len(self)]):
            free = int(np.sum(~ordered.exact[:, first:last].all(axis=1)))
            size = max(_CELLS // (components * max(free**2, len(self.flags))), 1)
            for start in range(first, last, size):
                batch = slice(start, min(start + size, last))
                yield order[batch], ordered.take(batch)


@dataclass(frozen=True, eq=False)
class Conditional:
    """Each component's belief about some galaxies' variables that are not exact in all of them."""

    free: np.ndarray
    """Which variables those are."""
    means: np.ndarray
    """(components, free, galaxies)."""
    covariances: np.ndarray
    """(components, free, free, galaxies), or with 1 for the galaxies if they share it."""
    log_density: np.ndarray
    """(components, galaxies): of belonging to the component and being so measured."""
    distance: np.ndarray
    """(components, galaxies): the squared Mahalanobis distance of the continuous measurements."""

    def shares(self) -> tuple[np.ndarray, np.ndarray]:
        """The chance of each component (components, galaxies), and each galaxy's log density."""
        peak = self.log_density.max(axis=0)
        shares = np.exp(self.log_density - peak)
        total = shares.sum(axis=0)
        return shares / total, peak + np.log(total)

    def given_limits(self, observed: Observed) -> Conditional:
        """With each limit in turn, by the moments of a truncated normal (Minka 2001)."""
        result = self
        for slot, variable in enumerate(self.free):
            if (limited := observed.limited[variable]).any():
                from scipy.special import log_ndtr

                z, sd = result._innovation(observed, slot, limited)
                log_below = np.where(limited, log_ndtr(z), 0)
                mills = np.where(limited, np.exp(-0.5 * z**2 - _HALF_LOG_TAU - log_below), 0)
                result = result._moved(slot, sd, -mills, (mills * (mills + z)).clip(0, 1))
                result = replace(result, log_density=result.log_density + log_below)
        return result

    def given_measurements(self, observed: Observed) -> Conditional:
        """With each noisy measurement in turn, as in a Kalman filter."""
        result, measured = self, observed.measured
        for slot, variable in enumerate(self.free):
            if (seen := measured[variable]).any():
                z, sd = result._innovation(observed, slot, seen)
                used = np.ones(1) if seen.all() else seen
                result = replace(
                    result._moved(slot, sd, z, used),
                    log_density=result.log_density - 0.5 * z**2 - used * np.log(sd),
                    distance=result.distance + z**2,
                )
        return result

    def _innovation(
        self, observed: Observed, slot: int, where: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """How many sds a value lies above what was expected (0 if not `where`), and that sd."""
        errors = observed.errors[self.free[slot]]
        errors = errors[:1] if (errors == errors[0]).all() else errors
        variances = self.covariances[:, slot, slot] + errors**2
        # Elsewhere an exact measurement may have left no variance to divide by.
        sd = np.sqrt(variances if where.all() else np.where(where, variances, 1))
        return np.where(where, observed.values[self.free[slot]] - self.means[:, slot], 0) / sd, sd

    def _moved(self, slot: int, sd: np.ndarray, shift: np.ndarray, gain: np.ndarray) -> Conditional:
        """After an innovation's mean moves by `shift`, and its variance loses the part `gain`."""
        slopes = self.covariances[:, slot] / sd[:, None]
        lost = (slopes * gain[..., None, :])[:, :, None] * slopes[:, None]
        means = self.means + slopes * shift[:, None]
        return replace(self, means=means, covariances=self.covariances - lost)


@dataclass(frozen=True, eq=False)
class Mixture:
    """Within a component, flags have their own chances and the rest are normal given the flags."""

    weights: np.ndarray
    """(components,)."""
    means: np.ndarray
    """(components, variables)."""
    covariances: np.ndarray
    """(components, variables, variables)."""

    def __len__(self) -> int:
        return len(self.weights)

    def over(self, kept: np.ndarray) -> Mixture:
        """Only the variables at these positions, whatever the others are."""
        return Mixture(self.weights, self.means[:, kept], self.covariances[:, kept[:, None], kept])

    def given(self, observed: Observed) -> Conditional:
        """The belief after measurements, but before limits. The galaxies lack the same flags."""
        is_exact = observed.exact.all(axis=1)
        exact, free = np.flatnonzero(is_exact), np.flatnonzero(~is_exact)
        order, count = np.concatenate([exact, free]), len(exact)
        root = np.linalg.cholesky(self.covariances[:, order[:, None], order])
        sd = root.diagonal(axis1=1, axis2=2)[:, :count, None]
        values = observed.values[exact]
        whitening = np.linalg.inv(root[:, :count, :count] / sd)
        z = (whitening / sd.transpose(0, 2, 1)) @ (values - self.means[:, exact, None])
        flags = int(observed.flags[exact].sum())
        distance = np.einsum("kjn,kjn->kn", z[:, flags:], z[:, flags:])
        log_density = np.log(self.weights)[:, None] - np.log(sd[:, flags:]).sum(1) - 0.5 * distance
        if flags:
            chance = 1 - (z[:, :flags] * sd[:, :flags]) * (2 * values[:flags] - 1)
            log_density += np.log(chance.clip(LEAST_CHANCE, 1 - LEAST_CHANCE)).sum(axis=1)
        rest = root[:, count:, count:]
        means = self.means[:, free, None] + root[:, count:, :count] @ z
        covariances = (rest @ rest.transpose(0, 2, 1))[..., None]
        prior = Conditional(free, means, covariances, log_density, distance)
        return prior.given_measurements(observed)
