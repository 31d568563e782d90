"""A simulated survey whose slow rotators follow a known model."""

from collections.abc import Callable

from kinreg import hookimpl
from kinreg_simulated.survey import Simulated


@hookimpl
def register_plugins(register: Callable[[type], object]) -> None:
    register(Simulated)
