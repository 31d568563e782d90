"""A model's file: a ZIP archive of one JSON document and plain arrays."""

import json
import lzma
import math
import os
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from kinreg.errors import KinregError, suggest
from kinreg.options import explained
from kinreg.regression.trained import Trained
from kinreg.storage.manifest import FORMAT_VERSION, Manifest
from kinreg.storage.migration import migrate
from kinreg.tables import atomic_path

SUFFIX = ".kinreg"
SHIPPED = Path(__file__).parent / "models"

MAX_MANIFEST_BYTES = 2**23
FREE_BYTES, MAX_EXPANSION = 2**26, 4
"""A file's arrays may take this many bytes, and this many times its own size more. Draws barely
compress, so every real model fits, and no small file can fill the memory."""

_MANIFEST, _DRAWS = "model.json", "draws.npy"
_DOUBLE, _SINGLE = np.dtype("<f8"), np.dtype("<f4")
# How zipfile and NumPy object to bytes that are not what they should be.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError),
    *(KeyError, OSError, RuntimeError, TypeError, ValueError),
)


def save_model(model: Trained, path: str | os.PathLike[str]) -> Path:
    """Write the whole file or nothing. The same model always gives the same bytes."""
    with explained("The model cannot be saved"):
        manifest = Manifest.describe(model)
    text, posterior = manifest.model_dump_json(indent=1).encode(), model.posterior
    if len(text) > MAX_MANIFEST_BYTES:
        raise KinregError(
            f"The model cannot be saved: its description is over {MAX_MANIFEST_BYTES >> 20} MB. "
            "Give its groups and categories shorter names."
        )
    arrays = {_DRAWS: np.asarray(posterior.draws, _DOUBLE)}
    for name, member in _parameter_members(manifest).items():
        values = posterior.parameters[name]
        arrays[member] = np.asarray(values, _SINGLE if values.dtype == _SINGLE else _DOUBLE)
    small = sum(array.nbytes for array in arrays.values()) <= FREE_BYTES
    with atomic_path(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr(_entry(_MANIFEST, zipfile.ZIP_DEFLATED), text)
        for name, array in arrays.items():
            entry = _entry(name, zipfile.ZIP_DEFLATED if small else zipfile.ZIP_STORED)
            entry.file_size = array.nbytes  # which tells zipfile whether it needs ZIP64
            with archive.open(entry, "w") as file:
                np.save(file, np.ascontiguousarray(array), allow_pickle=False)
    return Path(path)


def _entry(name: str, compression: int) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(name)  # which has a fixed date
    entry.external_attr, entry.compress_type = 0o644 << 16, compression
    return entry


def _parameter_members(manifest: Manifest) -> dict[str, str]:
    """Numbered, since a parameter's name may hold a user's text."""
    return {name: f"parameter{k}.npy" for k, name in enumerate(sorted(manifest.parameters))}


def shipped_models() -> dict[str, Path]:
    """The models that come with kinreg, by name."""
    return {path.stem: path for path in sorted(SHIPPED.glob(f"*{SUFFIX}"))}


def read_model(source: str | os.PathLike[str]) -> Trained:
    """A saved model, from its file or by the name of a shipped one, such as "sami-dr3"."""
    if not isinstance(source, str | os.PathLike):
        raise KinregError(f"Give a model's file or a shipped model's name, not {source!r:.60}.")
    shipped = shipped_models()
    path = shipped[source] if source in shipped else Path(source).expanduser()
    if not path.is_file():
        raise KinregError(
            f"{source} is neither a model's file nor the name of a shipped model. "
            f"{suggest(path.stem, shipped)}"
        )
    try:
        file = path.open("rb")
    except OSError as error:
        raise KinregError(f"cannot read {source}: {error.strerror}.") from None
    with file:
        if file.read(2) != b"PK":
            raise _foreign(path)
        try:
            with zipfile.ZipFile(file) as archive:
                return _read(archive, path)
        except _DAMAGE as error:
            raise KinregError(
                f"{path} is truncated or damaged ({error}). Copy or save the model again."
            ) from None


def _foreign(path: Path) -> KinregError:
    what = "is not a kinreg model" if path.stat().st_size else "is empty"
    return KinregError(f"{path} {what}. Give a {SUFFIX} file written by `save` or `kinreg run`.")


def _read(archive: zipfile.ZipFile, path: Path) -> Trained:
    manifest = _read_manifest(archive, path)
    members = _parameter_members(manifest)
    expanded = sum(archive.getinfo(name).file_size for name in (_DRAWS, *members.values()))
    if expanded > (limit := FREE_BYTES + MAX_EXPANSION * path.stat().st_size):
        raise KinregError(
            f"{path} would expand to {expanded >> 20:,} MB, and the limit for a file of its size "
            f"is {limit >> 20:,} MB. No real draws compress so well: save the model again."
        )
    draws = _read_array(archive, _DRAWS, manifest.shape, [_DOUBLE])
    parameters = {
        name: _read_array(archive, member, manifest.parameters[name], [_DOUBLE, _SINGLE])
        for name, member in members.items()
    }
    return manifest.model(draws, parameters)


def _read_manifest(archive: zipfile.ZipFile, path: Path) -> Manifest:
    if _MANIFEST not in archive.namelist():
        raise _foreign(path)
    with archive.open(_MANIFEST) as member:
        content = json.loads(member.read(MAX_MANIFEST_BYTES))
    if not isinstance(content, dict) or content.get("format") != "kinreg-model":
        raise _foreign(path)
    if isinstance(version := content.get("version"), int) and version > FORMAT_VERSION:
        raise KinregError(
            f"{path} has format version {version}, from a newer kinreg; this one reads up to "
            f"version {FORMAT_VERSION}. Upgrade kinreg."
        )
    inconsistent = f"{path} is inconsistent, so save the model again"
    try:
        content = migrate(content)
    except KeyError as error:
        raise KinregError(f"{inconsistent}: the key {error.args[0]} is missing") from None
    with explained(inconsistent):
        manifest = Manifest.model_validate(content)
    # A default in place of a lost key would give another model, without a word.
    if lost := next(_lost_keys(manifest.model_dump(), content), None):
        raise KinregError(f"{inconsistent}: the key {lost} is missing")
    return manifest


def _lost_keys(whole: Any, given: Any, path: str = "") -> Iterator[str]:
    if isinstance(whole, dict) and isinstance(given, dict):
        for key, value in whole.items():
            if key in given:
                yield from _lost_keys(value, given[key], f"{path}{key}.")
            else:
                yield f"{path}{key}"
    elif isinstance(whole, list | tuple) and isinstance(given, list):
        for position, pair in enumerate(zip(whole, given, strict=False)):
            yield from _lost_keys(*pair, f"{path}{position}.")


def _read_array(
    archive: zipfile.ZipFile, name: str, shape: tuple[int, ...], types: list[np.dtype]
) -> np.ndarray:
    """Only plain numbers are ever read, and no more of them than the member says it holds."""
    with archive.open(name) as member:
        np.lib.format.read_magic(member)
        found, by_column, dtype = np.lib.format.read_array_header_1_0(member)
        size = archive.getinfo(name).file_size - member.tell()
        if (found, by_column) != (shape, False) or dtype not in types:
            raise ValueError(f"{name} is not a float64 array of shape {shape}")
        if size != math.prod(shape) * dtype.itemsize:
            raise ValueError(f"{name} does not hold {math.prod(shape):,} numbers")
        member.seek(0)
        array = np.lib.format.read_array(member, allow_pickle=False)
    if not np.isfinite(array).all():
        raise ValueError("its draws are not all finite")
    array.flags.writeable = False
    return array
