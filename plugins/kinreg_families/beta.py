"""A measurement between 0 and 1, such as λ, by beta regression (Ferrari & Cribari-Neto 2004)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kinreg import ContinuousFamily, Parameter

_WORTH_KERNEL = 512  # rows × draws


class Beta(ContinuousFamily):
    """The outcome is Beta(μφ, (1 - μ)φ), where eta is the logit of μ and φ is the precision."""

    name = "beta"
    scale = "logit of the mean"
    support = (0.0, 1.0)
    citations = ("Ferrari & Cribari-Neto 2004, Journal of Applied Statistics, 31, 799",)

    def parameters(self, classes: Sequence[str]) -> tuple[Parameter, ...]:
        return (Parameter("precision", "positive", prior_mean=2.0, prior_scale=2.0),)

    def log_likelihood(self, y: np.ndarray, eta: np.ndarray, **parameters: Any) -> np.ndarray:
        precision = parameters["precision"][0]
        if _suits_kernel(y, eta[0], precision):
            from kinreg_families.beta_kernel import log_density  # Numba is slow to import

            return log_density(y[:, 0], eta[0], precision[0])
        from scipy.special import gammaln

        a, b = _shapes(eta, **parameters)
        normaliser = gammaln(precision) - gammaln(a) - gammaln(b)
        return normaliser + (a - 1) * np.log(y) + (b - 1) * np.log1p(-y)

    def log_likelihood_gradient(
        self, y: np.ndarray, eta: np.ndarray, **parameters: Any
    ) -> np.ndarray:
        from kinreg_families.beta_gradient import gradient

        return gradient(y[:, 0], eta[0], parameters["precision"][0, 0])

    def simulate(self, eta: np.ndarray, rng: np.random.Generator, **parameters: Any) -> np.ndarray:
        tiny = np.finfo(float).eps  # a draw can round to an end, which the support excludes
        return rng.beta(*_shapes(eta, **parameters)).clip(tiny, 1 - tiny)

    def mean(self, eta: np.ndarray, **parameters: Any) -> np.ndarray:
        return _shapes(eta, np.ones(1))[0]

    def cdf(self, y: np.ndarray, eta: np.ndarray, **parameters: Any) -> np.ndarray:
        from scipy.special import betainc

        return betainc(*_shapes(eta, **parameters), np.clip(y, 0, 1))


def _suits_kernel(y: np.ndarray, eta: np.ndarray, precision: np.ndarray) -> bool:
    """Whether it is a sizeable table of rows and draws, with nothing that would overflow."""
    if eta.ndim != 2 or eta.size < _WORTH_KERNEL:
        return False
    if (np.shape(y), precision.shape) != ((len(eta), 1), (1, eta.shape[1])):
        return False
    return bool(
        1e-300 < y.min() <= y.max() < 1 and 1e-30 < precision.min() <= precision.max() < 1e30
    )


def _shapes(eta: np.ndarray, precision: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    odds = np.exp(eta[0].clip(-300, 300))
    b = precision[0] / (1 + odds)
    return odds * b, b
