"""Talking to an archive: patience with passing failures, and its own words for lasting ones."""

import html
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import requests
import urllib3
from requests.adapters import HTTPAdapter

from kinreg.errors import KinregError

T = TypeVar("T")

# To connect, and to wait for bytes: SkyServer may think for ten minutes.
_TIMEOUT_SECONDS = (30, 660)
_LONGEST_QUOTE = 400

RETRY = urllib3.Retry(
    total=4,
    backoff_factor=0.5,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    allowed_methods=None,  # A TAP query is a POST, but changes nothing.
    raise_on_status=False,
    retry_after_max=120,
)
# urllib3 retries until a reply begins. These are raised when one breaks off later.
BROKEN_OFF = (requests.exceptions.ChunkedEncodingError, urllib3.exceptions.ProtocolError)


def open_session() -> requests.Session:
    """A session that retries, times out, and raises KinregError at an HTTP error."""
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=RETRY))
    session.hooks["response"].append(_refuse_error)
    session.request = partial(session.request, timeout=_TIMEOUT_SECONDS)  # type: ignore[method-assign]
    return session


def until_whole(receive: Callable[[], T]) -> T:
    """Call `receive`, and again, on the session's schedule, whenever its reply breaks off."""
    retry = RETRY
    while True:
        try:
            return receive()
        except BROKEN_OFF as error:
            try:
                retry = retry.increment("GET", error=error)
            except urllib3.exceptions.MaxRetryError:
                raise KinregError("the connection kept breaking before the reply ended.") from None
            retry.sleep()


def quote(reply: requests.Response) -> str:
    """What a reply says, in short: SkyServer's JSON message, or else its text without markup."""
    text = reply.text
    with suppress(ValueError, KeyError, TypeError):
        text = str(reply.json()["ErrorMessage"])
    if text.lstrip().startswith("<"):
        text = html.unescape(re.sub(r"(?s)<(style|script).*?</\1>|<[^>]*>", " ", text[:100_000]))
    return repr(" ".join(text.split())[:_LONGEST_QUOTE])


def _refuse_error(reply: requests.Response, **sent: Any) -> None:
    if not reply.ok:
        said = f": {quote(reply)}" if reply.content else ""
        raise KinregError(f"the service answered {reply.status_code} {reply.reason}{said}.")
