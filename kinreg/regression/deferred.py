"""Work that is put off until its result is needed, as most of a search's never is."""

from collections.abc import Callable
from typing import Generic, TypeVar

Result = TypeVar("Result")


class Deferred(Generic[Result]):
    """A value, or a function that gives it. Calling this computes it at most once a thread.

    functools.cached_property holds one lock for all instances in Python 3.11, stalling a search.
    """

    def __init__(self, source: Result | Callable[[], Result]) -> None:
        self._source = source

    @property
    def is_done(self) -> bool:
        return not callable(self._source)

    def __call__(self) -> Result:
        source = self._source
        if callable(source):
            self._source = source = source()
        return source
