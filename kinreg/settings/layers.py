"""Settings come in layers: a TOML file, then the environment, then `--set` or Python."""

import difflib
import os
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from kinreg.errors import KinregError

Layer = Mapping[str, Any]

PREFIX = "KINREG_"
_PLUGINS = ("survey", "boundary", "backend", "family")
_NEAR_MISS = 0.7  # difflib's similarity


def read_layer(path: Path) -> Layer:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise KinregError(
            f"Cannot read {path}: {error.strerror}. `kinreg init` writes one."
        ) from None
    except UnicodeDecodeError:
        raise KinregError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise KinregError(
            f"{path} is not valid TOML: {error}. Text needs straight quotes, as in "
            "path = 'my\\folder', and decimals need a point."
        ) from None


def environment_layers(tables: Collection[str]) -> dict[str, Layer]:
    """What each KINREG_* variable sets. A table's own comes before those of its keys."""
    layers = {}
    for variable in sorted(os.environ, key=lambda name: (name.count("__"), name)):
        if not variable.upper().startswith(PREFIX):
            continue
        keys = variable[len(PREFIX) :].lower().split("__")
        if keys[0] in tables:
            layers[variable] = _nested(keys, os.environ[variable].strip())
        else:
            _refuse_near_miss(variable, keys[0], tables)
    return layers


def _refuse_near_miss(variable: str, key: str, tables: Collection[str]) -> None:
    # Other KINREG_* variables exist, so only a near miss of a setting counts as a mistake.
    nested = [f"{t}__{key[len(t) + 1 :]}" for t in tables if key.startswith(f"{t}_")]
    if meant := nested or difflib.get_close_matches(key, tables, n=1, cutoff=_NEAR_MISS):
        raise KinregError(f"{variable} is no setting. Did you mean {PREFIX}{meant[0].upper()}?")


def parse_assignments(assignments: Iterable[str]) -> Layer:
    """Nested settings from `dotted.key=value` strings. A value is TOML, or else plain text."""
    layer: Layer = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals):
            raise KinregError(f"--set takes key=value, such as seed=2, not {assignment!r}.")
        layer = merge(layer, _nested(key.split("."), text))
    return layer


def _nested(keys: list[str], text: str) -> Layer:
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = text
    for key in reversed(keys):
        value = {key: value}
    return value


def merge(*layers: Layer) -> dict[str, Any]:
    """Later layers win, key by key."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            below = merged.get(key)
            if isinstance(value, Mapping) and isinstance(below, str):
                # `backend = "stan"` and `log_mass = "MSTAR"` are short for tables.
                below = {"name" if key in _PLUGINS else "from": below}
            both = isinstance(value, Mapping) and isinstance(below, Mapping)
            merged[key] = merge(below or {}, value) if both else value
    return merged


def leaves(value: Any) -> Iterator[Any]:
    """Every plain value inside nested settings."""
    if isinstance(value, BaseModel):
        value = dict(value)
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from leaves(item)
    else:
        yield value


def anchor_paths(value: Any, folder: Path, typed: Collection[Path] = ()) -> Any:
    """`value` with its paths absolute: from `folder`, or from here for those in `typed`."""
    if isinstance(value, Path):
        return (value.expanduser() if value in typed else folder / value.expanduser()).absolute()
    if isinstance(value, BaseModel):
        given = {name: item for name, item in value if name in value.model_fields_set}
        return value.model_copy(update=anchor_paths(given, folder, typed))
    if isinstance(value, dict):
        return {key: anchor_paths(item, folder, typed) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(anchor_paths(item, folder, typed) for item in value)
    return value
