"""Finding CmdStan, and the tools that build programs with it."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from kinreg import KinregError

OLDEST = (2, 37)
"""cmdstanpy 2 runs nothing older."""
_HOW_TO_GET = (
    "Install it with `conda install -c conda-forge cmdstan` or `python -m "
    "cmdstanpy.install_cmdstan`, or give its folder as the stan backend's `cmdstan` setting or in "
    "CMDSTAN. The native backend needs none of this."
)


@dataclass(frozen=True)
class CmdStan:
    """One installation."""

    folder: Path
    version: tuple[int, ...]

    @classmethod
    def at(cls, folder: Path) -> "CmdStan":
        """The installation in `folder`. Its version is () if there is none."""
        makefile = folder / "makefile"
        text = makefile.read_text(encoding="utf-8") if makefile.is_file() else ""
        stated = re.search(r"CMDSTAN_VERSION := (\d+)\.(\d+)\.(\d+)", text)
        return cls(folder.resolve(), tuple(map(int, stated.groups())) if stated else ())

    def build_environment(self) -> dict[str, str]:
        """The environment for make, with conda's own tools as if its prefix were activated."""
        environment = dict(os.environ)
        tools = self.folder.parent
        if (tools.parent / "conda-meta").is_dir():
            environment["PATH"] = os.pathsep.join([str(tools), *os.get_exec_path()])
            for compiler in [*tools.glob("*-conda-*-g++"), *tools.glob("*-apple-*-clang++")]:
                environment.setdefault("CXX", compiler.name)
        return environment


def find_cmdstan(folder: Path | None = None) -> CmdStan:
    """The CmdStan in `folder`, else in $CMDSTAN, else the first usable one in the usual places."""
    if named := folder or os.environ.get("CMDSTAN"):
        found = CmdStan.at(Path(named).expanduser())
        if found.version < OLDEST:
            source = "the `cmdstan` setting" if folder else "CMDSTAN"
            raise KinregError(f"{named}, from {source}, holds no {_wanted()}. {_HOW_TO_GET}")
        return found
    downloaded = [CmdStan.at(path) for path in Path.home().glob(".cmdstan/cmdstan-*")]
    prefixes = [sys.prefix, os.environ.get("CONDA_PREFIX"), Path(sys.prefix, "cmdstan")]
    for found in [
        *sorted(downloaded, key=lambda each: each.version, reverse=True),
        *(CmdStan.at(Path(prefix, "bin", "cmdstan")) for prefix in prefixes if prefix),
    ]:
        if found.version >= OLDEST:
            return found
    raise KinregError(f"The stan backend found no {_wanted()}. {_HOW_TO_GET}")


def _wanted() -> str:
    return "CmdStan {}.{} or newer".format(*OLDEST)
