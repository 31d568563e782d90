"""A JSON schema of the study file, with which an editor completes and checks it."""

from collections.abc import Mapping
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from kinreg.interfaces.analysis import Analysis
from kinreg.interfaces.plugin import Plugin
from kinreg.options import Options
from kinreg.registry import create, registry
from kinreg.settings.sections import ENTRY_PATTERN
from kinreg.settings.study_file import Settings

Schema = dict[str, Any]

_KIND = "x-plugin-kind"  # marks the places where the installed plugins of a kind belong
_COMMON_VALIDATORS = Options.__pydantic_decorators__.model_validators.keys()
_SHORTHANDS = {"type": ["string", "number", "boolean"]}


class _ForToml(GenerateJsonSchema):
    """A validator that sees a value first may take a shorthand, such as one name for a list."""

    ignored_warning_kinds = {"non-serializable-default", "skipped-choice"}  # noqa: RUF012

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> Schema:
        return {}

    def is_instance_schema(self, schema: Any) -> Schema:
        return {"not": {}}  # no file can hold a Python object

    def function_plain_schema(self, schema: Any) -> Schema:
        validator = schema["function"]["function"]
        return {_KIND: validator.args[0].kind} if getattr(validator, "func", None) is create else {}

    def model_field_schema(self, schema: Any) -> Schema:
        field, inner = super().model_field_schema(schema), schema["schema"]
        inner = inner["schema"] if inner["type"] == "default" else inner
        if inner["type"] != "function-before" or "ref" in inner:
            return field
        default = {"default": field.pop("default")} if "default" in field else {}
        return {"anyOf": [field, _SHORTHANDS], **default}

    def model_schema(self, schema: Any) -> Schema:
        table, model = super().model_schema(schema), schema["cls"]
        table["description"] = table.get("description", "").partition("\n\n")[0]
        own = model.__pydantic_decorators__.model_validators.keys() - _COMMON_VALIDATORS
        modes = {model.__pydantic_decorators__.model_validators[name].info.mode for name in own}
        if "before" in modes and model is not Settings and not issubclass(model, Plugin):
            table["type"] = ["object", "string"]
        return table

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def study_schema() -> Schema:
    """The JSON schema of a study file, with the settings of every installed plugin.

    Returns
    -------
    dict
        In the 2020-12 dialect, ready for `json.dump`.

    Examples
    --------
    >>> "added_value" in study_schema()["properties"]
    True
    """
    plugins = registry().plugins
    models: list[type[Options]] = [Settings, *plugins]
    references, whole = models_json_schema(
        [(model, "validation") for model in models], schema_generator=_ForToml
    )
    definitions = whole["$defs"]
    names = {model: ref["$ref"].rpartition("/")[2] for (model, _), ref in references.items()}
    root = definitions.pop(names[Settings]) | {"additionalProperties": False}
    choices: dict[str, list[Schema]] = {}
    for plugin in plugins:
        reference = references[plugin, "validation"]
        if issubclass(plugin, Analysis):
            several = {"patternProperties": {ENTRY_PATTERN: reference}, "type": "object"}
            root["properties"][plugin.name] = (
                several | {"additionalProperties": False} if plugin.repeats else reference
            )
        else:
            table = definitions[names[plugin]]
            table["properties"] = {"name": {"const": plugin.name}, **table.get("properties", {})}
            table["required"] = ["name", *table.get("required", [])]
            choices.setdefault(plugin.kind, []).extend([{"const": plugin.name}, reference])
    heading = {"$schema": _ForToml.schema_dialect, "title": "A kinreg study"}
    return _with_plugins(root | heading | {"$defs": definitions}, choices)


def _with_plugins(part: Any, choices: Mapping[str, list[Schema]]) -> Any:
    if isinstance(part, list):
        return [_with_plugins(item, choices) for item in part]
    if not isinstance(part, dict):
        return part
    filled = {key: _with_plugins(item, choices) for key, item in part.items()}
    if kind := filled.pop(_KIND, None):
        filled["anyOf"] = choices.get(kind, [])
    return filled
