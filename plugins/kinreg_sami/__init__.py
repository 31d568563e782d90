"""The SAMI Galaxy Survey's third data release."""

from collections.abc import Callable

from kinreg import hookimpl
from kinreg_sami.survey import Sami


@hookimpl
def register_plugins(register: Callable[[type], object]) -> None:
    register(Sami)
