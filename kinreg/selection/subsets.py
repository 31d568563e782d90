"""Which subsets of the predictors a search covers."""

import itertools
import math
from collections.abc import Collection, Sequence
from numbers import Integral

from kinreg.errors import KinregError
from kinreg.regression.terms import Term

MAX_SUBSETS = 2**18

Subset = tuple[str, ...]


def list_subsets(
    terms: Sequence[Term], always: Collection[str] = (), max_size: int | None = None
) -> list[Subset]:
    """Every subset that holds `always`, and an interaction only with its parts, smallest first."""
    if max_size is not None and not (isinstance(max_size, Integral) and max_size >= len(always)):
        raise KinregError(
            f"max_size must be a whole number of at least {len(always)}, the number of "
            f"predictors in always, not {max_size!r}."
        )
    free = [term.name for term in terms if term.name not in always]
    room = len(free) if max_size is None else min(len(free), max_size - len(always))
    count = sum(math.comb(len(free), size) for size in range(room + 1))
    if count > MAX_SUBSETS:
        raise KinregError(
            f"This search has {count:,} subsets, and the limit is {MAX_SUBSETS:,}. Set max_size, "
            "fix some predictors with always, or shorten the list with the LASSO first."
        )
    requirements = _requirements(terms)
    subsets = []
    for size in range(room + 1):
        for chosen in itertools.combinations(free, size):
            members = {*always, *chosen}
            if all(parts <= members for name, parts in requirements.items() if name in members):
                subsets.append(tuple(term.name for term in terms if term.name in members))
    if not subsets:
        raise KinregError("No subset fits within max_size with its interactions' parts. Raise it.")
    return subsets


def _requirements(terms: Sequence[Term]) -> dict[str, set[str]]:
    """The lower-order terms that each interaction needs beside it."""
    names = {term.name for term in terms}
    requirements = {}
    for term in (term for term in terms if len(term.parts) > 1):
        if missing := [part for part in term.parts if part not in names]:
            raise KinregError(
                f"The interaction {term.name!r} needs its parts. Add {missing[0]!r} to the "
                f"predictors, or write {'*'.join(term.parts)!r}."
            )
        requirements[term.name] = {t.name for t in terms if set(t.parts) < set(term.parts)}
    return requirements
