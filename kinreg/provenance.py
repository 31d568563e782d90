"""What is needed to repeat a result: software versions and input checksums."""

import hashlib
import platform
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

_PACKAGES = (
    *("kinreg", "numpy", "scipy", "numba", "pandas", "formulaic"),
    *("statsmodels", "cmdstanpy", "pymc", "nutpie"),
)


@cache
def versions() -> dict[str, str]:
    """The installed versions of Python and of the packages that can move a number."""
    found = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found


def checksums(paths: Iterable[Path]) -> dict[str, str]:
    """Each file's SHA-256, by its path."""
    found = {}
    for path in dict.fromkeys(paths):
        with path.open("rb") as file:
            found[str(path)] = hashlib.file_digest(file, "sha256").hexdigest()
    return found
