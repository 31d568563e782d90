"""An example of kinreg plugins: one survey, and Firth's regression."""

from collections.abc import Callable

from kinreg import hookimpl
from kinreg_example.firth import Firth
from kinreg_example.survey import Spindle


@hookimpl
def register_plugins(register: Callable[[type], object]) -> None:
    register(Spindle)
    register(Firth)
