"""From rows of a design matrix to class probabilities, over a model's draws."""

import numpy as np

from kinreg.cores import map_threads
from kinreg.interfaces.family import Family
from kinreg.prediction import kernels

_CELLS = 2**18  # classes × galaxies × draws that a thread holds at a time
_TASK_CELLS = 2**26
_REACH = 30.0  # the largest deviation in log odds whose exponential can be squared and summed
_NEGLIGIBLE_ODDS = 1e-30  # beside exp(-_REACH); smaller numbers would be slow subnormals


class Predictor:
    """A model's draws, arranged for speed. Rows of `x` must be finite."""

    def __init__(self, family: Family, draws: np.ndarray) -> None:
        self.family, self.count, self.classes = family, len(draws), draws.shape[1] + 1
        self.coefficients = np.ascontiguousarray(draws.transpose(1, 2, 0))
        self.mean = self.coefficients.mean(axis=2, keepdims=True)
        # On orthonormal axes no terms cancel, whatever the columns' units and correlations.
        scores, axes = np.linalg.qr((self.coefficients - self.mean).transpose(0, 2, 1))
        padding = (0, 0), (0, -axes.shape[1] % kernels.FUSED), (0, 0)
        self.axes = np.pad(axes, padding).transpose(0, 2, 1)
        self.scores = np.pad(scores.transpose(0, 2, 1), padding).astype(np.float32, order="C")
        self.longest = np.linalg.norm(scores, axis=2).max()

    def tasks(self, rows: int) -> list[slice]:
        """Pieces of work for threads. They do not depend on how many threads there are."""
        return _pieces(rows, _TASK_CELLS // (self.classes * max(self.count, 1024)))

    def chunks(self, rows: int) -> list[slice]:
        """Pieces small enough to ask `probabilities` for."""
        return _pieces(rows, _CELLS // (self.classes * self.count))

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        """(classes, galaxies, draws)."""
        if not self.family.is_softmax:
            return self._by_family(x)
        eta, loadings, far = self._split(x)
        eta = np.concatenate([np.zeros_like(eta[:1]), eta])
        result = np.empty((self.classes, len(x), self.count))
        kernels.softmax(np.exp(eta - eta.max(axis=0)), loadings, self.scores, result)
        if far.any():
            result[:, far] = self._by_family(x[far])
        return result

    def moments(self, x: np.ndarray) -> np.ndarray:
        """The mean and the sd over draws, as (2, classes, galaxies)."""
        result = np.empty((2, self.classes, len(x)))
        fused = self.family.is_softmax and self.classes == 2

        def work(rows: slice) -> None:
            result[:, :, rows] = self._logistic(x[rows]) if fused else self._general(x[rows])

        map_threads(work, self.tasks(len(x)))
        return result

    def _general(self, x: np.ndarray) -> np.ndarray:
        result = np.empty((2, self.classes, len(x)))
        for rows in self.chunks(len(x)):
            p = self.probabilities(x[rows])
            result[0, :, rows] = mean = p.mean(axis=2)
            p -= mean[:, :, None]
            result[1, :, rows] = np.sqrt(np.square(p, out=p).mean(axis=2))
        return result

    def _logistic(self, x: np.ndarray) -> np.ndarray:
        (eta,), (loadings,), far = self._split(x)
        odds, sums = np.exp(-np.abs(eta)), np.zeros((2, len(x)))
        loadings *= np.where(eta > 0, 1, -1)[:, None] / np.log(2)
        offset = np.where(odds > _NEGLIGIBLE_ODDS, odds, 0).astype(np.float32)
        kernels.logistic_sums(offset, loadings, self.scores[0], sums)
        change, square = sums / self.count
        rare = odds * (change + 1 / (1 + odds))
        sd = odds * np.sqrt(np.maximum(square - change**2, 0))
        result = np.array([np.where(eta > 0, [rare, 1 - rare], [1 - rare, rare]), [sd, sd]])
        result[:, :, far] = self._general(x[far])
        return result

    def _split(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Mean linear predictors, loadings, and the galaxies too uncertain for the kernels."""
        loadings = _product(x, self.axes)
        with np.errstate(over="ignore"):
            far = (np.linalg.norm(loadings, axis=2) * self.longest > _REACH).any(axis=0)
        loadings[:, far] = 0
        return _product(x, self.mean)[:, :, 0], loadings.astype(np.float32), far

    def _by_family(self, x: np.ndarray) -> np.ndarray:
        log_p = self.family.log_probabilities(_product(x, self.coefficients))
        return np.exp(np.ascontiguousarray(log_p, dtype=np.float64))


def _product(x: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    """`x @ matrices`, column by column: BLAS would round one row unlike many."""
    result = np.zeros((len(matrices), len(x), matrices.shape[2]))
    for column in range(x.shape[1]):
        result += x[:, column, None] * matrices[:, None, column]
    return result


def _pieces(rows: int, size: int) -> list[slice]:
    size = max(size, 1)
    return [slice(start, start + size) for start in range(0, rows, size)]
