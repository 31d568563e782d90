"""The base of every group of settings: frozen, documented and strict about names."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from kinreg.errors import KinregError, suggest


class Options(BaseModel):
    """Settings whose fields are documented by the docstring under each."""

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


@contextmanager
def explained(subject: str) -> Iterator[None]:
    """Turn pydantic's complaints about `subject` into one KinregError."""
    try:
        yield
    except ValidationError as error:
        problems = "; ".join(_describe(problem) for problem in error.errors())
        raise KinregError(f"{subject}: {problems}") from None


def _describe(problem: Mapping[str, Any]) -> str:
    # Pydantic names a union's branches in the path; users know only the keys.
    path = ".".join(str(part) for part in problem["loc"] if not set(str(part)) & set("[("))
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "missing":
        message = "this setting is required"
    elif problem["type"] != "value_error":
        message += f", not {problem['input']!r:.80}"
    return f"{path}: {message}" if path else message
