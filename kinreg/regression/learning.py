"""Fixing a model's terms from its training rows: centres, knots, levels, contrasts and bases."""

import itertools
import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from kinreg.catalogue import STANDARD, measurements
from kinreg.errors import KinregError
from kinreg.regression.factors import Categorical, Factor, Numeric, Spline
from kinreg.regression.formula import MAX_COLUMNS, FactorRequest, Request, kind_of
from kinreg.regression.levels import categories, level_codes, level_labels
from kinreg.regression.spread import centre
from kinreg.regression.surfaces import MAX_INPUTS, Surface
from kinreg.regression.terms import MAX_GROUPS, Term, design_blocks, design_columns, design_matrix
from kinreg.tables import find_column

MAX_BASIS = 500
"""The most basis functions in all of a model's smooth surfaces."""


def has_value(request: FactorRequest, table: pd.DataFrame) -> np.ndarray:
    """Which galaxies have what this factor needs."""
    if not request.is_label:
        return ~np.isnan(measurements(table, request.column))
    if "levels" in request.arguments:
        return level_codes(table, request.column, level_labels(request.arguments["levels"])) >= 0
    return categories(table, request.column).notna()


def learn_terms(requests: Mapping[str, Request], table: pd.DataFrame) -> tuple[Term, ...]:
    """The terms of one model, from complete training rows, or a quick refusal if it is too big."""
    terms: dict[str, Term] = {}
    # An interaction's coding depends on the simpler terms beside it, so they come first.
    for name in sorted(requests, key=lambda name: (_degree(requests[name]), name)):
        try:
            terms[name] = _learn_term(name, requests[name], terms.values(), table)
        except (TypeError, ValueError) as error:
            raise KinregError(f"The term {name!r} cannot be built: {error}") from None
    learned = tuple(terms[name] for name in requests)
    _refuse_width("The predictors make", len(design_columns(learned)))
    basis = sum(design_blocks([term for term in learned if term.kind == "smooth"]).values())
    if basis > MAX_BASIS:
        raise KinregError(
            f"The smooth surfaces have {basis:,} basis functions, and the limit is {MAX_BASIS}. "
            "Use fewer gp(...) terms."
        )
    return learned


def variation(terms: Sequence[Term], table: pd.DataFrame, x: np.ndarray) -> np.ndarray:
    """The design matrix `x` with every measurement centred, whose spread a prior must follow.

    In `C(env):log_mass` alone, a column's own spread is mostly the distance of masses from zero.
    """

    def centred(term: Term) -> Term:
        factors = [
            _learn_factor(FactorRequest(f.column, f.column), table) if f.kind == "continuous" else f
            for f in term.factors
        ]
        return term.model_copy(update={"factors": factors})

    if not any(term.centres for term in terms):
        return x
    return design_matrix([centred(term) for term in terms], table)


def _degree(request: Request) -> int:
    return 1 if kind_of(request) == "smooth" else len(request)


def _learn_term(
    name: str, request: Request, simpler: Collection[Term], table: pd.DataFrame
) -> Term:
    factors = tuple(_learn_factor(factor, table) for factor in request)
    parts = tuple(factor.label for factor in request)
    if kind_of(request) == "groups":
        return Term(name=name, factors=factors, parts=parts, kind="groups")
    if kind_of(request) == "smooth":
        surfaces = _learn_surfaces(parts, factors, table)
        return Term(name=name, factors=factors, parts=parts, kind="smooth", surfaces=surfaces)
    reduced = _reducible(parts, [fixed for term in simpler for fixed in term.fixed])
    if not reduced and all(factor.kind == "C" for factor in factors):
        raise ValueError(f"its cells add up to the intercept. Write {'*'.join(parts)!r}.")
    coded = tuple(
        factor if part in reduced else _in_full(factor, table)
        for part, factor in zip(parts, factors, strict=True)
    )
    _refuse_width(f"The term {name!r} makes", math.prod(len(factor.suffixes) for factor in coded))
    term = Term(name=name, factors=coded, parts=parts)
    if coded == factors:
        return term
    # Uncentred products can lie far from zero, where they would fight the intercept's prior.
    return term.model_copy(update={"centres": tuple(term.evaluate(table).mean(axis=0).tolist())})


def _reducible(parts: tuple[str, ...], simpler: list[Term]) -> set[str]:
    """The factors of a product that can be centred, or lose a level, without changing the model.

    As in R, that is when the model already holds the product without them.
    """

    def in_model(rest: set[str]) -> bool:
        # A product with further categories spans it too, since their flags add up to one.
        return not rest or any(
            rest <= set(term.parts)
            and all(
                part in rest or factor.kind == "C"
                for part, factor in zip(term.parts, term.factors, strict=True)
            )
            for term in simpler
        )

    reduced: set[str] = set()
    for part in sorted(parts):
        sizes = range(len(reduced) + 1)
        others = (chosen for size in sizes for chosen in itertools.combinations(reduced, size))
        if all(in_model(set(parts) - {part, *chosen}) for chosen in others):
            reduced.add(part)
    return reduced


