"""Maximum likelihood for whatever the data determine, and the limit for what they do not."""

import warnings
from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import block_diag
from statsmodels.base.model import LikelihoodModel
from statsmodels.othermod.betareg import BetaModel

from kinreg import Design, KinregError, Parameter, Posterior
from kinreg_statsmodels.models import model_for
from kinreg_statsmodels.separation import contrasts, separate, separating_columns

_LIMIT = 40.0
"""Log odds at which a probability equals 1 in double precision."""
_RANK_TOLERANCE = 1e-9


@dataclass(frozen=True)
class _Maximum:
    """Over the scaled coefficients, and then the values of the family's parameter."""

    point: np.ndarray
    root: np.ndarray
    """A square root of its covariance."""
    null: np.ndarray
    """The directions that the data do not bound."""
    separating: list[int] = field(default_factory=list)
    """The columns that separate the classes."""


def estimate(design: Design, draws: int, seed: int) -> Posterior:
    scaling = _robust_scaling(design.x)
    x = design.x @ scaling
    extra = sum(parameter.size for parameter in design.family_parameters)
    to_original = block_diag(*[scaling] * design.shape[0], np.eye(extra))
    found = _of_classes(design, x, to_original) if design.classes else _of_fraction(design, x)
    point, root = to_original @ found.point, to_original @ found.root

    unbounded = _moved_by(found.null, to_original)
    columns, collinear = np.array(design.columns), _moved_by(_split(x)[1], scaling)
    named = {"separation": columns[found.separating], "collinear": columns[collinear]}
    deviations = np.zeros((1, len(point)))
    if not unbounded.any():
        normal = np.random.default_rng(seed).standard_normal((draws // 2, root.shape[1]))
        deviations = np.concatenate([normal, -normal]) @ root.T  # centred exactly
    mean, sd = np.where(unbounded, np.nan, [point, np.linalg.norm(root, axis=1)])
    count = len(point) - extra
    return Posterior(
        (point + deviations)[:, :count].reshape(1, -1, *design.shape),
        {fault: ", ".join(names) for fault, names in named.items() if len(names)},
        estimate=mean[:count].reshape(design.shape),
        standard_error=sd[:count].reshape(design.shape),
        # None of this backend's families has more than one parameter.
        parameters={
            each.name: _within_bounds(each, point[count:], deviations[None, :, count:])
            for each in design.family_parameters
        },
        parameter_diagnostics={
            each.name: {"mean": mean[count:], "sd": sd[count:]} for each in design.family_parameters
        },
    )


def _within_bounds(parameter: Parameter, point: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """Draws that are normal in the parameter's free values, by the delta method."""
    free, step = parameter.unconstrain(point), 1e-6
    moved = parameter.unconstrain(point + step * deviations)
    return parameter.constrain(free + (moved - free) / step)


def _of_classes(design: Design, x: np.ndarray, to_original: np.ndarray) -> _Maximum:
    pairs, real = contrasts(design, x)
    rows = pairs[real]
    separated, direction = separate(rows)
    faced = real.copy()
    faced[real] = ~separated

    # In the limit only the overlapping contrasts count, so only what they span can be estimated.
    basis, null = _split(pairs[faced])
    count = design.shape[0] * design.shape[1]
    point, root = np.zeros(len(basis)), basis
    if faced.any():
        # Orthogonal columns keep Newton's method exact when predictors are nearly collinear.
        axes = basis @ _orthogonaliser(pairs[faced] @ basis)
        start = np.arange(1 - count, len(point) + 1 - count).clip(min=0)  # cutpoints in order
        model = model_for(design.family.name, pairs @ axes, faced)
        point, root = _maximise(model, np.linalg.lstsq(axes, start)[0], design)
        point, root = axes @ point, axes @ root
    if not separated.any():
        return _Maximum(point, root, null)

    direction = null @ (null.T @ direction)
    beyond = rows[separated]
    point = point + direction * np.max((_LIMIT - beyond @ point) / (beyond @ direction), initial=0)
    column_of = np.zeros(len(point), dtype=int)  # a cutpoint counts with the intercept
    column_of[:count] = np.arange(count) % design.shape[1]
    suspects = sorted(set(column_of[_moved_by(null, to_original)].tolist()) - {0})
    return _Maximum(point, root, null, separating_columns(rows, column_of, suspects) or [0])


def _of_fraction(design: Design, x: np.ndarray) -> _Maximum:
    basis, null = _split(x)
    axes = basis @ _orthogonaliser(x @ basis)
    model = BetaModel(design.y, x @ axes, hasconst=False)
    logits = np.log(design.y / (1 - design.y))
    point, root = _maximise(model, np.append(logits @ model.exog / len(x), 1.0), design)
    precision = np.exp(point[-1])  # the model's last value is its log
    return _Maximum(
        np.append(axes @ point[:-1], precision),
        block_diag(axes, precision) @ root,
        np.pad(null, ((0, 1), (0, 0))),
    )


def _robust_scaling(x: np.ndarray) -> np.ndarray:
    """The matrix that centres and scales the columns, so that tolerances do not depend on units."""
    scaling = np.eye(x.shape[1])
    for column in range(1, x.shape[1]):
        middle = np.quantile(x[:, column], 0.5, method="lower")
        distance = np.abs(x[:, column] - middle)
        spread = np.median(distance[distance > 0]) if distance.any() else 1.0
        scaling[[0, column], column] = -middle / spread, 1 / spread
    return scaling


def _split(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Orthonormal bases of the directions that `rows` respond to, and of the rest."""
    unit = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    _, values, directions = np.linalg.svd(np.linalg.qr(unit, mode="r"))
    rank = (values > _RANK_TOLERANCE * values.max(initial=0)).sum()
    return directions[:rank].T, directions[rank:].T


def _moved_by(null: np.ndarray, to_original: np.ndarray) -> np.ndarray:
    """Which of the original coefficients change along the directions in `null`."""
    return np.linalg.norm(to_original @ null, axis=1) > 1e-7 * np.linalg.norm(to_original, axis=1)


def _orthogonaliser(rows: np.ndarray) -> np.ndarray:
    """The matrix that gives `rows` orthogonal columns with a mean square of 1."""
    return np.linalg.inv(np.linalg.qr(rows, mode="r")) * np.sqrt(len(rows))


def _maximise(
    model: LikelihoodModel, start: np.ndarray, design: Design
) -> tuple[np.ndarray, np.ndarray]:
    """The estimate and a square root of its covariance."""
    with warnings.catch_warnings(action="ignore"):  # convergence is judged below
        try:
            if not design.family.is_softmax:  # far from the maximum, these need a line search
                start = model.fit(start, method="bfgs", maxiter=500, disp=False).params
            result = model.fit(start, method="newton", maxiter=200, ridge_factor=0, disp=False)
            if result.mle_retvals["converged"] and np.isfinite([*result.params, result.llf]).all():
                covariance = np.linalg.inv(-model.hessian(result.params))
                return result.params, np.linalg.cholesky(covariance)
        except np.linalg.LinAlgError:
            pass
    raise KinregError(
        f"statsmodels found no maximum of the likelihood for {', '.join(design.columns)}. Look for "
        "far outliers, or use the native backend."
    )
