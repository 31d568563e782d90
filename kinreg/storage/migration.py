"""From the manifest of an earlier format version to today's."""

from collections.abc import Callable
from typing import Any

Content = dict[str, Any]


def _from_version_1(content: Content) -> Content:
    card = content["card"]
    added = {"family_settings": {}, "population": None, "galaxies": sum(card["counts"])}
    return content | {"card": card | added, "parameters": {}, "parameter_diagnostics": {}}


_STEPS: dict[int, Callable[[Content], Content]] = {1: _from_version_1}


def migrate(content: Content) -> Content:
    """The manifest, taken through each version after its own."""
    while isinstance(version := content["version"], int) and version in _STEPS:
        content = _STEPS[version](content) | {"version": version + 1}
    return content
