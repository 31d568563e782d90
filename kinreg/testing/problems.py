"""Simulated problems for the checks, and their answers by a method that no backend shares."""

import numpy as np

from kinreg.interfaces.design import Design
from kinreg.interfaces.family import Family


def simulated_design(family: Family, galaxies: int = 600) -> Design:
    """Two correlated predictors in unlike units, with three classes if `family` allows."""
    rng = np.random.default_rng(0)
    classes = 3 if len(family.log_probabilities(np.zeros((2, 1)))) == 3 else 2
    first, second = rng.normal(size=(2, galaxies))
    x = np.column_stack([np.ones(galaxies), first, 10 * (second + 0.7 * first)])
    truth = np.array([[-0.7, 1.0, -0.05], [0.3, -0.6, 0.04]])[: classes - 1]
    cumulative = np.exp(family.log_probabilities(truth @ x.T)).cumsum(axis=0)
    return Design(
        x,
        (rng.random(galaxies) > cumulative[:-1]).sum(axis=0),
        columns=("intercept", "first", "second"),
        prior_mean=np.zeros(3),
        prior_scale=np.full(3, 5.0),
        classes=("fast", "slow", "other")[:classes],
        family=family,
    )


def normal_approximation(design: Design) -> tuple[np.ndarray, np.ndarray]:
    """The posterior's mode and sds, by finite differences. Good for many overlapping galaxies."""
    from scipy.optimize import approx_fprime, minimize

    def cost(flat: np.ndarray) -> float:
        beta = flat.reshape(1, *design.shape)
        prior = (((beta - design.prior_mean) / design.prior_scale) ** 2).sum() / 2
        return prior - design.log_likelihood(beta).sum()

    mode = minimize(cost, np.zeros(design.shape).ravel()).x
    hessian = approx_fprime(mode, lambda point: approx_fprime(point, cost, 1e-4), 1e-4)
    sd = np.sqrt(np.diag(np.linalg.inv(hessian)))
    return mode.reshape(design.shape), sd.reshape(design.shape)
