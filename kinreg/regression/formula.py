"""Reading predictors: column names, or formula terms such as `log_mass:round` and `cr(log_mass)`.

formulaic parses the terms, but nothing in them is ever evaluated as code.
"""

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from kinreg.errors import KinregError
from kinreg.tables import find_column

_ARGUMENTS = {"bs": {"df", "knots", "degree"}, "cr": {"df", "knots"}, "C": {"levels"}}
_SYNTAX = (
    "A predictor is a column name, an interaction a:b or a*b, a spline cr(a, df=3) or "
    "bs(a, df=4, degree=3), or a category C(a). Put an unusual column name in `backticks`."
)


@dataclass(frozen=True)
class FactorRequest:
    """One column and the transform asked of it, before any data has been seen."""

    label: str
    column: str
    function: str | None = None
    arguments: dict[str, Any] = field(default_factory=dict, compare=False)


def parse_predictors(
    predictors: Iterable[str], table: pd.DataFrame
) -> dict[str, tuple[FactorRequest, ...]]:
    """Each term's factors, by the term's name, in the order given."""
    terms: dict[frozenset[object], tuple[FactorRequest, ...]] = {}
    for predictor in predictors:
        if not isinstance(predictor, str):
            raise KinregError(f"The predictor {predictor!r} is not text. {_SYNTAX}")
        is_column = find_column(table, predictor, required=False) is not None
        found: list[tuple[FactorRequest, ...]]
        if is_column or not re.search(r"[:*(`]", predictor):
            found = [(FactorRequest(predictor, predictor),)]
        else:
            found = _parse_formula(predictor)
        for factors in found:
            terms.setdefault(frozenset(_identity(factor, table) for factor in factors), factors)
    return {":".join(factor.label for factor in term): term for term in terms.values()}


def _identity(factor: FactorRequest, table: pd.DataFrame) -> object:
    """The same for two spellings of one column, which must not enter a model twice."""
    if factor.function is not None:
        return factor.label
    return find_column(table, factor.column, required=False) or factor.column.lower()


def _parse_formula(text: str) -> list[tuple[FactorRequest, ...]]:
    from formulaic import SimpleFormula
    from formulaic.errors import FormulaicError
    from formulaic.parser import DefaultFormulaParser

    try:
        terms = DefaultFormulaParser(include_intercept=False, feature_flags=set()).get_terms(text)
        return [tuple(map(_parse_factor, term.factors)) for term in SimpleFormula(terms.root)]
    except (FormulaicError, SyntaxError, ValueError):
        raise KinregError(f"{text!r} is neither a column nor a term. {_SYNTAX}") from None


def _parse_factor(factor: Any) -> FactorRequest:
    if factor.eval_method.value == "lookup":
        return FactorRequest(factor.expr, factor.expr)
    quoted = re.sub("`([^`]*)`", lambda match: repr(match[1]), factor.expr)
    match ast.parse(quoted, mode="eval").body:
        case ast.Call(ast.Name(name), [ast.Name(column) | ast.Constant(str(column))], keywords):
            arguments = {str(key.arg): ast.literal_eval(key.value) for key in keywords}
            if name in _ARGUMENTS and set(arguments) <= _ARGUMENTS[name]:
                return FactorRequest(factor.expr, column, name, arguments)
    raise ValueError(factor.expr)
