"""The maximum of the likelihood, and of the posterior, for any family."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from kinreg.errors import KinregError
from kinreg.interfaces.design import Design
from kinreg.numerics.compilation import read_only
from kinreg.numerics.derivatives import (
    constrain,
    free_priors,
    scores_and_information,
    with_certain_labels,
)
from kinreg.numerics.newton import SEPARATING, STRIDE, TOLERANCE, climb, orthonormalise

_MOST_EVALUATIONS = 400
_ROUNDING = 1e-5  # a promised gain that differences are too rough to realise
_FLATTEST = 1e-13  # curvature, relative to a coordinate's own, that rounding leaves meaningful


@dataclass(frozen=True, eq=False)
class MaxLikelihood:
    """The best that a model can do on its own training galaxies."""

    log_likelihood: float
    """The weighted maximum or, under separation, the finite limit that it approaches."""
    n_parameters: int
    """Linearly independent columns × linear predictors, and the family's parameters."""
    coefficients: np.ndarray
    """(linear predictors, columns). Zero for a column that earlier ones determine; under
    separation, a point far along the separating direction."""
    parameters: Mapping[str, np.ndarray] = field(default_factory=dict)
    """The family's parameters, each (size,)."""


@dataclass(frozen=True, eq=False)
class Mode:
    """The peak of a posterior."""

    coefficients: np.ndarray
    """(linear predictors, columns)."""
    curvature: np.ndarray
    """The negative Hessian of the log posterior, over the flattened coefficients, then `free`."""
    free: np.ndarray = field(default_factory=lambda: np.empty(0))
    """The free values of the family's parameters, in their order."""


def maximise_likelihood(design: Design) -> MaxLikelihood:
    """Maximise the likelihood, whatever the columns' units, collinearity or separation."""
    _refuse_blocks(design)
    basis, mixing = design.x.T.copy(), np.eye(len(design.columns))
    rank = orthonormalise(basis, mixing)
    value, peak = _maximise(design, basis[:rank], np.zeros((2, rank)), flat=True)
    size = peak.coefficients.size + len(peak.free)
    coefficients = peak.coefficients @ mixing[:rank]
    return MaxLikelihood(value, size, coefficients, constrain(design, peak.free))


def find_mode(design: Design) -> Mode:
    """Maximise the posterior density of the coefficients and the parameters' free values."""
    _refuse_blocks(design)
    prior = np.array([design.prior_mean, 1.0 / np.square(design.prior_scale, dtype=float)])
    return _maximise(design, design.x.T, prior, flat=False)[1]


def is_plain_softmax(design: Design) -> bool:
    """Whether the fused softmax kernels can fit it."""
    return design.family.is_softmax and not design.features


def _refuse_blocks(design: Design) -> None:
    if design.blocks:
        raise KinregError(
            f"A model with {design.blocks[0].name} has effects with a learned scale, so its "
            'likelihood has no maximum to report, and it has no AIC or BIC. Use "elpd_loo".'
        )


def _maximise(
    design: Design, x: np.ndarray, prior: np.ndarray, *, flat: bool
) -> tuple[float, Mode]:
    """With `x` (columns, rows) for the design's, and each column's prior mean and precision."""
    beta = np.zeros((design.shape[0], len(x)))
    if is_plain_softmax(design):
        # Start from the class shares, which the constant first column can match alone.
        log_counts = np.log(np.bincount(design.y, minlength=len(design.classes)) + 0.5)
        if x.size:
            beta[:, 0] = (log_counts[1:] - log_counts[0]) / x[0, 0]
        lower = np.empty((beta.size, beta.size))
        value = climb(read_only(x), read_only(design.y), prior, beta.ravel(), lower)
        curvature = lower + lower.T
        np.fill_diagonal(curvature, lower.diagonal())
        peak = Mode(beta, curvature)
    else:
        means, scales = free_priors(design)
        prior = np.hstack([np.tile(prior, len(beta)), [means, 0 * scales if flat else scales**-2]])
        certain = with_certain_labels(replace(design, x=x.T))[0]
        value, peak = _newton(certain, prior, beta, means)
    if math.isnan(value):
        raise KinregError(
            f"No best fit was found for {', '.join(design.columns)}. "
            "Look for extreme values in these columns, and rescale or remove them."
        )
    return value, peak


def _newton(
    design: Design, prior: np.ndarray, beta: np.ndarray, free: np.ndarray
) -> tuple[float, Mode]:
    """Newton's method with backtracking, for a density that need not be log-concave."""
    weights = np.ones(design.galaxies) if design.weights is None else design.weights
    means, precisions = prior

    def expand(point: np.ndarray) -> tuple[float, np.ndarray, Mode]:
        at = point[: beta.size].reshape(beta.shape), point[beta.size :]
        log_likelihood, scores, information = scores_and_information(design, *at)
        pull = precisions * (point - means)
        value = float(weights @ log_likelihood - 0.5 * pull @ (point - means))
        return value, scores @ weights - pull, Mode(at[0], information + np.diag(precisions), at[1])

    point = np.append(beta, free)
    best, gradient, peak = expand(point)
    step, length = _ascent(peak.curvature, gradient), 1.0
    for _ in range(_MOST_EVALUATIONS):
        promised = 0.5 * gradient @ step
        if promised < TOLERANCE or (length < 1e-3 and promised < _ROUNDING):
            return best, peak
        value, new_gradient, new_peak = expand(point + length * step)
        if value > best:
            separating = length == 1 and SEPARATING * promised < value - best < 1
            point = point + length * step
            best, gradient, peak = value, new_gradient, new_peak
            step = _ascent(peak.curvature, gradient)
            length = STRIDE if separating else min(1.0, 4 * length)
        else:
            length = 1.0 if length > 1 else length / 4
    return math.nan, peak


def _ascent(curvature: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    """Newton's step, turned uphill where the density is convex (Nocedal & Wright 2006, §3.4)."""
    scale = np.sqrt(np.abs(curvature.diagonal()) + 1e-300)
    values, axes = np.linalg.eigh(curvature / scale / scale[:, None])
    return axes @ ((gradient / scale) @ axes / np.maximum(np.abs(values), _FLATTEST)) / scale
