"""The `kinreg` command. Each command imports what it needs, so that `--help` is instant."""

import logging
import sys

from kinreg.cli.commands import app
from kinreg.errors import KinregError


def main() -> None:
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
