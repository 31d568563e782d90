"""Write settings.md from the docstrings under the settings' fields: `make docs`."""

import itertools
from pathlib import Path
from typing import get_args

from pydantic import BaseModel

from kinreg import Settings, Survey
from kinreg.cli.listing import documented_fields, purpose
from kinreg.interfaces.plugin import Plugin
from kinreg.registry import registry

INTRODUCTION = """# Settings

Every setting of a [study](studies.md) and of the built-in plugins. `make docs` writes this page
from the source, and `kinreg plugins NAME` prints the same for any installed plugin.
"""


def nested_models(annotation):
    """The groups of settings inside a field's type, other than plugins."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [] if issubclass(annotation, Plugin) else [annotation]
    return [model for part in get_args(annotation) for model in nested_models(part)]


def sections():
    """Each heading, its model, and the fields that another heading already covers."""
    yield "## A study", Settings, {}
    shown = [Settings]
    for name, field in Settings.model_fields.items():
        for model in nested_models(field.annotation):
            table = f"[{name}.NAME]" if name in ("validation", "prediction") else f"[{name}]"
            yield f"### `{'[[join]]' if name == 'join' else table}`", model, {}
            shown.append(model)
    for kind, plugins in itertools.groupby(registry().plugins, lambda plugin: plugin.kind):
        if kind == "survey":
            yield "## Every survey", Survey, {}
        for plugin in plugins:
            if plugin.__module__.startswith("kinreg"):
                shared = set(documented_fields(Survey)) if kind == "survey" else {}
                yield f"## The `{plugin.name}` {kind}", plugin, shared
                shown.append(plugin)
    for owner in shown:
        for name, field in owner.model_fields.items():
            for model in nested_models(field.annotation):
                if model not in shown:
                    yield f"## Inside `{name}`", model, {}
                    shown.append(model)


def code(default):
    return default if default in ("unset", "required") else f"`{default}`"


def page():
    lines = [INTRODUCTION]
    for heading, model, covered in sections():
        lines += [heading, "", purpose(model), ""]
        rows = [
            f"| `{name}` | {code(default)} | {text} |"
            for name, default, text in documented_fields(model)
            if (name, default, text) not in covered and not default.startswith('{"')
        ]
        if rows:
            lines += ["| setting | default | meaning |", "|---|---|---|", *rows, ""]
    return "\n".join(lines)


if __name__ == "__main__":
    Path(__file__).with_name("settings.md").write_text(page(), encoding="utf-8")
