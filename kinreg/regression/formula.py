"""Reading predictors: column names, or terms in R's notation such as `a*b` and `(1|host)`.

A term means what it means in R, or is refused. Nothing in one is ever evaluated as code.
"""

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import pandas as pd

from kinreg.errors import KinregError
from kinreg.regression.levels import holds_labels
from kinreg.tables import find_column

MAX_COLUMNS = 200
Kind = Literal["product", "groups", "smooth"]

_KINDS: dict[str | None, Kind] = {"|": "groups", "gp": "smooth"}
_ARGUMENTS = {"bs": {"df", "knots", "degree"}, "cr": {"df", "knots"}, "C": {"levels"}, "gp": set()}
_TOKEN = re.compile(r"""`[^`]+`|'[^']*'|"[^"]*"|(?<![\w.])[^\W\d][\w.]*(\s*[(=])?|\*\*|\^|:""")
_LONGEST = 10_000  # characters of one formula
_SYNTAX = (
    "A predictor is a column name, an interaction a:b or a*b, a spline cr(a, df=3) or "
    "bs(a, df=4, degree=3), a category C(a), group intercepts (1|a), or a smooth surface "
    "gp(a, b). Put an unusual column name in `backticks`."
)
_ARITHMETIC = (
    "A term does no arithmetic, and every model has an intercept. For a power, a difference or a "
    "ratio, derive a column that holds it; for a curve, use cr(a) or gp(a)."
)


@dataclass(frozen=True)
class FactorRequest:
    """One column and the transform asked of it, before any data has been seen."""

    label: str
    column: str
    function: str | None = None
    """None, "bs", "cr", "C" (also for a column of words), "gp" (an input of one) or "|"."""
    arguments: dict[str, Any] = field(default_factory=dict, compare=False)

    @property
    def is_label(self) -> bool:
        """Whether the column is read as labels, not as numbers."""
        return self.function in ("C", "|")


Request = tuple[FactorRequest, ...]


def parse_predictors(predictors: Iterable[str], table: pd.DataFrame) -> dict[str, Request]:
    """Each term's factors, by the term's name, in the order given."""
    terms: dict[frozenset[object], Request] = {}
    spelled: dict[object, FactorRequest] = {}

    def first_spelling(factor: FactorRequest) -> FactorRequest:
        """A column or transform that is written in two ways must not enter a model twice."""
        if factor.function is None and holds_labels(table, factor.column):
            factor = replace(factor, function="C")
        column = find_column(table, factor.column, required=False) or factor.column.lower()
        # A smooth's slope is the plain column, and shares its name.
        function = None if factor.function == "gp" else factor.function
        identity = column, function, repr(sorted(factor.arguments.items()))
        return replace(spelled.setdefault(identity, factor), function=factor.function)

    for predictor in predictors:
        if not isinstance(predictor, str):
            raise KinregError(f"The predictor {predictor!r} is not text. {_SYNTAX}")
        found: list[Request] = [(FactorRequest(predictor, predictor),)]
        if _is_formula(predictor, table):
            found = _Formula(predictor).terms()
        for factors in (tuple(map(first_spelling, term)) for term in found):
            if len(set(factors)) < len(factors):
                raise KinregError(f"{predictor!r} has one column twice in a term. {_ARITHMETIC}")
            terms.setdefault(frozenset(factors), factors)
    return {_name(term): term for term in terms.values()}


def kind_of(term: Request) -> Kind:
    """Whether these factors multiply, name groups, or are a smooth surface's inputs."""
    return _KINDS.get(term[0].function, "product")


def _name(term: Request) -> str:
    labels = [factor.label for factor in term]
    if kind_of(term) == "smooth":
        return f"gp({', '.join(map(_quoted, labels))})"
    return f"(1|{_quoted(labels[0])})" if kind_of(term) == "groups" else ":".join(labels)


def _quoted(column: str) -> str:
    return column if re.fullmatch(r"[^\W\d][\w.]*", column) else f"`{column}`"


