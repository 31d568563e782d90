"""The peak of a quadratic, less a penalty on the sizes of some of its coordinates."""

import numpy as np

_ROUNDING = 1e-12  # in a slope


def penalised_peak(
    point: np.ndarray,
    gradient: np.ndarray,
    curvature: np.ndarray,
    penalised: np.ndarray,
    penalty: float,
) -> np.ndarray:
    """For the quadratic with this `gradient` at `point`. `penalised` masks the coordinates."""
    from scipy.linalg.lapack import dposv

    # Along a path the signs seldom change, and then one solution meets the Kuhn-Tucker conditions.
    pull, signs = curvature.dot(point) + gradient, np.sign(point) * penalised
    (active,) = ((signs != 0) | ~penalised).nonzero()
    new, block = np.zeros(len(point)), curvature[active[:, None], active]
    _, new[active], failed = dposv(block, (pull - penalty * signs)[active])
    steepest = np.abs(pull - curvature.dot(new)).max()
    if not failed and steepest <= penalty + _ROUNDING and (new * signs).min() >= 0:
        return new
    return _with_any_signs(pull, curvature, penalised, penalty)


def _with_any_signs(
    pull: np.ndarray, curvature: np.ndarray, penalised: np.ndarray, penalty: float
) -> np.ndarray:
    """The peak, by SciPy's non-negative least squares (Lawson & Hanson 1974, chapter 23).

    With curvature = LLᵀ and u = L⁻¹pull - Lᵀpeak, it has the u nearest to an unpenalised step for
    which |Lu| ≤ penalty: a least-distance problem, whose multipliers are the coefficients.
    """
    from scipy.linalg.lapack import dpotrf, dtrtri
    from scipy.optimize import nnls

    order, free = penalised.argsort(kind="stable"), np.count_nonzero(~penalised)
    root = dpotrf(curvature[order[:, None], order], lower=True)[0]
    inverse = dtrtri(root, lower=True)[0]
    target = inverse @ pull[order]
    # The unpenalised coordinates come first, so the lower block has them profiled out.
    block = root[free:, free:].T
    linear = target[free:] @ block
    system = np.vstack([np.hstack([block, -block]), np.append(linear, -linear) - penalty])
    wanted = np.zeros(len(system))
    wanted[-1] = 1
    parts, distance = nnls(system, wanted, maxiter=50 * len(system))
    slopes = (parts[: len(block)] - parts[len(block) :]) / distance**2
    new = np.empty(len(pull))
    new[penalised] = slopes
    new[~penalised] = (target[:free] - slopes @ root[free:, :free]) @ inverse[:free, :free]
    return new
