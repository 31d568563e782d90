"""The maximum of the likelihood, and of the posterior."""

import math
from dataclasses import dataclass

import numpy as np

from kinreg.errors import KinregError
from kinreg.interfaces.design import Design
from kinreg.numerics.compilation import read_only
from kinreg.numerics.newton import climb, orthonormalise


@dataclass(frozen=True, eq=False)
class MaxLikelihood:
    """The best that a model can do on its own training galaxies."""

    log_likelihood: float
    """The maximum or, under separation, the finite limit that the likelihood approaches."""
    n_parameters: int
    """Linearly independent columns × (classes - 1)."""
    coefficients: np.ndarray
    """(classes - 1, columns). Zero for a column that earlier ones determine; under separation,
    a point far along the separating direction."""


@dataclass(frozen=True, eq=False)
class Mode:
    """The peak of a posterior."""

    coefficients: np.ndarray
    """(classes - 1, columns)."""
    curvature: np.ndarray
    """The negative Hessian of the log posterior, over the flattened coefficients."""


def maximise_likelihood(design: Design) -> MaxLikelihood:
    """Maximise the likelihood, whatever the columns' units, collinearity or separation."""
    basis, mixing = design.x.T.copy(), np.eye(len(design.columns))
    rank = orthonormalise(basis, mixing)
    value, coefficients, _ = _maximise(design, basis[:rank], np.zeros((2, rank)))
    return MaxLikelihood(value, coefficients.size, coefficients @ mixing[:rank])


def find_mode(design: Design) -> Mode:
    """Maximise the posterior density, which is log-concave and so has one peak."""
    prior = np.array([design.prior_mean, 1.0 / np.square(design.prior_scale, dtype=float)])
    _, coefficients, lower = _maximise(design, design.x.T, prior)
    curvature = lower + lower.T
    np.fill_diagonal(curvature, lower.diagonal())
    return Mode(coefficients, curvature)


def _maximise(
    design: Design, x: np.ndarray, prior: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    if not design.family.is_softmax:
        raise KinregError(
            f"The likelihood of the family {design.family.name!r} cannot be maximised: only "
            "a softmax can. Choose another scorer, such as elpd_loo."
        )
    # Start from the class shares, which the constant first column can match alone.
    log_counts = np.log(np.bincount(design.y, minlength=len(design.classes)) + 0.5)
    beta = np.zeros((len(log_counts) - 1, len(x)))
    if x.size:
        beta[:, 0] = (log_counts[1:] - log_counts[0]) / x[0, 0]
    curvature = np.empty((beta.size, beta.size))
    value = climb(read_only(x), read_only(design.y), prior, beta.ravel(), curvature)
    if math.isnan(value):
        raise KinregError(
            f"No best fit was found for {', '.join(design.columns)}. "
            "Look for extreme values in these columns, and rescale or remove them."
        )
    return value, beta, curvature
