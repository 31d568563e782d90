"""Many short Hamiltonian chains that move, and are tuned, together (Neal 2011).

The integrator solves the standard normal part of the target exactly, and kicks only with what is
left (Shahbaba et al. 2014). So thousands of nearly normal effects do not shorten its steps.
"""

from __future__ import annotations

import copy
import math

import numpy as np

from kinreg import Design
from kinreg.numerics import kernel
from kinreg_native.hierarchical.diagnostics import agree, out_of_reach
from kinreg_native.hierarchical.likelihood import Likelihood
from kinreg_native.hierarchical.metric import Metric
from kinreg_native.hierarchical.singletons import Singletons, lonely_block
from kinreg_native.hierarchical.softmax import likelihood_of
from kinreg_native.hierarchical.steering import OwnGradient, Tabulated, can_tabulate
from kinreg_native.hierarchical.target import Target

_ACCEPTANCE = 0.9
_QUARTER_ORBIT = math.pi / 2  # after which a standard normal has forgotten where it began
_SHORTEST = 1.1 * _QUARTER_ORBIT  # of trajectories, since the orbits in a heavy tail are slower
_JITTER = 0.25  # of the size of a step
_AIM = 1.25  # the angle that the slowest quantity should turn through
_MOST_CELLS = 2**19  # rows × chains
_MOST_STEPS = 128
_MOST_WINDOWS = 16
_WINDOW = 4  # iterations, at least, from which coordinates are learned


class Chains:
    """Arrays have a column for each chain."""

    def __init__(self, target: Target, visited: list[np.ndarray], rng: np.random.Generator) -> None:
        """The last set of points becomes the chains, and all of them teach the metric."""
        self.count, self.rng = visited[0].shape[1], rng
        self.work = 0.0
        """Gradients taken, times the rows of a small logistic model that would cost as much."""
        self._step, self._length = 0.6, _SHORTEST
        self._adopt(target, visited)

    @classmethod
    def start(cls, design: Design, rng: np.random.Generator) -> Chains:
        """Chains that have warmed up."""
        target, mean, sd = Target.first(_quickest_likelihood(design))
        # Each chain pays for its own warm-up, so a large problem has fewer.
        count = next((count for count in (64, 32) if count * len(design.x) <= _MOST_CELLS), 16)
        shape = _window(target, count), target.size, count
        try:
            chains = cls(target, list(mean + sd * rng.standard_normal(shape)), rng)
            chains._warm_up()
        except np.linalg.LinAlgError:  # from gradients that are not finite
            raise out_of_reach(design, "the posterior") from None
        return chains

    def following(self, likelihood: Likelihood, rng: np.random.Generator) -> Chains:
        """Chains for a slightly different likelihood, warmed up from where these were."""
        chains = Chains(*self.target.refitted(self._visited, likelihood), rng)
        chains._step, chains._length = self._step, self._length
        chains._warm_up(self.target.reported(np.hstack(self._visited)))
        return chains

    def teams(self, count: int) -> list[Chains]:
        """These chains, and copies that move on from the same points independently."""
        copies = [copy.copy(self) for _ in range(count - 1)]
        for chains, rng in zip(copies, self.rng.spawn(count - 1), strict=True):
            chains.rng, chains.work = rng, 0.0
        return [self, *copies]

    def refine(self) -> None:
        """Take shorter steps from now on."""
        self._step = 0.6 * min(self._step, self._length)

    def _adopt(self, target: Target, visited: list[np.ndarray]) -> None:
        self._density, last, self.pointwise = target.evaluate(visited[-1], self.rng)
        gradients = np.hstack([*map(target.gradient, visited[:-1]), last])
        self.target, self._visited = target, visited
        self.metric = Metric(np.hstack(visited), gradients, target.dense)
        self.white = self.metric.white(visited[-1])
        self._gradient = self.metric.whitened(last, self.white)
        self._density += self.metric.log_jacobian(self.white)

    def _warm_up(self, before: np.ndarray | None = None) -> None:
        """Refit the coordinates, metric and trajectories until the chains' spread has settled."""
        window = _window(self.target, self.count)
        for _ in range(_MOST_WINDOWS):
            visited = [self.metric.points(white) for white in self._tune(window + 2)[2:]]
            reported = self.target.reported(np.hstack(visited))
            self.lengthen(reported.reshape(len(reported), window, self.count))
            self._adopt(*self.target.refitted(visited, self.target.likelihood))
            if before is not None and agree(before, reported):
                break
            before = reported
        self._tune(3)

    def _tune(self, iterations: int) -> list[np.ndarray]:
        visited = []
        for _ in range(iterations):
            self._step = min(self._step * math.exp(self.move() - _ACCEPTANCE), _QUARTER_ORBIT)
            visited.append(self.white)
        return visited

    def lengthen(self, reported: np.ndarray) -> None:
        """Aim at a quarter orbit of the slowest quantity in (quantities, iterations, chains)."""
        jumps = np.diff(reported, axis=1)
        moved = max(float((jumps != 0).mean()), 0.1)
        variances = reported.var(axis=(1, 2)) + 1e-300
        correlation = 1 - (np.square(jumps).mean(axis=(1, 2)) / variances).min() / (2 * moved)
        ratio = _AIM / max(math.acos(min(max(correlation, 0.0), 1.0)), 1e-3)
        longest = _MOST_STEPS * self._step
        self._length = max(_SHORTEST, min(self._length * min(ratio, 2.5), longest))

    def move(self) -> float:
        """One trajectory for each chain; returns the mean chance of acceptance."""
        steps = math.ceil(self._length / self._step - self.rng.random() / 2)
        # A single step feels no force on its way, and leaves a chain in a heavy tail stuck.
        steps = min(max(steps, 2), _MOST_STEPS)
        # Steps of varied size keep the chains moving both where the density is steep and elsewhere.
        angles = self.rng.uniform(1 - _JITTER, 1 + _JITTER, self.count)
        angles *= min(self._length / steps, 1.2 * self._step)
        momenta = self.rng.standard_normal(self.white.shape)
        before = self._density - 0.5 * np.einsum("jc,jc->c", momenta, momenta)
        white, gradient = self.white.copy(), self._gradient
        limit = 5 + 3 * math.sqrt(len(white))
        with np.errstate(all="ignore"):
            for step in range(steps):
                _advance(white, momenta, gradient, angles, 1.0 if step else 0.5, 1.0, limit)
                if step < steps - 1:
                    gradient = self.target.gradient(self.metric.points(white))
                    gradient = self.metric.whitened(gradient, white)
            density, gradient, pointwise = self.target.evaluate(self.metric.points(white), self.rng)
            density += self.metric.log_jacobian(white)
            gradient = self.metric.whitened(gradient, white)
            _advance(white, momenta, gradient, angles, 0.5, 0.0, limit)
            gain = density - 0.5 * np.einsum("jc,jc->c", momenta, momenta) - before
        chance = np.where(np.isfinite(gain), np.exp(np.fmin(gain, 0)), 0)
        stay = np.flatnonzero(self.rng.random(self.count) >= chance)
        new = white, gradient, density, pointwise
        old = self.white, self._gradient, self._density, self.pointwise
        for proposed, current in zip(new, old, strict=True):
            proposed[..., stay] = current[..., stay]
        self.white, self._gradient, self._density, self.pointwise = new
        self.work += steps * self.count * self.target.cost
        return float(chance.mean())


