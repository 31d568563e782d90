"""Running independent tasks on this machine's cores or on a Dask cluster."""

import itertools
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from kinreg.cores import available_cores, limit_cores, single_blas_thread
from kinreg.errors import KinregError

T = TypeVar("T")
R = TypeVar("R")

_CONNECT_SECONDS = 10

_client: ContextVar[Any] = ContextVar("kinreg_client", default=None)
_one_at_a_time = threading.RLock()


@contextmanager
def on_cluster(client: Any) -> Iterator[None]:
    """Send the tasks of a `with` block to a Dask cluster.

    Parameters
    ----------
    client
        A Dask client, a scheduler's address or a scheduler file. None changes nothing.

    Examples
    --------
    >>> with on_cluster(None):
    ...     pass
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
    if where == "scheduler_file" and not Path(scheduler).is_file():  # Dask would wait for ever
        raise KinregError(f"There is no scheduler file {scheduler!r}. Start the scheduler first.")
    try:
        return Client(**{where: scheduler}, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        raise KinregError(f"Cannot reach the Dask scheduler {scheduler!r}: {error}") from None


def worker_count() -> int:
    """How many tasks can run at once."""
    if not (client := _client.get()):
        return available_cores()
    with _scheduler_alive(client):
        return max(1, sum(client.nthreads().values()))


@contextmanager
def _scheduler_alive(client: Any) -> Iterator[None]:
    """Name the cause of whatever Dask raises when its scheduler has gone."""
    from distributed.comm import CommClosedError

    try:
        yield
    except Exception as error:
        if client.status == "running" and not isinstance(error, CommClosedError | CancelledError):
            raise
        raise KinregError(
            f"The Dask scheduler has gone ({type(error).__name__}). Start it again and rerun: with "
            "a checkpoint, a search resumes where it stopped."
        ) from error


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
    return (_on_threads if thread_safe else _on_processes)(work, items)


def map_in_order(work: Callable[[T], R], items: Sequence[T], *, thread_safe: bool) -> list[R]:
    """All the results of `map_tasks`, in the order of `items`."""
    done = dict(map_tasks(work, items, thread_safe=thread_safe))
    return [done[position] for position in range(len(items))]


def _run(work: Callable[[T], R], position: int, item: T, thread_safe: bool) -> tuple[int, R]:
    # The lock matters only on a Dask worker that was started with several threads.
    with limit_cores(1), nullcontext() if thread_safe else _one_at_a_time:
        return position, work(item)


def _on_threads(work: Callable[[T], R], items: Sequence[T]) -> Iterator[tuple[int, R]]:
    with single_blas_thread():
        pool = ThreadPoolExecutor(available_cores())
        try:
            # No list of the futures is kept, so that a result is freed once it has been used.
            started = (pool.submit(_run, work, n, item, True) for n, item in enumerate(items))
            for future in as_completed(started):
                yield future.result()
        finally:
            pool.shutdown(cancel_futures=True)


def _on_processes(work: Callable[[T], R], items: Sequence[T]) -> Iterator[tuple[int, R]]:
    from joblib import Parallel, delayed, parallel_config

    with parallel_config(backend="loky", inner_max_num_threads=1):
        pool = Parallel(available_cores(), return_as="generator_unordered", batch_size=1)
    results = pool(delayed(_run)(work, *task, False) for task in enumerate(items))
    try:
        yield from itertools.chain(results)  # wrapped, so that only the next lines close it
    except (GeneratorExit, KeyboardInterrupt):
        with warnings.catch_warnings(action="ignore"):  # that Ctrl-C cancelled some tasks
            results.close()
        raise


def _on_dask(
    client: Any, work: Callable[[T], R], items: Sequence[T], thread_safe: bool
) -> Iterator[tuple[int, R]]:
    import distributed
    from distributed.scheduler import KilledWorker

    running = distributed.as_completed(loop=client.loop)
    try:
        with _scheduler_alive(client):
            # Submitted, not scattered: the scheduler can then replace it if its worker dies.
            shared = client.submit(partial(partial, work), pure=False)
            for task in enumerate(items):
                running.add(client.submit(partial(_apply, *task, thread_safe), shared, pure=False))
            for future in running:
                yield future.result()
    except KilledWorker:
        raise KinregError(
            "A task has killed every Dask worker that ran it. Give the workers more memory."
        ) from None
    finally:
        if client.status == "running":
            with suppress(OSError):
                client.cancel(list(running.futures))


def _apply(position: int, item: T, thread_safe: bool, work: Callable[[T], R]) -> tuple[int, R]:
    with single_blas_thread():
        return _run(work, position, item, thread_safe)
