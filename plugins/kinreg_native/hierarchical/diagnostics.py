"""Whether chains have explored the posterior."""

import numpy as np

from kinreg import Design, KinregError

_STALL = 12  # rejections in a row; by chance, under one in a million at the usual acceptance


def effective_sizes(values: np.ndarray) -> np.ndarray:
    """The effective sample size of each quantity in (quantities, iterations, chains).

    Correlations are about the common mean, so chains that disagree count as correlated. They are
    added in pairs while those stay positive and falling (Geyer 1992).
    """
    _, iterations, chains = values.shape
    centred = values - values.mean(axis=(1, 2), keepdims=True)
    power = np.square(np.abs(np.fft.rfft(centred, 2 * iterations, axis=1))).mean(axis=2)
    covariances = np.fft.irfft(power, axis=1)[:, : iterations - iterations % 2]
    pairs = (covariances[:, ::2] + covariances[:, 1::2]) / (covariances[:, :1] + 1e-300)
    total = np.minimum.accumulate(pairs, axis=1).clip(min=0).sum(axis=1)
    return np.where(covariances[:, 0] > 0, iterations * chains / np.maximum(2 * total - 1, 0.5), 0)


def summary_sizes(values: np.ndarray) -> np.ndarray:
    """The effective sample size for each quantity's mean and sd, whichever is harder to know.

    The tolerance on a normal quantity's sd is met by half the points. Heavy tails need more.
    """
    squares = np.square(values - values.mean(axis=(1, 2), keepdims=True))
    excess = squares.var(axis=(1, 2)) / (squares.mean(axis=(1, 2)) ** 2 + 1e-300)
    return np.minimum(effective_sizes(values), 4 * effective_sizes(squares) / excess.clip(2, 12))


def stalled_share(values: np.ndarray) -> float:
    """The share of points (iterations, chains) at which a chain has long been stuck."""
    lag = min(_STALL, len(values) - 1)
    return float((values[lag:] == values[:-lag]).mean())


def agree(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether two sets (quantities, points) have about the same means and spreads."""
    spreads = before.std(axis=1), after.std(axis=1)
    shifts = np.abs(after.mean(axis=1) - before.mean(axis=1))
    return bool((shifts < 0.7 * spreads[1]).all() and (spreads[1] < 1.7 * spreads[0]).all())


def out_of_reach(design: Design, what: str) -> KinregError:
    names = ", ".join([*design.columns, *(block.scale_name for block in design.blocks)])
    return KinregError(
        f"The native backend could not compute {what} accurately for {names}. The data barely "
        "constrain this model, as when most groups have one galaxy. Use fewer terms or larger "
        "groups, or give a smaller prior_scale."
    )
