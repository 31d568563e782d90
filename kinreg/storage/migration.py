"""From the manifest of an earlier format version to today's.

Each step writes out the keys that the next version added, with the values that mean what the
earlier one meant. It never leans on a default, which a later release is free to change.
"""

from collections.abc import Callable
from typing import Any

Content = dict[str, Any]


def _from_version_1(content: Content) -> Content:
    card = content["card"]
    added = {
        "family_settings": {},
        "population": None,
        "galaxies": sum(card["counts"]),
        "labels": card["labels"] | {"support": [None, None]},
        "terms": [_term_from_version_1(term) for term in card["terms"]],
        "conventions": card["conventions"]
        | {"derived": {}, "missing": {}, "real": [], "own_flags": [], "zero_points": {}},
    }
    return content | {"card": card | added, "parameters": {}, "parameter_diagnostics": {}}


def _term_from_version_1(term: Content) -> Content:
    factors = [
        factor | {"reference": True} if factor["kind"] == "C" else factor
        for factor in term["factors"]
    ]
    return term | {"factors": factors, "kind": "product", "centres": [], "surfaces": []}


_STEPS: dict[int, Callable[[Content], Content]] = {1: _from_version_1}


def migrate(content: Content) -> Content:
    """The manifest, taken through each version after its own."""
    while isinstance(version := content["version"], int) and version in _STEPS:
        content = _STEPS[version](content) | {"version": version + 1}
    return content
