"""An example of kinreg plugins: a survey, a backend, a family and an analysis."""

from collections.abc import Callable

from kinreg import hookimpl
from kinreg_example.cloglog import ComplementaryLogLog
from kinreg_example.firth import Firth
from kinreg_example.surprises import Surprises
from kinreg_example.survey import Spindle


@hookimpl
def register_plugins(register: Callable[[type], object]) -> None:
    register(Spindle)
    register(Firth)
    register(ComplementaryLogLog)
    register(Surprises)
