"""Terms: what a model learns of each predictor from its training rows, and reuses on any other."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from pydantic import model_validator

from kinreg.interfaces.rows import Block, Rows
from kinreg.options import Options
from kinreg.regression.factors import Categorical, Factor
from kinreg.regression.formula import MAX_COLUMNS, Kind
from kinreg.regression.levels import categories, level_codes
from kinreg.regression.surfaces import AMPLITUDE_SCALE, Surface

MAX_GROUPS = 20_000


class Term(Options):
    """One predictor. Terms of one model share any column or block that has the same name."""

    name: str
    factors: tuple[Factor, ...]
    parts: tuple[str, ...]
    """The factors' names, each of which is a term of its own in a hierarchical model."""
    kind: Kind = "product"
    """The product of its factors; an intercept for each level of its one factor; or a slope for
    each factor, with a smooth departure from that plane."""
    centres: tuple[float, ...] = ()
    """The training mean of each column of a product whose factors could not all be centred."""
    surfaces: tuple[Surface, ...] = ()
    """A smooth's departures, each with its own learned amplitude."""

    @model_validator(mode="after")
    def _parts_agree(self) -> Term:
        kinds = [factor.kind for factor in self.factors]
        width = math.prod(len(factor.suffixes) for factor in self.factors)
        inputs = {position for surface in self.surfaces for position in surface.inputs}
        whole = {
            "product": 0 < width <= MAX_COLUMNS and len(self.centres) in (0, width) and not inputs,
            "groups": kinds == ["C"] and 0 < width < MAX_GROUPS and not inputs,
            "smooth": set(kinds) == {"continuous"} and inputs == set(range(len(kinds))),
        }
        if not (0 < len(kinds) == len(self.parts) and whole[self.kind]):
            raise ValueError("a term's factors do not fit together")
        return self

    @property
    def inputs(self) -> tuple[str, ...]:
        """The catalogue columns that it reads."""
        return tuple(dict.fromkeys(factor.column for factor in self.factors))

    @property
    def fixed(self) -> tuple[Term, ...]:
        """The products whose coefficients it has: itself, a smooth's slopes, or none."""
        if self.kind == "smooth":
            pairs = zip(self.parts, self.factors, strict=True)
            return tuple(Term(name=part, factors=(one,), parts=(part,)) for part, one in pairs)
        return (self,) if self.kind == "product" else ()

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of its columns in the design."""
        if self.kind != "product":
            return tuple(term.name for term in self.fixed)
        names = [
            [part + suffix for suffix in factor.suffixes]
            for part, factor in zip(self.parts, self.factors, strict=True)
        ]
        return tuple(":".join(combination) for combination in itertools.product(*names))

    @property
    def groups(self) -> tuple[str, ...]:
        """The labels of its groups, in the order of their effects."""
        first = self.factors[0]
        return first.levels if self.kind == "groups" and isinstance(first, Categorical) else ()

    @property
    def blocks(self) -> dict[str, int]:
        """The name and size of each of its blocks of effects with a learned scale."""
        if self.kind == "groups":
            return {self.parts[0]: len(self.groups)}
        return {surface.name: len(surface.orders) for surface in self.surfaces}

    def contains(self, other: Term) -> bool:
        """Whether a search that is offered both takes this term only together with `other`."""
        if "groups" in (self.kind, other.kind):
            return False
        if self.kind == "smooth" and other.kind == "product":
            return other.name in self.parts
        return self.kind == other.kind and set(other.parts) < set(self.parts)

    def evaluate(self, table: pd.DataFrame) -> np.ndarray:
        """(galaxies, columns), with NaN where an input is missing."""
        if self.kind != "product":
            slopes = (term.evaluate(table) for term in self.fixed)
            return np.hstack([np.empty((len(table), 0)), *slopes])
        block, *others = (factor.evaluate(table) for factor in self.factors)
        for other in others:
            width = block.shape[1] * other.shape[1]
            block = (block[:, :, None] * other[:, None, :]).reshape(len(table), width)
        return block - self.centres if self.centres else block

    def evaluate_blocks(self, table: pd.DataFrame) -> tuple[Block, ...]:
        """The group of each galaxy, or its values of each surface's basis."""
        if self.kind == "groups":
            index = _group_index(table, self.factors[0].column, self.groups)
            return (Block(self.parts[0], len(self.groups), index=index),)
        if self.kind == "smooth":
            centred = self.evaluate(table)
            return tuple(
                Block(s.name, len(s.orders), AMPLITUDE_SCALE, basis=s.basis(centred))
                for s in self.surfaces
            )
        return ()


def _group_index(table: pd.DataFrame, column: str, known: Sequence[str]) -> np.ndarray:
    """Positions among the known groups; a negative number for each new label, and each blank."""
    index = level_codes(table, column, known)
    if (unknown := index < 0).any():
        codes = categories(table[unknown], column).codes.astype(np.int64)
        codes[codes < 0] = codes.max() + 1 + np.arange((codes < 0).sum())
        index[unknown] = -1 - codes
    return index


def in_design_order(terms: Sequence[Term]) -> list[Term]:
    """Sorted by name, so that no result depends on the order in which predictors are listed."""
    return sorted(terms, key=lambda term: term.name)


def fixed_terms(terms: Sequence[Term]) -> list[Term]:
    """The products that make up the design's columns, each once, in the order listed."""
    return list({part.name: part for term in terms for part in term.fixed}.values())


def design_columns(terms: Sequence[Term]) -> tuple[str, ...]:
    ordered = in_design_order(fixed_terms(terms))
    return ("intercept", *(column for term in ordered for column in term.columns))


def design_blocks(terms: Sequence[Term]) -> dict[str, int]:
    """The name and size of each block of effects, in the design's order."""
    return dict(sorted(block for term in terms for block in term.blocks.items()))


def design_matrix(terms: Sequence[Term], table: pd.DataFrame) -> np.ndarray:
    """The intercept and each term's columns, with NaN where an input is missing."""
    columns = [term.evaluate(table).T for term in in_design_order(fixed_terms(terms))]
    return np.vstack([np.ones((1, len(table))), *columns]).T


def model_rows(terms: Sequence[Term], table: pd.DataFrame) -> Rows:
    """A table's rows as a model sees them, with NaN in `x` where an input is missing.

    A blank group is not a missing input: like a new one, it has a negative index in its block.
    """
    blocks = {block.name: block for term in terms for block in term.evaluate_blocks(table)}
    return Rows(design_matrix(terms, table), blocks=tuple(blocks[name] for name in sorted(blocks)))
