"""Maximum likelihood for whatever the data determine, and the limit for what they do not."""

import warnings

import numpy as np
from scipy.special import log_softmax
from statsmodels.base.model import LikelihoodModel
from statsmodels.discrete.discrete_model import Logit

from kinreg import Design, KinregError, Posterior
from kinreg_statsmodels.separation import contrasts, separate, separating_columns

_LIMIT = 40.0
"""Log odds at which a probability equals 1 in double precision."""
_RANK_TOLERANCE = 1e-9


class RivalLogit(LikelihoodModel):
    """Multinomial logit in which each galaxy faces only the rival classes marked in `faced`.

    That is the limit under separation, which statsmodels' MNLogit cannot express.
    """

    def __init__(self, pairs: np.ndarray, faced: np.ndarray) -> None:
        super().__init__(np.ones(len(pairs)), pairs[:, 0], hasconst=False)
        self.pairs, self.faced = pairs, faced

    def _log_probabilities(self, params: np.ndarray) -> np.ndarray:
        """The galaxy's own class first, then its rivals."""
        rivals = np.where(self.faced, -self.pairs @ params, -np.inf)
        return log_softmax(np.pad(rivals, ((0, 0), (1, 0))), axis=1)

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


def estimate(design: Design, draws: int, seed: int) -> Posterior:
    scaling = _robust_scaling(design.x)
    x = design.x @ scaling
    to_original = np.kron(np.eye(design.shape[0]), scaling)
    pairs = contrasts(x, design.y, len(design.classes))
    separated, direction = separate(pairs.reshape(-1, len(to_original)))
    separated = separated.reshape(pairs.shape[:2])

    # In the limit only the overlapping contrasts count, so only what they span can be estimated.
    basis, null = _split(pairs[~separated])
    point, root = _maximise(pairs @ basis, ~separated, design.columns)
    point, root = basis @ point, to_original @ basis @ root
    if separated.any():
        direction = null @ (null.T @ direction)
        rows = pairs[separated]
        point = point + direction * np.max((_LIMIT - rows @ point) / (rows @ direction), initial=0)
    point = to_original @ point

    free = _moved_by(null, to_original).reshape(design.shape)
    collinear = _moved_by(_split(x)[1], scaling)
    diagnostics: dict[str, float | str] = {}
    if separated.any():
        suspects = [column for column in range(1, len(scaling)) if free[:, column].any()]
        culprits = separating_columns(pairs, separated, suspects) or [0]
        diagnostics["separation"] = ", ".join(design.columns[column] for column in culprits)
    if collinear.any():
        diagnostics["collinear"] = ", ".join(np.array(design.columns)[collinear])

    sample = point
    if not free.any():
        normal = np.random.default_rng(seed).standard_normal((draws // 2, root.shape[1]))
        sample = point + np.concatenate([normal, -normal]) @ root.T  # centred exactly
    return Posterior(
        sample.reshape(1, -1, *design.shape),
        diagnostics,
        estimate=np.where(free, np.nan, point.reshape(design.shape)),
        standard_error=np.where(free, np.nan, np.linalg.norm(root, axis=1).reshape(design.shape)),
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


def _maximise(
    pairs: np.ndarray, faced: np.ndarray, columns: tuple[str, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """The estimate and a square root of its covariance."""
    if not faced.any():
        return np.empty(0), np.empty((0, 0))
    # Orthogonal columns keep Newton's method exact when predictors are nearly collinear.
    whiten = np.linalg.inv(np.linalg.qr(pairs[faced], mode="r")) * np.sqrt(faced.sum())
    pairs = pairs @ whiten
    start = np.zeros(len(whiten))
    with warnings.catch_warnings(action="ignore"):  # convergence is judged below
        if pairs.shape[1] == 1:
            model = Logit(np.ones(faced.sum()), pairs[faced], hasconst=False)
        else:
            model = RivalLogit(pairs, faced)
        try:
            result = model.fit(start, method="newton", maxiter=200, ridge_factor=0, disp=False)
            if result.mle_retvals["converged"] and np.isfinite(result.params).all():
                return whiten @ result.params, whiten @ np.linalg.cholesky(result.cov_params())
        except np.linalg.LinAlgError:
            pass
    raise KinregError(
        f"statsmodels found no maximum of the likelihood for {', '.join(columns)}. Look for far "
        "outliers, or use the native backend."
    )
