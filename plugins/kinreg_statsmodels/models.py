"""Class likelihoods as functions of the contrasts, which can express the limit under separation.

Each takes `pairs` (galaxies, contrasts, values), and `faced`, which marks those that still count.
"""

import numpy as np
from scipy.special import expit, log_expit, log_ndtr, log_softmax
from scipy.stats import norm
from statsmodels.base.model import LikelihoodModel
from statsmodels.discrete.discrete_model import Logit, Probit


def model_for(family: str, pairs: np.ndarray, faced: np.ndarray) -> LikelihoodModel:
    if family == "ordinal":
        return CumulativeLogit(pairs, faced)
    if pairs.shape[1] > 1:
        return PartialSoftmax(pairs, faced)
    binary = UnclippedProbit if family == "probit" else Logit
    return binary(np.ones(faced.sum()), pairs[faced], hasconst=False)


class UnclippedProbit(Probit):
    """Probit's own methods clip probabilities at 2e-16, so that they ignore a far outlier."""

    def _inverse_mills(self, params: np.ndarray) -> np.ndarray:
        return np.exp(norm.logpdf(self.exog @ params) - log_ndtr(self.exog @ params))

    def loglike(self, params: np.ndarray) -> float:
        return log_ndtr(self.exog @ params).sum()

    def score(self, params: np.ndarray) -> np.ndarray:
        return self._inverse_mills(params) @ self.exog

    def hessian(self, params: np.ndarray) -> np.ndarray:
        ratio = self._inverse_mills(params)
        return -(self.exog.T * ratio * (ratio + self.exog @ params)) @ self.exog


class _OfContrasts(LikelihoodModel):
    def __init__(self, pairs: np.ndarray, faced: np.ndarray) -> None:
        super().__init__(np.ones(len(pairs)), pairs[:, 0], hasconst=False)
        self.pairs, self.faced = pairs, faced


class PartialSoftmax(_OfContrasts):
    """Multinomial logit in which each galaxy faces only some of the other classes."""

    def _log_probabilities(self, params: np.ndarray) -> np.ndarray:
        """The galaxy's own class first, then the others."""
        others = np.where(self.faced, -self.pairs @ params, -np.inf)
        return log_softmax(np.pad(others, ((0, 0), (1, 0))), axis=1)

    def _weighted(self, params: np.ndarray) -> np.ndarray:
        return np.exp(self._log_probabilities(params)[:, 1:, None]) * self.pairs

    def loglike(self, params: np.ndarray) -> float:
        return self._log_probabilities(params)[:, 0].sum()

    def score(self, params: np.ndarray) -> np.ndarray:
        return self._weighted(params).sum(axis=(0, 1))

    def hessian(self, params: np.ndarray) -> np.ndarray:
        weighted = self._weighted(params)
        mean = weighted.sum(axis=1)
        return mean.T @ mean - np.tensordot(weighted, self.pairs, axes=([0, 1], [0, 1]))


class CumulativeLogit(_OfContrasts):
    """Between cutpoints at distances a and b, a galaxy has F(a) F(b) (1 - exp(-a - b))."""

    def __init__(self, pairs: np.ndarray, faced: np.ndarray) -> None:
        super().__init__(pairs, faced)
        self.sides, self.gaps = pairs[faced], pairs[faced.all(axis=1)].sum(axis=1)

    def loglike(self, params: np.ndarray) -> float:
        gaps = np.maximum(self.gaps @ params, 0)
        return log_expit(self.sides @ params).sum() + np.log(-np.expm1(-gaps)).sum()

    def score(self, params: np.ndarray) -> np.ndarray:
        return expit(-self.sides @ params) @ self.sides + self._odds(params) @ self.gaps

    def hessian(self, params: np.ndarray) -> np.ndarray:
        p, odds = expit(self.sides @ params), self._odds(params)
        sides = (self.sides.T * p * (1 - p)) @ self.sides
        return -sides - (self.gaps.T * odds * (1 + odds)) @ self.gaps

    def _odds(self, params: np.ndarray) -> np.ndarray:
        return 1 / np.expm1(self.gaps @ params)
