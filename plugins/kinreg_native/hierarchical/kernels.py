"""The change from standard coordinates to effects, and the way back for a gradient.

Let an effect u have the prior Normal(0, τ), and let the data add `pull * u - d * u**2 / 2` to its
log density. Then it is normal with the variance v = τ² / (1 + dτ²), and u = v * pull + √v * z makes
z standard normal at every τ: a partly non-centred form (Papaspiliopoulos, Roberts & Sköld 2007).
Every array's last axis is the chain.
"""

import math

import numpy as np

from kinreg.numerics import helper, kernel

_LOWEST, _HIGHEST = -8.0, 25.0  # coordinates of a scale, past which its tails underflow


@kernel
def scales(
    t: np.ndarray, units: np.ndarray, priors: np.ndarray, tau: np.ndarray, out: np.ndarray
) -> None:
    """τ = -unit * log Φ(-t), which turns a standard normal into an exponential.

    Unlike log τ, t has no long tail where τ may be zero. `out` gets the half-normal prior's log
    density in t, its derivative, and d log τ / dt.
    """
    for b in range(len(t)):
        for c in range(t.shape[1]):
            x = min(max(t[b, c], _LOWEST), _HIGHEST)
            tail = 0.5 * math.erfc(abs(x) / math.sqrt(2))
            size = -math.log(tail) if x > 0 else -math.log1p(-tail)
            rate = math.exp(size - 0.5 * x * x) / math.sqrt(2 * math.pi)
            tau[b, c] = units[b] * size
            square = (tau[b, c] / priors[b]) ** 2
            out[0, b, c] = size - 0.5 * (square + t[b, c] ** 2)
            out[1, b, c] = rate - square * rate / size - t[b, c]
            out[2, b, c] = rate / size


@helper
def _place(
    pull: np.ndarray, d: float, tau: np.ndarray, z: np.ndarray, u: np.ndarray, inverse: bool
) -> None:
    for c in range(len(u)):
        root = tau[c] / math.sqrt(1 + d * tau[c] * tau[c])
        if inverse:
            z[c] = u[c] / root - root * pull[c]
        else:
            u[c] = root * (root * pull[c] + z[c])


@helper
def _pull_back(
    force: np.ndarray,
    d: float,
    tau: np.ndarray,
    z: np.ndarray,
    u: np.ndarray,
    by_z: np.ndarray,
    by_log_tau: np.ndarray,
) -> None:
    """From the force on one effect to those on z and log τ. `force` becomes that on its pull."""
    for c in range(len(u)):
        shrink = 1 / math.sqrt(1 + d * tau[c] * tau[c])
        root, inverse = tau[c] * shrink, 1 / tau[c]
        standard = u[c] * inverse
        total = force[c] - standard * inverse
        by_z[c] = total * root
        by_log_tau[c] += (total * (2 * u[c] - root * z[c]) + 1) * shrink**2 + standard**2 - 1
        force[c] = total * root * root


@kernel
def log_prior(u: np.ndarray, d: np.ndarray, owners: np.ndarray, tau: np.ndarray) -> np.ndarray:
    """The effects' log prior and the log Jacobian of their coordinates, for each chain."""
    total, product = np.zeros(u.shape[1]), np.ones(u.shape[1])
    for j in range(len(u)):
        scale = tau[owners[j]]
        for c in range(len(total)):
            total[c] += (u[j, c] / scale[c]) ** 2
            product[c] *= 1 + d[j] * scale[c] * scale[c]
        if j % 8 == 7 or j == len(u) - 1:  # one logarithm serves several factors
            for c in range(len(total)):
                total[c] += math.log(product[c])
                product[c] = 1
    return -0.5 * total


@kernel
def place_dense(
    pulls: np.ndarray,
    d: np.ndarray,
    coupling: np.ndarray,
    owners: np.ndarray,
    tau: np.ndarray,
    z: np.ndarray,
    u: np.ndarray,
    inverse: bool,
) -> None:
    """Each effect in turn, given those of earlier blocks."""
    pull = np.empty(u.shape[1])
    first = 0  # of this effect's block
    for j in range(len(z)):
        first = first if owners[j] == owners[first] else j
        for c in range(len(pull)):
            pull[c] = pulls[j]
        for e in range(first):
            strength = coupling[j, e]
            for c in range(len(pull)):
                pull[c] -= strength * u[e, c]
        _place(pull, d[j], tau[owners[j]], z[j], u[j], inverse)


@kernel
def pull_back_dense(
    forces: np.ndarray,
    d: np.ndarray,
    coupling: np.ndarray,
    owners: np.ndarray,
    tau: np.ndarray,
    z: np.ndarray,
    u: np.ndarray,
    by_z: np.ndarray,
    by_log_tau: np.ndarray,
) -> None:
    for j in range(len(z) - 1, -1, -1):
        force, first = forces[j], j
        while first and owners[first - 1] == owners[j]:
            first -= 1
        _pull_back(force, d[j], tau[owners[j]], z[j], u[j], by_z[j], by_log_tau[owners[j]])
        for e in range(first):
            strength = coupling[j, e]
            for c in range(len(force)):
                forces[e, c] -= strength * force[c]


@kernel
def place_groups(
    pulls: np.ndarray,
    d: np.ndarray,
    curvature: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    tau: np.ndarray,
    z: np.ndarray,
    u: np.ndarray,
    eta: np.ndarray,
    inverse: bool,
) -> None:
    """Each group's effect, given the rest of its rows' linear predictors, to which it is added."""
    pull = np.empty(u.shape[1])
    for g in range(len(z)):
        for c in range(len(pull)):
            pull[c] = pulls[g]
        for member in range(starts[g], starts[g + 1]):
            row = order[member]
            for c in range(len(pull)):
                pull[c] -= curvature[row] * eta[row, c]
        _place(pull, d[g], tau, z[g], u[g], inverse)
        for member in range(starts[g], starts[g + 1]):
            row = order[member]
            for c in range(len(pull)):
                eta[row, c] += np.float32(u[g, c])


@kernel
def pull_back_groups(
    slopes: np.ndarray,
    d: np.ndarray,
    curvature: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    tau: np.ndarray,
    z: np.ndarray,
    u: np.ndarray,
    by_z: np.ndarray,
    by_log_tau: np.ndarray,
) -> None:
    force = np.empty(u.shape[1])
    for g in range(len(z)):
        for c in range(len(force)):
            force[c] = 0
        for member in range(starts[g], starts[g + 1]):
            row = order[member]
            for c in range(len(force)):
                force[c] += slopes[row, c]
        _pull_back(force, d[g], tau, z[g], u[g], by_z[g], by_log_tau)
        for member in range(starts[g], starts[g + 1]):
            row = order[member]
            for c in range(len(force)):
                slopes[row, c] -= np.float32(curvature[row] * force[c])
