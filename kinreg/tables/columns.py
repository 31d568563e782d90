"""Finding a column by the name that a user typed."""

from collections.abc import Hashable
from functools import lru_cache

import pandas as pd

from kinreg.errors import KinregError, suggest
from kinreg.tables.headings import split_unit

MARK = "kinreg_conventions"
"""The column in which a table's rows carry their conventions."""
_LABELS = 1 << 15  # remembered, since a wide table is asked for many columns


def find_column(table: pd.DataFrame, name: Hashable, *, required: bool = True) -> Hashable | None:
    """The label of column `name`: the exact match, else the only one in another letter case.

    Failing that, "re" finds "Re [kpc]" and "log_mass" finds "Log Mass". Several matches are an
    error.

    Parameters
    ----------
    table : pandas.DataFrame
    name : str
    required : bool
        Whether no match is an error too.

    Returns
    -------
    str or None

    Examples
    --------
    >>> find_column(pd.DataFrame(columns=["Re [kpc]"]), "re")
    'Re [kpc]'
    """
    labels, wanted = table.columns.tolist(), _folded(name)
    found = [label for label in labels if label == name]
    found = found or [label for label in labels if _folded(label) == wanted]
    found = found or [label for label in labels if _bare(label) == wanted]
    if len(found) > 1:
        raise KinregError(
            f"{origin(table)} has {len(found)} columns that {name!r} could mean: "
            f"{', '.join(map(repr, found))}. Rename or remove all but one, or give names=."
        )
    if not found and required:
        raise KinregError(f"{origin(table)} has no column {name!r}. {suggest(name, labels)}")
    return found[0] if found else None


def is_mark(label: Hashable) -> bool:
    """Whether a column holds conventions. A merge gives it a suffix, and FITS tools capitals."""
    return str(label).lower().startswith(MARK)


def origin(table: pd.DataFrame) -> str:
    """What a message calls the table: its file, if known."""
    return str(table.attrs.get("source", "the table"))


@lru_cache(_LABELS, typed=True)
def _folded(name: Hashable) -> str:
    return str(name).strip().casefold()


@lru_cache(_LABELS, typed=True)
def _bare(label: Hashable) -> str:
    return _folded(split_unit(str(label))[0]).replace(" ", "_")
