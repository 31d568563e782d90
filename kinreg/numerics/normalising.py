"""The softmax of (0, eta), in double precision."""

import numpy as np

from kinreg.numerics.compilation import kernel
from kinreg.numerics.exponential import precise_exp, precise_log


@kernel
def softmax(eta: np.ndarray, normaliser: np.ndarray, reference: np.ndarray) -> None:
    """Overwrite linear predictors (classes - 1, n) with their classes' probabilities.

    `normaliser` (n,) receives the log of 1 + Σ exp(eta), and `reference` (n,) the probability of
    the reference class. None of the probabilities is zero.
    """
    size = len(normaliser)
    if len(eta) == 1:  # one exponential serves both classes
        for i in range(size):
            odds = precise_exp(-abs(eta[0, i]))
            likelier, positive = 1 / (1 + odds), eta[0, i] > 0
            normaliser[i] = eta[0, i] if positive else 0.0
            eta[0, i] = likelier if positive else likelier * odds
            reference[i] = likelier * odds if positive else likelier
        for i in range(size):
            normaliser[i] -= precise_log(reference[i] if reference[i] > eta[0, i] else eta[0, i])
        return
    total = np.empty(size)
    for i in range(size):
        normaliser[i] = 0.0
    for k in range(len(eta)):
        for i in range(size):
            normaliser[i] = eta[k, i] if eta[k, i] > normaliser[i] else normaliser[i]
    for i in range(size):
        total[i] = reference[i] = precise_exp(-normaliser[i])
    for k in range(len(eta)):
        for i in range(size):
            eta[k, i] = precise_exp(eta[k, i] - normaliser[i])
            total[i] += eta[k, i]
    for k in range(len(eta)):
        for i in range(size):
            eta[k, i] /= total[i]
    for i in range(size):
        reference[i] /= total[i]
        normaliser[i] += precise_log(total[i])
