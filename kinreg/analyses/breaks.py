"""Scanning for a break in a line, and how often a straight line gives as good a one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from kinreg import numerics
from kinreg.analyses.refitting import draw_classes
from kinreg.model.design import Design
from kinreg.parallel import map_tasks
from kinreg.progress import progress_bar

_PER_TASK = 10


def likelihood_ratios(line: Design, values: np.ndarray, breaks: np.ndarray) -> np.ndarray:
    """Twice the gain in maximised log likelihood from a change of slope at each break."""
    broken = replace(line, x=np.column_stack([line.x, values]), columns=(*line.columns, "hinge"))
    maxima = []
    for place in breaks:
        broken.x[:, -1] = np.maximum(values - place, 0.0)
        maxima.append(numerics.maximise_likelihood(broken).log_likelihood)
    return np.maximum(2 * (np.array(maxima) - numerics.maximise_likelihood(line).log_likelihood), 0)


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
