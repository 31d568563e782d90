"""Checks for every kind of plugin."""

import inspect
import pickle

from kinreg.interfaces.plugin import Plugin
from kinreg.testing.requirement import must_work, require


def check_documented(plugin: Plugin) -> None:
    """The class and each setting have a docstring, which `kinreg plugins` shows."""
    require(inspect.cleandoc(type(plugin).__doc__ or ""), "the class has no docstring")
    try:
        inspect.getsource(type(plugin))
    except (OSError, TypeError):
        return  # typed at a prompt, where docstrings under settings leave no trace
    bare = [name for name, field in type(plugin).model_fields.items() if not field.description]
    require(not bare, f"put a docstring under the setting {', '.join(bare)}")


def check_settings_round_trip(plugin: Plugin) -> None:
    """The settings survive JSON, so that a stored study can be repeated."""
    with must_work("the settings cannot be stored and read back"):
        restored = type(plugin)(**plugin.model_dump(mode="json"))
    require(restored.model_dump() == plugin.model_dump(), "the settings change when stored")


def check_reaches_workers(plugin: Plugin) -> None:
    """The plugin can be sent to another process, as searches do."""
    from joblib import wrap_non_picklable_objects

    with must_work("it cannot be pickled"):
        pickle.loads(pickle.dumps(wrap_non_picklable_objects(plugin)))


CHECKS = (check_documented, check_settings_round_trip, check_reaches_workers)
