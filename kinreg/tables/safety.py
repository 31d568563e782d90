"""Writing that never damages what is already on disk."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kinreg.errors import KinregError


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A temporary sibling of `path`, with its extension, that replaces it if the block succeeds.

    Missing folders are made. Whatever goes wrong, `path` holds its old content or its new one.
    """
    target = Path(os.path.realpath(Path(path).expanduser()))  # Write through a link, not over it.
    temporary = target.with_name(f".{secrets.token_hex(4)}.partial{''.join(target.suffixes[-2:])}")
    try:
        if target.exists() and not target.is_file():
            raise KinregError(f"cannot write {path}: it is a folder or a device. Name a file.")
        target.parent.mkdir(parents=True, exist_ok=True)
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
    finally:
        with suppress(OSError):
            temporary.unlink()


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
