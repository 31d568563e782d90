"""Containers that cannot be changed, for what a fitted model holds."""

from typing import Annotated, Any, NoReturn, TypeVar

from pydantic import AfterValidator, BaseModel

Value = TypeVar("Value")
Settings = TypeVar("Settings", bound=BaseModel)


class FrozenDict(dict[str, Any]):
    """A dict that refuses changes. Unlike a mapping proxy, it pickles and is valid JSON."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("A fitted model cannot be changed.")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return FrozenDict, (dict(self),)


def frozen(value: Any) -> Any:
    """`value` with every dict and list in it made unchangeable."""
    if isinstance(value, dict):
        return FrozenDict({key: frozen(item) for key, item in value.items()})
    return tuple(map(frozen, value)) if isinstance(value, list | tuple) else value


def frozen_options(options: Settings) -> Settings:
    """Settings with each of their dicts, and those of the settings in them, made unchangeable."""
    dicts = {name: FrozenDict(value) for name, value in options if isinstance(value, dict)}
    nested = {name: frozen_options(own) for name, own in options if isinstance(own, BaseModel)}
    return options.model_copy(update=dicts | nested)


Frozen = Annotated[dict[str, Value], AfterValidator(frozen)]
