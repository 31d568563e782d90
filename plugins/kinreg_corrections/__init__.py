"""The built-in corrections."""

from collections.abc import Callable

from kinreg import hookimpl


@hookimpl
def register_plugins(register: Callable[[type], object]) -> None:
    """None is a plugin yet."""
