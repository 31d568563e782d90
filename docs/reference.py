"""Write settings.md from the docstrings under the settings' fields: `make docs`."""

import itertools
from pathlib import Path
from typing import get_args

from pydantic import BaseModel

from kinreg import Settings, Survey
from kinreg.cli.listing import documented_fields, purpose
from kinreg.interfaces.plugin import Plugin
from kinreg.registry import registry
from kinreg.settings.study_file import installed_analyses

INTRODUCTION = """# Settings

Every setting of a [study](studies.md) and of the installed plugins. `make docs` writes this page
from the source, and `kinreg plugins NAME` prints the same for any plugin.
"""


def nested_models(annotation):
    """The groups of settings inside a field's type, other than plugins."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [] if issubclass(annotation, Plugin) else [annotation]
    return [model for part in get_args(annotation) for model in nested_models(part)]


def sections():
    """Each heading, its model, and its rows of name, default and meaning."""
    yield "## A study", Settings, documented_fields(Settings)
    shown = [Settings]
    for name, field in Settings.model_fields.items():
        for model in nested_models(field.annotation):
            table = {"join": "[[join]]", "training": "[training.NAME]"}.get(name, f"[{name}]")
            yield f"### `{table}`", model, documented_fields(model)
            shown.append(model)
    for name, analysis in installed_analyses().items():
        table = f"[{name}.NAME]" if analysis.repeats else f"[{name}]"
        yield f"### `{table}`", analysis, analysis_fields(analysis)
        shown.append(analysis)
    for kind, plugins in itertools.groupby(registry().plugins, lambda plugin: plugin.kind):
        shared = set(documented_fields(Survey)) if kind == "survey" else set()
        if shared:
            yield "## Every survey", Survey, documented_fields(Survey)
        for plugin in (plugin for plugin in plugins if plugin not in shown):
            rows = (row for row in documented_fields(plugin) if row not in shared)
            yield f"## The `{plugin.name}` {kind}", plugin, rows
            shown.append(plugin)
    for owner in shown:
        for name, field in owner.model_fields.items():
            for model in nested_models(field.annotation):
                if model not in shown:
                    yield f"## Inside `{name}`", model, documented_fields(model)
                    shown.append(model)


def analysis_fields(analysis):
    """Whether it runs when the study file does not mention it comes first."""
    if analysis.default:
        yield "enabled", "true", "Every study runs it, unless this is false."
    else:
        yield "enabled", "false", "It runs only if its table is given, which makes this true."
    yield from (row for row in documented_fields(analysis) if row[0] != "enabled")


def code(default):
    return default if default in ("unset", "required") else f"`{default}`"


def page():
    lines = [INTRODUCTION]
    for heading, model, fields in sections():
        lines += [heading, "", purpose(model), ""]
        rows = [
            f"| `{name}` | {code(default)} | {text.replace('|', '&#124;')} |"
            for name, default, text in fields
            if not default.startswith('{"')
        ]
        if rows:
            lines += ["| setting | default | meaning |", "|---|---|---|", *rows, ""]
    return "\n".join(lines)


if __name__ == "__main__":
    Path(__file__).with_name("settings.md").write_text(page(), encoding="utf-8")
