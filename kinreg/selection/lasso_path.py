"""The LASSO path and its cross-validation, on glmnet's conventions (Friedman et al. 2010).

The objective is the mean negative log likelihood plus λ times the sum of |coefficient × sd|. It is
minimised by proximal Newton steps (Lee, Sun & Saunders 2014).
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from kinreg import numerics
from kinreg.cores import map_threads
from kinreg.errors import KinregError
from kinreg.interfaces.design import Design
from kinreg.numerics.newton import add_likelihood
from kinreg.selection.proximal import penalised_peak

_PATH_LENGTH = 100
_SMALLEST_PROBABILITY = 1e-5  # glmnet's, so that one confident miss cannot decide λ
_LAST_STEP = 1e-3  # Newton's error after a step is about its square
_DAMPING = 1e-9  # keeps a step finite along a copied column, and does not move the solution
_MOST_STEPS = 200
_CELLS = 2**18


@numerics.kernel
def _softmax_derivatives(x: np.ndarray, y: np.ndarray, beta: np.ndarray) -> tuple:
    gradient, curvature = np.zeros(len(beta)), np.zeros((len(beta), len(beta)))
    value = add_likelihood(x, y, beta, gradient, curvature)
    for j in range(len(beta)):
        for m in range(j):
            curvature[m, j] = curvature[j, m]
    return value, gradient, curvature


def equations(design: Design) -> int:
    """Rows of coefficients. Several classes get one each, so that no reference class matters."""
    is_symmetric = design.family.is_softmax and len(design.classes) > 2
    return len(design.classes) if is_symmetric else design.shape[0]


class Objective:
    """A point is each equation's coefficients of the standardised columns, then the free values."""

    def __init__(self, design: Design) -> None:
        self.shape = equations(design), design.shape[1]
        self.centres = np.average(design.x, 0, _row_weights(design))
        self.centres[0] = 0
        x = design.x - self.centres
        self.scales = np.sqrt(np.average(np.square(x), 0, _row_weights(design)))
        # A flag can be constant within a fold; it then stays out.
        self.scales[1:][np.ptp(design.x[:, 1:], axis=0) == 0] = np.inf
        self.design = numerics.with_certain_labels(replace(design, x=x / self.scales))[0]
        weights = self.design.weights
        self.weights = np.ones(self.design.galaxies) if weights is None else weights
        self.total, self.is_plain = self.weights.sum(), numerics.is_plain_softmax(self.design)
        self.data = numerics.read_only(self.design.x.T), numerics.read_only(self.design.y)
        free = numerics.free_priors(design)[0]
        self.start = np.append(np.zeros(self.shape), free)
        self.penalised = np.zeros(len(self.start), dtype=bool)
        self.penalised[: np.prod(self.shape)] = np.arange(np.prod(self.shape)) % self.shape[1]
        self.contrasts = np.eye(len(self.start))
        if self.shape != design.shape:
            against_first = np.eye(self.shape[0])[1:] - np.eye(self.shape[0])[0]
            self.contrasts = np.kron(against_first, np.eye(self.shape[1]))
        self.damping = _DAMPING * np.eye(len(self.start))

    def expand(self, point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The mean log likelihood, its gradient and its negative Hessian."""
        own = self.contrasts @ point
        if self.is_plain:
            value, gradient, curvature = _softmax_derivatives(*self.data, own)
        else:
            size = np.prod(self.design.shape)
            at = own[:size].reshape(self.design.shape), own[size:]
            each, scores, curvature = numerics.scores_and_information(self.design, *at)
            value, gradient = self.weights @ each, scores @ self.weights
            values, vectors = np.linalg.eigh(curvature)  # it need not be concave
            curvature = vectors * np.abs(values) @ vectors.T
        curvature = self.contrasts.T @ curvature @ self.contrasts
        return value / self.total, gradient @ self.contrasts / self.total, curvature / self.total

    def minimise(self, point: np.ndarray, penalty: float) -> tuple[np.ndarray, float]:
        """The solution nearest `point`, and its mean log likelihood."""
        previous, best = point, -np.inf
        for _ in range(_MOST_STEPS):
            value, gradient, curvature = self.expand(point)
            objective = value - penalty * np.abs(point).dot(self.penalised)
            if not objective >= best - 1e-12:
                point = (point + previous) / 2
                continue
            previous, best = point, objective
            point = penalised_peak(
                point, gradient, curvature + self.damping, self.penalised, penalty
            )
            step = point - previous
            gain = step @ curvature @ step
            if np.abs(step).max() < _LAST_STEP or gain < 1e-14:
                return point, value + gradient @ step - gain / 2
        raise KinregError(
            "The LASSO did not converge. Leave out the smallest lambdas, or one of two predictors "
            "that are nearly the same."
        )

    def default_lambdas(self) -> np.ndarray:
        """Falling in equal ratios from the smallest λ that keeps every predictor out."""
        top = np.abs(self.expand(self._empty())[1][self.penalised]).max()
        bottom = 1e-4 if self.design.galaxies > self.shape[1] - 1 else 1e-2
        return max(top, 1e-6) * np.geomspace(1, bottom, _PATH_LENGTH)

    def _empty(self) -> np.ndarray:
        """The model with no predictors."""
        point = self.start
        for _ in range(2):  # the second round leaves no error to speak of
            point = self.minimise(point, 1e3)[0]
        return point

    def path(self, lambdas: np.ndarray, *, may_end: bool = False) -> np.ndarray:
        """A point for each falling λ. It `may_end` when the fit is perfect or stops improving."""
        empty = self._empty()
        points, values, null = [empty, empty], [], self.expand(empty)[0]
        # The path is nearly straight in log λ, except where a coefficient leaves.
        steps = np.diff(np.log(lambdas))
        reaches = [0.0, 0.0, *np.minimum(steps[1:] / steps[:-1], 1.0)]
        for number, (penalty, reach) in enumerate(zip(lambdas, reaches, strict=False)):
            point, value = self.minimise(points[-1] + reach * (points[-1] - points[-2]), penalty)
            points.append(point)
            values.append(value)
            # A density has no perfect fit, so its gains count as they are.
            unit = -null if self.design.classes else 1.0
            is_perfect = self.design.classes and value > null / 1000
            if may_end and number >= 4 and (is_perfect or value - values[-2] < 1e-5 * unit):
                break
        found = np.array(points[2:])
        # At the top of the path rounding can let a predictor in.
        found[:, self.penalised] *= np.abs(found[:, self.penalised]) > 1e-8
        return found

    def coefficients(self, path: np.ndarray) -> np.ndarray:
        """(λ, equations, columns), for the design's own columns."""
        found = path[:, : np.prod(self.shape)].reshape(-1, *self.shape) / self.scales
        found[:, :, 0] -= found @ self.centres
        return found

    def deviance(self, path: np.ndarray, other: Design) -> np.ndarray:
        """Of other galaxies at each λ, summed with their weights."""
        draws, total = self.coefficients(path), np.zeros(len(path))
        if self.shape != other.shape:
            draws = draws[:, 1:] - draws[:, :1]
        parameters = numerics.constrain(other, path[:, np.prod(self.shape) :])
        step = max(1, _CELLS * other.galaxies // (len(other.x) * len(path)))
        for start in range(0, other.galaxies, step):
            part = other.take(slice(start, start + step))
            each = part.log_likelihood(draws, parameters)
            if other.classes:
                each = each.clip(np.log(_SMALLEST_PROBABILITY), np.log1p(-_SMALLEST_PROBABILITY))
            total += each.sum(axis=0) if part.weights is None else part.weights @ each
        return -2 * total


def cross_validate(
    design: Design, lambdas: np.ndarray, folds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The held-out deviance per galaxy at each λ, and its standard error among the folds."""
    numbers, places = np.unique(folds, return_inverse=True)
    sizes = np.bincount(places, design.weights)

    def held_out(place: int) -> np.ndarray:
        objective = Objective(design.take(places != place))
        return objective.deviance(objective.path(lambdas), design.take(places == place))

    # On a small table threads would only queue for the interpreter.
    spread = map_threads if design.x.size > _CELLS else map
    by_fold = np.array(list(spread(held_out, range(len(numbers))))) / sizes[:, None]
    mean = np.average(by_fold, axis=0, weights=sizes)
    variance = np.average((by_fold - mean) ** 2, axis=0, weights=sizes)
    return mean, np.sqrt(variance / (len(numbers) - 1))


def _row_weights(design: Design) -> np.ndarray:
    weights = np.ones(design.galaxies) if design.weights is None else design.weights
    return weights if design.starts is None else design.each_row(weights / np.diff(design.starts))
