"""Drawing in other processes, since matplotlib cannot be shared among threads."""

import gc
import pickle
import signal
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module

from kinreg.drawing.files import Files, render
from kinreg.interfaces.analysis import Plot

_IDLE_SECONDS = 300  # after which a worker ends, as it must if its parent was killed


class Workers:
    """Processes that draw figures in the order sent. One not yet begun can be cancelled."""

    def __init__(self, count: int, preload: str) -> None:
        """Each begins at once to import matplotlib and the module `preload`."""
        # Unlike the standard library's, these do not run the user's script again.
        from joblib.externals.loky import ProcessPoolExecutor

        self._processes = ProcessPoolExecutor(
            count,
            timeout=_IDLE_SECONDS,
            initializer=_start,
            initargs=(preload,),
            env={"OPENBLAS_NUM_THREADS": "1"},
        )
        self._processes.submit(int)  # the first task starts them
        # A process pool takes tasks long before it begins them, so threads hand them over.
        self._threads = ThreadPoolExecutor(count)

    def send(self, plot: Plot, simulated: bool, dpi: int) -> Future[Files | None]:
        """The result is None if it was not drawn, as when a plugin's figure cannot travel."""
        task = b""
        with suppress(Exception):
            task = pickle.dumps((plot, simulated, dpi))
        return self._threads.submit(self._drawn, task)

    def _drawn(self, task: bytes) -> Files | None:
        with suppress(Exception):
            return self._processes.submit(_render, task).result() if task else None
        return None

    def stop(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._processes.shutdown(wait=False)


def _start(preload: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to answer
    gc.set_threshold(50_000)
    for module in (preload, "matplotlib.backends.backend_pdf"):
        import_module(module)
    gc.freeze()  # so that collections, and the one at exit, pass over the libraries


def _render(task: bytes) -> Files:
    return render(*pickle.loads(task))
