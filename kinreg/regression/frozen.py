"""Containers that cannot be changed, for what a fitted model holds."""

from typing import Annotated, Any, NoReturn, TypeVar

from pydantic import AfterValidator

Value = TypeVar("Value")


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


Frozen = Annotated[dict[str, Value], AfterValidator(frozen)]
