"""Where a search keeps its results: SQLite, which spills to disk and survives a kill."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kinreg.errors import KinregError
from kinreg.selection.subsets import Subset


@dataclass(frozen=True, eq=False)
class Entry:
    """One subset's columns of the search table, and the pointwise values of its scores."""

    subset: Subset
    row: dict[str, Any]
    pointwise: dict[str, np.ndarray]


class Ledger:
    """The finished subsets of the search whose data and settings have the checksum `key`."""

    def __init__(self, database: sqlite3.Connection, key: str) -> None:
        self._database, self._key = database, key
        database.executescript(
            """PRAGMA cache_size = -65536;
            CREATE TABLE IF NOT EXISTS scores (search, subset, row, PRIMARY KEY (search, subset));
            CREATE TABLE IF NOT EXISTS pointwise (
                search, subset, scorer, shares, PRIMARY KEY (search, subset, scorer));"""
        )

    def add(self, entries: Iterable[Entry]) -> None:
        with self._database as database:
            for entry in entries:
                where = self._key, _name(entry.subset)
                row = json.dumps(entry.row, default=np.generic.item)
                database.execute("REPLACE INTO scores VALUES (?, ?, ?)", (*where, row))
                database.executemany(
                    "REPLACE INTO pointwise VALUES (?, ?, ?, ?)",
                    [(*where, name, v.astype("<f4").data) for name, v in entry.pointwise.items()],
                )

    def finished(self, subsets: Iterable[Subset]) -> dict[Subset, dict[str, Any]]:
        query = "SELECT subset, row FROM scores WHERE search = ?"
        rows = dict(self._database.execute(query, (self._key,)))
        return {s: json.loads(rows[_name(s)]) for s in subsets if rows and _name(s) in rows}

    def pointwise(self, subset: Subset, scorer: str) -> np.ndarray | None:
        query = "SELECT shares FROM pointwise WHERE search = ? AND subset = ? AND scorer = ?"
        found = self._database.execute(query, (self._key, _name(subset), scorer)).fetchone()
        return None if found is None else np.frombuffer(found[0], "<f4")


def _name(subset: Subset) -> str:
    return repr(sorted(subset))


@contextmanager
def open_ledger(path: Path | str | None, key: str) -> Iterator[Ledger]:
    """A ledger in the file `path`, or in a temporary one that vanishes with the process."""
    try:
        with closing(sqlite3.connect(path or "", timeout=60)) as database:
            yield Ledger(database, key)
    except sqlite3.Error as error:
        place = f"the checkpoint {path}" if path else "the temporary folder"
        raise KinregError(
            f"Cannot keep the search's results in {place}: {error}. "
            "Free some space, or give a checkpoint file in a folder that you can write to."
        ) from None
