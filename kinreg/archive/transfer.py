"""Downloads that keep a reply only once it is known to be whole.

Each function replaces `target` in one step, so a failure leaves an earlier copy as it was.
"""

import hashlib
import io
import shutil
import warnings
from collections.abc import Callable, Iterator, Sequence, Sized
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import requests
import urllib3

from kinreg.archive.connection import open_session, quote, until_whole
from kinreg.errors import KinregError
from kinreg.progress import progress_bar
from kinreg.tables import atomic_path, read_table

# Stops a TAP service's low default limit from applying; its hard limit still does.
_TAP_ROWS = 10_000_000
_CHUNK_BYTES = 2**16
_FAILURES = (KinregError, OSError, urllib3.exceptions.HTTPError)

Check = Callable[[Path], Sized]
"""Reads a downloaded file, and raises KinregError unless it is the table that was asked for."""


def download(url: str, target: Path, check: Check = read_table) -> Path:
    """Fetch one file over HTTP.

    Parameters
    ----------
    url
        The file's address.
    target
        Where to keep it.
    check
        Reads the download, and raises KinregError unless it is the right table.

    Returns
    -------
    Path
        `target`.
    """

    def receive() -> None:
        with session.get(url, stream=True) as reply, scratch.open("wb") as file:
            size = int(reply.headers.get("Content-Length", 0)) or None
            with progress_bar(target.name, size) as advance:
                for chunk in reply.iter_content(_CHUNK_BYTES):
                    advance(file.write(chunk))

    with _keeping(url, target, check) as scratch, open_session() as session:
        until_whole(receive)
    return target


def fetch_tap_table(url: str, table: str, target: Path, check: Check = read_table) -> Path:
    """Fetch every row of a table from a TAP service, as CSV.

    Parameters
    ----------
    url
        The service's base address.
    table
        The table's name, with its schema.
    target, check
        As for `download`.

    Returns
    -------
    Path
        `target`.
    """
    with _keeping(url, target, check) as scratch, open_session() as session:
        ask = partial(_ask_tap, session, url)
        count = until_whole(partial(ask, f"SELECT COUNT(*) AS n FROM {table}")).to_table()
        reply = until_whole(partial(ask, f"SELECT * FROM {table}"))
        if reply.query_status.lower() == "overflow":
            raise KinregError(f"the service stopped at its limit of {len(reply):,} rows.")
        _require_all(len(reply), int(count[0][0]) if len(count) else 0)
        reply.to_table().write(scratch, format="ascii.csv", overwrite=True)
    return target


def fetch_skyserver(
    url: str, select: str, parts: Sequence[str], target: Path, check: Check = read_table
) -> Path:
    """Fetch a query in parts from SkyServer's SqlSearch, as one CSV.

    Parts wait in a hidden folder beside `target`, so that after a failure only the rest is fetched.

    Parameters
    ----------
    url
        The service's address.
    select
        The columns to select.
    parts
        FROM and WHERE clauses, each for fewer rows than the service's limit. The service does not
        say when it stops at that limit, so each reply is held against a count.
    target, check
        As for `download`.

    Returns
    -------
    Path
        `target`.
    """
    waiting = target.with_name(f".{target.name}.parts")
    replies = []
    try:
        with (
            _keeping(url, target, check) as scratch,
            open_session() as session,
            progress_bar(target.name, len(parts)) as advance,
        ):
            for part in parts:
                replies.append(_fetch_part(session, url, select, part, waiting))
                advance(1)
            pd.concat(replies).to_csv(scratch, index=False)
    finally:
        if len(replies) == len(parts) or not any(map(len, replies)):
            shutil.rmtree(waiting, ignore_errors=True)
    return target


def _fetch_part(
    session: requests.Session, url: str, select: str, part: str, folder: Path
) -> pd.DataFrame:
    digest = hashlib.sha256(f"{url} {select} {part}".encode()).hexdigest()
    if not (kept := folder / f"{digest[:16]}.csv").exists():
        count = _ask_skyserver(session, url, "COUNT(*) AS n", part)
        rows = _ask_skyserver(session, url, select, part)
        _require_all(len(rows), sum(map(int, count["n"])))
        with atomic_path(kept) as scratch:
            rows.to_csv(scratch, index=False)
    return pd.read_csv(kept, dtype=str)


def _ask_tap(session: requests.Session, url: str, query: str) -> Any:
    from pyvo import dal

    try:
        with warnings.catch_warnings(action="ignore", category=dal.DALOverflowWarning):
            return dal.TAPService(url, session=session).run_sync(query, maxrec=_TAP_ROWS)
    except dal.DALAccessError as error:
        # pyvo files every failure to connect or to read under "not a VOTable".
        if isinstance(cause := getattr(error, "cause", None), _FAILURES):
            raise cause from None
        raise KinregError(f"the service answered: {error!s:.300}") from None


def _ask_skyserver(session: requests.Session, url: str, select: str, part: str) -> pd.DataFrame:
    """The reply's cells as text, so that identifiers keep every digit."""
    # A reply that is cut inside a row lacks that row's last column.
    query = f"SELECT {select}, 1 AS whole_row {part}"
    reply = until_whole(partial(session.get, url, params={"cmd": query, "format": "csv"}))
    try:
        rows = pd.read_csv(io.BytesIO(reply.content), comment="#", dtype=str)
        whole = (rows.pop("whole_row") == "1").all()
    except (KeyError, ValueError):
        raise KinregError(f"the reply is not the table asked for: {quote(reply)}.") from None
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
        except _FAILURES as error:
            # Before the cause, urllib3 quotes the query, which is thousands of characters long.
            cause = str(error).rpartition("(Caused by ")[2].replace(str(scratch), "the reply")
            raise KinregError(
                f"Could not fetch {target.name} from {url}: {cause.rstrip('.')}. What was fetched "
                "before it is kept. Try again later, or download the table by hand and set the "
                "survey's path."
            ) from None
