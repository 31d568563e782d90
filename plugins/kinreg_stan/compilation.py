"""Compiling the Stan program once, into the user's cache."""

import hashlib
import os
import platform
import shutil
import subprocess
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from kinreg import KinregError, progress_bar
from kinreg.archive import cache_folder
from kinreg_stan.installation import CmdStan

_PROGRAM = "regression"
_SUFFIX = ".exe" if os.name == "nt" else ""


def executable(cmdstan: CmdStan, program: Path | None = None) -> Path:
    """kinreg's program, or another, compiled. One process builds it while any others wait."""
    from filelock import FileLock

    source = (program or files("kinreg_stan") / "programs" / f"{_PROGRAM}.stan").read_bytes()
    # The program links to libraries in CmdStan's folder, and clusters share homes among machines.
    build = repr((str(cmdstan.folder), cmdstan.version, platform.machine())).encode()
    folder = cache_folder("stan") / hashlib.sha256(source + build).hexdigest()[:16]
    target = folder / f"{_PROGRAM}{_SUFFIX}"
    if target.is_file():
        return target
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            if not target.is_file():
                _compile(source, cmdstan, target)
    except OSError as error:
        raise KinregError(
            f"Cannot put the compiled Stan program in {folder}: {error}. Set KINREG_CACHE_DIR to "
            "a folder that you can write to."
        ) from error
    return target


def _compile(source: bytes, cmdstan: CmdStan, target: Path) -> None:
    # cmdstanpy's own compiler call takes its folder and tools only from this process's environment.
    environment = cmdstan.build_environment()
    make = shutil.which(environment.get("MAKE", "make"), path=environment.get("PATH"))
    if make is None:
        raise KinregError("The stan backend needs GNU make and a C++ compiler. Install both.")
    # Not in the cache itself: make cannot build in a path with spaces.
    with TemporaryDirectory(prefix="kinreg-") as scratch, progress_bar("Compiling Stan", None):
        built = Path(scratch, target.name)
        built.with_suffix(".stan").write_bytes(source)
        result = subprocess.run(
            [make, built.as_posix()],
            cwd=cmdstan.folder,
            env=environment,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if result.returncode:
            raise KinregError(
                f"The CmdStan in {cmdstan.folder} could not compile. Check that a C++ compiler is "
                f"installed, or reinstall CmdStan. make said:\n{result.stderr[-1500:].strip()}"
            )
        # A killed copy must never be taken for the program.
        Path(shutil.copy(built, target.with_suffix(".partial"))).replace(target)
