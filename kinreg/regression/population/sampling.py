"""A few quasi-random draws of each galaxy's true values, which depend on that galaxy alone."""

from functools import cache

import numpy as np

from kinreg.regression.population.mixture import Mixture, Observed

_BITS = 24
_TINY = 2.0**-30  # keeps a quantile finite
_SPARE = 16  # times as many rows as are wanted, where the best of them are to be kept
_ROWS_AT_ONCE = 2**16  # so that they stay in the processor's cache


def draw(mixture: Mixture, observed: Observed, count: int, variation: int = 0) -> np.ndarray:
    """(variables, galaxies, count) equally likely true values. `count` is a power of two.

    Another `variation` gives independent draws.
    """
    drawn = np.repeat(observed.values[:, :, None], count, axis=2)
    traits = np.vstack([observed.exact, observed.limited])
    step = max(_ROWS_AT_ONCE // count, 1)
    for galaxies, alike in observed.alike(traits, len(mixture)):
        for start in range(0, len(galaxies), step):
            part = slice(start, start + step)
            free, values = _draw_alike(mixture, alike.take(part), count, variation)
            drawn[free[:, None], galaxies[part]] = values
    return drawn


def _draw_alike(
    mixture: Mixture, observed: Observed, count: int, variation: int
) -> tuple[np.ndarray, np.ndarray]:
    """One variable at a time, each given those before it. Limits go first (Geweke 1991)."""
    from scipy.special import log_ndtr, ndtri, ndtri_exp

    belief = mixture.given(observed)
    final, free = belief.given_limits(observed), belief.free
    shares = final.shares()[0]
    limits = np.flatnonzero(observed.limited[free, 0])
    spare = _SPARE if len(limits) > 1 else 1
    uniforms = _uniforms(observed, len(limits) + len(free) or 1, spare * count, variation)
    chosen, uniforms[0] = _choose(shares, uniforms[0])

    def of_each_row(by_component: np.ndarray) -> np.ndarray:
        return np.broadcast_to(by_component, shares.shape).ravel()[chosen]

    values = np.empty((len(free), *chosen.shape))
    for slot in range(len(free)):
        values[slot] = of_each_row(belief.means[:, slot])
    covariances, log_weights = belief.covariances, 0.0
    for turn, slot in enumerate([*limits, *range(len(free))]):
        variable, is_limit = free[slot], turn < len(limits)
        noise = observed.errors[variable] if is_limit else 0.0
        # An exact limit has fixed its variable already, and left it only rounding for a variance.
        floor = _TINY**1.5 * mixture.covariances[:, variable, variable, None]
        sd = np.sqrt(np.maximum(covariances[:, slot, slot] + noise**2, floor))
        if is_limit:
            room = (observed.values[variable, :, None] - values[slot]) / of_each_row(sd)
            log_weights += (log_below := log_ndtr(room))
            z = ndtri_exp(np.log(uniforms[turn]) + log_below)
        elif observed.flags[variable]:
            z = ((uniforms[turn] < values[slot]) - values[slot]) / of_each_row(sd)
        else:
            z = ndtri(uniforms[turn])
        slopes = covariances[:, slot] / sd[:, None]
        for other in range(0 if is_limit else slot, len(free)):
            values[other] += of_each_row(slopes[:, other]) * z
        covariances = covariances - slopes[:, :, None] * slopes[:, None]
    if spare > 1:
        # Each limit was drawn blind to the later ones, which favour some rows over others.
        log_weights += of_each_row(belief.log_density - final.log_density)
        values = np.take_along_axis(values, _resample(log_weights, values[limits[0]], count), 2)
    flags = observed.flags[free]
    values[flags] = values[flags].round()
    if not len(limits):
        # With the right mean, so few rows err only in what is not linear.
        means = np.einsum("kjn,kn->jn", final.means[:, ~flags], shares)
        values[~flags] += (means - values[~flags].mean(axis=2))[:, :, None]
    return free, values


def _choose(shares: np.ndarray, uniforms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's place in the flattened `shares`, and what is left of its uniform number."""
    galaxies, ends = shares.shape[1], shares.cumsum(axis=0)
    chosen = np.zeros(uniforms.shape, dtype=np.intp)
    for end in ends[:-1]:
        chosen += uniforms > end[:, None]
    chosen = chosen * galaxies + np.arange(galaxies)[:, None]
    left = 1 - (ends.ravel()[chosen] - uniforms) / shares.ravel()[chosen]
    return chosen, left.clip(_TINY, 1 - _TINY)


def _resample(log_weights: np.ndarray, keys: np.ndarray, count: int) -> np.ndarray:
    """(1, galaxies, count) rows, by systematic resampling (Kitagawa 1996) along `keys`."""
    order = keys.argsort(axis=1)
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
    ends = np.take_along_axis(weights, order, 1).cumsum(axis=1)
    copies = np.diff(np.round(count * ends / ends[:, -1:]).astype(np.intp), prepend=0)
    return order.ravel().repeat(copies.ravel()).reshape(1, -1, count)


def _uniforms(observed: Observed, dimensions: int, count: int, variation: int) -> np.ndarray:
    """(dimensions, galaxies, count): Sobol points, shifted by a hash of each galaxy's values."""
    state = np.full(len(observed), variation, dtype=np.uint64)
    for values in np.nan_to_num(observed.values) + 0.0:
        # Without the last digits, which a trip through a text file may change.
        state = _splitmix(state ^ ((values.view(np.uint64) + np.uint64(2**23)) >> np.uint64(24)))
    shifts = _splitmix(state + np.arange(dimensions, dtype=np.uint64)[:, None])
    shifts = (shifts >> np.uint64(64 - _BITS)).astype(np.int32)
    return ((_sobol(dimensions, count)[:, None] ^ shifts[:, :, None]) + 0.5) / 2**_BITS


@cache
def _sobol(dimensions: int, count: int) -> np.ndarray:
    from scipy.stats.qmc import Sobol

    return (Sobol(dimensions, scramble=False).random(count).T * 2**_BITS).astype(np.int32)


def _splitmix(state: np.ndarray) -> np.ndarray:
    """SplitMix64 (Steele, Lea & Flood 2014). NumPy's generators take one seed at a time."""
    state = state + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        state = (state ^ (state >> np.uint64(shift))) * np.uint64(factor)
    return state ^ (state >> np.uint64(31))
