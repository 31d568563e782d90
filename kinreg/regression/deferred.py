"""Work that is put off until its result is needed, as most of a search's never is."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar, get_args, overload

from pydantic import GetCoreSchemaHandler
from pydantic_core import core_schema

Result = TypeVar("Result")


class Deferred(Generic[Result]):
    """A value, or a function that gives it. Calling this gives the value, and keeps it.

    functools.cached_property holds one lock for all instances in Python 3.11, stalling a search.
    """

    @overload
    def __init__(self, source: Callable[[], Result]) -> None: ...
    @overload
    def __init__(self, source: Result) -> None: ...
    def __init__(self, source: Any) -> None:
        self._source = source

    @property
    def is_done(self) -> bool:
        return not callable(self._source)

    def __call__(self) -> Result:
        source = self._source
        if callable(source):
            self._source = source = source()
        return source

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Deferred) and self() == other()

    def __hash__(self) -> int:
        return hash(self())

    def __repr__(self) -> str:
        return repr(self())

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> Any:
        """As a field, it is read and written as its value is."""
        value = handler.generate_schema(get_args(source)[0])
        return core_schema.no_info_wrap_validator_function(
            lambda given, validate: given if isinstance(given, cls) else cls(validate(given)),
            value,
            serialization=core_schema.plain_serializer_function_ser_schema(
                cls.__call__, return_schema=value
            ),
        )
