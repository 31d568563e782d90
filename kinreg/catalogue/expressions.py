"""Arithmetic and comparisons on a table's columns, by simpleeval, which runs no code.

A truth value is 1, 0 or NaN for unknown, so that a blank never counts as false.
"""

import ast
import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial, reduce
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from simpleeval import InvalidExpression, SimpleEval

from kinreg.catalogue.keys import identifier_keys
from kinreg.catalogue.values import measurements
from kinreg.errors import KinregError
from kinreg.tables import find_column

MAX_LENGTH = 2000
MAX_OPERATIONS = 200

_FUNCTIONS: dict[str, np.ufunc] = {
    name: getattr(np, name)
    for name in ("log10", "log", "exp", "sqrt", "abs", "minimum", "maximum", "isnan")
}
_ARITHMETIC: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_ORDER = {ast.Lt: np.less, ast.LtE: np.less_equal, ast.Gt: np.greater, ast.GtE: np.greater_equal}
_ALLOWED = (
    *(ast.Expression, ast.Load, ast.Name, ast.Constant, ast.Call, ast.List, ast.Tuple),
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.And, ast.Or, ast.Not),
    *(ast.Compare, ast.Eq, ast.NotEq, ast.In, ast.NotIn, *_ARITHMETIC, *_ORDER),
)
# Quoted text, a name in backticks, or an operator that means what it does in DataFrame.query.
_TOKEN = re.compile(r"""("[^"]*"|'[^']*')|`([^`]+)`|(&&?|\|\|?|~)""")
_WORDS = {"&": " and ", "|": " or ", "~": " not "}
_GRAMMAR = (
    "Use columns, numbers, quoted text, + - * / ** %, comparisons such as == and <, in [...], "
    f"and, or, not, and the functions {', '.join(_FUNCTIONS)}. An odd name goes in `backticks`."
)


def evaluate(expression: str, table: pd.DataFrame) -> np.ndarray:
    """An expression's value for each row, NaN where it is unknown or not finite."""
    try:
        with np.errstate(all="ignore"):
            value = _Evaluator(table).eval(expression, _parse(expression).body)
            values = np.broadcast_to(_number(value), len(table))
    except (KinregError, InvalidExpression) as error:
        raise KinregError(f"In the expression {expression!r:.200}: {error}") from None
    return np.where(np.isfinite(values), values, np.nan)


def columns_in(expression: str) -> tuple[str, ...]:
    """The names of the columns that an expression reads."""
    nodes = list(ast.walk(_parse(expression)))
    functions = [node.func for node in nodes if isinstance(node, ast.Call)]
    names = (node.id for node in nodes if isinstance(node, ast.Name) and node not in functions)
    return tuple(dict.fromkeys(names))


def is_truth(values: np.ndarray) -> bool:
    return bool(np.all((values == 0) | (values == 1) | np.isnan(values)))


