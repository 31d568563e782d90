"""The error that users can cause, and the wording that helps them mend it."""

import difflib
from collections.abc import Iterable

_MOST_LISTED = 30


class KinregError(Exception):
    """Bad input or settings. The message names the cause and the remedy.

    Examples
    --------
    >>> import kinreg
    >>> try:
    ...     kinreg.load_survey("sam")
    ... except KinregError as error:
    ...     print(error)
    There is no survey 'sam'. Did you mean 'sami'?...
    """


def suggest(name: object, choices: Iterable[object]) -> str:
    """A sentence with the choices nearest to `name`, or all of them if none is near.

    Parameters
    ----------
    name, choices
        What was given, and what would have been right.

    Returns
    -------
    str

    Examples
    --------
    >>> suggest("log_mas", ["log_mass", "round"])
    "Did you mean 'log_mass'?"
    """
    by_lower = {str(choice).lower(): str(choice) for choice in choices}
    if nearest := difflib.get_close_matches(str(name).lower(), by_lower, n=3):
        return f"Did you mean {' or '.join(repr(by_lower[match]) for match in nearest)}?"
    listed = list(by_lower.values())
    more = f" and {len(listed) - _MOST_LISTED} more" if len(listed) > _MOST_LISTED else ""
    return f"Choose from: {', '.join(listed[:_MOST_LISTED]) or 'none'}{more}."
