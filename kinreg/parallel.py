"""Running independent tasks on this machine's cores or on a Dask cluster."""

import itertools
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

from kinreg.cores import available_cores, limit_cores
from kinreg.errors import KinregError

T = TypeVar("T")
R = TypeVar("R")

_client: ContextVar[Any] = ContextVar("kinreg_client", default=None)
_one_at_a_time = threading.RLock()


@contextmanager
def on_cluster(client: Any) -> Iterator[None]:
    """Send the block's tasks to a Dask client, scheduler address or scheduler file.

    None changes nothing.
    """
    with ExitStack() as stack:
        if isinstance(client, str):
            client = stack.enter_context(_connect(client))
        stack.callback(_client.reset, _client.set(client or _client.get()))
        yield


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise KinregError("A scheduler needs Dask: install kinreg's [dask] extra.") from None
    where = "scheduler_file" if scheduler.endswith(".json") else "address"
    try:
        return Client(**{where: scheduler}, set_as_default=False)
    except (OSError, ValueError) as error:
        raise KinregError(f"Cannot reach the Dask scheduler {scheduler!r}: {error}") from None


def worker_count() -> int:
    """How many tasks can run at once."""
    client = _client.get()
    return max(1, sum(client.nthreads().values())) if client else available_cores()


def map_tasks(
    work: Callable[[T], R], items: Sequence[T], *, thread_safe: bool
) -> Iterator[tuple[int, R]]:
    """Yield (position, work(item)) as tasks finish. Each task gets one core.

    Data that the tasks share belongs in `work`, as a functools.partial: a cluster gets it once.
    """
    if client := _client.get():
        return _on_dask(client, work, items, thread_safe)
    if len(items) < 2 or available_cores() == 1:
        return enumerate(map(work, items))
    return _on_pool(work, items, thread_safe)


def map_in_order(work: Callable[[T], R], items: Sequence[T], *, thread_safe: bool) -> list[R]:
    """All the results of `map_tasks`, in the order of `items`."""
    done = dict(map_tasks(work, items, thread_safe=thread_safe))
    return [done[position] for position in range(len(items))]


def _run(work: Callable[[T], R], position: int, item: T, thread_safe: bool) -> tuple[int, R]:
    # The lock matters only on a Dask worker that was started with several threads.
    with limit_cores(1), nullcontext() if thread_safe else _one_at_a_time:
        return position, work(item)


def _on_pool(
    work: Callable[[T], R], items: Sequence[T], thread_safe: bool
) -> Iterator[tuple[int, R]]:
    from joblib import Parallel, delayed, parallel_config
    from threadpoolctl import threadpool_limits

    backend = {"backend": "loky", "inner_max_num_threads": 1}
    with parallel_config(**{"backend": "threading"} if thread_safe else backend):
        pool = Parallel(available_cores(), return_as="generator_unordered", batch_size=1)
    with threadpool_limits(1):
        results = pool(delayed(_run)(work, *task, thread_safe) for task in enumerate(items))
        try:
            yield from itertools.chain(results)  # wrapped, so that only the next lines close it
        finally:
            with warnings.catch_warnings(action="ignore"):  # that Ctrl-C cancelled some tasks
                results.close()


def _on_dask(
    client: Any, work: Callable[[T], R], items: Sequence[T], thread_safe: bool
) -> Iterator[tuple[int, R]]:
    from distributed import as_completed

    # Submitted, not scattered: the scheduler can then replace it if its worker dies.
    shared = client.submit(partial(partial, work), pure=False)
    running = as_completed(loop=client.loop)
    for position, item in enumerate(items):
        running.add(client.submit(partial(_apply, position, item, thread_safe), shared, pure=False))
    try:
        for future in running:
            yield future.result()
    finally:
        client.cancel(list(running.futures))


def _apply(position: int, item: T, thread_safe: bool, work: Callable[[T], R]) -> tuple[int, R]:
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)  # for good: a worker's other threads are running tasks too
    return _run(work, position, item, thread_safe)
