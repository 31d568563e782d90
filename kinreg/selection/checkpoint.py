"""Where a search keeps its results: in memory or in SQLite, which spills to disk and survives."""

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

_CELLS_IN_MEMORY = 2**24  # subsets × galaxies


@dataclass(frozen=True, eq=False)
class Entry:
    """One subset's columns of the search table, and the pointwise values of its scores."""

    subset: Subset
    row: dict[str, Any]
    pointwise: dict[str, np.ndarray]
    """In single precision."""


class Results:
    """The subsets that one search has scored."""

    def __init__(self) -> None:
        self._entries: dict[Subset, Entry] = {}

    def add(self, entries: Iterable[Entry]) -> None:
        self._entries |= {entry.subset: entry for entry in entries}

    def finished(self, subsets: Iterable[Subset]) -> dict[Subset, dict[str, Any]]:
        return {subset: self._entries[subset].row for subset in subsets if subset in self._entries}

    def pointwise(self, subset: Subset, scorer: str) -> np.ndarray | None:
        entry = self._entries.get(subset)
        return entry.pointwise.get(scorer) if entry else None

    def save_progress(self, job: str, state: Any) -> None:
        """Keep what an unfinished job needs to go on, if anything outlives this process."""

    def progress(self, job: str) -> Any:
        return None


class Checkpoint(Results):
    """The same in a database, for the search whose data and settings have the checksum `key`."""

    def __init__(self, database: sqlite3.Connection, key: str) -> None:
        self._database, self._key = database, key
        database.executescript(
            """PRAGMA cache_size = -65536;
            CREATE TABLE IF NOT EXISTS scores (search, subset, row, PRIMARY KEY (search, subset));
            CREATE TABLE IF NOT EXISTS pointwise (
                search, subset, scorer, shares, PRIMARY KEY (search, subset, scorer));
            CREATE TABLE IF NOT EXISTS progress (search, job, state, PRIMARY KEY (search, job));"""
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
        return {s: _parsed(rows[_name(s)]) for s in subsets if rows and _name(s) in rows}

    def pointwise(self, subset: Subset, scorer: str) -> np.ndarray | None:
        query = "SELECT shares FROM pointwise WHERE search = ? AND subset = ? AND scorer = ?"
        found = self._database.execute(query, (self._key, _name(subset), scorer)).fetchone()
        return None if found is None else np.frombuffer(found[0], "<f4")

    def save_progress(self, job: str, state: Any) -> None:
        with self._database as database:
            values = self._key, job, json.dumps(state)
            database.execute("REPLACE INTO progress VALUES (?, ?, ?)", values)

    def progress(self, job: str) -> Any:
        query = "SELECT state FROM progress WHERE search = ? AND job = ?"
        found = self._database.execute(query, (self._key, job)).fetchone()
        return None if found is None else _parsed(found[0])


def _name(subset: Subset) -> str:
    return repr(sorted(subset))


def _parsed(text: Any) -> Any:
    try:
        return json.loads(text)
    except (TypeError, ValueError) as error:
        raise sqlite3.DatabaseError(error) from None


@contextmanager
def open_results(path: Path | str | None, key: str, cells: int) -> Iterator[Results]:
    """In the file `path` or, if there are too many `cells` to hold, in a temporary one."""
    if path is None and cells <= _CELLS_IN_MEMORY:
        yield Results()
        return
    try:
        with closing(
            sqlite3.connect(Path(path).expanduser() if path else "", timeout=60)
        ) as opened:
            yield Checkpoint(opened, key)
    except sqlite3.Error as error:
        if path and type(error) is sqlite3.DatabaseError:
            raise KinregError(
                f"The checkpoint {path} is damaged, or is some other file: {error}. "
                "Delete it to start the search again, or name another."
            ) from None
        place = f"the checkpoint {path}" if path else "the temporary folder"
        raise KinregError(
            f"Cannot keep the search's results in {place}: {error}. "
            "Free some space, or give a checkpoint file in a folder that you can write to."
        ) from None