def _quickest_likelihood(design: Design) -> Likelihood:
    if lonely_block(design) is not None:
        return Singletons(design)
    if design.family.is_softmax:
        return likelihood_of(design)
    if design.family.has_gradient:
        return OwnGradient(design)
    return Tabulated(design) if can_tabulate(design) else Likelihood(design)


def _window(target: Target, count: int) -> int:
    """The iterations that give enough points for a metric."""
    return max(_WINDOW, min(2 * len(target.dense) // count, 8 * _WINDOW))


@kernel
def _advance(
    white: np.ndarray,
    momenta: np.ndarray,
    gradient: np.ndarray,
    angles: np.ndarray,
    kick: float,
    turn: float,
    limit: float,
) -> None:
    """Kick with the force that a standard normal does not explain, then turn along its orbit.

    The force is limited, or a chain where the density is steep would be flung off and stuck. Any
    force that depends only on position leaves the Metropolis step exact.
    """
    size, chains = white.shape
    push, cosine, sine = np.zeros(chains), np.empty(chains), np.empty(chains)
    for j in range(size):
        for c in range(chains):
            push[c] += (gradient[j, c] + white[j, c]) ** 2
    for c in range(chains):
        push[c] = kick * angles[c] * limit / max(limit, math.sqrt(push[c]))
        cosine[c], sine[c] = math.cos(turn * angles[c]), math.sin(turn * angles[c])
    for j in range(size):
        for c in range(chains):
            momentum = momenta[j, c] + push[c] * (gradient[j, c] + white[j, c])
            momenta[j, c] = cosine[c] * momentum - sine[c] * white[j, c]
            white[j, c] = cosine[c] * white[j, c] + sine[c] * momentum
