"""Settings come in layers: a TOML file, then the environment, then `--set` or Python."""

import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from kinreg.errors import KinregError

Layer = Mapping[str, Any]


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


def parse_assignments(assignments: Iterable[str]) -> Layer:
    """Nested settings from `dotted.key=value` strings. A value is TOML, or else plain text."""
    layer: Layer = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals):
            raise KinregError(f"--set takes key=value, such as seed=2, not {assignment!r}.")
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            value = text
        for name in reversed(key.split(".")):
            value = {name: value}
        layer = merge(layer, value)
    return layer


def merge(*layers: Layer) -> dict[str, Any]:
    """Later layers win, key by key."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            below = merged.get(key)
            if isinstance(value, Mapping) and isinstance(below, str):
                # `backend = "stan"` and `log_mass = "MSTAR"` are short for tables.
                below = {"name" if key in ("survey", "boundary", "backend") else "from": below}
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
        given = {name: getattr(value, name) for name in value.model_fields_set}
        return value.model_copy(update=anchor_paths(given, folder, typed))
    if isinstance(value, dict):
        return {key: anchor_paths(item, folder, typed) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(anchor_paths(item, folder, typed) for item in value)
    return value