def _in_full(factor: Factor, table: pd.DataFrame) -> Factor:
    """A factor as R codes it when the rest of its product is not in the model."""
    match factor:
        case Categorical():
            return factor.model_copy(update={"reference": False})
        case Spline():
            return factor.model_copy(update={"centres": (0.0,) * len(factor.centres)})
    is_boolean = pd.api.types.is_bool_dtype(table[find_column(table, factor.column)])
    if is_boolean and factor.column.lower() not in STANDARD:
        raise ValueError(
            f"{factor.column!r} is true or false, which could mean one slope or two. Write "
            f"C({factor.column}) for two, or list the other factor as a predictor too."
        )
    return factor.model_copy(update={"centre": 0.0})


def _learn_factor(request: FactorRequest, table: pd.DataFrame) -> Factor:
    column = request.column
    if request.is_label:
        return Categorical(kind="C", column=column, levels=_learn_levels(request, table))
    values = measurements(table, column)
    _refuse_constant(column, values.min() == values.max(), len(table))
    if request.function in ("bs", "cr"):
        return _learn_spline(request, values)
    if ((values == 0) | (values == 1)).all():
        return Numeric(kind="flag", column=column)
    return Numeric(kind="continuous", column=column, centre=centre(values))


def _learn_levels(request: FactorRequest, table: pd.DataFrame) -> tuple[str, ...]:
    column = request.column
    if "levels" in request.arguments:
        asked = level_labels(request.arguments["levels"])
        levels = tuple(asked[code] for code in np.unique(level_codes(table, column, asked)))
    else:
        levels = tuple(categories(table, column).categories)
    if request.function == "|":
        if len(levels) == 1:
            raise ValueError(
                f"all {len(table):,} galaxies are in one group, {levels[0]!r}, whose effect cannot "
                "be told from the intercept. Remove the term."
            )
        if len(levels) > MAX_GROUPS:
            raise ValueError(f"it has {len(levels):,} groups, and the limit is {MAX_GROUPS:,}.")
        return levels
    _refuse_constant(column, len(levels) == 1, len(table))
    if len(levels) > MAX_COLUMNS or (request.label == column and len(levels) == len(table) > 2):
        raise KinregError(
            f"The category {column!r} has {len(levels):,} levels among {len(table):,} galaxies, "
            f"and the limit is {min(MAX_COLUMNS, len(table) - 1)}. Merge levels, or give them "
            f"group intercepts: (1|{column})."
        )
    return levels


def _learn_spline(request: FactorRequest, values: np.ndarray) -> Spline:
    degree = request.arguments.get("degree", 3)
    knots = request.arguments.get("knots")
    if not (isinstance(degree, int) and 1 <= degree <= 5):
        raise ValueError("degree must be a whole number from 1 to 5")
    if not isinstance(knots, list | tuple | None):
        raise ValueError("knots must be a list of values. For a number of columns, give df")
    if knots is None:
        without_knots = degree if request.function == "bs" else 1
        df = request.arguments.get("df", max(3, without_knots))
        if not (isinstance(df, int) and without_knots <= df <= MAX_COLUMNS):
            raise ValueError(f"df must be a whole number from {without_knots} to {MAX_COLUMNS}")
        knots = np.quantile(values, np.linspace(0, 1, df - without_knots + 2)[1:-1])
    bounds = values.min(), values.max()
    if (np.diff([bounds[0], *knots, bounds[1]]) <= 0).any():
        raise ValueError(f"its knots must rise strictly between {bounds[0]:g} and {bounds[1]:g}")
    width = len(knots) + (degree if request.function == "bs" else 1)
    spline = Spline.model_validate(
        {"kind": request.function, "column": request.column, "centres": (0.0,) * width}
        | {"knots": tuple(knots), "bounds": bounds, "degree": degree}
    )
    return spline.model_copy(update={"centres": tuple(spline.basis(values).mean(axis=0).tolist())})


def _learn_surfaces(
    parts: tuple[str, ...], factors: tuple[Factor, ...], table: pd.DataFrame
) -> tuple[Surface, ...]:
    """A curve for each input and, with several, a surface over them all."""
    if len(parts) > MAX_INPUTS:
        raise ValueError(f"it has {len(parts)} inputs, and the limit is {MAX_INPUTS}.")
    centred = np.hstack([factor.evaluate(table) for factor in factors])
    for part, values in zip(parts, centred.T, strict=True):
        if len(pd.unique(values)) < 3:
            raise ValueError(f"{part!r} has only two values. List it as a predictor of its own.")
    by_name = tuple(sorted(range(len(parts)), key=parts.__getitem__))
    return tuple(
        Surface.learn(f"gp({', '.join(parts[i] for i in inputs)})", inputs, centred)
        for inputs in dict.fromkeys([*((i,) for i in range(len(parts))), by_name])
    )


def _refuse_constant(column: str, constant: bool, rows: int) -> None:
    if constant:
        raise KinregError(
            f"The predictor {column!r} is constant over all {rows:,} galaxies in the fit, "
            "so it can predict nothing. Remove it from the predictors."
        )


def _refuse_width(subject: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise KinregError(
            f"{subject} {columns:,} columns, and the limit is {MAX_COLUMNS}. "
            "Use fewer, or merge the levels of a category."
        )
