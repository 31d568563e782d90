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
    priors,
    scores_and_information,
    with_certain_labels,
)
from kinreg.numerics.newton import (
    NEAR_MAXIMUM,
    QUADRATIC,
    SEPARATING,
    STRIDE,
    TOLERANCE,
    climb,
    orthonormalise,
)

_MOST_STEPS = 400
_LONGEST_FREE_STEP = 2.0  # since most free values are logarithms
_IMPOSSIBLE = 1e50  # a log likelihood of this size stands for an infinite one
_LEAST_DAMPING = 1e-6
_PATIENCE, _STALLED = 50, 1e-3  # steps, and a gain over them that is not worth having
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
    """Maximise the likelihood, whatever the columns' units, collinearity or separation.

    Parameters
    ----------
    design
        Of any family, and with no blocks. Its priors are ignored.

    Returns
    -------
    MaxLikelihood

    Examples
    --------
    >>> design = Design(np.ones((4, 1)), [0, 0, 0, 1], ("intercept",), np.zeros(1), np.ones(1))
    >>> maximise_likelihood(design).coefficients.round(2)
    array([[-1.1]])
    """
    x = design.x.T
    basis, mixing = np.empty(x.shape), np.empty((len(x), len(x)))
    rank = orthonormalise(read_only(x), basis, mixing)
    size = design.shape[0] * rank + sum(p.size for p in design.family_parameters)
    value, peak = _maximise(design, basis[:rank], np.zeros((2, size)), NEAR_MAXIMUM)
    coefficients = peak.coefficients.dot(mixing[:rank])
    return MaxLikelihood(value, size, coefficients, constrain(design, peak.free))


def find_mode(design: Design, *, near: float = TOLERANCE) -> Mode:
    """Maximise the posterior density of the coefficients and the parameters' free values.

    Parameters
    ----------
    design
        Of any family, and with no blocks.
    near
        The gain in log density below which a last step may be taken on trust. A larger one is
        quicker, and gives the curvature of a point that much below the peak.

    Returns
    -------
    Mode

    Examples
    --------
    >>> design = Design(np.ones((4, 1)), [0, 0, 0, 1], ("intercept",), np.zeros(1), np.ones(1))
    >>> find_mode(design).coefficients.round(2)
    array([[-0.51]])
    """
    return _maximise(design, design.x.T, priors(design), near)[1]


def is_plain_softmax(design: Design) -> bool:
    """Whether the kernels of `newton` can fit it: a softmax with none of the `features`."""
    plain = design.starts is None and design.weights is None and design.label_probabilities is None
    return plain and not design.blocks and design.family.is_softmax


def _maximise(design: Design, x: np.ndarray, prior: np.ndarray, near: float) -> tuple[float, Mode]:
    """With `x` (columns, rows) in place of the design's, and a `prior` as `priors` gives it."""
    if design.blocks:
        raise KinregError(
            f"A model with {design.blocks[0].name} has effects with a learned scale, so its "
            'likelihood has no maximum to report, and it has no AIC or BIC. Use "elpd_loo".'
        )
    if not is_plain_softmax(design):
        return _newton(replace(design, x=x.T), prior, near)
    beta, curvature = np.empty(prior.shape[1]), np.empty((prior.shape[1],) * 2)
    beta[:1] = math.nan
    value = climb(read_only(x), read_only(design.y), prior, beta, curvature, near)
    if math.isnan(value):
        raise _no_best_fit(design)
    return value, Mode(beta.reshape(design.shape[0], len(x)), curvature)


def _no_best_fit(design: Design) -> KinregError:
    return KinregError(
        f"No best fit was found for {', '.join(design.columns)}. "
        "Look for extreme values in these columns, and rescale or remove them."
    )


def _newton(design: Design, prior: np.ndarray, near: float) -> tuple[float, Mode]:
    """`newton.climb` for any family, whose density need not be log-concave."""
    design = with_certain_labels(design)[0]
    weights = np.ones(design.galaxies) if design.weights is None else design.weights
    (means, precisions), shape = prior, (design.shape[0], design.x.shape[1])
    size = math.prod(shape)

    def split(point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return point[:size].reshape(shape), point[size:]

    def expand(point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        log_likelihood, scores, information = scores_and_information(design, *split(point))
        pull = precisions * (point - means)
        value = float(weights @ log_likelihood - 0.5 * pull @ (point - means))
        return value, scores @ weights - pull, information + np.diag(precisions)

    point = np.append(np.zeros(size), free_priors(design)[0])
    best, gradient, curvature = expand(point)
    if not abs(best) < _IMPOSSIBLE:  # a link that is undefined at zero, such as the logarithm
        split(point)[0][:, 0] = design.prior_mean[0] / design.x[0, 0]
        best, gradient, curvature = expand(point)
    if not abs(best) < _IMPOSSIBLE:
        raise KinregError(
            f"The {design.family.name} family gives some outcomes no finite likelihood, with the "
            "intercept at zero or at its prior mean. Check the outcome's range, and the family."
        )
    step, length, before = _ascent(curvature, gradient, size), 1.0, 0.0
    history = []
    for _ in range(_MOST_STEPS):
        history.append(best)
        promised = 0.5 * gradient @ step
        trusted = promised < min(near, QUADRATIC * before)
        # Differences are too rough to follow a flat, curved valley to a limit at infinity.
        creeping = len(history) > _PATIENCE and best - history[-_PATIENCE] < _STALLED
        stalled = promised < _STALLED if creeping else length < 1e-3 and promised < _ROUNDING
        if trusted or stalled or promised < TOLERANCE:
            coefficients, free = split(point + step if trusted else point)
            return best + promised if trusted else best, Mode(coefficients, curvature, free)
        trial = point + length * step
        value, *derivatives = expand(trial)
        if best < value < _IMPOSSIBLE:
            separating = length == 1 and SEPARATING * promised < value - best < 1
            point, before = trial, promised if length == 1 else 0.0
            best, (gradient, curvature) = value, derivatives
            step = _ascent(curvature, gradient, size)
            length = STRIDE if separating else min(1.0, 4 * length)
        else:
            length = 1.0 if length > 1 else length / 4
    raise _no_best_fit(design)


def _ascent(curvature: np.ndarray, gradient: np.ndarray, coefficients: int) -> np.ndarray:
    """Newton's step, turned uphill where the density is convex (Nocedal & Wright 2006, §3.4).

    It is damped until no free value moves far, as one that the data ignore would.
    """
    damping = np.zeros(len(gradient))
    while True:
        scale = np.sqrt(np.abs(curvature.diagonal()) + damping + 1e-30)
        values, axes = np.linalg.eigh((curvature + np.diag(damping)) / scale / scale[:, None])
        step = axes @ ((gradient / scale) @ axes / np.maximum(np.abs(values), _FLATTEST)) / scale
        far = coefficients + np.flatnonzero(np.abs(step[coefficients:]) > _LONGEST_FREE_STEP)
        if not len(far):
            return step
        damping[far] = np.maximum(10 * damping[far], _LEAST_DAMPING)
