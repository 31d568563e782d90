"""Firth's logistic regression, whose estimates stay finite under separation."""

import numpy as np
from pydantic import Field

from kinreg import Backend, Design, KinregError, Posterior


class Firth(Backend):
    """Maximum likelihood with Jeffreys' penalty, and normal errors."""

    name = "firth"
    bayesian = False
    thread_safe = True
    citations = ("Firth 1993, Biometrika, 80, 27",)

    draws: int = Field(4000, ge=100)
    """Draws from the estimate's sampling distribution."""

    def fit(self, design: Design, seed: int) -> Posterior:
        if np.linalg.matrix_rank(design.x / np.abs(design.x).max(0).clip(1e-300)) < design.shape[1]:
            raise KinregError(f"Some of {', '.join(design.columns)} are collinear. Remove one.")
        estimate, covariance = maximise(design.x, design.y)
        rng = np.random.default_rng(seed)
        draws = rng.multivariate_normal(estimate, covariance, self.draws, method="cholesky")
        return Posterior(
            draws.reshape(1, self.draws, *design.shape),
            estimate=estimate.reshape(design.shape),
            standard_error=np.sqrt(covariance.diagonal()).reshape(design.shape),
        )


def maximise(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The estimate and its covariance, by Fisher scoring on the penalised score."""
    beta = np.zeros(x.shape[1])
    for _ in range(1000):
        p = np.exp(-np.logaddexp(0, -x @ beta))
        weighted = x * (p * (1 - p))[:, None]
        covariance = np.linalg.inv(x.T @ weighted)
        leverage = (weighted @ covariance * x).sum(axis=1)
        score = x.T @ (y - p + leverage * (0.5 - p))
        step = covariance @ score
        if score @ step < 1e-16:
            return beta, covariance
        # Short steps, because the information leaves out the penalty's curvature.
        beta += step / max(2, np.abs(x @ step).max() / 5)
    raise KinregError("Firth's regression did not converge. Look for far outliers.")
