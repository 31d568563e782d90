"""The `stan` backend: CmdStan, as in the paper."""

from collections.abc import Callable

from kinreg import hookimpl
from kinreg_stan.backend import Stan


@hookimpl
def register_plugins(register: Callable[[type], object]) -> None:
    register(Stan)
