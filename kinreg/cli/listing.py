"""Describing plugins and settings, from the docstrings under their fields."""

import inspect
import itertools
import json
import textwrap
from collections.abc import Iterator

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from kinreg.errors import KinregError, suggest
from kinreg.registry import Registry


def documented_fields(model: type[BaseModel]) -> Iterator[tuple[str, str, str]]:
    """Each setting's name, default and description."""
    for name, field in model.model_fields.items():
        default = "required"
        if not field.is_required():
            value = field.get_default(call_default_factory=True)
            plain = to_jsonable_python(value, fallback=repr)
            default = "unset" if value is None else json.dumps(plain, ensure_ascii=False)
        yield field.alias or name, default, " ".join((field.description or "").split())


def purpose(model: type) -> str:
    return " ".join(inspect.cleandoc(model.__doc__ or "").partition("\n\n")[0].split())


def _indented(text: str, depth: int) -> str:
    return textwrap.fill(text, 100, initial_indent=" " * depth, subsequent_indent=" " * depth)


def list_plugins(registry: Registry) -> str:
    lines = []
    for kind, plugins in itertools.groupby(registry.plugins, lambda plugin: plugin.kind):
        lines.append(kind)
        for plugin in plugins:
            lines.append(f"  {plugin.name:<16}{_indented(purpose(plugin), 18).lstrip()}")
            if names := [name for name, _, _ in documented_fields(plugin)]:
                lines.append(_indented(f"settings: {', '.join(names)}", 18))
    if registry.failures:
        lines += ["failed", *(f"  {name:<16}{why}" for name, why in registry.failures.items())]
    return "\n".join([*lines, "", "`kinreg plugins NAME` explains one plugin's settings."])


def describe_plugin(registry: Registry, name: str) -> str:
    lines = [registry.failures[name]] if name in registry.failures else []
    for plugin in (plugin for plugin in registry.plugins if plugin.name == name):
        lines.append(_indented(f"{plugin.kind} {name}: {purpose(plugin)}", 0))
        for setting, default, description in documented_fields(plugin):
            lines += [f"  {setting} ({default})", _indented(description, 6)]
    if not lines:
        known = (plugin.name for plugin in registry.plugins)
        raise KinregError(f"There is no plugin {name!r}. {suggest(name, known)}")
    return "\n".join(lines)
