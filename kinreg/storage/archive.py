"""A model's file: a ZIP archive of one JSON document and one array."""

import io
import json
import lzma
import math
import os
import zipfile
import zlib
from pathlib import Path

import numpy as np

from kinreg.errors import KinregError, suggest
from kinreg.model.model import Model
from kinreg.options import explained
from kinreg.storage.manifest import Manifest
from kinreg.tables import atomic_path

FORMAT_VERSION = 1
SUFFIX = ".kinreg"
SHIPPED = Path(__file__).parent / "models"

_MANIFEST, _DRAWS = "model.json", "draws.npy"
_MAX_MANIFEST_BYTES, _MAX_HEADER_BYTES = 2**24, 2**16
_DTYPE = np.dtype("<f8")
# How zipfile and NumPy object to bytes that are not what they should be.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError),
    *(KeyError, OSError, RuntimeError, ValueError),
)


def save_model(model: Model, path: str | os.PathLike[str]) -> Path:
    """Write the whole file or nothing. The same model always gives the same bytes."""
    with explained("The model cannot be saved"):
        manifest = Manifest.describe(model)
    draws = io.BytesIO()
    np.save(draws, np.ascontiguousarray(model.posterior.draws, _DTYPE), allow_pickle=False)
    members = {_MANIFEST: manifest.model_dump_json(indent=1).encode(), _DRAWS: draws.getvalue()}
    with atomic_path(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, content in members.items():
            member = zipfile.ZipInfo(name)  # which has a fixed date
            member.external_attr = 0o644 << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return Path(path)


def shipped_models() -> dict[str, Path]:
    """The models that come with kinreg, by name."""
    return {path.stem: path for path in sorted(SHIPPED.glob(f"*{SUFFIX}"))}


def load_model(source: str | os.PathLike[str]) -> Model:
    """A saved model, from its file or by the name of a shipped one, such as "sami-dr3"."""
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
                manifest = _read_manifest(archive, path)
                return manifest.model(_read_draws(archive, manifest.shape))
        except _DAMAGE as error:
            raise KinregError(
                f"{path} is truncated or damaged ({error}). Copy or save the model again."
            ) from None


def _foreign(path: Path) -> KinregError:
    what = "is not a kinreg model" if path.stat().st_size else "is empty"
    return KinregError(f"{path} {what}. Give a {SUFFIX} file written by `save` or `kinreg run`.")


def _read_manifest(archive: zipfile.ZipFile, path: Path) -> Manifest:
    if _MANIFEST not in archive.namelist():
        raise _foreign(path)
    with archive.open(_MANIFEST) as member:
        content = json.loads(member.read(_MAX_MANIFEST_BYTES))
    if not isinstance(content, dict) or content.get("format") != "kinreg-model":
        raise _foreign(path)
    if isinstance(version := content["version"], int) and version > FORMAT_VERSION:
        raise KinregError(
            f"{path} has format version {version}, from a newer kinreg; this one reads up to "
            f"version {FORMAT_VERSION}. Upgrade kinreg."
        )
    with explained(f"{path} is inconsistent, so save the model again"):
        return Manifest.model_validate(content)


def _read_draws(archive: zipfile.ZipFile, shape: tuple[int, ...]) -> np.ndarray:
    """Only plain numbers are ever read, and no more of them than the manifest allows."""
    if archive.getinfo(_DRAWS).file_size > math.prod(shape) * _DTYPE.itemsize + _MAX_HEADER_BYTES:
        raise ValueError(f"{_DRAWS} is larger than an array of shape {shape}")
    member = io.BytesIO(archive.read(_DRAWS))
    np.lib.format.read_magic(member)
    if np.lib.format.read_array_header_1_0(member) != (shape, False, _DTYPE):
        raise ValueError(f"{_DRAWS} is not a float64 array of shape {shape}")
    draws = np.frombuffer(member.read(), _DTYPE).reshape(shape)
    if not np.isfinite(draws).all():
        raise ValueError("its draws are not all finite")
    return draws
