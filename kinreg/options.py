"""The base of every group of settings: frozen, documented and strict about names."""

import inspect
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic._internal._model_construction import ModelMetaclass
from pydantic.fields import FieldInfo

from kinreg.errors import KinregError, suggest


class InvalidOptions(KinregError, ValueError):
    """A ValueError too, so that raised inside a validator it is reported with its setting."""


class _OptionsType(ModelMetaclass):
    """What users meet of a class. Pydantic builds nested settings without calling it."""

    def __call__(cls, /, *arguments: Any, **settings: Any) -> Any:
        try:
            return super().__call__(*arguments, **settings)
        except ValidationError as error:
            raise InvalidOptions(f"{cls.__name__}: {_problems(error)}") from None

    def __dir__(cls) -> list[str]:
        """Without pydantic's machinery, which would bury the class's own members in `help`."""
        inherited = {*dir(BaseModel), "model_post_init"}
        return [name for name in super().__dir__() if name[0] != "_" and name not in inherited]


class Options(BaseModel, metaclass=_OptionsType):
    """Settings whose fields are documented by the docstring under each.

    They cannot be changed, and a wrong name or value raises a `KinregError`. A subclass's
    docstring gains a Parameters section that lists them.

    Examples
    --------
    >>> import kinreg
    >>> class Aperture(kinreg.Options):
    ...     radius: float = 1.0
    >>> Aperture(radios=2)
    Traceback (most recent call last):
    kinreg.options.InvalidOptions: Aperture: unknown setting 'radios'. Did you mean 'radius'?
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        populate_by_name=True,
        use_attribute_docstrings=True,
        arbitrary_types_allowed=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        if isinstance(values, Mapping) and cls.model_config.get("extra") == "forbid":
            spelled = [field.alias or name for name, field in cls.model_fields.items()]
            for key in values:
                if key not in spelled and key not in cls.model_fields:
                    raise ValueError(f"unknown setting {key!r}. {suggest(key, spelled)}")
        return values

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        super().__pydantic_init_subclass__(**options)
        if cls.__doc__ and cls.model_fields:
            cls.__doc__ = _with_parameters(inspect.cleandoc(cls.__doc__), cls.model_fields)


def _with_parameters(docstring: str, fields: Mapping[str, FieldInfo]) -> str:
    heading = "\n\nParameters\n----------\n"
    if heading in docstring:
        return docstring
    lines = []
    for name, field in fields.items():
        default = "optional" if field.default_factory else f"default {field.default!r:.60}"
        lines.append(f"{field.alias or name} : {'required' if field.is_required() else default}")
        lines.append(textwrap.indent(field.description or "", "    "))
    start, examples, rest = docstring.partition("\n\nExamples\n")
    return start + heading + "\n".join(filter(None, lines)) + examples + rest


@contextmanager
def explained(subject: str) -> Iterator[None]:
    """Turn pydantic's complaints about `subject` into one KinregError."""
    try:
        yield
    except ValidationError as error:
        raise KinregError(f"{subject}: {_problems(error)}") from None
    except InvalidOptions as error:
        raise KinregError(f"{subject}: {str(error).partition(': ')[2]}") from None


def _problems(error: ValidationError) -> str:
    return "; ".join(_describe(problem) for problem in error.errors())


def _describe(problem: Mapping[str, Any]) -> str:
    # Pydantic names a union's branches in the path; users know only the keys.
    path = ".".join(str(part) for part in problem["loc"] if not set(str(part)) & set("[("))
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "missing":
        message = "this setting is required"
    elif problem["type"] != "value_error":
        message += f", not {problem['input']!r:.80}"
    return f"{path}: {message}" if path else message
