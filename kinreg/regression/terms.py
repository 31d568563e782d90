"""Terms: what a model learns of each predictor from its training rows, and reuses on any other."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from kinreg.catalogue import measurements
from kinreg.errors import KinregError
from kinreg.interfaces.rows import Block, Rows
from kinreg.options import Options
from kinreg.regression.factors import Categorical, Factor, Numeric, Spline, categories
from kinreg.regression.formula import FactorRequest

MAX_COLUMNS = 200


class Term(Options):
    """One predictor. Terms of one model share any column or block that has the same name."""

    name: str
    factors: tuple[Factor, ...]
    parts: tuple[str, ...]
    """The factors' names, each of which is a term of its own in a hierarchical model."""
    kind: Literal["product", "groups", "smooth"] = "product"
    """The product of its factors; an intercept for each level of its one factor; or a slope for
    each factor, with a smooth departure from that plane."""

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
    def blocks(self) -> dict[str, int]:
        """The name and size of each of its blocks of effects with a learned scale."""
        match self.kind, self.factors:
            case "groups", (Categorical(levels=levels),):
                return {self.parts[0]: len(levels)}
        return {}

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
        return block

    def evaluate_blocks(self, table: pd.DataFrame) -> tuple[Block, ...]:
        return ()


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


def has_value(request: FactorRequest, table: pd.DataFrame) -> np.ndarray:
    """Which galaxies have what this factor needs."""
    if request.function != "C":
        return ~np.isnan(measurements(table, request.column))
    labels = categories(table, request.column)
    levels = request.arguments.get("levels")
    return labels.notna() if levels is None else labels.isin([str(level) for level in levels])


def learn_term(name: str, requests: Sequence[FactorRequest], table: pd.DataFrame) -> Term:
    """Fix a term's centres, knots and levels from complete training rows."""
    try:
        factors = tuple(_learn_factor(request, table) for request in requests)
    except (TypeError, ValueError) as error:
        raise KinregError(f"The term {name!r} cannot be built: {error}") from None
    return Term(name=name, factors=factors, parts=tuple(request.label for request in requests))


def _learn_factor(request: FactorRequest, table: pd.DataFrame) -> Factor:
    column = request.column
    if request.function == "C":
        present = list(categories(table, column).categories)
        _refuse_constant(column, len(present) == 1, len(table))
        asked = map(str, request.arguments.get("levels", present))
        return Categorical(kind="C", column=column, levels=tuple(filter(present.count, asked)))
    values = measurements(table, column)
    _refuse_constant(column, values.min() == values.max(), len(table))
    if request.function is not None:
        return _learn_spline(request, values)
    if ((values == 0) | (values == 1)).all():
        return Numeric(kind="flag", column=column)
    return Numeric(kind="continuous", column=column, centre=values.mean())


def _learn_spline(request: FactorRequest, values: np.ndarray) -> Spline:
    degree = request.arguments.get("degree", 3)
    knots = request.arguments.get("knots")
    if knots is None:
        without_knots = degree if request.function == "bs" else 1
        df = request.arguments.get("df", max(3, without_knots))
        if not without_knots <= df <= MAX_COLUMNS:
            raise ValueError(f"df must be between {without_knots} and {MAX_COLUMNS}")
        knots = np.quantile(values, np.linspace(0, 1, df - without_knots + 2)[1:-1])
    bounds = values.min(), values.max()
    if (np.diff([bounds[0], *knots, bounds[1]]) <= 0).any():
        raise ValueError(f"its knots must rise strictly between {bounds[0]:g} and {bounds[1]:g}")
    spline = Spline.model_validate(
        {"kind": request.function, "column": request.column}
        | {"knots": tuple(knots), "bounds": bounds, "degree": degree}
    )
    return spline.model_copy(update={"centres": tuple(spline.basis(values).mean(axis=0).tolist())})


def _refuse_constant(column: str, constant: bool, rows: int) -> None:
    if constant:
        raise KinregError(
            f"The predictor {column!r} is constant over all {rows:,} galaxies in the fit, "
            "so it can predict nothing. Remove it from the predictors."
        )
