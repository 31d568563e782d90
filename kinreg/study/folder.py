"""A folder of results that no run, however it ends, can damage."""

import filecmp
import itertools
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from kinreg.errors import KinregError
from kinreg.tables import refuse_overwrite

INDEX = "results.json"
"""Lists a run's files. It is put in place last, so that it marks the run as complete."""
_SYNCED_AT_ONCE = 16  # files, which then share their wait for the disk


class ResultsFolder:
    """One run at a time holds it. Files that a run changes are first copied to earlier/N."""

    def __init__(self, path: Path, inputs: Iterable[Path]) -> None:
        self.path, self._inputs = path.expanduser().absolute(), list(inputs)
        self._work = self.path / ".kinreg"
        self.checkpoint = self._work / "checkpoint.sqlite"

    def __enter__(self) -> Self:
        refuse_overwrite(self.path / "settings.toml", self._inputs)  # now, not after a long run
        self._lock = FileLock(self._work / "lock", timeout=0)
        with self._explained():
            self._work.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        return self

    def __exit__(self, *error: object) -> None:
        self._lock.release()

    @contextmanager
    def staged(self, inputs: Iterable[Path]) -> Iterator[Path]:
        """An empty folder whose files become the results, only if the block succeeds."""
        with self._explained(), self._scratch("new") as stage:
            yield stage
            new = sorted(files_in(stage), key=lambda name: name == INDEX)
            inputs = [*self._inputs, *inputs]
            for name in new:
                refuse_overwrite(self.path / name, inputs)
            with ThreadPoolExecutor(_SYNCED_AT_ONCE) as threads:
                list(threads.map(_sync, (stage / name for name in new)))
            old = [name for name in {*self._listed(), *new} if (self.path / name).is_file()]
            # An identical rerun replaces nothing that would be missed.
            if set(old) != set(new) or any(filecmp.cmpfiles(stage, self.path, new, False)[1:]):
                self._keep_earlier(old)
            else:
                old = []
            read = {path.resolve() for path in inputs}
            for name in sorted(old, key=lambda name: name != INDEX):
                if (self.path / name).resolve() not in read:
                    (self.path / name).unlink()
            for name in new:
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                (stage / name).replace(self.path / name)
            self.checkpoint.unlink(missing_ok=True)

    def _listed(self) -> list[str]:
        """The last run's files. The index could come from anywhere, so none may lie outside."""
        with suppress(OSError, ValueError, LookupError, TypeError):
            names = json.loads((self.path / INDEX).read_bytes())["files"]
            root = self.path.resolve()
            return [name for name in names if (root / name).resolve().is_relative_to(root)]
        return []

    def _keep_earlier(self, names: list[str]) -> None:
        if not names:
            return
        with self._scratch("old") as copy:
            for name in names:
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(self.path / name, copy / name)
            places = (self.path / "earlier" / str(number) for number in itertools.count(1))
            place = next(place for place in places if not place.exists())
            place.parent.mkdir(exist_ok=True)
            copy.rename(place)

    @contextmanager
    def _scratch(self, name: str) -> Iterator[Path]:
        folder = self._work / name
        shutil.rmtree(folder, ignore_errors=True)  # what a killed run left
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Timeout:
            raise KinregError(
                f"Another run is writing to {self.path}. Wait for it, or choose another folder."
            ) from None
        except OSError as error:
            raise KinregError(
                f"Cannot write to {self.path}: {error.strerror or error}. Earlier results are "
                "kept. Choose a folder that you can write to and that has free space."
            ) from error


def _sync(path: Path) -> None:
    with path.open("rb+") as written:
        os.fsync(written.fileno())


def files_in(folder: Path) -> list[str]:
    found = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in found)
