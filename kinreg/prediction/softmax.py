"""The fast path for a softmax: single precision, about each row's mean linear predictors."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kinreg.interfaces.family import Family
from kinreg.numerics.lanes import padded
from kinreg.prediction import kernels

_LARGEST_SD = 6.0  # in base 2; wider deviations could lift a negligible probability into view
_NEGLIGIBLE = 1e-30  # smaller probabilities would make slow subnormal numbers


@dataclass(frozen=True, eq=False)
class Coefficients:
    """The draws for all dense columns, and the same as a mean plus `axes @ scores`."""

    draws: np.ndarray
    """(linear predictors, columns, draws)."""
    mean_and_axes: np.ndarray
    """(linear predictors, columns, 1 + axes). The axes are in base 2."""
    scores: np.ndarray
    """(linear predictors, axes, padded draws), uncorrelated and of unit variance."""
    longest: float
    """The greatest length of a draw's scores."""

    @classmethod
    def of(cls, draws: np.ndarray) -> Coefficients:
        by_draw = np.ascontiguousarray(draws.transpose(1, 2, 0), dtype=np.float64)
        mean, root = by_draw.mean(axis=2, keepdims=True), len(draws) ** 0.5
        # On orthogonal axes no terms cancel, whatever the columns' units and correlations.
        scores, axes = np.linalg.qr((by_draw - mean).transpose(0, 2, 1))
        padding = (0, 0), (0, -axes.shape[1] % kernels.FUSED), (0, 0)
        axes = np.pad(axes / (root * np.log(2)), padding).transpose(0, 2, 1)
        return cls(
            by_draw,
            np.ascontiguousarray(np.concatenate([mean, axes], axis=2)),
            padded(np.pad(scores.transpose(0, 2, 1) * root, padding)),
            np.linalg.norm(scores, axis=2).max() * root,
        )


@dataclass(frozen=True, eq=False)
class Softmax:
    """Some rows as the kernels take them."""

    expansion: kernels.Expansion
    central: np.ndarray
    """Probabilities (classes, rows) at the mean linear predictors, in double precision."""
    left_out: np.ndarray
    """True for the galaxies that are too uncertain for the kernels. Their windows are empty."""

    @classmethod
    def of(
        cls,
        family: Family,
        x: np.ndarray,
        coefficients: Coefficients,
        windows: np.ndarray,
        group_effects: np.ndarray,
    ) -> Softmax:
        axes, owners = coefficients.mean_and_axes, windows[:, 0]
        product, whole = np.zeros((len(axes), len(x), axes.shape[2])), np.zeros_like(windows)
        whole[:, 0], whole[:, 2] = np.arange(len(x)), axes.shape[2]
        kernels.add_product(x, axes, whole, product)
        central = family.probabilities(product[:, :, 0])
        with np.errstate(over="ignore"):
            loadings = product[:, :, 1:].astype(np.float32)
            sd = np.sqrt(np.einsum("kij,kij->ki", loadings, loadings).max(axis=0))
        group_effects /= np.float32(np.log(2))
        reach = sd * coefficients.longest
        if group_effects.size:
            reach += np.abs(group_effects).max(axis=(0, 2))[owners]
        left_out = np.zeros(owners[-1] + 1, dtype=bool)
        left_out[owners[~((sd <= _LARGEST_SD) & (reach <= kernels.REACH))]] = True
        windows[left_out[owners], 1:] = 0
        single = np.where(central > _NEGLIGIBLE, central, 0).T.astype(np.float32, order="C")
        scores, effects = coefficients.scores, padded(group_effects)
        return cls(kernels.Expansion(single, loadings, scores, effects, windows), central, left_out)

    def moments(self, starts: np.ndarray | None) -> np.ndarray:
        """Each galaxy's mean and sd over the draws, as (2, classes, galaxies)."""
        windows = self.expansion.windows
        lengths = np.maximum(windows[:, 2] - windows[:, 1], 1)
        with np.errstate(invalid="ignore"):
            mean, sd = self._by_row(lengths)
            if starts is None:
                return np.array([mean, sd])
            # The law of total variance, over a galaxy's possible rows.
            shares = lengths / np.add.reduceat(lengths, starts[:-1])[windows[:, 0]]
            pooled = np.add.reduceat(shares * mean, starts[:-1], axis=1)
            spread = sd**2 + (mean - pooled[:, windows[:, 0]]) ** 2
            between = np.sqrt(np.add.reduceat(shares * spread, starts[:-1], axis=1))
        return np.array(
            [pooled.clip(max=1), np.where(np.diff(starts) > 1, between, sd[:, starts[:-1]])]
        )

    def _by_row(self, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sums = np.zeros((2, *self.central.shape))
        kernels.ratio_sums(self.expansion, sums)
        change, square = sums / lengths
        mean = self.central * (1 + change)
        return mean / mean.sum(axis=0), self.central * np.sqrt(np.maximum(square - change**2, 0))
