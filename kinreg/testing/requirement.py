"""How a check fails."""

from collections.abc import Iterator
from contextlib import contextmanager


class ConformanceError(AssertionError):
    """A plugin breaks a promise of its interface."""


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise ConformanceError(complaint)


@contextmanager
def must_work(complaint: str) -> Iterator[None]:
    """Put `complaint` in front of whatever the block raises."""
    try:
        yield
    except Exception as error:
        reason = error if isinstance(error, ConformanceError) else repr(error)
        raise ConformanceError(f"{complaint}: {reason}") from error
