"""What is needed to repeat a result: software versions, and checksums of inputs and code."""

import hashlib
import inspect
import platform
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, entry_points, version
from pathlib import Path
from types import CellType, CodeType

_PACKAGES = (
    *("kinreg", "numpy", "scipy", "numba", "pandas", "formulaic"),
    *("statsmodels", "cmdstanpy", "pymc", "nutpie"),
)
_SOURCES = {".py", ".stan", ".so", ".pyd"}
_CONSTANTS = (bool, int, float, complex, str, bytes)


@cache
def versions() -> dict[str, str]:
    """The installed versions of Python, the packages that can move a number, and all plugins."""
    found = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    plugins = (entry_point.dist for entry_point in entry_points(group="kinreg"))
    by_name = {package.name: package.version for package in set(plugins) if package}
    return found | dict(sorted(by_name.items()))


def checksums(paths: Iterable[Path]) -> dict[str, str]:
    """Each file's SHA-256, by its path."""
    found = {}
    for path in dict.fromkeys(paths):
        with path.open("rb") as file:
            found[str(path)] = hashlib.file_digest(file, "sha256").hexdigest()
    return found


def fingerprint(*plugins: object) -> str:
    """A checksum of these plugins that changes with their settings, an upgrade or an edit.

    It reads their packages' files, so it takes some milliseconds.
    """
    facts: list[object] = [versions()]
    modules = set()
    for plugin in plugins:
        classes = [base for base in type(plugin).__mro__ if hasattr(base, "kind")]
        modules |= {base.__module__ for base in classes}
        # The loaded code too: a notebook has no file, and a file can change after its import.
        loaded = [fact for base in classes for fact in _definition(base, base.__module__, set())]
        facts += [type(plugin).__module__, repr(plugin), loaded]
    files = sorted({path for module in modules for path in _source_files(module)})
    facts.append(list(checksums(files).values()))
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def _source_files(module: str) -> list[Path]:
    """Those of the outermost package around `module`. A script counts by its classes alone."""
    parts = module.split(".")
    for depth in range(1, len(parts) + 1):
        file = getattr(sys.modules.get(".".join(parts[:depth])), "__file__", None)
        if file and module != "__main__":
            path = Path(file)
            found = path.parent.rglob("*") if path.stem == "__init__" else [path]
            return [each for each in found if each.suffix in _SOURCES and each.is_file()]
    return []


def _definition(thing: object, module: str, seen: set[int]) -> Iterator[object]:
    """The bytecode and constants of `thing`, and of all that it uses from its own `module`."""
    thing = getattr(thing, "fget", None) or getattr(thing, "__wrapped__", thing)
    parts: Iterable[object] = ()
    if isinstance(thing, _CONSTANTS):
        yield thing
    elif isinstance(thing, tuple):
        parts = thing
    elif isinstance(thing, frozenset):  # whose order differs among processes
        yield sorted(repr(member) for member in thing if isinstance(member, _CONSTANTS))
    elif isinstance(thing, CodeType):
        yield thing.co_code, thing.co_names
        parts = thing.co_consts
    elif id(thing) not in seen and getattr(thing, "__module__", None) == module:
        seen.add(id(thing))
        if inspect.isclass(thing):
            members = sorted(vars(thing).items())
            parts = [m for name, m in members if callable(m) or not name.startswith("__")]
        elif inspect.isfunction(thing):
            used = [thing.__globals__.get(name) for name in _names(thing.__code__)]
            cells = (cell for cell in thing.__closure__ or () if cell != CellType())
            enclosed = [cell.cell_contents for cell in cells]
            keywords = (thing.__kwdefaults__ or {}).values()
            parts = (thing.__code__, thing.__defaults__, *keywords, *enclosed, *used)
    for part in parts:
        yield from _definition(part, module, seen)


def _names(code: CodeType) -> list[str]:
    inner = [name for part in code.co_consts if isinstance(part, CodeType) for name in _names(part)]
    return [*code.co_names, *inner]
