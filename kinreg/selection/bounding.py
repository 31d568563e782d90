"""Branch and bound (Furnival & Wilson 1974): the best subsets, without fitting most of them.

No subset has a lower deviance than a model that holds it. So the subsets are arranged in a tree,
in which each child drops one of its parent's terms (Gatu & Kontoghiorghes 2006), and a branch is
cut once its deviance is too high for any model in it to be wanted. Subsets are sets of bits.
"""

from __future__ import annotations

import bisect
import itertools
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from kinreg.errors import KinregError
from kinreg.parallel import map_in_order, worker_count
from kinreg.progress import progress_bar
from kinreg.regression.problem import Problem
from kinreg.selection.checkpoint import Results
from kinreg.selection.deviance import Deviances
from kinreg.selection.subsets import Space, Subset

MAX_PREDICTORS = 40
MAX_FITS = 5_000_000
MARGIN = 4.0
"""Models this close to a criterion's best can compete with it (Burnham & Anderson 2002)."""
MOST_CONTENDERS = 1000
"""By each criterion, if more lie within the margin."""
PER_SIZE = 3

_FITS_PER_TASK = 300
_SECONDS_BETWEEN_SAVES = 5.0
_ROUNDING = 1e-4  # of a deviance; nothing this close to a limit is cut

Found = dict[int, tuple[float, int]]
"""Each subset's deviance and number of parameters."""


@dataclass(frozen=True)
class Shortlist:
    """What branch and bound found, and so proved."""

    subsets: list[Subset]
    margins: list[float]
    """For each criterion, every model this close to the best is listed."""
    largest_size: int
    """The best few of every size up to this are listed."""
    fits: int


class Branch(NamedTuple):
    """A fitted subset, and all those that come from dropping some of its `droppable` terms."""

    members: int
    deviance: float
    droppable: list[tuple[float, int]]
    """A lower bound on the deviance without each term, and its bit."""
    start: np.ndarray | None = None


class Tree:
    """The subsets of a space, and what makes one worth keeping."""

    def __init__(self, problem: Problem, space: Space, penalties: Sequence[float]) -> None:
        # Sorted, so that the order in which predictors are listed changes nothing.
        self.space, self.names, self.penalties = space, tuple(sorted(space.names)), penalties
        self.deviances = Deviances(problem, self.names)
        self.falls_with = [
            self.bits([name, *(n for n, parts in space.requirements.items() if name in parts)])
            for name in self.names
        ]

    def bits(self, names: Sequence[str]) -> int:
        return sum(1 << self.names.index(name) for name in names)

    def subset(self, members: int) -> Subset:
        return self.space.ordered({n for bit, n in enumerate(self.names) if members >> bit & 1})

    def root(self) -> Branch:
        members = self.bits(self.names)
        deviance, start = self.deviances.maximise(members)
        free = [self.names.index(name) for name in self.space.free]
        without = [self.deviances.maximise(members & ~self.falls_with[b], start) for b in free]
        floors = [fit.deviance for fit in without]
        return Branch(members, deviance, sorted(zip(floors, free, strict=True)), start)

    def stepwise(self) -> Found:
        """Good models of every size to beat, by forward selection and backward elimination."""
        found: Found = {}
        for first, step in ((self.space.smallest, 1), (self.names, -1)):
            current, start, moves = self.bits(first), None, [self.bits(first)]
            while moves:
                fits = {members: self.deviances.maximise(members, start) for members in moves}
                found |= {
                    m: (fit.deviance, self.deviances.parameters(m)) for m, fit in fits.items()
                }
                current = min(moves, key=lambda m: found[m][0] + self.penalties[0] * found[m][1])
                start = fits[current].coefficients
                changed = (current ^ 1 << self.names.index(name) for name in self.space.free)
                moves = [m for m in changed if (m - current) * step > 0 and self._is_whole(m)]
        return {m: fit for m, fit in found.items() if m.bit_count() <= self.space.max_size}

    def _is_whole(self, members: int) -> bool:
        absent = (bit for bit in range(len(self.names)) if not members >> bit & 1)
        return not any(members & self.falls_with[bit] for bit in absent)

    def limits(self, found: Found, largest_size: int) -> np.ndarray:
        """(criteria, sizes): the score that a model must reach to join the shortlist."""
        sizes, scores = np.array([members.bit_count() for members in found]), self.scores(found)
        limits = np.full((len(scores), len(self.names) + 1), -math.inf)
        for limit, score in zip(limits, scores, strict=True):
            overall = min(score.min() + MARGIN, _nth(score, MOST_CONTENDERS))
            limit[: self.space.max_size + 1] = overall
            for size in range(largest_size + 1):
                limit[size] = max(overall, _nth(score[sizes == size], PER_SIZE))
        return limits + _ROUNDING

    def scores(self, found: Found) -> np.ndarray:
        deviances, parameters = np.array(list(found.values())).T
        return deviances + np.outer(self.penalties, parameters)

    def wanted(self, found: Found, limits: np.ndarray) -> Found:
        within = (self.scores(found) <= limits[:, [m.bit_count() for m in found]]).any(axis=0)
        return dict(itertools.compress(found.items(), np.ravel(within)))

    def explore(self, limits: np.ndarray, stack: list[Branch]) -> tuple[Found, list[Branch], int]:
        """Go depth first for a while: what was found, the branches left, and the fits made."""
        # The highest deviance that is of any use, by size and number of columns.
        parameters = np.arange(self.deviances.width(self.bits(self.names)) + 1)
        costs = np.outer(self.penalties, parameters - self.deviances.redundant)
        ceilings = (limits[:, :, None] - costs[:, None, :]).max(axis=0).tolist()
        found, stack, fits = {}, list(stack), 0
        while stack and fits < _FITS_PER_TASK:
            parent, children = stack.pop(), []
            # Least important first. Each child may go on to drop only the terms before its own,
            # so the child with the most descendants has the worst deviance.
            earlier: list[tuple[float, int]] = []
            kept = parent.members  # the terms that this child may not lose
            for floor, bit in parent.droppable:
                members, kept = parent.members & ~self.falls_with[bit], kept & ~(1 << bit)
                below = [each for each in earlier if members >> each[1] & 1]
                child = Branch(members, max(floor, parent.deviance), below)
                if not kept & ~members and self._may_win(child, ceilings):
                    floor, start = self.deviances.maximise(members, parent.start)
                    fits += 1
                    if floor <= ceilings[members.bit_count()][self.deviances.width(members)]:
                        found[members] = floor, self.deviances.parameters(members)
                    children.append(Branch(members, floor, below, start))
                bisect.insort(earlier, (floor, bit))
            stack += [c for c in reversed(children) if c.droppable and self._may_win(c, ceilings)]
        return found, stack, fits

    def _may_win(self, branch: Branch, ceilings: list[list[float]]) -> bool:
        """Dropping d terms leaves a deviance no lower than the d-th least of their floors."""
        members, deviance, droppable, _ = branch
        size, width = members.bit_count(), self.deviances.width(members)
        if deviance <= ceilings[size][width]:
            return True
        widths = self.deviances.widths
        widest = sorted([widths[bit] for _, bit in droppable], reverse=True)
        for (floor, _), columns in zip(droppable, widest, strict=True):
            size, width = size - 1, width - columns
            if floor <= ceilings[size][width] >= deviance:
                return True
        return False