def _is_formula(text: str, table: pd.DataFrame) -> bool:
    def is_column(name: str) -> bool:
        return find_column(table, name, required=False) is not None

    if is_column(text):
        return False
    pieces = [piece.strip() for piece in re.split("[-+/]", text)]
    joined = len(pieces) > 1 and any(map(is_column, pieces))
    return joined or bool(re.search(r"[:*(`|^~]", text))


class _Formula:
    """One predictor's text, rewritten so that Python's parser gives it R's precedence."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._names: dict[str, str] = {}

    def terms(self) -> list[Request]:
        if len(self._text) > _LONGEST:
            raise KinregError(f"A predictor is over {_LONGEST:,} characters. List its terms apart.")
        try:
            tree = ast.parse(_TOKEN.sub(self._rewrite, self._text).strip(), mode="eval")
            return sorted(self._expand(tree.body), key=len)
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            raise self._refusal(_SYNTAX) from None

    def _rewrite(self, token: re.Match[str]) -> str:
        text = token[0]
        if text in ("**", "^"):
            raise self._refusal(_ARITHMETIC)
        if text == ":":
            return "**"
        if token[1] or text[0] in "'\"" or text in ("True", "False"):
            return text
        # Any name will do for a column, even `class`, which Python keeps for itself.
        placeholder = f"column{len(self._names)}"
        self._names[placeholder] = text
        return f" {placeholder} "

    def _expand(self, node: ast.expr) -> list[Request]:
        match node:
            case ast.Name(name):
                column = self._names[name].strip("`")
                return [(FactorRequest(column, column),)]
            case ast.BinOp(left, ast.Add(), right):
                return self._expand(left) + self._expand(right)
            case ast.BinOp(left, ast.Pow() | ast.Mult() as operator, right):
                first, second = self._expand(left), self._expand(right)
                products = self._products(first, second)
                return products if isinstance(operator, ast.Pow) else first + second + products
            case ast.BinOp(ast.Constant(1), ast.BitOr(), ast.Name(name)):
                column = self._names[name].strip("`")
                return [(FactorRequest(column, column, "|"),)]
            case ast.BinOp(_, ast.BitOr(), _):
                raise self._refusal(
                    "Groups take only an intercept and one column, as in (1|host). For nested "
                    "groups, give each inner group its own label, and write (1|outer), (1|inner)."
                )
            case ast.Call(ast.Name(function), inputs, keywords) if function in _ARGUMENTS:
                return [self._call(function, inputs, keywords)]
            case ast.BinOp() | ast.UnaryOp() | ast.Constant(int() | float()):
                raise self._refusal(_ARITHMETIC)
        raise ValueError(node)

    def _products(self, first: list[Request], second: list[Request]) -> list[Request]:
        if any(kind_of(term) != "product" for term in first + second):
            raise self._refusal("Groups and smooth surfaces cannot be part of an interaction.")
        if len(first) * len(second) > MAX_COLUMNS:
            raise KinregError(
                f"{self._text!r:.200} makes more columns than the limit, which is {MAX_COLUMNS}. "
                "List only the interactions that you need, as a:b."
            )
        return [left + right for left in first for right in second]

    def _call(self, function: str, inputs: list[ast.expr], keywords: list[ast.keyword]) -> Request:
        written = [self._column(node) for node in inputs]
        columns = [name.strip("`") for name in written]
        arguments = {str(key.arg): ast.literal_eval(key.value) for key in keywords}
        if not columns or not set(arguments) <= _ARGUMENTS[function]:
            raise ValueError(function)
        if function == "gp":
            return tuple(FactorRequest(column, column, "gp") for column in columns)
        (column,) = columns
        if not isinstance(arguments.get("levels", ()), list | tuple):
            raise self._refusal("levels must be a list of the column's values, reference first.")
        settings = "".join(f", {key}={value!r}" for key, value in arguments.items())
        return (FactorRequest(f"{function}({written[0]}{settings})", column, function, arguments),)

    def _column(self, node: ast.expr) -> str:
        match node:
            case ast.Name(name):
                return self._names[name]
            case ast.Constant(str(name)):
                return _quoted(name)
        raise ValueError(node)

    def _refusal(self, reason: str) -> KinregError:
        return KinregError(f"{self._text!r:.200} is neither a column nor a term. {reason}")
