"""Ordered classes, by cumulative logits (McCullagh 1980)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kinreg import Family, Parameter

_LARGEST_EXPONENT = 300.0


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
        edges = _edges(eta, cutpoint)
        return _log_between(edges[:-1], edges[1:], eta)

    def probabilities(self, eta: np.ndarray, **parameters: Any) -> np.ndarray:
        edges = _edges(eta, **parameters)
        if not max(np.abs(eta).max(initial=0), edges[-2].max()) < _LARGEST_EXPONENT:
            return super().probabilities(eta, **parameters)
        # The same product as in `_log_between`, from one exponential for all the classes.
        odds = np.exp(-edges[1:-1]) * np.exp(eta)
        result = np.ones((len(odds) + 1, *odds.shape[1:]))
        result[:-1] /= 1 + odds
        result[1:] *= result[:-1] * odds
        result[1:-1] *= -np.expm1(edges[1:-2] - edges[2:-1])
        return result

    def log_likelihood(self, y: np.ndarray, eta: np.ndarray, **parameters: Any) -> np.ndarray:
        edges = _edges(eta, **parameters)
        own = np.broadcast_to(y, np.broadcast_shapes(np.shape(y), edges.shape[1:]))[None]
        low, high = (np.take_along_axis(edges, own + k, axis=0) for k in (0, 1))
        return _log_between(low, high, eta)[0]


def _edges(eta: np.ndarray, cutpoint: np.ndarray | None = None) -> np.ndarray:
    """The cutpoints around every class (classes + 1, ...)."""
    inner = np.empty((0,) + (1,) * (eta.ndim - 1)) if cutpoint is None else cutpoint
    zero = np.zeros((1, *inner.shape[1:]))
    return np.concatenate([zero - np.inf, zero, inner, zero + np.inf])


def _log_between(low: np.ndarray, high: np.ndarray, eta: np.ndarray) -> np.ndarray:
    """As a product, since a difference of two logistic functions loses its digits in the tails."""
    with np.errstate(divide="ignore"):
        gap = np.log(-np.expm1(low - high))
    return gap - np.logaddexp(0.0, low - eta) - np.logaddexp(0.0, eta - high)
