"""Scanning for a break in a line, and how often a straight line gives as good a one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from kinreg import numerics
from kinreg.analyses.refitting import draw_classes
from kinreg.errors import KinregError
from kinreg.interfaces.design import Design
from kinreg.parallel import map_tasks
from kinreg.progress import progress_bar

_PER_TASK = 10
_FINE = 100
_FEWEST_BEYOND = 10  # galaxies on each side of a break


def candidate_breaks(name: str, values: np.ndarray, count: int) -> np.ndarray:
    """Evenly spaced between the 5th and 99th percentiles: a critical mass would be a high one.

    They must not depend on the classes, which the bootstrap draws anew.
    """
    ordered, n = np.sort(values), len(values)
    below, above = max(_FEWEST_BEYOND, n // 20), max(_FEWEST_BEYOND, n // 100)
    inside = ordered[below:-above]
    inside = inside[(inside > ordered[0]) & (inside < ordered[-1])]
    if len(np.unique(inside)) < 3:
        raise KinregError(
            f"{name} has too few different values among these {n:,} galaxies to "
            "look for a break. Use a continuous column and a larger sample."
        )
    places = np.linspace(inside[0], inside[-1], count)
    # Short decimals, since a break becomes part of its term's name.
    rounded = places.round(2 - int(np.floor(np.log10(inside[-1] - inside[0]))))
    return np.unique(np.where((rounded > ordered[0]) & (rounded < ordered[-1]), rounded, places))


def likelihood_ratios(line: Design, values: np.ndarray, breaks: np.ndarray) -> np.ndarray:
    """Twice the gain in maximised log likelihood from a change of slope at each break."""
    broken = replace(line, x=np.column_stack([line.x, values]), columns=(*line.columns, "hinge"))
    maxima = []
    for place in breaks:
        broken.x[:, -1] = np.maximum(values - place, 0.0)
        maxima.append(numerics.maximise_likelihood(broken).log_likelihood)
    return np.maximum(2 * (np.array(maxima) - numerics.maximise_likelihood(line).log_likelihood), 0)


def break_quantiles(
    line: Design, values: np.ndarray, breaks: np.ndarray, levels: np.ndarray
) -> np.ndarray:
    """Where the break lies, if there is one: quantiles of its profile likelihood over the scan."""
    edges = np.linspace(breaks[0], breaks[-1], _FINE + 1)
    ratios = likelihood_ratios(line, values, (edges[1:] + edges[:-1]) / 2)
    cumulative = np.append(0.0, np.exp((ratios - ratios.max()) / 2).cumsum())
    return np.interp(levels, cumulative / cumulative[-1], edges)


def scan_p_value(
    line: Design, values: np.ndarray, breaks: np.ndarray, observed: float, repeats: int, seed: int
) -> float:
    """The share of samples simulated from the straight line whose best break is as good.

    The ratio at the best of many breaks is not χ² (Davies 1987), hence this parametric bootstrap.
    """
    truth = numerics.maximise_likelihood(line).coefficients
    work = partial(_best_ratios, line, truth, values, breaks, seed)
    tasks = [range(at, min(at + _PER_TASK, repeats)) for at in range(0, repeats, _PER_TASK)]
    as_good = 0
    with progress_bar("Scanning simulated straight lines", repeats) as advance:
        for _, ratios in map_tasks(work, tasks, thread_safe=True):
            as_good += sum(ratio >= observed - 1e-6 for ratio in ratios)
            advance(len(ratios))
    return (as_good + 1) / (repeats + 1)


def _best_ratios(
    line: Design,
    truth: np.ndarray,
    values: np.ndarray,
    breaks: np.ndarray,
    seed: int,
    repeats: Sequence[int],
) -> list[float]:
    samples = (draw_classes(line, truth, np.random.default_rng([seed, n])) for n in repeats)
    return [float(likelihood_ratios(replace(line, y=y), values, breaks).max()) for y in samples]
