"""Intervals that stay calibrated where a likelihood alone would make them too narrow or wide.

Under unequal weights a likelihood no longer measures its own information, and possible rows take
their population for known. Both are mended by stretching any backend's draws. The work is done in
coordinates in which the posterior has unit variance, where a change in the gradient of the log
likelihood is also the shift that it gives the estimate.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from kinreg.interfaces.design import Design
from kinreg.interfaces.posterior import Posterior
from kinreg.interfaces.rows import Parameters
from kinreg.numerics.derivatives import constrain, free_priors

_STEP = 0.05  # in posterior sds
_CELLS = 2**20  # rows × points held at once
_NO_SPREAD = 1e-12  # an eigenvalue of a correlation matrix that is only rounding
_MAX_LEVERAGE = 0.5


@dataclass(frozen=True, eq=False)
class Axes:
    """A posterior's centre, and directions along which it has unit variance.

    Values are the flattened coefficients and then the family's free ones. The effects of groups
    and smooths, which may be very many, follow along by their regression on those.
    """

    centre: np.ndarray
    directions: np.ndarray
    """(axes, values)."""
    effects: dict[str, tuple[np.ndarray, np.ndarray]]
    """Each block's own centre and directions."""

    def derivatives(self, design: Design) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For some galaxies at a time: weights, scores (galaxies, axes), and total curvatures."""
        axes = len(self.directions)
        steps = _STEP * np.vstack([np.zeros(axes), np.eye(axes), -np.eye(axes)])
        draws, parameters = _unpacked(design, self.centre + steps @ self.directions)
        for name, (centre, directions) in self.effects.items():
            parameters[name] = centre + np.tensordot(steps, directions, 1)
        size = max(_CELLS * design.galaxies // (len(design.x) * len(steps)), 1)
        for start in range(0, design.galaxies, size):
            part = design.take(slice(start, start + size))
            values = part.log_likelihood(draws, parameters)
            forward, backward = np.split(values[:, 1:] - values[:, :1], 2, axis=1)
            weights = np.ones(part.galaxies) if part.weights is None else part.weights
            yield (
                weights,
                (forward - backward) / (2 * _STEP),
                -(forward + backward).sum(1) / _STEP**2,
            )

    def gradient(self, design: Design) -> np.ndarray:
        return np.sum([weights @ scores for weights, scores, _ in self.derivatives(design)], axis=0)


def calibrate(posterior: Posterior, design: Design, replicates: Iterable[Design] = ()) -> Posterior:
    """The posterior, stretched to the variance that its estimate has over repeated surveys.

    `replicates` are the design as other populations, equally good, would have made it.
    """
    if posterior.estimate is not None and not np.isfinite(posterior.estimate).all():
        return posterior
    values, flat = _packed(posterior, design), posterior.flat_parameters
    unit = _whitened(values)
    if not unit.size:
        return posterior
    effects = {b.name: _regression(unit, flat[b.name]) for b in design.blocks}
    axes = Axes(*_regression(unit, values), effects)
    variance = np.eye(unit.shape[1])
    if design.weights is not None:
        variance = _design_effect(axes, design, _prior_precision(axes, design, flat))
    if gradients := [axes.gradient(replicate) for replicate in replicates]:
        variance += np.cov(gradients, rowvar=False)  # two-step estimation (Murphy & Topel 1985)
    moves = unit @ _power(variance, 0.5) - unit
    draws, parameters = _unpacked(design, values + moves @ axes.directions)
    for name, (_, directions) in effects.items():
        dtype = flat[name].dtype
        parameters[name] = flat[name] + np.tensordot(moves.astype(dtype), directions, 1)
    return _with_draws(posterior, draws, parameters)


def _design_effect(axes: Axes, design: Design, prior: np.ndarray) -> np.ndarray:
    """The variance of the weighted score over that which the likelihood assumes (Binder 1983).

    Each has the `prior` precision added, so that what the prior alone sets stays as it is. A few
    galaxies may carry most of the weight, so each score is corrected for the galaxy's own pull on
    the fit (MacKinnon & White 1985).
    """
    assumed, found = prior.copy(), prior.copy()
    for weights, scores, curvatures in axes.derivatives(design):
        leverages = (weights * curvatures).clip(0, _MAX_LEVERAGE)
        pulls = scores * (weights / (1 - leverages))[:, None]
        found += pulls.T @ pulls
        assumed += (scores.T * weights) @ scores
    # Scores that vary more than the posterior expects are to be believed, as in a sandwich.
    root = _power(assumed, -0.5, most=1.0)
    return root @ found @ root


def _prior_precision(axes: Axes, design: Design, parameters: Parameters) -> np.ndarray:
    scales = np.append(np.tile(design.prior_scale, design.shape[0]), free_priors(design)[1])
    steps = [axes.directions / scales]
    for block in design.blocks:
        directions = axes.effects[block.name][1].reshape(len(axes.directions), -1)
        steps.append(directions / np.sqrt(np.square(parameters[block.scale_name]).mean()))
    return np.hstack(steps) @ np.hstack(steps).T


def _power(matrix: np.ndarray, power: float, most: float = np.inf) -> np.ndarray:
    values, vectors = np.linalg.eigh(matrix)
    return (vectors * values.clip(_NO_SPREAD, most) ** power) @ vectors.T


def _whitened(values: np.ndarray) -> np.ndarray:
    """Draws (draws, axes) with no mean, unit variance and no correlation."""
    sd = values.std(axis=0)
    standard = (values - values.mean(axis=0))[:, sd > 0] / sd[sd > 0]
    variances, vectors = np.linalg.eigh(standard.T @ standard / len(values))
    kept = variances > _NO_SPREAD
    return standard @ vectors[:, kept] / np.sqrt(variances[kept])


def _regression(unit: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    slopes = np.tensordot(unit.T.astype(values.dtype), values, 1) / len(unit)
    return values.mean(axis=0), slopes


def _packed(posterior: Posterior, design: Design) -> np.ndarray:
    flat = posterior.flat_parameters
    free = (parameter.unconstrain(flat[parameter.name]) for parameter in design.family_parameters)
    return np.hstack([posterior.flat.reshape(len(posterior.flat), -1), *free])


def _unpacked(design: Design, values: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    coefficients, free = np.split(values, [np.prod(design.shape)], axis=1)
    return coefficients.reshape(-1, *design.shape), constrain(design, free)


def _with_draws(posterior: Posterior, draws: np.ndarray, new: dict[str, np.ndarray]) -> Posterior:
    """With a point estimate's errors stretched as its draws were."""
    error, before = posterior.standard_error, posterior.flat_parameters
    stretch = draws.std(axis=0) / posterior.flat.std(axis=0).clip(np.finfo(float).tiny)
    diagnostics = {name: dict(own) for name, own in posterior.parameter_diagnostics.items()}
    for name, own in diagnostics.items():
        if "sd" in own and name in new:
            own["sd"] = own["sd"] * new[name].std(axis=0) / before[name].std(axis=0)
    changed = {name: new[name].reshape(posterior.parameters[name].shape) for name in new}
    return replace(
        posterior,
        draws=np.ascontiguousarray(draws).reshape(posterior.draws.shape),
        standard_error=None if error is None else error * stretch,
        parameters={**posterior.parameters, **changed},
        parameter_diagnostics=diagnostics,
        diagnostics={**posterior.diagnostics, "widening": float(stretch.max())},
    )
