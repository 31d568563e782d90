"""Which subsets of the predictors a search covers."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral

from kinreg.errors import KinregError
from kinreg.regression.terms import Term

MAX_SUBSETS = 2**18

Subset = tuple[str, ...]


@dataclass(frozen=True)
class Space:
    """Every subset that holds `always`, and an interaction only with its parts."""

    names: tuple[str, ...]
    always: frozenset[str]
    max_size: int
    requirements: dict[str, frozenset[str]]
    """The lower-order terms that a term needs beside it."""

    @classmethod
    def of(
        cls, terms: Sequence[Term], always: Collection[str] = (), max_size: int | None = None
    ) -> Space:
        always = frozenset(always)
        if max_size is not None and not (
            isinstance(max_size, Integral) and max_size >= len(always)
        ):
            raise KinregError(
                f"max_size must be a whole number of at least {len(always)}, the number of "
                f"predictors in always, not {max_size!r}."
            )
        names = tuple(term.name for term in terms)
        largest = len(names) if max_size is None else min(len(names), int(max_size))
        space = cls(names, always, largest, _requirements(terms))
        if len(space.smallest) > largest:
            raise KinregError(
                "No subset fits within max_size with its interactions' parts. Raise it."
            )
        return space

    @property
    def smallest(self) -> Subset:
        return self.ordered(self.always.union(*(self.requirements.get(n, ()) for n in self.always)))

    @property
    def free(self) -> Subset:
        return self.ordered(set(self.names) - set(self.smallest))

    @property
    def count(self) -> int:
        """The subsets there would be if no term needed another."""
        room = self.max_size - len(self.smallest)
        return sum(math.comb(len(self.free), size) for size in range(room + 1))

    def ordered(self, members: Collection[str]) -> Subset:
        return tuple(name for name in self.names if name in members)

    def allows(self, members: set[str]) -> bool:
        return (
            len(members) <= self.max_size
            and self.always <= members
            and all(
                parts <= members for name, parts in self.requirements.items() if name in members
            )
        )

    def subsets(self) -> list[Subset]:
        """All of them, smallest first."""
        if self.count > MAX_SUBSETS:
            raise KinregError(
                f"This would score {self.count:,} subsets, and the limit is {MAX_SUBSETS:,}. Set "
                "max_size, fix some predictors with always, or shorten the list by the LASSO."
            )
        smallest, free = self.smallest, self.free
        sizes = range(self.max_size - len(smallest) + 1)
        chosen = (each for size in sizes for each in itertools.combinations(free, size))
        return self._allowed({*smallest, *each} for each in chosen)

    def neighbours(self, subset: Subset) -> list[Subset]:
        """Those that differ from it by one predictor."""
        return self._allowed(set(subset) ^ {name} for name in self.free)

    def _allowed(self, candidates: Iterable[set[str]]) -> list[Subset]:
        return [self.ordered(members) for members in candidates if self.allows(members)]


def _requirements(terms: Sequence[Term]) -> dict[str, frozenset[str]]:
    names, requirements = {term.name for term in terms}, {}
    for term in terms:
        is_interaction = term.kind == "product" and len(term.parts) > 1
        if is_interaction and (missing := [part for part in term.parts if part not in names]):
            raise KinregError(
                f"The interaction {term.name!r} needs its parts. Add {missing[0]!r} to the "
                f"predictors, or write {'*'.join(term.parts)!r}."
            )
        if parts := frozenset(other.name for other in terms if term.contains(other)):
            requirements[term.name] = parts
    return requirements