def shortlist(
    problem: Problem, space: Space, penalties: Sequence[float], results: Results
) -> Shortlist:
    """The best models by each criterion, given as its penalty for a parameter."""
    tree = Tree(problem, space, penalties)
    job = repr((sorted(space.free), space.smallest, space.max_size))
    if saved := results.progress(job):
        found = {members: (deviance, size) for members, deviance, size in saved["found"]}
        stack = [Branch(m, d, [(f, bit) for f, bit in rest]) for m, d, rest in saved["stack"]]
        largest_size, fits = saved["largest_size"], saved["fits"]
    else:
        found, stack, fits = tree.stepwise(), [tree.root()], 0
        best = list(found)[tree.scores(found)[np.argmin(penalties)].argmin()]
        largest_size = min(best.bit_count() + 1, space.max_size)

    def save() -> float:
        state = {"largest_size": largest_size, "fits": fits, "stack": [b[:3] for b in stack]}
        results.save_progress(job, state | {"found": [(m, *fit) for m, fit in found.items()]})
        return time.monotonic()

    saved_at, settled, total = time.monotonic(), 0, 2 ** len(space.free)
    with progress_bar(f"Bounding {space.count:,} subsets", total) as advance:
        while True:
            limits = tree.limits(found, largest_size)
            found = tree.wanted(found, limits)
            if not stack:
                break
            if fits > MAX_FITS:
                raise KinregError(
                    f"Branch and bound has not finished after {MAX_FITS:,} fits: too many models "
                    "fit about as well. Set max_size, or shorten the list with the LASSO first."
                )
            hands = min(len(stack), 4 * worker_count())
            dealt = [stack[hand::hands] for hand in range(hands)]
            stack = []
            for new, left, made in map_in_order(
                partial(tree.explore, limits), dealt, thread_safe=True
            ):
                found, stack, fits = new | found, stack + left, fits + made
            stack.sort(key=lambda branch: -len(branch.droppable))
            done = total - sum(2 ** len(branch.droppable) for branch in stack)
            advance(done - settled)
            settled = done
            if not stack or time.monotonic() > saved_at + _SECONDS_BETWEEN_SAVES:
                saved_at = save()
    scores = tree.scores(found)
    margins = [float(min(MARGIN, _nth(s, MOST_CONTENDERS) - s.min())) for s in scores]
    subsets = [tree.subset(m) for m in sorted(found, key=lambda m: (m.bit_count(), m))]
    return Shortlist(subsets, margins, largest_size, fits)


def _nth(scores: np.ndarray, n: int) -> float:
    return float(np.partition(scores, n - 1)[n - 1]) if len(scores) >= n else math.inf
