"""The fields of Specification as keyword arguments, for editors, type checkers and `help`."""

import inspect
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict, TypeVar

from kinreg.interfaces.family import Family
from kinreg.registry import Choice
from kinreg.regression.specification import Specification

Function = TypeVar("Function", bound=Callable[..., Any])


class ModelKeywords(TypedDict, total=False):
    """For `**options: Unpack[ModelKeywords]`. Specification says what each means."""

    family: Choice[Family] | None
    positive: bool | int | str | None
    classes: Sequence[str | int] | None
    columns: Mapping[str, Any]
    errors: Mapping[str, float | str] | None
    upper_limits: Mapping[str, str] | None
    missing: Literal["drop", "model"]
    auxiliary: Sequence[str] | None
    weights: Any
    repeats: Literal["refuse", "first", "independent"]
    prior_scale: float | Mapping[str, float] | None
    prior_mean: Mapping[str, float]
    prior_width: float
    intercept_mean: float | None
    intercept_scale: float


def with_model_keywords(function: Function) -> Function:
    """Show the keywords in place of `**options`, in the signature and in the docstring.

    The docstring's Parameters section holds the line `**options`, with nothing under it.
    """
    signature = inspect.signature(function)
    own = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
    added, lines = [], []
    for name, annotation in ModelKeywords.__annotations__.items():
        if name not in signature.parameters:
            field = Specification.model_fields[name]
            default = field.get_default(call_default_factory=True)
            kind = inspect.Parameter.KEYWORD_ONLY
            added.append(inspect.Parameter(name, kind, default=default, annotation=annotation))
            lines += [name, textwrap.indent(field.description or "", "    ")]
    vars(function)["__signature__"] = signature.replace(parameters=[*own, *added])
    docstring = inspect.cleandoc(function.__doc__ or "")
    function.__doc__ = docstring.replace("\n**options\n", "\n".join(["", *lines, ""]))
    return function
