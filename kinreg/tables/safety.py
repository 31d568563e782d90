"""Writing that never damages what is already on disk."""

import os
import secrets
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kinreg.errors import KinregError

if sys.platform != "win32":
    import fcntl

_PARTIAL = f".{'[0-9a-f]' * 8}.partial*"
_DAY = 86_400  # seconds


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A temporary sibling of `path`, with its extension, that replaces it if the block succeeds.

    Missing folders are made. Whatever goes wrong, `path` holds its old content or its new one.
    What a killed process left in the folder is removed.
    """
    target = Path(os.path.realpath(Path(path).expanduser()))  # Write through a link, not over it.
    try:
        if target.exists() and not target.is_file():
            raise KinregError(f"cannot write {path}: it is a folder or a device. Name a file.")
        target.parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned(target.parent)
        with _claimed(target) as temporary:
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)
    except OSError as error:
        raise KinregError(
            f"cannot write {path}: {error.strerror or error}. Any earlier file is untouched. "
            "Choose a folder that you can write to and that has free space."
        ) from error


@contextmanager
def _claimed(target: Path) -> Iterator[Path]:
    """A new hidden file, under a lock that the system lifts if this process dies."""
    while True:
        name = f".{secrets.token_hex(4)}.partial{''.join(target.suffixes[-2:])}"
        temporary = target.with_name(name)
        try:
            with temporary.open("xb") as held:
                if sys.platform == "win32":
                    held.close()  # There, an open file can be neither replaced nor removed.
                else:
                    with suppress(OSError):  # Some file systems have no locks.
                        fcntl.flock(held, fcntl.LOCK_EX)
                if temporary.exists():  # Another writer may have removed it just before the lock.
                    yield temporary
                    return
        finally:
            with suppress(OSError):
                temporary.unlink()


def _remove_abandoned(folder: Path) -> None:
    for path in folder.glob(_PARTIAL):
        with suppress(OSError):
            if sys.platform != "win32":
                with path.open("rb+") as left:
                    fcntl.flock(left, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    path.unlink()
            elif time.time() - path.stat().st_mtime > _DAY:
                path.unlink()


def refuse_overwrite(
    output: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]]
) -> None:
    """Raise if `output` is one of `inputs` under any name, links included."""
    for source in inputs:
        with suppress(OSError):  # What does not exist cannot be overwritten.
            if Path(output).expanduser().samefile(Path(source).expanduser()):
                raise KinregError(
                    f"writing {output} would overwrite the input {source}. Choose another output."
                )
