"""How many cores the running code may use, so that nested work never oversubscribes them."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_limit: ContextVar[int | None] = ContextVar("kinreg_cores", default=None)


@cache
def _machine_cores() -> int:
    from joblib import cpu_count  # respects affinity and container quotas, as under Slurm

    return cpu_count()


def available_cores() -> int:
    """The cores that this piece of work may use.

    Returns
    -------
    int
        1 inside a task of a search.

    Examples
    --------
    >>> available_cores() >= 1
    True
    """
    return _limit.get() or _machine_cores()


@contextmanager
def limit_cores(cores: int | None) -> Iterator[None]:
    """Use so many cores inside a `with` block.

    Parameters
    ----------
    cores
        None changes nothing.

    Examples
    --------
    >>> with limit_cores(1):
    ...     available_cores()
    1
    """
    token = _limit.set(cores or _limit.get())
    try:
        yield
    finally:
        _limit.reset(token)


def map_threads(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Do some work on each item, on the available cores. For code that releases the GIL.

    Parameters
    ----------
    work
        A function of one item.
    items
        Any iterable.

    Returns
    -------
    list
        The results, in order.

    Examples
    --------
    >>> map_threads(abs, [-1, 2])
    [1, 2]
    """
    items = list(items)
    if len(items) < 2 or available_cores() == 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(available_cores(), initializer=_limit.set, initargs=(1,)) as pool:
        return list(pool.map(work, items))


class _SingleBlasThread:
    """The limit is the whole process's: the first to come sets it, and the last to go lifts it."""

    def __init__(self) -> None:
        self._lock, self._holders, self._limits = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._holders:
                self._limits.enter_context(_thread_pools(len(sys.modules)).limit(limits=1))
            self._holders += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._limits.close()


_single_blas_thread = _SingleBlasThread()


def single_blas_thread() -> _SingleBlasThread:
    """Hold BLAS to one thread inside a `with` block, so that no result depends on the cores.

    Blocks may overlap, in any threads.

    Examples
    --------
    >>> with single_blas_thread():
    ...     pass
    """
    return _single_blas_thread


@lru_cache(maxsize=1)
def _thread_pools(imported_modules: int) -> Any:
    """Finding them is slow, and only an import can load another."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
