"""Progress bars for long work."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec

_showing = threading.Lock()


@contextmanager
def progress_bar(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Show a bar on a terminal or in a notebook with ipywidgets, during a `with` block.

    Inner bars are mute.

    Parameters
    ----------
    description, total
        Its label, and the steps that fill it, if known.

    Yields
    ------
    callable
        Call it with the steps just done.

    Examples
    --------
    >>> with progress_bar("Fitting", 2) as advance:
    ...     advance(2)
    """
    watched = sys.stderr.isatty() or ("ipykernel" in sys.modules and find_spec("ipywidgets"))
    if not (watched and _showing.acquire(blocking=False)):
        yield lambda steps: None
        return
    try:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(escape(description), total=total)
            yield lambda steps: bar.advance(task, steps)
    finally:
        _showing.release()
