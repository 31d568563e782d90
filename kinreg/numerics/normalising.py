"""The softmax of (0, eta), in double precision."""

import numpy as np

from kinreg.numerics.compilation import kernel
from kinreg.numerics.exponential import precise_exp


@kernel
def softmax(eta: np.ndarray, top: np.ndarray, total: np.ndarray) -> None:
    """Overwrite linear predictors (classes - 1, n) with their classes' probabilities, never zero.

    `top` (n,) receives the largest of (0, eta), and `total` the sum of their exponentials relative
    to it. So the log of the normalising constant is top + log(total).
    """
    size = len(top)
    if len(eta) == 1:  # one exponential serves both classes
        for i in range(size):
            odds, positive = precise_exp(-abs(eta[0, i])), eta[0, i] > 0
            top[i], total[i] = eta[0, i] if positive else 0.0, 1 + odds
            eta[0, i] = 1.0 if positive else odds
    else:
        for i in range(size):
            top[i] = 0.0
            for k in range(len(eta)):
                top[i] = eta[k, i] if eta[k, i] > top[i] else top[i]
        for i in range(size):
            total[i] = precise_exp(-top[i])
        for k in range(len(eta)):
            for i in range(size):
                eta[k, i] = precise_exp(eta[k, i] - top[i])
                total[i] += eta[k, i]
    for k in range(len(eta)):
        for i in range(size):
            eta[k, i] /= total[i]
