"""The `kinreg` command. Each command imports what it needs, so that `--help` is instant."""

import atexit
import gc
import logging
import signal
import sys

from kinreg.cli.commands import app
from kinreg.cli.terminal import spell_what_cannot_be_shown
from kinreg.errors import KinregError


def main() -> None:
    spell_what_cannot_be_shown()
    # As an exception, a batch system's request to stop lets half-written files be removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # Collecting among all that the libraries make would add a second to their import and the exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    log = logging.getLogger("kinreg")
    log.addHandler(_Stderr())
    log.setLevel(logging.INFO)
    try:
        app(prog_name="kinreg")
    except KinregError as error:
        sys.exit(f"Error: {error}")


class _Stderr(logging.Handler):
    # Looks stderr up each time, because a progress bar replaces it while it shows.
    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr)
