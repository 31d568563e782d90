"""How many cores the running code may use, so that nested work never oversubscribes them."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_limit: ContextVar[int | None] = ContextVar("kinreg_cores", default=None)


@cache
def _machine_cores() -> int:
    from joblib import cpu_count  # respects affinity and container quotas, as under Slurm

    return cpu_count()


def available_cores() -> int:
    """The cores that this piece of work may use: 1 inside a task of a search."""
    return _limit.get() or _machine_cores()


@contextmanager
def limit_cores(cores: int | None) -> Iterator[None]:
    """Use this many cores inside the block; None changes nothing."""
    token = _limit.set(cores or _limit.get())
    try:
        yield
    finally:
        _limit.reset(token)


def map_threads(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`work` on each item, in order, on the available cores. For code that releases the GIL."""
    items = list(items)
    if len(items) < 2 or available_cores() == 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(available_cores(), initializer=_limit.set, initargs=(1,)) as pool:
        return list(pool.map(work, items))
