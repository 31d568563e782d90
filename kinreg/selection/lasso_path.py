"""The LASSO path and its cross-validation, on glmnet's conventions (Friedman et al. 2010).

The objective is the mean negative log likelihood plus λ times the sum of |coefficient × sd|.
"""

import warnings

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from kinreg.errors import KinregError

_PATH_LENGTH = 100
_SMALLEST_PROBABILITY = 1e-5  # glmnet's, so that one confident miss cannot decide λ


def default_lambdas(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Falling in equal ratios from the smallest λ that keeps every predictor out."""
    top = np.abs((y - y.mean()) @ (x - x.mean(axis=0)) / x.std(axis=0)).max() / len(y)
    bottom = 1e-4 if len(y) > x.shape[1] else 1e-2
    return max(top, 1e-6) * np.geomspace(1, bottom, _PATH_LENGTH)


def solve_path(x: np.ndarray, y: np.ndarray, lambdas: np.ndarray) -> np.ndarray:
    """An array (λ, 1 + columns) of the intercept and slopes, for falling `lambdas`."""
    from glum import GeneralizedLinearRegressor
    from sklearn.exceptions import ConvergenceWarning

    mean = x.mean(axis=0)
    # A flag can be constant within a fold; it then stays out.
    scale = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), np.inf)
    model = GeneralizedLinearRegressor(
        family="binomial",
        l1_ratio=1,
        alpha=lambdas.tolist(),
        alpha_search=True,
        solver="irls-cd",
        gradient_tol=1e-6,
        max_iter=500,
        random_state=np.random.RandomState(0),
    )
    # One thread, so that results do not depend on the cores.
    with threadpool_limits(1), warnings.catch_warnings(action="error", category=ConvergenceWarning):
        try:
            model.fit((x - mean) / scale, y)
        except ConvergenceWarning as warning:
            raise KinregError(
                "The LASSO did not converge. Leave out the smallest lambdas, or one of two "
                "predictors that are nearly the same."
            ) from warning
    # At the top of the path rounding can let a predictor in.
    slopes = np.where(np.abs(model.coef_path_) > 1e-10, model.coef_path_, 0.0) / scale
    return np.column_stack([model.intercept_path_ - slopes @ mean, slopes])


def deviance(x: np.ndarray, y: np.ndarray, path: np.ndarray, floor: float = 1e-300) -> np.ndarray:
    """The mean binomial deviance at each λ."""
    sign = 2 * y - 1
    own = (expit(sign * (point[0] + x @ point[1:])) for point in path)
    return np.array([-2 * np.log(p.clip(floor, 1 - floor)).mean() for p in own])


def useful_length(x: np.ndarray, y: np.ndarray, path: np.ndarray) -> int:
    """Where a default path ends: when the fit is perfect, or has stopped improving."""
    deviances = deviance(x, y, path)
    explained = 1 - deviances / deviances[0]
    finished = (np.diff(explained, prepend=-1) < 1e-5) | (explained > 0.999)
    finished[:4], finished[-1] = False, True
    return int(finished.argmax()) + 1


def cross_validate(
    x: np.ndarray, y: np.ndarray, lambdas: np.ndarray, folds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The held-out deviance per galaxy at each λ, and its standard error among the folds."""
    numbers, sizes = np.unique(folds, return_counts=True)
    by_fold = np.empty((len(numbers), len(lambdas)))
    for row, held in enumerate(folds == number for number in numbers):
        path = solve_path(x[~held], y[~held], lambdas)
        by_fold[row] = deviance(x[held], y[held], path, _SMALLEST_PROBABILITY)
    mean = np.average(by_fold, axis=0, weights=sizes)
    variance = np.average((by_fold - mean) ** 2, axis=0, weights=sizes)
    return mean, np.sqrt(variance / (len(numbers) - 1))
