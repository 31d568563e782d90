"""Ordered classes, by cumulative logits (McCullagh 1980)."""

from collections.abc import Sequence

import numpy as np

from kinreg import Family, Parameter


class Ordinal(Family):
    """Classes in order, which share their slopes. A positive slope favours later classes.

    The log odds of lying beyond a class are eta less that class's cutpoint. The first cutpoint
    is 0, since the intercept does its work.
    """

    name = "ordinal"
    scale = "cumulative log odds"
    citations = ("McCullagh 1980, Journal of the Royal Statistical Society B, 42, 109",)

    def linear_predictors(self, classes: Sequence[str]) -> int:
        return 1

    def parameters(self, classes: Sequence[str]) -> tuple[Parameter, ...]:
        free = len(classes) - 2
        return (Parameter("cutpoint", "increasing", 0.5, 1.5, size=free),) if free else ()

    def log_probabilities(self, eta: np.ndarray, cutpoint: np.ndarray | None = None) -> np.ndarray:
        cuts = np.zeros((1,) * eta.ndim)
        if cutpoint is not None:
            cuts = np.concatenate([np.zeros_like(cutpoint[:1]), cutpoint])
        # As a product, since a difference of two logistic functions loses its digits in the tails.
        beyond = -np.logaddexp(0.0, cuts - eta)
        within = beyond + cuts - eta
        with np.errstate(divide="ignore"):
            gaps = np.log(-np.expm1(-np.diff(cuts, axis=0)))
        return np.concatenate([within[:1], beyond[:-1] + within[1:] + gaps, beyond[-1:]])
