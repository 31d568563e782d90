"""Downloads that keep a reply only once it is known to be whole.

Each function replaces `target` in one step, so a failure leaves an earlier copy as it was.
"""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence, Sized
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import pandas as pd

from kinreg.errors import KinregError
from kinreg.progress import progress_bar
from kinreg.tables import atomic_path, read_table

# To connect, and to wait for bytes: SkyServer may think for ten minutes.
_TIMEOUT = (30, 660)
# Stops a TAP service's low default limit from applying; its hard limit still does.
_TAP_ROWS = 10_000_000

Check = Callable[[Path], Sized]
"""Reads a downloaded file, and raises KinregError unless it is the table that was asked for."""


def download(url: str, target: Path, check: Check = read_table) -> Path:
    """Fetch one file over HTTP."""
    import pooch

    with _keeping(url, target, check) as scratch, ExitStack() as stack:
        bar = _PoochBar(stack, target.name)
        downloader = pooch.HTTPDownloader(progressbar=bar, chunk_size=2**16, timeout=_TIMEOUT)
        downloader(url, str(scratch), None)
    return target


def fetch_tap_table(url: str, table: str, target: Path, check: Check = read_table) -> Path:
    """Fetch every row of `table` from the TAP service at `url`, as CSV."""
    import pyvo
    import requests

    with _keeping(url, target, check) as scratch, requests.Session() as session:
        session.request = partial(session.request, timeout=_TIMEOUT)  # type: ignore[method-assign]
        service = pyvo.dal.TAPService(url, session=session)
        try:
            with warnings.catch_warnings(action="ignore", category=pyvo.dal.DALOverflowWarning):
                count = service.run_sync(f"SELECT COUNT(*) AS n FROM {table}").to_table()
                reply = service.run_sync(f"SELECT * FROM {table}", maxrec=_TAP_ROWS)
        except pyvo.dal.DALAccessError as error:
            raise KinregError(f"the service answered: {error!s:.300}") from None
        if reply.query_status.lower() == "overflow":
            raise KinregError(f"the service stopped at its limit of {len(reply):,} rows.")
        _require_all(len(reply), int(count[0][0]) if len(count) else 0)
        reply.to_table().write(scratch, format="ascii.csv", overwrite=True)
    return target


def fetch_skyserver(
    url: str, select: str, parts: Sequence[str], target: Path, check: Check = read_table
) -> Path:
    """Fetch `SELECT select part` for each of `parts` from SkyServer's SqlSearch, as one CSV.

    Each part is a FROM and a WHERE clause, for fewer rows than the service's limit. The service
    does not say when it stops at that limit, so each reply is held against a count.
    """
    with _keeping(url, target, check) as scratch, progress_bar(target.name, len(parts)) as advance:
        replies = []
        for part in parts:
            count = _ask_skyserver(url, "COUNT(*) AS n", part)
            replies.append(_ask_skyserver(url, select, part))
            _require_all(len(replies[-1]), sum(map(int, count["n"])))
            advance(1)
        pd.concat(replies).to_csv(scratch, index=False)
    return target


def _ask_skyserver(url: str, select: str, part: str) -> pd.DataFrame:
    """The reply's cells as text, so that identifiers keep every digit."""
    import requests

    # A reply that is cut inside a row lacks that row's last column.
    query = f"SELECT {select}, 1 AS whole_row {part}"
    reply = requests.get(url, params={"cmd": query, "format": "csv"}, timeout=_TIMEOUT)
    reply.raise_for_status()
    try:
        rows = pd.read_csv(io.BytesIO(reply.content), comment="#", dtype=str)
        whole = (rows.pop("whole_row") == "1").all()
    except (KeyError, ValueError):
        start = " ".join(reply.text[:300].split())
        raise KinregError(f"the reply is not the table that was asked for: {start!r}.") from None
    if not whole:
        raise KinregError("the reply stops in the middle of a row.")
    return rows


def _require_all(received: int, expected: int) -> None:
    if received != expected:
        raise KinregError(f"the reply has {received:,} of {expected:,} rows.")


@contextmanager
def _keeping(url: str, target: Path, check: Check) -> Iterator[Path]:
    """Yield a scratch file, which becomes `target` if it holds rows and passes `check`."""
    with atomic_path(target) as scratch:
        try:
            yield scratch
            if not len(check(scratch)):
                raise KinregError("the table has no rows.")
        except (KinregError, OSError) as error:
            # A query makes the URL in an HTTP error thousands of characters long.
            cause = str(error).partition(" for url")[0].replace(str(scratch), "the reply")
            raise KinregError(
                f"Could not fetch {target.name} from {url}: {cause.rstrip('.')}. The reply was not "
                "kept. Try again later, or download the table by hand and set the survey's path."
            ) from None


class _PoochBar:
    """The part of tqdm's interface that pooch calls, on kinreg's progress bar."""

    def __init__(self, stack: ExitStack, description: str) -> None:
        self.total = 0
        self._open = lambda: stack.enter_context(progress_bar(description, self.total or None))
        self._advance: Callable[[float], None] | None = None

    def update(self, size: int) -> None:
        self._advance = self._advance or self._open()
        self._advance(size)

    def reset(self) -> None: ...

    def close(self) -> None: ...