def _parse(expression: str) -> ast.Expression:
    if not isinstance(expression, str) or len(expression) > MAX_LENGTH:
        raise KinregError(f"An expression must be text of at most {MAX_LENGTH:,} characters.")
    quoted: dict[str, str] = {}

    def respell(token: re.Match[str]) -> str:
        if token[2]:
            quoted[stand_in := f"_quoted_{len(quoted)}"] = token[2]
            return stand_in
        return token[1] or _WORDS[token[3][0]]

    try:
        tree = ast.parse(_TOKEN.sub(respell, expression).replace("\n", " ").strip(), mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise KinregError(f"{expression!r:.200} is not an expression. {_GRAMMAR}") from None
    nodes = list(ast.walk(tree))
    if sum(isinstance(n, ast.operator | ast.unaryop | ast.Call) for n in nodes) > MAX_OPERATIONS:
        raise KinregError(f"An expression may have at most {MAX_OPERATIONS} operations.")
    for node in nodes:
        if not _is_allowed(node):
            what = ast.unparse(node) or "one of its operators"
            raise KinregError(
                f"{expression!r:.200} cannot be used: {what:.60} is not allowed. {_GRAMMAR}"
            )
    for node in nodes:
        if isinstance(node, ast.Name):
            node.id = quoted.get(node.id, node.id)
    return tree


def _is_allowed(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        function = _FUNCTIONS.get(node.func.id) if isinstance(node.func, ast.Name) else None
        return function is not None and len(node.args) == function.nin
    if isinstance(node, ast.Constant):
        return isinstance(node.value, int | float | str)
    return isinstance(node, _ALLOWED)


@dataclass(frozen=True)
class _Column:
    """A column that is yet to be taken as numbers or as text."""

    table: pd.DataFrame
    label: Hashable


class _Evaluator(SimpleEval):
    """simpleeval on whole columns, where its own `and`, `or` and comparisons take single values."""

    def __init__(self, table: pd.DataFrame) -> None:
        operators = {node: partial(_on_numbers, ufunc) for node, ufunc in _ARITHMETIC.items()}
        functions = {name: partial(_on_numbers, ufunc) for name, ufunc in _FUNCTIONS.items()}
        super().__init__(
            operators | {ast.Not: lambda value: 1 - _truth(value)},
            functions | {"isnan": _is_blank},
            lambda node: _Column(table, find_column(table, node.id)),
        )
        self.nodes |= dict.fromkeys((ast.List, ast.Tuple), self._eval_list)

    def _eval_list(self, node: ast.List) -> list[Any]:
        return [self._eval(item) for item in node.elts]

    def _eval_boolop(self, node: ast.BoolOp) -> np.ndarray:
        truths = [_truth(self._eval(value)) for value in node.values]
        return reduce(_both if isinstance(node.op, ast.And) else _either, truths)

    def _eval_compare(self, node: ast.Compare) -> np.ndarray:
        pairs = pairwise(map(self._eval, [node.left, *node.comparators]))
        return reduce(
            _both, (_compare(op, *pair) for op, pair in zip(node.ops, pairs, strict=True))
        )


def _number(value: Any) -> np.ndarray:
    if isinstance(value, _Column):
        return measurements(value.table, value.label)
    if isinstance(value, str | list):
        raise KinregError(
            f"{'a list' if isinstance(value, list) else repr(value)} is not a number."
        )
    # Through text, since a whole number may be too large for a float. Floats cannot run away.
    return np.asarray(str(int(value)) if isinstance(value, int) else value, dtype=float)


def _on_numbers(function: Callable[..., Any], *values: Any) -> np.ndarray:
    numbers = [_number(value) for value in values]
    result = function(*numbers)
    known = reduce(np.logical_and, map(np.isfinite, [result, *numbers]))
    return np.where(known, result, np.nan)


def _truth(value: Any) -> np.ndarray:
    if not is_truth(values := _number(value)):
        raise KinregError("and, or and not take comparisons or 0/1 flags, not other numbers.")
    return values


def _both(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.where((left == 0) | (right == 0), 0, left * right)


def _either(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return 1 - _both(1 - left, 1 - right)


def _compare(operator: ast.cmpop, left: Any, right: Any) -> np.ndarray:
    if type(operator) in _ORDER:
        return _on_numbers(_ORDER[type(operator)], left, right)
    if isinstance(operator, ast.In | ast.NotIn) != isinstance(right, list):
        raise KinregError("a list goes after in, as in host in [1, 2], and nowhere else.")
    choices = right if isinstance(right, list) else [right]
    equal = reduce(_either, (_equal(left, choice) for choice in choices), np.zeros(()))
    return 1 - equal if isinstance(operator, ast.NotEq | ast.NotIn) else equal


def _equal(left: Any, right: Any) -> np.ndarray:
    if not (_is_text(left) or _is_text(right)):
        equal = _on_numbers(np.equal, left, right)
        column, other = (left, right) if isinstance(left, _Column) else (right, left)
        if isinstance(column, _Column) and not isinstance(other, _Column):
            return np.where(_holds(column.table[column.label], _number(other)), 1, equal)
        return equal
    sides = [_text(value) for value in (left, right)]
    ours, theirs = (keys.to_numpy(object, na_value="") for keys in identifier_keys(*sides))
    return np.where((ours == "") | (theirs == ""), np.nan, ours == theirs)


def _holds(column: pd.Series, number: np.ndarray) -> np.ndarray:
    """Where a column is written as `number`: a fill value too, or 0.1 in single precision."""
    if column.dtype.kind not in "iuf" or number.ndim:
        return np.zeros((), dtype=bool)
    return (column == number.item()).to_numpy(bool, na_value=False)


def _is_text(value: Any) -> bool:
    if not isinstance(value, _Column):
        return isinstance(value, str) or (isinstance(value, int) and abs(value) > 2**53)
    try:
        return str(value.label).lower() == "id" or bool((np.abs(_number(value)) > 2**53).any())
    except KinregError:
        return True


def _text(value: Any) -> pd.Series:
    if isinstance(value, list):
        raise KinregError("a list goes after in, as in host in [1, 2], and nowhere else.")
    if isinstance(value, _Column):
        return value.table[value.label]
    return pd.Series(np.atleast_1d(value) if isinstance(value, np.ndarray) else [value])


def _is_blank(value: Any) -> np.ndarray:
    blank = identifier_keys(_text(value))[0].isna() if _is_text(value) else np.isnan(_number(value))
    return np.asarray(blank, dtype=float)
